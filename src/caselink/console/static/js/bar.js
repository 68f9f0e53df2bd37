// The bar at the top of every page: where to go, search, and who is signed in.

import { fill, h, to } from "./dom.js";
import { signOut } from "./signin.js";
import { listenForKeys } from "./view.js";

const bar = document.getElementById("bar");
const brand = bar.firstElementChild;

const SECTIONS = [
  { label: "Queue", role: "analyst", pages: ["queue", "lead"] },
  { label: "Series", role: "analyst", pages: ["series-list", "series", "briefing"] },
  { label: "Find similar", role: "analyst", pages: ["similar"] },
  { label: "Person", role: "person_lookup", pages: ["person"] },
  { label: "Model", pages: ["model"] },
];

export const clearBar = () => fill(bar, brand);

export function showBar({ method, caller }, signal) {
  const sections = SECTIONS.filter(({ role }) => !role || caller.roles.includes(role));
  fill(
    bar,
    h("button.skip", { onclick: () => document.getElementById("page").focus() }, "Skip to the page"),
    brand,
    h(
      "nav",
      { "aria-label": "Sections" },
      sections.map(({ label, pages }) => h("a", { href: to(pages[0]) }, label)),
    ),
    caller.roles.includes("analyst") && search(signal),
    h("span.who", caller.name),
    method !== "proxy" && h("button.quiet", { onclick: () => signOut(method) }, "Sign out"),
  );
}

export function markSection(page) {
  const current = SECTIONS.find(({ pages }) => pages.includes(page))?.label;
  for (const link of bar.querySelectorAll("nav a")) link.ariaCurrent = link.textContent === current ? "page" : null;
}

function search(signal) {
  const box = h("input", {
    type: "search",
    placeholder: "Report id",
    "aria-label": "Search by report id",
    maxlength: 256,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    if (box.value.trim()) location.hash = to("search", { text: box.value.trim() });
    box.value = "";
  };
  listenForKeys({ "/": () => box.focus() }, signal);
  return h("form.search", { role: "search", onsubmit }, box, h("kbd", { "aria-hidden": "true" }, "/"));
}
