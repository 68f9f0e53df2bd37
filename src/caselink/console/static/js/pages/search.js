// Reports whose id holds some text. One that matches exactly is opened at once.

import { get } from "../api.js";
import { h, to } from "../dom.js";
import { detail, when, where } from "../format.js";
import { rowKeys, table, twoLines } from "../parts/blocks.js";
import { empty } from "../parts/states.js";

export default async function search(view) {
  const { text } = view.params;
  const { reports, more } = await get("reports", { text });
  if (view.signal.aborted) return;
  if (reports[0]?.report_id === text) return location.replace(to("report", { id: text }));
  const row = (report) => [
    twoLines(
      h("a.id.opens", { href: to("report", { id: report.report_id }) }, report.report_id),
      detail(report, "offence"),
    ),
    when(report),
    where(report),
  ];
  const list = h(
    "section.card.flush",
    { "aria-label": "Reports" },
    reports.length
      ? h("div.rows", table(["Report", "When", "Where"], reports.map(row)))
      : empty(
          "No report has this in its id",
          "Try a shorter part of it, or ",
          h("a", { href: to("similar") }, "describe the crime"),
          " instead.",
        ),
  );
  view.keys(rowKeys(list));
  view.show(
    "Search",
    h(
      "header.heading",
      h("h1", `Ids with “${text}”`),
      more && h("p.sub", "There are more. Type more of the id to narrow them."),
    ),
    list,
  );
}
