// A series on paper, for someone who has not seen the console.

import { fill, h, to } from "../dom.js";
import { CrimeMap } from "../figures/map.js";
import { timeline } from "../figures/timeline.js";
import { day, plural, rarity } from "../format.js";
import { table } from "../parts/blocks.js";
import { crimeTable, followSeries, linkTable, seriesFigures, seriesSpan } from "../parts/series-parts.js";
import { verdictList } from "../parts/verdict-list.js";

const BEHAVIOURS = 12;

export default function briefing(view) {
  const { id } = view.params;
  const map = new CrimeMap(view);
  const [top, rest] = [h("header"), h("div")];
  const tools = h(
    "div.tools",
    h("a.button", { href: to("series", { id }) }, "Back to the series"),
    h("button.primary", { onclick: () => print() }, "Print"),
  );
  const sheet = h("article.sheet", top, map.element, rest);

  followSeries(view, "Briefing", map, (page, marks) => {
    const recurring = page.behaviours.filter((behaviour) => behaviour.report_ids.length > 1).slice(0, BEHAVIOURS);
    const part = (title, ...children) => h("section", h("h2", title), children);
    fill(
      top,
      h(
        "p.sub",
        `Briefing prepared on ${day(d3.timeFormat("%Y-%m-%dT%H:%M:%S")(new Date()))} · series revision ${page.series.revision}`,
      ),
      h("h1", `Series ${id}`),
      h("p", seriesSpan(page)),
      seriesFigures(page),
      h("p.caution", caution(page.summary)),
    );
    fill(
      rest,
      part("When", timeline(marks)),
      part("Crimes", crimeTable(marks)),
      recurring.length > 0 &&
        part(
          "Recurring behaviours",
          table(
            ["Behaviour", ">In this series", ">In all crimes"],
            recurring.map(({ name, share, report_ids: holders }) => [
              name,
              `${holders.length} of ${marks.length}`,
              rarity(share),
            ]),
          ),
        ),
      part("Links", linkTable(page, marks)),
      page.verdicts.length > 0 && part("Analysts’ verdicts", verdictList(page.verdicts, { pairs: true })),
    );
    return [tools, sheet];
  });
}

function caution({ suggested_links: suggested }) {
  const unchecked = suggested
    ? `It rests on ${plural(suggested, "link")} that a model suggested and no analyst has confirmed (dashed on the map). `
    : "";
  return `A series is a line of enquiry, not evidence that one person committed these crimes. ${unchecked}`;
}
