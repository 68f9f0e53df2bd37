// Behaviours down the side, crimes along the top, and a dot where a crime has one.

import { h } from "../dom.js";
import { rarity } from "../format.js";
import { pin } from "../parts/blocks.js";

export function behaviourGrid(behaviours, marks) {
  const row = ({ name, share, report_ids: holders }) =>
    h(
      "tr",
      h("th", { scope: "row" }, name),
      h("td.right", `${holders.length} of ${marks.length}`),
      h("td.right.sub", rarity(share)),
      marks.map(({ report }) =>
        h("td.cell", holders.includes(report.report_id) && h("span.dot", { role: "img", "aria-label": "Yes" })),
      ),
      h("td.rest"),
    );
  const head = h(
    "tr",
    h("th", { scope: "col" }, "Behaviour"),
    h("th.right", { scope: "col" }, "Here"),
    h("th.right", { scope: "col" }, "All crimes"),
    marks.map(({ report, label, tone }) => h("th.cell", { scope: "col", title: report.report_id }, pin(label, tone))),
    h("td.rest"),
  );
  const table = h("table.grid", h("thead", head), h("tbody", behaviours.map(row)));
  return h("div.scrolls", { tabindex: 0, role: "group", "aria-label": "Behaviours by crime" }, table);
}
