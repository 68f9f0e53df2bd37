// Crimes and links on a Leaflet map. Pins that would cover each other step aside, with a line to their true place.

import { h } from "../dom.js";
import { pin } from "../parts/blocks.js";

const PIN = 22;

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** [north, east], or null where the place is unknown. */
export const placeOf = ({ lat, lon, x, y }) => (lat != null ? [lat, lon] : x != null ? [y, x] : null);

/** The layers for marks that have a place, at the map's present zoom, and whether any pin had to step aside. */
export function markLayers(map, marks, lines) {
  const links = lines
    .filter(({ ends }) => ends.every(placeOf))
    .map(({ ends, dashed }) =>
      L.polyline(ends.map(placeOf), {
        color: colour("line"),
        weight: 1.5,
        dashArray: dashed ? "4 5" : null,
        interactive: false,
      }),
    );
  const dots = marks.filter((mark) => mark.label == null).map((mark) => named(dot(mark, 4.5), mark));
  const placed = spread(
    map,
    marks.filter((mark) => mark.label != null),
  );
  const pins = placed.flatMap(({ mark, at, moved }) => {
    // Leaflet reads a string as HTML, so it is only ever given elements.
    const icon = L.divIcon({ html: pin(mark.label, mark.tone), className: "", iconSize: [PIN, PIN] });
    const marker = named(L.marker(at, { icon, keyboard: false }), mark);
    const leader = L.polyline([at, placeOf(mark.report)], { color: colour(mark.tone), weight: 1, interactive: false });
    return moved ? [leader, dot(mark, 3), marker] : [marker];
  });
  return { layers: [...links, ...dots, ...pins], crowded: placed.some(({ moved }) => moved) };
}

const dot = ({ report, tone }, radius) =>
  L.circleMarker(placeOf(report), { radius, color: "white", weight: 1, fillColor: colour(tone), fillOpacity: 0.95 });

function named(marker, { report, href }) {
  marker.bindTooltip(h("span", report.report_id), { direction: "top", offset: [0, -10] });
  return href ? marker.on("click", () => (location.hash = href)) : marker;
}

function spread(map, marks) {
  const nodes = marks.map((mark) => {
    const home = map.project(placeOf(mark.report));
    return { mark, home, x: home.x, y: home.y, ...(mark.fixed && { fx: home.x, fy: home.y }) };
  });
  d3.forceSimulation(nodes)
    .force(
      "x",
      d3.forceX((node) => node.home.x),
    )
    .force(
      "y",
      d3.forceY((node) => node.home.y),
    )
    .force("apart", d3.forceCollide(PIN / 2 + 1).iterations(2))
    .stop()
    .tick(150);
  return nodes.map(({ mark, home, x, y }) => ({ mark, at: map.unproject([x, y]), moved: home.distanceTo([x, y]) > 3 }));
}
