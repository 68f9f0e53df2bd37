// Finds out who is here, and asks when nobody is.

import { call, stored } from "./api.js";
import { h } from "./dom.js";
import { field } from "./parts/forms.js";

/** Moves a start-up token out of the address, so that it is not copied along with a link to a lead. */
export function takeToken() {
  const token = location.hash.match(/^#token=(.*)/)?.[1];
  if (token == null) return false;
  stored.set("token", token);
  stored.set("confirmed", "");
  history.replaceState(null, "", location.pathname);
  return true;
}

/** The session, or null after showing how to get one. `retry` is called once the analyst has given a name. */
export async function signIn(view, retry) {
  const session = await (await call("session")).json();
  const { method, caller, problem } = session;
  const card = (title, ...children) => view.show(title, h("section.card.gate", h("h1", title), children));
  if (caller && (method !== "token" || stored.get("confirmed"))) return session;
  if (method === "oidc") {
    card("Sign in", h("p", "Use your organisation’s account."), h("a.button.primary", { href: "sign-in" }, "Sign in"));
  } else if (method === "token" && (caller || session.needs_name)) {
    const name = h("input", { required: true, maxlength: 256, pattern: ".*\\S.*", value: stored.get("name") });
    const onsubmit = (event) => {
      event.preventDefault();
      stored.set("name", name.value.trim());
      stored.set("confirmed", "yes");
      retry();
    };
    card(
      "Who is reviewing?",
      h("p", "Your name goes on each verdict, and in the log of who saw which report."),
      h("form.stack", { onsubmit }, field("Your name", name), h("button.primary", "Open the queue")),
    );
    name.focus();
  } else {
    card("You are not signed in", h("p", problem));
  }
  return null;
}

export async function signOut(method) {
  if (method === "oidc") await call("sign-out", { method: "POST" });
  stored.set("token", "");
  location.replace(location.pathname);
  location.reload();
}
