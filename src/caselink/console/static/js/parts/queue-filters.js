// The queue's filters. They live in the address, so a filtered queue can be bookmarked or sent to a colleague.

import { fill, h } from "../dom.js";
import { capital, number } from "../format.js";
import { behaviourBox, field } from "./forms.js";

const STATUSES = ["open", "unsure", "linked", "unlinked", "all"];

let last = {};

export const lastFilters = () => last;

/** Controls that write to `filters` and then call `changed`. */
export function queueFilters(filters, { areas, behaviours }, changed) {
  last = filters;
  const set =
    (name, read = (event) => event.target.value) =>
    (event) =>
      changed({ [name]: read(event) });
  const date = (name) => h("input", { type: "date", value: filters[name], max: "9999-12-31", onchange: set(name) });
  const behaviour = behaviourBox(behaviours, {
    type: "search",
    placeholder: "Any",
    value: behaviours.find((one) => one.behaviour === filters.behaviour)?.name ?? filters.behaviour,
    onchange: set("behaviour", () => behaviour.read().behaviour),
  });
  const area = h(
    "select",
    { onchange: set("area") },
    h("option", { value: "" }, "Anywhere"),
    areas.map((name) => h("option", { value: name, selected: name === filters.area }, name)),
  );
  const counters = Object.fromEntries(STATUSES.map((status) => [status, h("span.count")]));
  const statuses = STATUSES.map((status) => {
    const checked = status === (filters.status ?? "open");
    const radio = h("input", { type: "radio", name: "status", value: status, checked, onchange: set("status") });
    return h("label.choice", radio, capital(status), counters[status]);
  });
  const element = h(
    "form.filters",
    { "aria-label": "Filters", onsubmit: (event) => event.preventDefault() },
    h("div.choices", { role: "radiogroup", "aria-label": "Status" }, statuses),
    field("From", date("since")),
    field("To", date("until")),
    areas.length > 0 && field("Area", area),
    behaviours.length > 0 && field("Behaviour", [behaviour.input, behaviour.options]),
  );
  const showCounts = (counts) => STATUSES.forEach((status) => fill(counters[status], number(counts[status])));
  return { element, showCounts };
}
