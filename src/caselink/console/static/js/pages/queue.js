// The live queue of leads, best first.

import { get } from "../api.js";
import { fill, h, to } from "../dom.js";
import { day, detail, distance, gap } from "../format.js";
import {
  addressOfLead,
  badge,
  pager,
  rowKeys,
  sharedChips,
  strengthCell,
  strengthHeading,
  table,
  twoLines,
} from "../parts/blocks.js";
import { queueFilters } from "../parts/queue-filters.js";
import { queueMap } from "../parts/queue-map.js";
import { empty, loading } from "../parts/states.js";
import { forgetPassed } from "../parts/verdict-bar.js";
import { status } from "../pulse.js";

const PAGE = 50;

export default async function queue(view) {
  const filters = view.params;
  const changed = (changes) => {
    Object.assign(filters, changes, { offset: null });
    history.replaceState(null, "", to("queue", filters));
    ask();
  };
  reopenAsItFills(view);
  const controls = queueFilters(filters, await get("choices"), changed);
  if (view.signal.aborted) return;
  forgetPassed();

  const map = queueMap(view, filters, changed);
  const highlight = ({ target }) => map.highlight(target.closest("tbody tr")?.sectionRowIndex);
  const list = h(
    "section.card.flush",
    { "aria-label": "Leads", onfocusin: highlight, onmouseover: highlight },
    loading(),
  );
  const keys = [h("kbd", "J"), " ", h("kbd", "K"), " move, ", h("kbd", "Enter"), " opens."];
  const heading = h(
    "header.heading",
    h("h1", "Queue"),
    h("p.sub", "A lead for each candidate of each alert, best first, as they are raised. ", keys),
  );
  view.show("Queue", heading, controls.element, h("div.split", list, map.element));
  view.keys(rowKeys(list));

  const render = ({ leads, counts }) => {
    const totals = { ...counts, all: d3.sum(Object.values(counts)) };
    const place = { offset: +filters.offset || 0, shown: leads.length, total: totals[filters.status ?? "open"] };
    const pages = pager({ ...place, size: PAGE, address: (offset) => to("queue", { ...filters, offset }) });
    controls.showCounts(totals);
    fill(list, leads.length ? leadTable(leads, filters.status === "all") : nothing(filters, totals), pages);
    map.show(leads);
  };
  const fail = (error) => fill(list, empty("The queue could not be shown", error.message, " ", clearLink()));
  const ask = view.follow("queue", filters, render, fail);
}

/** The filters' choices and the kind of map come from the reports, so they are made again while history loads. */
function reopenAsItFills({ signal }) {
  const { reports, place_kind: kind } = status;
  const outgrown = () => status.reports > 2 * reports || status.place_kind !== kind;
  addEventListener("changed", () => outgrown() && dispatchEvent(new Event("hashchange")), { signal });
}

const clearLink = () => h("a", { href: to("queue") }, "Clear the filters");

function leadTable(leads, withStatus) {
  const about = (report, name) => [day(report.occurred_from), detail(report, name)].filter(Boolean).join(" · ");
  const row = (lead) => [
    strengthCell(lead.scored),
    twoLines(
      [
        h(
          "a.id.opens",
          { href: addressOfLead(lead), "aria-label": `${lead.report.report_id} and ${lead.candidate.report_id}` },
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
