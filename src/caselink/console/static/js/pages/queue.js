// The live queue of leads, best first.

import { get } from "../api.js";
import { fill, h, to } from "../dom.js";
import { CrimeMap } from "../figures/map.js";
import { day, detail, distance, gap, plural } from "../format.js";
import {
  badge,
  leadAddress,
  pager,
  rowKeys,
  sharedChips,
  strengthCell,
  strengthHeading,
  table,
  twoLines,
} from "../parts/blocks.js";
import { queueFilters } from "../parts/queue-filters.js";
import { empty, loading } from "../parts/states.js";
import { forgetPassed } from "../parts/verdict-bar.js";
import { status } from "../pulse.js";

const PAGE = 50;
const NO_BOX = { west: null, south: null, east: null, north: null };

export default async function queue(view) {
  const filters = view.params;
  const changed = (changes) => {
    Object.assign(filters, changes, { offset: null });
    history.replaceState(null, "", to("queue", filters));
    ask();
  };
  const controls = queueFilters(filters, await get("choices"), changed);
  if (view.signal.aborted) return;
  forgetPassed();

  const inView = h("input", {
    type: "checkbox",
    checked: "west" in filters,
    onchange: () => changed(inView.checked ? map.box : NO_BOX),
  });
  const map = new CrimeMap(view, { onMove: (box) => inView.checked && changed(box) });
  if (inView.checked)
    map.fit(
      [
        [+filters.south || 0, +filters.west || 0],
        [+filters.north || 0, +filters.east || 0],
      ],
      0,
    );
  const list = h("section.card.flush", { "aria-label": "Leads" }, loading());
  const side = h(
    "aside.card.flush.sticky",
    { "aria-label": "Map of these leads", hidden: !inView.checked },
    h("label.tick", inView, "Only leads in this part of the map"),
    map.element,
  );
  const summary = h("p.sub");
  view.show("Queue", h("header.heading", h("h1", "Queue"), summary), controls.element, h("div.split", list, side));
  view.keys(rowKeys(list));

  let shown = [];
  let fittedFor;
  const draw = (chosen, fit = "none") => {
    const marks = shown.flatMap((lead) => [
      { report: lead.candidate, tone: "earlier", label: lead === chosen ? "B" : null, href: address(lead) },
      { report: lead.report, tone: "later", label: lead === chosen ? "A" : null, href: address(lead) },
    ]);
    map.show(
      marks,
      shown.map((lead) => ({ ends: [lead.report, lead.candidate] })),
      fit,
    );
  };
  const highlight = ({ target }) => draw(shown[target.closest("tbody tr")?.sectionRowIndex]);
  list.addEventListener("focusin", highlight);
  list.addEventListener("mouseover", highlight);

  const render = ({ leads, counts }) => {
    const totals = { ...counts, all: d3.sum(Object.values(counts)) };
    const address = (offset) => to("queue", { ...filters, offset });
    const pages = pager({
      offset: +filters.offset || 0,
      shown: leads.length,
      total: totals[filters.status ?? "open"],
      size: PAGE,
      address,
    });
    controls.showCounts(totals);
    fill(
      summary,
      `Best first, from ${plural(status.reports, "report")}. New alerts appear as they are raised. `,
      h("kbd", "J"),
      " ",
      h("kbd", "K"),
      " move, ",
      h("kbd", "Enter"),
      " opens.",
    );
    fill(list, leads.length ? leadTable(leads, filters.status === "all") : nothing(filters, totals), pages);
    side.hidden = !inView.checked && !(status.place_kind && leads.length);
    shown = leads;
    // A new alert must not move the map from under the analyst; a new filter should.
    draw(null, !inView.checked && fittedFor !== location.hash ? "all" : "none");
    if (leads.length) fittedFor = location.hash;
  };
  const ask = view.follow("queue", filters, render, (error) =>
    fill(list, empty("The queue could not be shown", error.message, " ", clearLink())),
  );
}

const address = ({ report, candidate }) => leadAddress(report.report_id, candidate.report_id);

const clearLink = () => h("a", { href: to("queue") }, "Clear the filters");

function leadTable(leads, withStatus) {
  const about = (report, name) => [day(report.occurred_from), detail(report, name)].filter(Boolean).join(" · ");
  const row = (lead) => [
    strengthCell(lead.scored),
    twoLines(
      [
        h(
          "a.id.opens",
          { href: address(lead), "aria-label": `${lead.report.report_id} and ${lead.candidate.report_id}` },
          lead.report.report_id,
        ),
        withStatus && badge(lead.status),
      ],
      about(lead.report, "offence"),
    ),
    twoLines(h("span.id", lead.candidate.report_id), about(lead.candidate, "area")),
    h("div.nowrap", twoLines(distance(lead.scored.distance_km), gap(lead.scored.gap_days))),
    sharedChips(lead.scored),
  ];
  return h(
    "div.rows",
    table(
      [strengthHeading(leads[0].scored), "Report", "Earlier report", "Apart", "Rarest shared behaviours"],
      leads.map(row),
    ),
  );
}

function nothing(filters, totals) {
  if (Object.entries(filters).some(([name, value]) => name !== "status" && value)) {
    return empty("No lead passes these filters", "Widen the dates or the area, or start again. ", clearLink());
  }
  if (totals.all) return empty(`No ${filters.status ?? "open"} leads`, "Choose another status above to see the rest.");
  if (status.reports) {
    return empty(
      "No alerts yet",
      "Backfilled reports raise none. Publish new ones, and check that a linkage worker is running. Any report’s matches can be found by searching for its id.",
    );
  }
  return empty(
    "No reports yet",
    "Send some with ",
    h("code", "caselink publish reports FILE"),
    ", or start from an export with ",
    h("code", "caselink leads"),
    ". This page fills by itself.",
  );
}
