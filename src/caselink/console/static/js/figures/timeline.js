// When each crime happened. A window of time is a bar, and pins that would collide move to another lane.

import { clock, days } from "../format.js";
import { chart, drawPins } from "./chart.js";

const LANE = 25;
const MARGIN = 26;
const HOUR_MS = 3_600_000;

/** Marks are { report, label, tone }. */
export function timeline(marks) {
  const spans = marks
    .map((mark) => ({
      ...mark,
      from: clock(mark.report.occurred_from),
      until: clock(mark.report.occurred_to ?? mark.report.occurred_from),
    }))
    .sort((a, b) => a.from - b.from);
  const first = +spans[0].from;
  const last = +d3.max(spans, (span) => span.until);
  const padding = Math.max((last - first) * 0.06, 6 * HOUR_MS);
  const summary = `Timeline of ${marks.length} crimes, ${days(spans[0].report.occurred_from, spans.at(-1).report.occurred_from)}`;

  return chart(summary, (svg, width) => {
    const x = d3.scaleUtc([first - padding, last + padding], [MARGIN, width - MARGIN]);
    const middle = (span) => (x(span.from) + x(span.until)) / 2;
    const laneEnds = [];
    for (const span of spans) {
      const free = laneEnds.findIndex((end) => end < Math.min(x(span.from), middle(span) - 12));
      span.lane = free < 0 ? laneEnds.length : free;
      laneEnds[span.lane] = Math.max(x(span.until), middle(span) + 12);
    }
    const base = laneEnds.length * LANE + 8;
    const y = (span) => base - 19 - span.lane * LANE;

    const axis = d3
      .axisBottom(x)
      .ticks(Math.max(2, width / 110))
      .tickFormat(tickFormat(last - first + 2 * padding))
      .tickSizeOuter(0);
    svg.append("g").attr("class", "axis").attr("transform", `translate(0,${base})`).call(axis);
    const stems = svg
      .append("g")
      .selectAll("g")
      .data(spans)
      .join("g")
      .attr("class", (span) => `span ${span.tone}`);
    stems.append("line").attr("x1", middle).attr("x2", middle).attr("y1", y).attr("y2", base);
    stems
      .append("rect")
      .attr("x", (span) => x(span.from))
      .attr("y", (span) => y(span) - 4)
      .attr("height", 8)
      .attr("rx", 2)
      .attr("width", (span) => x(span.until) - x(span.from));
    drawPins(svg, spans, (span) => [middle(span), y(span)]);
    return base + 24;
  });
}

function tickFormat(spanMs) {
  const wholeDay = d3.utcFormat(spanMs > 24 * 200 * HOUR_MS ? "%b %Y" : "%-d %b");
  return (date) => (+d3.utcDay(date) === +date ? wholeDay(date) : d3.utcFormat("%H:%M")(date));
}
