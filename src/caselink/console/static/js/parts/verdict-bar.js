// Records a verdict: one key to choose it, a reason, and Enter.

import { get, post } from "../api.js";
import { h, to } from "../dom.js";
import { capital } from "../format.js";
import { addressOfLead, leadAddress } from "./blocks.js";
import { submitting } from "./forms.js";
import { lastFilters } from "./queue-filters.js";

const KEYS = { l: "linked", u: "unlinked", s: "unsure" };

export function verdictBar(view, pair, onRecorded) {
  const reason = h("input", {
    required: true,
    pattern: ".*\\S.*",
    maxlength: 4000,
    autocomplete: "off",
    "aria-label": "Reason",
    placeholder: "Why? The reason is kept with your name",
  });
  const outcome = h("p.outcome", { role: "status" });
  const problem = h("p.problem", { role: "alert" });
  const next = h("button", { type: "button", onclick: () => openNext(pair, problem) }, "Next lead", h("kbd", "N"));
  const actions = { n: () => next.click() };

  const choices = Object.entries(KEYS).map(([key, verdict]) => {
    const radio = h("input", { type: "radio", name: "verdict", value: verdict, required: true });
    actions[key] = () => {
      radio.checked = true;
      outcome.textContent = "";
      reason.focus();
    };
    // A click with no pointer is an arrow key moving through the group, which should keep the focus.
    const onclick = (event) => event.detail > 0 && setTimeout(actions[key]);
    return h(`label.choice.${verdict}`, { onclick }, radio, capital(verdict), h("kbd", key.toUpperCase()));
  });

  const record = async () => {
    const verdict = form.elements.verdict.value;
    const { applied } = await post("verdicts", { ...pair, verdict, reason: reason.value });
    form.reset();
    outcome.textContent = applied
      ? `Recorded as ${verdict}.`
      : `Sent as ${verdict}, and safe. It will show here once a linkage worker is running and has caught up.`;
    next.focus();
    onRecorded();
  };
  const form = h(
    "form.verdict-bar",
    {
      "aria-label": "Verdict",
      onsubmit: submitting(problem, record),
      onkeydown: (event) => event.key === "Escape" && reason.blur(),
    },
    outcome,
    problem,
    h(
      "div",
      h("div.choices", { role: "radiogroup", "aria-label": "Verdict" }, choices),
      reason,
      h("button.primary", "Record", h("kbd", "Enter")),
      next,
    ),
  );
  view.keys(actions);
  return form;
}

const passed = new Set();

/** The best lead under the queue's last filters that has not been passed over since the queue was last open. */
async function openNext({ report_id: a, candidate_id: b }, problem) {
  passed.add(leadAddress(a, b)).add(leadAddress(b, a));
  try {
    const { leads } = await get("queue", { ...lastFilters(), offset: 0, limit: Math.min(500, passed.size / 2 + 1) });
    const addresses = leads.map(addressOfLead);
    location.hash = addresses.find((address) => !passed.has(address)) ?? to("queue", lastFilters());
  } catch (error) {
    problem.textContent = error.message;
  }
}

export const forgetPassed = () => passed.clear();
