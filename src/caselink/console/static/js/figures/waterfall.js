// A total and the parts that add up to it, each bar starting where the last one ended.

import { h } from "../dom.js";
import { chance, number, signed } from "../format.js";

const BEHAVIOUR_ROWS = 4;
const NEGLIGIBLE = 0.05;

/** Rounds to whole units so that what is printed adds up too: the parts nearest a half give way. */
export function roundTogether(values, total) {
  const rounded = values.map(Math.floor);
  const byRemainder = d3.sort(d3.range(values.length), (i) => rounded[i] - values[i]);
  for (const i of byRemainder.slice(0, Math.max(0, Math.round(total) - d3.sum(rounded)))) rounded[i]++;
  return rounded;
}

/** Parts are { label, value, start }; `start` marks a baseline. Values are printed to `digits` places. */
export function waterfall(parts, total, { heading, digits }) {
  const unit = 10 ** digits;
  const printed = roundTogether(
    parts.map((part) => part.value * unit),
    total.value * unit,
  );
  const ends = d3.cumsum(parts, (part) => part.value);
  const x = d3.scaleLinear(d3.extent([0, ...ends]), [0, 100]);
  const row = (kind, label, from, until, value) => {
    const bar = { left: `${x(Math.min(from, until))}%`, width: `${Math.abs(x(until) - x(from))}%` };
    const track = h("div.track", h("span.zero", { style: { left: `${x(0)}%` } }), h("span.bar", { style: bar }));
    return h(`tr.${kind}`, h("th", { scope: "row" }, label), h("td", track), h("td.right", value));
  };
  const rows = parts.map(({ label, value, start }, i) => {
    const kind = start ? "start" : value >= 0 ? "raises" : "lowers";
    return row(kind, label, ends[i] - value, ends[i], (start ? number : signed)(printed[i] / unit, digits));
  });
  return h(
    "table.waterfall",
    { "aria-label": heading },
    h("tbody", rows),
    h("tfoot", row("total", total.label, 0, total.value, number(Math.round(total.value * unit) / unit || 0, digits))),
  );
}

/** Why a candidate has its score: the baseline, what speaks for a link, then what speaks against. */
export function scoreWaterfall({ explanation, score, probability }) {
  const parts = explanation.map((part) => ({ ...part, value: part.log_odds, start: part.evidence === "base_rate" }));
  const behaviours = d3.sort(
    parts.filter((part) => part.evidence === "behaviour"),
    (part) => -Math.abs(part.value),
  );
  const minor = behaviours.filter(
    (part, i) => i >= BEHAVIOUR_ROWS || Math.abs(part.value) < NEGLIGIBLE || !part.behaviour,
  );
  const folded = { label: "Other shared behaviours", value: d3.sum(minor, (part) => part.value) };
  const shown = minor.length > 1 ? [...parts.filter((part) => !minor.includes(part)), folded] : parts;
  const label = probability == null ? "Score" : `Score (a chance of ${chance(probability)})`;
  const ordered = d3.sort(
    shown,
    (part) => !part.start,
    (part) => -part.value,
  );
  return waterfall(ordered, { label, value: score }, { heading: "Parts of the score", digits: 2 });
}
