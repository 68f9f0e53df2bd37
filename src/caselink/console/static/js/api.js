// Calls the JSON API as whoever is signed in.

import { query } from "./dom.js";

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Kept for this origin alone, unlike a cookie, which every port of this machine would be sent. */
export const stored = {
  get: (name) => localStorage.getItem(`caselink.${name}`) ?? "",
  set: (name, value) => localStorage.setItem(`caselink.${name}`, value),
};

/** The response, or a Refusal whose message says what to do. */
export async function call(path, { headers, ...options } = {}) {
  const token = stored.get("token");
  const credentials = token && {
    Authorization: `Bearer ${encodeURIComponent(token)}`,
    "X-Analyst": encodeURIComponent(stored.get("name")),
  };
  const response = await fetch(path, { ...options, headers: { ...credentials, ...headers } }).catch(() => {
    throw new Refusal(0, "The console is not answering. Check that caselink is still running.");
  });
  if (response.ok || response.status === 304) return response;
  if (response.status === 401) dispatchEvent(new Event("signedout"));
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(response.status, detail ?? "The console met a fault. Try again; its log says more.");
}

export const get = async (path, params = {}) => (await call(`api/${path}${query(params)}`)).json();

export async function post(path, body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await call(`api/${path}`, options)).json();
}
