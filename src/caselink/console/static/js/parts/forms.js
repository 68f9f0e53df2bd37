// Form controls.

import { h } from "../dom.js";

export const field = (label, control) => h("label.field", h("span", label), control);

/** A box that completes behaviours. `read()` gives the one with that name or code, or else the text as one. */
export function behaviourBox(behaviours, attributes = {}) {
  const options = h(
    "datalist",
    { id: "behaviours" },
    behaviours.map(({ name }) => h("option", { value: name })),
  );
  const input = h("input", { list: "behaviours", autocomplete: "off", maxlength: 512, ...attributes });
  const typed = () => input.value.trim();
  const named = ({ name, behaviour }) => [name, behaviour].some((one) => one.toLowerCase() === typed().toLowerCase());
  return { input, options, read: () => behaviours.find(named) ?? { behaviour: typed(), name: typed() } };
}

/** A submit handler that shows a refusal in `problem`, and ignores a second submit while the first is under way. */
export function submitting(problem, action) {
  return async (event) => {
    event.preventDefault();
    const form = event.target;
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    problem.textContent = "";
    try {
      await action();
    } catch (error) {
      if (!("status" in error)) throw error;
      problem.textContent = error.message;
    } finally {
      form.ariaBusy = null;
    }
  };
}
