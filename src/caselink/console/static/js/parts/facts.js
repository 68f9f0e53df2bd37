// What reports say, a row a fact, so that one or two can be read side by side.

import { h } from "../dom.js";
import { capital, coordinates, moment, text, when } from "../format.js";

export function factRows(reports) {
  const keys = [...new Set(reports.flatMap((report) => Object.keys(report.details)))];
  const facts = [
    ["When", when],
    ...keys.map((key) => [
      capital(key.replaceAll("_", " ")),
      ({ details }) => Object.hasOwn(details, key) && details[key] != null && text(details[key]),
    ]),
    ["Place", coordinates],
    ["Reported", (report) => report.reported_at && moment(report.reported_at).replace(", 00:00", "")],
    ["Incident", (report) => report.incident_id],
    ["Offender", (report) => report.offenders.join(", ")],
  ];
  return facts
    .map(([label, read]) => [label, reports.map(read)])
    .filter(([, values]) => values.some(Boolean))
    .map(([label, values]) =>
      h(
        "tr",
        h("th", { scope: "row" }, label),
        values.map((value) => h("td", value || "–")),
      ),
    );
}
