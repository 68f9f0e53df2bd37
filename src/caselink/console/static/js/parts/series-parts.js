// What a series' page and its briefing have in common.

import { h, to } from "../dom.js";
import { chance, days, detail, number, when, where } from "../format.js";
import { badge, figures, leadAddress, note, pin, reportLink, seriesLink, table, twoLines } from "./blocks.js";

/** Follows the series that the address names. `render(page, marks)` returns the elements to show, the map among them. */
export function followSeries(view, title, map, render) {
  view.follow("series", { series_id: view.params.id }, (page) => {
    if (!page.reports.length) return view.show(title, ended(page));
    const marks = seriesMarks(page);
    view.show(title, ...render(page, marks));
    map.show(marks, seriesLines(page));
  });
}

/** Crimes are numbered in the order that they occurred, and keep that number on every figure. */
const seriesMarks = ({ reports }) =>
  reports.map((report, index) => ({
    report,
    label: index + 1,
    tone: report.offenders.length ? "solved" : "earlier",
    href: to("report", { id: report.report_id }),
  }));

/** Links between solved crimes only say that they share an offender, which their pins already show. */
const reviewable = (series) => series.links.filter((link) => link.basis !== "solved");

function seriesLines({ series, reports }) {
  const byId = d3.index(reports, (report) => report.report_id);
  return reviewable(series).map((link) => ({
    ends: [byId.get(link.report_id), byId.get(link.candidate_id)],
    dashed: link.basis === "suggested",
  }));
}

export const seriesFigures = ({ summary }) =>
  figures(
    ["Crimes", number(summary.reports)],
    summary.solved > 0 && ["Solved", number(summary.solved)],
    ["Confirmed links", number(summary.confirmed_links)],
    ["Suggested links", number(summary.suggested_links)],
  );

export const seriesSpan = ({ summary }) =>
  [days(summary.first, summary.last), summary.areas.join(", ")].filter(Boolean).join(" · ");

export const crimeTable = (marks) =>
  table(
    ["No.", "Report", "When", "Where"],
    marks.map(({ report, label, tone }) => [
      pin(label, tone),
      twoLines(
        reportLink(report.report_id),
        [detail(report, "offence"), report.offenders.length > 0 && `Solved: ${report.offenders.join(", ")}`]
          .filter(Boolean)
          .join(" · "),
      ),
      when(report),
      where(report),
    ]),
  );

export function linkTable({ series }, marks) {
  const byId = d3.index(marks, ({ report }) => report.report_id);
  if (!reviewable(series).length) return note("Every link here comes from a shared offender on record.");
  const rows = reviewable(series).map(({ report_id: a, candidate_id: b, basis, probability }) => {
    const ends = d3.sort([byId.get(a), byId.get(b)], (mark) => mark.label);
    const link = h("a", { href: leadAddress(a, b) }, `${ends[0].label} and ${ends[1].label}`);
    return { ends, cells: [link, badge(basis), probability == null ? "" : chance(probability)] };
  });
  const headings = ["Crimes", "Basis", ...(rows.some(({ cells }) => cells[2]) ? [">Chance"] : [])];
  const ordered = d3.sort(
    rows,
    ({ ends }) => ends[0].label,
    ({ ends }) => ends[1].label,
  );
  return table(
    headings,
    ordered.map(({ cells }) => cells.slice(0, headings.length)),
  );
}

/** What became of a series that has no crimes now. */
function ended({ series }) {
  const words = series.merged_into
    ? ["It was merged into ", seriesLink({ series_id: series.merged_into }), ", which holds its crimes now."]
    : ["No links hold it together any more. Its crimes can be found by their report ids."];
  return h(
    "section.card.gate",
    h("h1", `Series ${series.series_id} has ended`),
    h("p", words),
    h("a.button", { href: to("series-list") }, "All series"),
  );
}
