// Which links hold a series together.

import { h } from "../dom.js";
import { chart, drawPins } from "./chart.js";

const HEIGHT = 300;
const MARGIN = 24;
const BASES = {
  confirmed: "Confirmed by an analyst",
  solved: "Solved, with the same offender",
  suggested: "Suggested by the model",
};

export function linkGraph(marks, links) {
  // Starting from a zigzag in time order leaves few links crossed.
  const nodes = marks.map((mark, i) => ({ ...mark, x: 25 * (i - marks.length / 2), y: 60 * Math.sin(i * 0.8) }));
  const edges = links.map(({ report_id: source, candidate_id: target, basis }) => ({ source, target, basis }));
  d3.forceSimulation(nodes)
    .force(
      "links",
      d3
        .forceLink(edges)
        .id((node) => node.report.report_id)
        .distance(50),
    )
    .force("apart", d3.forceManyBody().strength(-160))
    .force("x", d3.forceX().strength(0.03))
    .force("y", d3.forceY().strength(0.07))
    .stop()
    .tick(300);

  const draw = (svg, width) => {
    const height = Math.max(HEIGHT, Math.sqrt(nodes.length) * 44);
    const fitted = (axis, room) => {
      const [low, high] = d3.extent(nodes, (node) => node[axis]);
      const stretch = Math.min(2.2, (room - 2 * MARGIN) / (high - low || 1));
      return (node) => room / 2 + (node[axis] - (low + high) / 2) * stretch;
    };
    const [x, y] = [fitted("x", width), fitted("y", height)];
    svg
      .append("g")
      .selectAll("line")
      .data(edges)
      .join("line")
      .attr("class", (edge) => `edge ${edge.basis}`)
      .attr("x1", (edge) => x(edge.source))
      .attr("y1", (edge) => y(edge.source))
      .attr("x2", (edge) => x(edge.target))
      .attr("y2", (edge) => y(edge.target));
    drawPins(svg, nodes, (node) => [x(node), y(node)]);
    return height;
  };
  const present = Object.keys(BASES).filter((basis) => links.some((link) => link.basis === basis));
  return [
    chart(`Graph of ${links.length} links between ${marks.length} crimes. The tables below say the same.`, draw),
    h(
      "p.legend",
      present.map((basis) => h(`span.${basis}`, BASES[basis])),
    ),
  ];
}
