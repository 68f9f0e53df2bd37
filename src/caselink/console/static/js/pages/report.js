// One report, with the best matches that came before it and after it.

import { fill, h } from "../dom.js";
import { CrimeMap } from "../figures/map.js";
import { detail, rarity, when } from "../format.js";
import { card, leadAddress, note, rowKeys, seriesLine } from "../parts/blocks.js";
import { factRows } from "../parts/facts.js";
import { matchMarks, matchTable } from "../parts/matches.js";
import { verdictList } from "../parts/verdict-list.js";

export default function report(view) {
  const { id } = view.params;
  const map = new CrimeMap(view);
  const [heading, matches, facts] = [h("header.heading"), h("div.stack"), h("div.stack")];
  const body = h("div.split.wide-side", matches, h("div.stack", card("Where", map.element), facts));
  view.keys(rowKeys(matches));

  view.follow("report", { report_id: id }, ({ report, behaviours, earlier, later, verdicts, series }) => {
    const open = ({ report: other }) => h("a.id.opens", { href: leadAddress(id, other.report_id) }, other.report_id);
    const about = [detail(report, "offence"), when(report)].filter(Boolean).join(" · ");
    const first = earlier.length + 1;
    fill(
      heading,
      h("h1", `Report ${id}`),
      h(
        "p.sub",
        about,
        series.map((one) => [" · In series ", seriesLine(one)]),
      ),
    );
    fill(
      matches,
      card(
        "Earlier matches",
        earlier.length ? matchTable(earlier, { open, tone: "earlier" }) : note("No report arrived before this one."),
      ),
      card(
        "Later matches",
        later.length
          ? matchTable(later, { open, tone: "after", first })
          : note("No report has arrived since. Any that does will be compared with this one."),
      ),
    );
    fill(
      facts,
      card(
        "What it says",
        h("table.facts", h("tbody", factRows([report]))),
        h("h3.spread", "Behaviours", behaviours.length > 0 && h("span.sub", "Share of all crimes")),
        behaviours.length
          ? h(
              "ul.behaviours",
              behaviours.map(({ name, share }) => h("li", h("span", name), h("span.sub", rarity(share)))),
            )
          : h("p.sub", "None recorded"),
      ),
      verdicts.length > 0 && card("Verdicts", verdictList(verdicts, { pairs: true })),
    );
    view.show("Report", heading, body);
    map.show(
      [
        { report, label: "★", tone: "later", fixed: true },
        ...matchMarks(earlier, "earlier"),
        ...matchMarks(later, "after", first),
      ],
      [],
      "near",
    );
  });
}
