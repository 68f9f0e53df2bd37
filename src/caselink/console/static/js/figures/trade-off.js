// Precision against the share of reports that raise an alert. Where precision is unknown, the threshold stands in for it.

import { chart } from "./chart.js";

const HEIGHT = 230;
const MARGIN = { top: 30, right: 18, bottom: 40, left: 42 };

/** Returns the figure, and a function that moves its marker to a level. */
export function tradeOff(levels, precision) {
  const known = levels.filter((level) => precision(level) != null);
  const [points, value] = known.length > 1 ? [known, precision] : [levels, (level) => level.threshold];
  const measure = value === precision ? "Precision" : "Threshold";
  let marked;
  let move = () => {};

  const element = chart(`${measure} against alerts for each 100 reports`, (svg, width) => {
    const x = d3.scaleSqrt([0, 100], [MARGIN.left, width - MARGIN.right]);
    const domain = value === precision ? [0, 1] : d3.extent(points, value);
    const y = d3.scaleLinear(domain, [HEIGHT - MARGIN.bottom, MARGIN.top]).nice();
    const at = (level) => [x(level.alerts_per_100_reports), y(value(level))];
    const axis = (transform) => svg.append("g").attr("class", "axis").attr("transform", `translate(${transform})`);
    const label = (words, position, anchor) =>
      axis(position).append("text").attr("fill", "currentcolor").attr("text-anchor", anchor).text(words);

    axis([MARGIN.left, 0])
      .classed("ruled", true)
      .call(
        d3
          .axisLeft(y)
          .ticks(5, value === precision ? "%" : null)
          .tickSize(MARGIN.left + MARGIN.right - width)
          .tickPadding(8),
      );
    axis([0, HEIGHT - MARGIN.bottom]).call(
      d3.axisBottom(x).tickValues([0, 1, 5, 10, 25, 50, 75, 100]).tickSizeOuter(0),
    );
    label("Alerts for each 100 reports", [width - MARGIN.right, HEIGHT - 6], "end");
    label(measure, [0, MARGIN.top - 12], "start");
    svg
      .append("path")
      .attr("class", "curve")
      .attr("d", d3.line()(points.map(at)));
    for (const own of points.filter((level) => level.chosen)) {
      svg
        .append("circle")
        .attr("class", "in-use")
        .attr("r", 8)
        .attr("transform", `translate(${at(own)})`);
    }
    const marker = svg.append("circle").attr("class", "tried");
    move = () =>
      marker
        .attr("r", points.includes(marked) ? 5 : 0)
        .attr("transform", `translate(${at(points.includes(marked) ? marked : points[0])})`);
    move();
    return HEIGHT;
  });
  const mark = (level) => {
    marked = level;
    move();
  };
  return { element, mark };
}
