// A ranked list of the reports that match one report or description.

import { h } from "../dom.js";
import { day, detail, distance, gap } from "../format.js";
import { badge, pin, sharedChips, strengthCell, strengthHeading, table, twoLines } from "./blocks.js";

/** `open(match)` gives the link that each row leads to; `first` is the number on the first row's pin. */
export function matchTable(matches, { open, tone, first = 1 }) {
  const row = (match, index) => {
    const { report, scored, status } = match;
    return [
      pin(first + index, tone),
      strengthCell(scored),
      twoLines(
        [open(match), status !== "open" && badge(status)],
        [day(report.occurred_from), detail(report, "offence")].filter(Boolean).join(" · "),
      ),
      h("div.nowrap", twoLines(distance(scored.distance_km), gap(scored.gap_days))),
      sharedChips(scored),
    ];
  };
  return h(
    "div.rows",
    table(["Map", strengthHeading(matches[0].scored), "Report", "Apart", "Rarest shared behaviours"], matches.map(row)),
  );
}

export const matchMarks = (matches, tone, first = 1) =>
  matches.map(({ report }, index) => ({ report, tone, label: first + index }));
