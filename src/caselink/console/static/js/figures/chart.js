// An SVG that is drawn at the width it is given, so that its text is never scaled.

import { h } from "../dom.js";

/** `draw(svg, width)` returns the height that it used. `summary` is read to those who cannot see it. */
export function chart(summary, draw) {
  const element = h("div.chart", { role: "img", "aria-label": summary });
  let drawnAt = 0;
  const redraw = ([{ contentRect }]) => {
    const width = Math.floor(contentRect.width);
    if (!width || width === drawnAt) return;
    drawnAt = width;
    const svg = d3.create("svg");
    svg.attr("viewBox", [0, 0, width, draw(svg, width)]);
    // Changing the height inside the observer's own call would be reported as a loop.
    requestAnimationFrame(() => element.replaceChildren(svg.node()));
  };
  new ResizeObserver(redraw).observe(element);
  return element;
}

/** Draws labelled discs, the same as the pins on the map. Returns their groups. */
export function drawPins(parent, marks, position) {
  const pins = parent.append("g").selectAll("g").data(marks).join("g");
  pins.attr("class", (mark) => `disc ${mark.tone}`).attr("transform", (mark) => `translate(${position(mark)})`);
  pins.append("circle").attr("r", 11);
  pins
    .append("text")
    .attr("dy", "0.35em")
    .text((mark) => mark.label);
  pins.append("title").text((mark) => mark.report.report_id);
  return pins;
}
