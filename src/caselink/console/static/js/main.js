// Signs in, then shows the page that the address names.

import { clearBar, markSection, showBar } from "./bar.js";
import briefing from "./pages/briefing.js";
import lead from "./pages/lead.js";
import model from "./pages/model.js";
import person from "./pages/person.js";
import queue from "./pages/queue.js";
import report from "./pages/report.js";
import search from "./pages/search.js";
import seriesList from "./pages/series-list.js";
import series from "./pages/series.js";
import similar from "./pages/similar.js";
import { startPulse } from "./pulse.js";
import { signIn, takeToken } from "./signin.js";
import { View } from "./view.js";

const PAGES = new Map(
  Object.entries({ queue, lead, "series-list": seriesList, series, briefing, report, search, similar, person, model }),
);

let view;
let caller;
let session = new AbortController();

function open(params = {}) {
  view?.end();
  return (view = new View(params));
}

async function start() {
  session.abort();
  const { signal } = (session = new AbortController());
  caller = null;
  clearBar();
  const opened = open();
  const found = await signIn(opened, start).catch((error) => opened.fail(error));
  if (!found || signal.aborted) return;
  showBar(found, signal);
  if (found.caller.roles.includes("analyst")) await startPulse(signal);
  if (signal.aborted) return;
  caller = found.caller;
  route();
}

async function route() {
  const [path, params] = location.hash.slice(2).split(/\?(.*)/);
  const name = path || (caller.roles.join() === "person_lookup" ? "person" : "queue");
  const opened = open(Object.fromEntries(new URLSearchParams(params)));
  markSection(name);
  scrollTo(0, 0);
  document.getElementById("page").focus({ preventScroll: true });
  if (!PAGES.has(name)) return opened.fail({ status: 404, message: "The console has no such page." });
  try {
    await PAGES.get(name)(opened, caller);
  } catch (error) {
    if (!("status" in error)) throw error;
    opened.fail(error);
  }
}

addEventListener("hashchange", () => (takeToken() ? start() : caller && route()));
addEventListener("signedout", () => caller && start());
takeToken();
start();
