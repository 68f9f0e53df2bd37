// Verdicts, each with who decided, when and why.

import { h } from "../dom.js";
import { moment } from "../format.js";
import { badge, leadAddress } from "./blocks.js";

/** With `pairs`, each names its two reports. Without, they are one pair's history, and only the first counts. */
export function verdictList(verdicts, { pairs }) {
  const item = ({ report_id: a, candidate_id: b, verdict, analyst, decided_at: at, reason }, index) =>
    h(
      "li",
      h(
        "div",
        badge(verdict),
        pairs && h("a.id", { href: leadAddress(a, b) }, `${a} and ${b}`),
        h("span.sub", `${analyst}, ${moment(at)}`, !pairs && index > 0 && " (replaced)"),
      ),
      h("p", reason),
    );
  return h("ol.verdicts", verdicts.map(item));
}
