// An evaluation or audit, as its command wrote it, in the console's own style.

import { h } from "../dom.js";
import { empty } from "./states.js";

const TAGS = new Set("h2 p div span dl dt dd table thead tbody tr th td figure figcaption img".split(" "));

export function assessment({ state, html }, { kind, name }) {
  if (state === "current")
    return h(
      "article.card.assessment",
      [...new DOMParser().parseFromString(html, "text/html").body.children].map(copy),
    );
  const command = h("code", `caselink ${name === "audit" ? "audit" : "evaluate"} ${kind}`);
  const advice = {
    no_model: ["The console was not given a risk model", "Start it with ", h("code", "--risk-model DIR"), "."],
    missing: [`This model has no ${name} yet`, "Run ", command, " with this model’s folder, then reload this page."],
    of_another_model: [
      `The ${name} in the folder is of another model`,
      "Run ",
      command,
      " again, then reload this page.",
    ],
  };
  return h("section.card", empty(...advice[state]));
}

/** A model folder may come from elsewhere, so only text, layout and embedded pictures are taken from it. */
function copy(node) {
  if (!TAGS.has(node.localName)) return node.textContent;
  if (node.localName === "img") return node.src.startsWith("data:image/") && h("img", { src: node.src, alt: node.alt });
  const kind = ["warning", "plots", "table"].find((name) => node.classList.contains(name)) ?? "";
  return h(
    `${node.localName}.${kind}`,
    { scope: node.scope || null, tabindex: kind === "table" && 0 },
    [...node.childNodes].map(copy),
  );
}
