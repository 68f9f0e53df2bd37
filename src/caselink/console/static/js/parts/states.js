// What is shown in place of content. Each state says what to do next.

import { h, to } from "../dom.js";

export const loading = () => h("p.state.loading", { role: "status" }, "Loading. If this lasts, reload the page.");

export const empty = (title, ...advice) => h("div.state", h("strong", title), h("p", advice));

export function failure({ status, message }) {
  const title = { 403: "You don’t have this role", 404: "Not found" }[status] ?? "This could not be shown";
  const next =
    status === 404 || status === 422
      ? h("a.button", { href: to("queue") }, "Go to the queue")
      : h("button", { onclick: () => location.reload() }, "Try again");
  return h("section.card.gate", { role: "alert" }, h("h1", title), h("p", message), next);
}
