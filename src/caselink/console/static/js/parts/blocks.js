// The small pieces that pages are made of.

import { h, to } from "../dom.js";
import { capital, days, number, plural, strength } from "../format.js";

export const card = (title, ...children) => h("section.card", h("h2", title), children);

export const note = (...children) => h("p.note", children);

export const pin = (label, tone) => h(`span.pin.${tone}`, label);

export const badge = (status) => h(`span.badge.${status}`, capital(status));

export const reportLink = (id) => h("a.id", { href: to("report", { id }) }, id);

export const leadAddress = (report, candidate) => to("lead", { report, candidate });

export const addressOfLead = ({ report, candidate }) => leadAddress(report.report_id, candidate.report_id);

export const seriesLink = ({ series_id: id }) => h("a.id", { href: to("series", { id }) }, id);

export const seriesLine = (series) => [
  seriesLink(series),
  ` · ${plural(series.reports, "crime")}`,
  series.first && `, ${days(series.first, series.last)}`,
  series.suggested_links > 0 && `, with ${plural(series.suggested_links, "link")} still only suggested`,
];

/** Headline figures, from [label, value] pairs. */
export const figures = (...pairs) =>
  h(
    "dl.figures",
    pairs.filter(Boolean).map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );

/** A heading that starts with ">" is a column of numbers, and is set to the right. */
export function table(headings, rows) {
  const right = headings.map((heading) => (heading.startsWith(">") ? ".right" : ""));
  return h(
    "table",
    h(
      "thead",
      h(
        "tr",
        headings.map((heading, i) => h(`th${right[i]}`, { scope: "col" }, heading.replace(/^>/, ""))),
      ),
    ),
    h(
      "tbody",
      rows.map((cells) =>
        h(
          "tr",
          cells.map((cell, i) => h(`td${right[i]}`, cell)),
        ),
      ),
    ),
  );
}

/** A line of text with a quieter one under it. */
export const twoLines = (first, second) => [h("div", first), second && h("div.sub", second)];

export const meter = (value) => h("span.meter", h("span", { style: { width: `${value * 100}%` } }));

export const strengthCell = (scored) =>
  h("span.strength", h("b", strength(scored)), scored.probability != null && meter(scored.probability));

export const strengthHeading = (scored) => (scored.probability == null ? "Score" : "Chance");

/** The rarest shared behaviours that an explanation names. */
export function sharedChips({ explanation }, most = 2) {
  const shared = explanation.filter((part) => part.behaviour != null).sort((a, b) => a.share - b.share);
  if (!shared.length) return h("span.sub", "None");
  const cutShort = explanation.some((part) => part.evidence === "behaviour" && part.behaviour == null);
  return h(
    "span.chips",
    shared.slice(0, most).map(({ label }) => h("span.chip", { title: label }, label)),
    shared.length > most && h("span.sub", `+${shared.length - most}`, cutShort && " and more"),
  );
}

export function pager({ offset, shown, total, size, address }) {
  if (!offset && total <= size) return null;
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    shown > 0 && h("span.sub", `${number(offset + 1)} to ${number(offset + shown)} of ${number(total)}`),
    offset > 0 && h("a.button", { href: address(Math.max(0, offset - size)) }, "Previous"),
    offset + size < total && h("a.button", { href: address(offset + size) }, "Next"),
  );
}

/** J and K move between the links that open a table's rows. */
export function rowKeys(container) {
  const move = (step) => {
    const links = [...container.querySelectorAll("a.opens")];
    links[Math.max(0, Math.min(links.length - 1, links.indexOf(document.activeElement) + step))]?.focus();
  };
  return { j: () => move(1), k: () => move(-1) };
}
