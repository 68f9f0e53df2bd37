// The models: how they do in service, and their evaluations and audits.

import { get } from "../api.js";
import { h, to } from "../dom.js";
import { days, number, plural, share } from "../format.js";
import { assessment } from "../parts/assessment.js";
import { card, figures, note } from "../parts/blocks.js";
import { drift } from "../parts/drift.js";
import { thresholds } from "../parts/thresholds.js";

const TABS = [
  { label: "In service", params: {} },
  { label: "Linkage evaluation", params: { kind: "linkage", name: "evaluation" } },
  { label: "Linkage audit", params: { kind: "linkage", name: "audit" } },
  { label: "Risk evaluation", params: { kind: "risk", name: "evaluation" } },
  { label: "Risk audit", params: { kind: "risk", name: "audit" } },
];

export default async function model(view, caller) {
  const tabs = TABS.filter(({ params }) => params.kind === "risk" || caller.roles.includes("analyst"));
  const current =
    tabs.find(({ params }) => params.kind === view.params.kind && params.name === view.params.name) ?? tabs[0];
  const links = tabs.map((tab) =>
    h("a", { href: to("model", tab.params), "aria-current": tab === current && "page" }, tab.label),
  );
  const body = current.params.kind
    ? assessment(await get("assessment", current.params), current.params)
    : inService(await get("model"));
  view.show(
    "Model",
    h("header.heading.spread", h("h1", "Model"), h("nav.tabs", { "aria-label": "About the models" }, links)),
    body,
  );
}

function inService(page) {
  const { training, leads, calibrated } = page;
  const held = training.held_out;
  const decided = leads.linked + leads.unlinked;
  const summary = card(
    "Linkage model",
    figures(
      ["Trained on", plural(training.reports, "report")],
      ["Known links", number(training.linked_pairs)],
      held?.["hit@1"] != null && ["Link ranked first", share(held["hit@1"])],
      held?.["hit@10"] != null && ["Link in the first ten", share(held["hit@10"])],
      ["Open leads", number(leads.open)],
      ["Confirmed by analysts", decided ? `${number(leads.linked)} of ${number(decided)}` : "None decided"],
    ),
    note(
      `${page.model_version}, trained on crimes of ${days(`${training.first_day}T00:00:00`, `${training.last_day}T00:00:00`)}. `,
      held?.queries > 0 && `Ranks are over ${plural(held.queries, "held-out report")} that had an earlier link. `,
      !calibrated &&
        "It had too few known links to give chances, so its scores only rank. Record verdicts, then retrain it.",
    ),
  );
  return h("div.stack", summary, h("div.halves", thresholds(page), drift(page.drift)));
}
