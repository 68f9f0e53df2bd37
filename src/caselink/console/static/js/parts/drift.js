// The latest reports beside those that the model was trained on.

import { h } from "../dom.js";
import { number, plural, share } from "../format.js";
import { card, note, table } from "./blocks.js";
import { empty } from "./states.js";

const NOTABLE_SHIFT = 0.25;

export function drift(found) {
  if (!found.reports) return card("Drift", empty("No reports yet", "Publish some, then reload this page."));
  const unseen = Object.entries(found.unseen);
  const rows = [
    ["Behaviours in a report", number(found.trained_behaviours_per_report, 1), number(found.behaviours_per_report, 1)],
    ["Behaviours new to the model", "–", share(found.unseen_share, 1)],
    ["Reports with no place", share(found.trained_no_place_share, 1), share(found.no_place_share, 1)],
  ];
  return card(
    "Drift",
    table(["Measure", ">At training", `>Latest ${plural(found.reports, "report")}`], rows),
    found.score_shift != null && scores(found),
    unseen.length > 0 && [
      h("h3", "New to the model"),
      h(
        "div.chips",
        unseen.map(([name, count]) => h("span.chip", { title: name }, `${name} × ${number(count)}`)),
      ),
    ],
  );
}

function scores({ top_scores: counts, score_shift: shift }) {
  const even = d3.mean(counts);
  const height = (count) => `${(count / Math.max(...counts, 2 * even)) * 100}%`;
  const columns = counts.map((count) => h("span", { style: { height: height(count) } }));
  const advice =
    shift > NOTABLE_SHIFT
      ? "That is notable: evaluate the model on recent reports, and think about retraining."
      : "That is no cause for concern.";
  return [
    h("h3", "Each report’s best score, from low to high"),
    h(
      "div.columns",
      { role: "img", "aria-label": `Reports in each tenth of the training scores: ${counts.join(", ")}` },
      columns,
      h("i", { style: { bottom: height(even) } }),
    ),
    note(
      `At training every column reached the dashed line. ${share(shift)} of scores have moved to another column. ${advice}`,
    ),
  ];
}
