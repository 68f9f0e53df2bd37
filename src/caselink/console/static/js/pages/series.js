// One series: where, when, what holds it together, and what its crimes have in common.

import { fill, h, to } from "../dom.js";
import { linkGraph } from "../figures/graph.js";
import { behaviourGrid } from "../figures/grid.js";
import { CrimeMap } from "../figures/map.js";
import { timeline } from "../figures/timeline.js";
import { plural } from "../format.js";
import { card, note } from "../parts/blocks.js";
import { crimeTable, followSeries, linkTable, seriesFigures, seriesSpan } from "../parts/series-parts.js";
import { verdictList } from "../parts/verdict-list.js";

const GRID_ROWS = 14;

export default function series(view) {
  const { id } = view.params;
  const map = new CrimeMap(view);
  const [heading, graph, rest] = [h("header.heading.spread"), h("div"), h("div.stack")];
  const body = h("div.stack", h("div.halves", card("Where", map.element), card("Links", graph)), rest);

  followSeries(view, "Series", map, (page, marks) => {
    fill(
      heading,
      h("div", h("h1", `Series ${id}`), h("p.sub", seriesSpan(page))),
      h("div.beside", seriesFigures(page), h("a.button", { href: to("briefing", { id }) }, "Briefing")),
    );
    fill(graph, linkGraph(marks, page.series.links));
    fill(
      rest,
      card("When", timeline(marks)),
      card("Behaviours by crime", grid(page.behaviours, marks)),
      h("div.split", card("Crimes", crimeTable(marks)), card("Links, to open as leads", linkTable(page, marks))),
      page.verdicts.length > 0 && card("Verdicts", verdictList(page.verdicts, { pairs: true })),
    );
    return [heading, body];
  });
}

function grid(behaviours, marks) {
  if (!behaviours.length) return note("These reports record no behaviours, so the series rests on place and time.");
  const more = behaviours.slice(GRID_ROWS);
  const details = h("details", h("summary", `${plural(more.length, "less frequent behaviour")}`));
  details.addEventListener("toggle", () => details.append(behaviourGrid(more, marks)), { once: true });
  return [behaviourGrid(behaviours.slice(0, GRID_ROWS), marks), more.length > 0 && details];
}
