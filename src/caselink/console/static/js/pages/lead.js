// One lead: the two reports, why the model paired them, and the verdict.

import { fill, h } from "../dom.js";
import { CrimeMap } from "../figures/map.js";
import { timeline } from "../figures/timeline.js";
import { scoreWaterfall } from "../figures/waterfall.js";
import { distance, gap, number, plural, rarity, strength } from "../format.js";
import { badge, card, figures, note, pin, reportLink, seriesLine } from "../parts/blocks.js";
import { factRows } from "../parts/facts.js";
import { verdictBar } from "../parts/verdict-bar.js";
import { verdictList } from "../parts/verdict-list.js";
import { status } from "../pulse.js";

export default function lead(view) {
  const pair = { report_id: view.params.report, candidate_id: view.params.candidate };
  const map = new CrimeMap(view);
  const [heading, compared, reasons, times] = [h("header.heading.spread"), h("div.stack"), h("div.stack"), h("div")];
  const body = h("div.thirds", compared, reasons, h("div.stack", card("Where", map.element), card("When", times)));
  const bar = verdictBar(view, pair, () => ask());

  const ask = view.follow("lead", pair, (page) => {
    const { report, candidate, scored } = page;
    const marks = [
      { report, label: "A", tone: "later" },
      { report: candidate, label: "B", tone: "earlier" },
    ];
    const shared = page.behaviours.filter((behaviour) => behaviour.report_ids.length === 2);
    fill(
      heading,
      h(
        "div",
        h("h1", `${report.report_id} and ${candidate.report_id}`, badge(page.status)),
        h("p.sub", seriesWords(page)),
      ),
      figures(
        [scored.probability == null ? "Score" : "Chance of a link", strength(scored)],
        ["Distance", distance(scored.distance_km)],
        ["Time between", gap(scored.gap_days)],
        ["Shared behaviours", number(shared.length)],
      ),
    );
    fill(compared, comparison(marks, page.behaviours, shared));
    fill(
      reasons,
      page.verdicts.length > 0 && card("Verdicts", verdictList(page.verdicts, { pairs: false })),
      card("Why this score", scoreWaterfall(scored), note(scoreWords(page))),
    );
    fill(times, timeline(marks));
    view.show("Lead", heading, body, bar);
    map.show(marks, [{ ends: [report, candidate], dashed: page.status !== "linked" }]);
  });
}

function comparison(marks, behaviours, shared) {
  const named = ({ name, share }) => h("li", h("span", name), h("span.sub", rarity(share)));
  const own = ({ report }) =>
    behaviours.filter(({ report_ids: holders }) => holders.length === 1 && holders[0] === report.report_id);
  const list = (some) => (some.length ? h("ul.behaviours", some.map(named)) : h("p.sub", "None"));
  const head = h(
    "tr",
    h("td"),
    marks.map(({ report, label, tone }) =>
      h("th", { scope: "col" }, pin(label, tone), " ", reportLink(report.report_id)),
    ),
  );
  return card(
    "Side by side",
    h("table.facts", h("thead", head), h("tbody", factRows(marks.map(({ report }) => report)))),
    behaviours.length === 0
      ? note("Neither report records a behaviour, so only place and time speak for a link.")
      : [
          h(
            "h3.spread",
            plural(shared.length, "shared behaviour"),
            shared.length > 0 && h("span.sub", "Share of all crimes"),
          ),
          shared.length > 0 && h("div.shared", list(shared)),
          h(
            "div.halves",
            marks.map((mark) => h("div", h("h3", `Only ${mark.label}`), list(own(mark)))),
          ),
        ],
  );
}

function seriesWords({ series, together }) {
  if (together) return ["Both are in series ", seriesLine(series[0])];
  if (!series.length) return "Neither is in a series.";
  return [
    series.length === 1 ? "One is in series " : "They are in different series: ",
    series.map((one, i) => [i > 0 && "; ", seriesLine(one)]),
  ];
}

function scoreWords({ scored, alert_id: alert }) {
  const scale =
    scored.probability == null
      ? "This model had too few known links to learn chances from, so its score only ranks leads."
      : "Parts are log-odds: +0.7 doubles the odds of a link.";
  return `${scale} Alerts start at ${number(status.threshold, 2)}${alert ? "" : "; this pair has none open"}. The model suggests; you decide.`;
}
