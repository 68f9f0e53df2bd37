// What reports say, a row a fact, so that one or two can be read side by side.

import { h } from "../dom.js";
import { capital, coordinates, moment, text, when } from "../format.js";

export function factRows(reports) {
  const keys = [...new Set(reports.flatMap((report) => Object.keys(report.details)))];
  const detail =
    (key) =>
    ({ details }) =>
      Object.hasOwn(details, key) && details[key] != null && text(details[key]);
  const facts = [
    ["When", when],
    ...keys.map((key) => [capital(key.replaceAll("_", " ")), detail(key)]),
    ["Place", coordinates],
    ["Reported", (report) => report.reported_at && moment(report.reported_at).replace(", 00:00", "")],
    // Two different incidents say nothing about a link.
    ["Incident", ({ incident_id: id }) => reports.every((report) => report.incident_id === id) && id],
    ["Offender", (report) => report.offenders.join(", ")],
  ];
  return facts
    .map(([label, read]) => [label, reports.map(read)])
    .filter(([, values]) => values.some(Boolean))
    .map(([label, values]) => h("tr", h("th", { scope: "row" }, label), cells(values)));
}

/** What both reports say is said once, so that their differences stand out. */
function cells(values) {
  if (values.length === 2 && values[0] === values[1]) return h("td", { colspan: 2 }, h("span.both", "Both"), values[0]);
  return values.map((value) => h("td", value || "–"));
}
