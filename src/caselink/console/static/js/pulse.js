// Asks the server every second whether anything has changed, and says so when it cannot be asked.

import { get } from "./api.js";

const PAUSE_MS = 1000;

/** The latest answer of /api/status. */
export const status = {};

/** Resolves after the first answer, then goes on until `signal` aborts. */
export async function startPulse(signal) {
  const banner = document.getElementById("banner");
  let problem;
  if (!document.hidden || !("revision" in status)) {
    try {
      const latest = await get("status");
      const changed = latest.revision !== status.revision;
      Object.assign(status, latest);
      problem = latest.problem;
      if (changed) dispatchEvent(new Event("changed"));
    } catch (error) {
      problem = error.message;
      status.revision = null;
    }
  }
  if (signal.aborted) problem = "";
  else setTimeout(() => signal.aborted || startPulse(signal), PAUSE_MS);
  if (banner.textContent !== (problem ?? "")) banner.textContent = problem ?? "";
}
