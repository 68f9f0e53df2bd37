// What moving the threshold would do to precision and workload. It changes nothing in the model.

import { fill, h } from "../dom.js";
import { tradeOff } from "../figures/trade-off.js";
import { number, share } from "../format.js";
import { card, figures, note } from "./blocks.js";
import { field } from "./forms.js";
import { empty } from "./states.js";

export function thresholds({ levels, levels_from: source, calibrated }) {
  const title = "Precision against workload";
  if (!levels.length) return card(title, empty("No scores yet", "Publish some reports, then reload this page."));
  const measured = source === "evaluation";
  const precision = (level) => (calibrated && !measured ? level.expected_precision : level.precision.value);
  const own = levels.findIndex((level) => level.chosen);
  const slider = h("input", { type: "range", min: 0, max: levels.length - 1, value: own, oninput: () => show() });
  const outcome = h("div", { "aria-live": "polite" });
  const curve = tradeOff(levels, precision);

  const show = () => {
    const level = levels[slider.value];
    slider.ariaValueText = `Threshold ${number(level.threshold, 2)}`;
    curve.mark(level);
    fill(
      outcome,
      figures(
        [level.chosen ? "Threshold (in use)" : "Threshold", number(level.threshold, 2)],
        ["Alerts a day", number(level.alerts_per_day, level.alerts_per_day < 1 ? 2 : 1)],
        [
          calibrated && !measured ? "Expected precision" : "Precision",
          precision(level) == null ? "Unknown" : share(precision(level)),
        ],
        measured ? ["Links found", share(level.recall.value)] : ["Alerts decided", number(level.judged)],
      ),
    );
  };
  show();
  const basis = measured
    ? "Measured by the evaluation, on known links."
    : `From the latest reports, at the training period’s rate of crime. Precision is ${calibrated ? "what the model expects" : "from analysts’ verdicts"}; an evaluation would measure it.`;
  return card(
    title,
    outcome,
    curve.element,
    field("Try a threshold, from strict to lax", slider),
    note(
      basis,
      " To change the threshold, train with ",
      h("code", "--alert-precision"),
      " or ",
      h("code", "--alerts-per-day"),
      ".",
    ),
  );
}
