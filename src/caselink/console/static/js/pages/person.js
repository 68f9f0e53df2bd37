// One person's prediction, for a stated purpose. People are never listed or ranked.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { waterfall } from "../figures/waterfall.js";
import { chance, day, number, share } from "../format.js";
import { card, meter, note, table } from "../parts/blocks.js";
import { field, submitting } from "../parts/forms.js";
import { empty } from "../parts/states.js";

const QUESTIONS = { any: "Any charge", level_1: "Level 1 (most severe)", level_2: "Level 2", level_3: "Level 3" };

export default function person(view) {
  const id = h("input", { required: true, maxlength: 256, autocomplete: "off" });
  const purpose = h("textarea", {
    required: true,
    minlength: 10,
    maxlength: 500,
    rows: 3,
    placeholder: "The case or decision that this is for",
  });
  const problem = h("p.problem", { role: "alert" });
  const result = h(
    "div.stack",
    { "aria-live": "polite" },
    h(
      "section.card",
      empty("Look up one person", "Give their id and your purpose. There is no list of people by risk."),
    ),
  );
  const lookUp = async () => {
    fill(result);
    fill(result, outcome(await post("person", { person_id: id.value, purpose: purpose.value })));
  };
  const form = h(
    "form.stack",
    { onsubmit: submitting(problem, lookUp) },
    field("Person id", id),
    field("Purpose", purpose),
    note("Your name, the id and the purpose go to the access log."),
    problem,
    h("button.primary", "Look up"),
  );
  const heading = h(
    "header.heading",
    h("h1", "Person look-up"),
    h("p.sub", "The chance that a new charge is recorded. It plays no part in linkage."),
  );
  view.show("Person look-up", heading, h("div.split.side-first", card("Who and why", form), result));
}

function outcome({ prediction, limits }) {
  if (!prediction) {
    const why =
      "Check the id. There is none for anyone under 18 or of unknown age, after an erasure, or once the last one has expired.";
    return h("section.card", empty("No prediction is held for this id", why));
  }
  const { person_id: id, probability, base_rate: base, reasons, horizon_days: horizon } = prediction;
  const bar = (value, kind) => h(`span.strength.wide.${kind}`, h("b", chance(value)), meter(value));
  const rows = Object.entries(QUESTIONS).map(([question, label]) => [
    label,
    bar(probability[question], "own"),
    bar(base[question], "base"),
  ]);
  const parts = [
    { label: "Base rate", value: base.any * 100, start: true },
    ...reasons.map(({ text, effect }) => ({ label: text, value: effect * 100 })),
  ];
  return [
    card(
      `Person ${id}`,
      h(
        "p.lede",
        `Of 100 people with a record like this, about ${number(probability.any * 100)} have a new charge recorded within ${number(horizon)} days. The base rate is ${share(base.any)}.`,
      ),
      table(["Recorded within the horizon", "With this record", "Base rate"], rows),
      note(
        `The horizon is ${number(horizon)} days from ${day(prediction.as_of)}, and later bookings were not read. Model ${prediction.model_version}.`,
      ),
    ),
    h(
      "div.halves.neutral",
      card(
        "Reasons",
        waterfall(
          parts,
          { label: "Any charge (%)", value: probability.any * 100 },
          { heading: "Parts of the chance", digits: 1 },
        ),
        note("In percentage points, from the base rate."),
      ),
      card(
        "Limits",
        h(
          "ul.limits",
          limits.map((limit) => h("li", limit)),
        ),
      ),
    ),
  ];
}
