// The queue's map. It shows the leads in the list, and can itself be a filter.

import { h } from "../dom.js";
import { CrimeMap } from "../figures/map.js";
import { status } from "../pulse.js";
import { addressOfLead } from "./blocks.js";

const NO_BOX = { west: null, south: null, east: null, north: null };

export function queueMap(view, filters, changed) {
  const onchange = () => changed(inView.checked ? map.box : NO_BOX);
  const inView = h("input", { type: "checkbox", checked: "west" in filters, onchange });
  const map = new CrimeMap(view, { onMove: () => inView.checked && onchange() });
  const corner = (north, east) => [+north || 0, +east || 0];
  if (inView.checked) map.fit([corner(filters.south, filters.west), corner(filters.north, filters.east)], 0);
  const element = h(
    "aside.card.flush.sticky",
    { "aria-label": "Map of these leads", hidden: !inView.checked },
    h("label.tick", inView, "Only leads in this part of the map"),
    map.element,
  );

  let leads = [];
  let fittedFor;
  const draw = (chosen, fit) => {
    const marks = leads.flatMap((lead) => [
      { report: lead.candidate, tone: "earlier", label: lead === chosen ? "B" : null, href: addressOfLead(lead) },
      { report: lead.report, tone: "later", label: lead === chosen ? "A" : null, href: addressOfLead(lead) },
    ]);
    const lines = leads.map((lead) => ({ ends: [lead.report, lead.candidate] }));
    map.show(marks, lines, fit);
  };
  const show = (shown) => {
    leads = shown;
    element.hidden = !inView.checked && !(status.place_kind && leads.length);
    // A new alert must not move the map from under the analyst; a new filter should.
    draw(null, inView.checked || fittedFor === location.hash ? "none" : "all");
    if (leads.length) fittedFor = location.hash;
  };
  return { element, show, highlight: (row) => draw(leads[row], "none") };
}
