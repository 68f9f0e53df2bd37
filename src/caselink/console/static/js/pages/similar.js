// Find crimes like a description. It is scored as a new report would be, and is not stored.

import { get, post } from "../api.js";
import { fill, h, to } from "../dom.js";
import { CrimeMap } from "../figures/map.js";
import { scoreWaterfall } from "../figures/waterfall.js";
import { card, note, rowKeys } from "../parts/blocks.js";
import { behaviourBox, field, submitting } from "../parts/forms.js";
import { matchMarks, matchTable } from "../parts/matches.js";
import { empty } from "../parts/states.js";
import { status } from "../pulse.js";

const EVERYWHERE = { west: -1e9, south: -1e9, east: 1e9, north: 1e9 };

export default async function similar(view) {
  const [{ behaviours }, places] = await Promise.all([get("choices"), get("places", EVERYWHERE)]);
  if (view.signal.aborted) return;
  const axes =
    status.place_kind === "metres" ? { y: "North (y)", x: "East (x)" } : { lat: "Latitude", lon: "Longitude" };
  const place = Object.keys(axes).map(() => h("input", { type: "number", step: "any" }));
  const coordinates = () =>
    Object.fromEntries(Object.keys(axes).map((axis, i) => [axis, place[i].value ? +place[i].value : null]));
  const own = (report) => ({
    report: { ...report, report_id: "Your description" },
    label: "★",
    tone: "later",
    fixed: true,
  });
  const onPick = (picked) => {
    picked.forEach((value, i) => (place[i].value = value.toFixed(status.place_kind === "metres" ? 0 : 5)));
    map.show([own(coordinates())], [], "none");
  };
  const map = new CrimeMap(view, { onPick });
  const [date, time] = [h("input", { type: "date", required: true, max: "9999-12-31" }), h("input", { type: "time" })];
  const picker = behaviourPicker(behaviours);
  const problem = h("p.problem", { role: "alert" });
  const results = h(
    "div.stack",
    h(
      "section.card",
      empty(
        "Describe a crime",
        "Give its date and whatever else you know, then choose Find. Nothing that you enter is stored.",
      ),
    ),
  );

  const find = async () => {
    const occurred = time.value ? `${date.value}T${time.value}` : date.value;
    const found = await post("similar", { occurred_from: occurred, ...coordinates(), behaviours: picker.read() });
    if (view.signal.aborted) return;
    fill(results, outcome(found));
    map.show([own(found.description), ...matchMarks(found.matches, "earlier")], [], "near");
  };
  const form = h(
    "form.stack",
    { onsubmit: submitting(problem, find) },
    h("div.halves", field("Date", date), field(`Time (${status.zone})`, time)),
    places.length > 0 && [
      h(
        "div.halves",
        Object.values(axes).map((label, i) => field(label, place[i])),
      ),
      map.element,
    ],
    picker.element,
    problem,
    h("button.primary", "Find"),
  );
  const heading = h(
    "header.heading",
    h("h1", "Find crimes like this"),
    h("p.sub", "For a crime that has no report yet.", places.length > 0 && " Click the map to set its place."),
  );
  view.show("Find similar", heading, h("div.split.side-first", card("Description", form), results));
  view.keys(rowKeys(results));
  map.show([]);
  if (places.length)
    map.fit(
      places.map(([east, north]) => [north, east]),
      8,
    );
}

function behaviourPicker(behaviours) {
  const chosen = new Map();
  const chips = h("div.chips");
  const add = () => {
    const { behaviour, name } = box.read();
    if (behaviour) chosen.set(behaviour, name);
    box.input.value = "";
    const remove = (behaviour) => () => (chosen.delete(behaviour), add(), box.input.focus());
    fill(
      chips,
      [...chosen].map(([behaviour, name]) =>
        h("button.chip", { type: "button", "aria-label": `Remove ${name}`, onclick: remove(behaviour) }, name, " ×"),
      ),
    );
  };
  const onkeydown = (event) => event.key === "Enter" && box.read().behaviour && (event.preventDefault(), add());
  // Picking from the list replaces the text in one step, which typing never does.
  const oninput = (event) => (event.inputType ?? "insertReplacementText") === "insertReplacementText" && add();
  const box = behaviourBox(behaviours, { placeholder: "Type, then Enter to add", onkeydown, oninput });
  return {
    element: h("div.stack.close", field("Behaviours", [box.input, box.options]), chips),
    read: () => (add(), [...chosen.keys()]),
  };
}

function outcome({ matches, unseen }) {
  if (!matches.length)
    return h("section.card", empty("There is nothing to compare it with", "Publish some reports first."));
  const open = ({ report }) => h("a.id.opens", { href: to("report", { id: report.report_id }) }, report.report_id);
  const why = ({ report, scored }, index) =>
    h("details", { open: index === 0 }, h("summary", `${index + 1}. ${report.report_id}`), scoreWaterfall(scored));
  return [
    card(
      "Most alike",
      unseen.length > 0 && note(`The model was not trained on, and so ignored: ${unseen.join(", ")}.`),
      matchTable(matches, { open, tone: "earlier" }),
    ),
    card("Why", matches.map(why)),
  ];
}
