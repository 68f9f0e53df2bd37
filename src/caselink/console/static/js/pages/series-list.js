// Every active series.

import { fill, h, to } from "../dom.js";
import { days, number, plural } from "../format.js";
import { pager, rowKeys, table } from "../parts/blocks.js";
import { empty } from "../parts/states.js";

const PAGE = 50;

export default function seriesList(view) {
  const offset = +view.params.offset || 0;
  const [heading, list] = [h("header.heading"), h("section.card.flush", { "aria-label": "Series" })];
  view.keys(rowKeys(list));
  view.follow("series-list", { offset }, ({ series, total }) => {
    const headings = ["Series", ">Crimes", ">Solved", ">Confirmed links", ">Suggested links", "Dates", "Areas"];
    fill(
      heading,
      h("h1", "Series"),
      h("p.sub", `${plural(total, "series", "series")}, largest first. Those with every crime solved come last.`),
    );
    fill(
      list,
      series.length
        ? h("div.rows", table(headings, series.map(row)))
        : empty(
            "No series here",
            "A series forms when leads are linked. ",
            h("a", { href: to("queue") }, "Review the queue"),
            " to start one.",
          ),
      pager({ offset, shown: series.length, total, size: PAGE, address: (offset) => to("series-list", { offset }) }),
    );
    view.show("Series", heading, list);
  });
}

const row = (series) => [
  h("a.id.opens", { href: to("series", { id: series.series_id }) }, series.series_id),
  h("b", number(series.reports)),
  ...[series.solved, series.confirmed_links, series.suggested_links].map((count) =>
    count ? number(count) : h("span.sub", "–"),
  ),
  series.first && days(series.first, series.last),
  [
    series.areas.slice(0, 3).join(", ") || h("span.sub", "–"),
    series.areas.length > 3 && h("span.sub", ` +${series.areas.length - 3}`),
  ],
];
