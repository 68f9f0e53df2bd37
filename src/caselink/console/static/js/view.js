// One visit to one page: its data, its keys, and the end of both when the analyst moves on.

import { call } from "./api.js";
import { fill, query } from "./dom.js";
import { failure, loading } from "./parts/states.js";

export class View {
  #ended = new AbortController();
  #root = document.getElementById("page");
  signal = this.#ended.signal;

  constructor(params) {
    this.params = params;
    fill(this.#root, loading());
  }

  end() {
    this.#ended.abort();
  }

  /** Titles name only the kind of page, which keeps ids out of window lists and screen shares. */
  show(title, ...children) {
    if (this.signal.aborted) return;
    document.title = `${title} · caselink`;
    const same = children.length === this.#root.children.length && children.every((c) => c.parentNode === this.#root);
    if (!same) fill(this.#root, children);
  }

  fail(error) {
    this.show("Problem", failure(error));
  }

  /** Renders a route's answer now, and again whenever it changes. Returns a function that asks at once. */
  follow(path, params, render, fail = (error) => this.fail(error)) {
    let tag;
    let latest = 0;
    let waiting = 0;
    const ask = async () => {
      const turn = ++latest;
      waiting++;
      try {
        const response = await call(`api/${path}${query(params)}`, { headers: tag && { "If-None-Match": tag } });
        const data = response.ok && (await response.json());
        if (!data || turn !== latest || this.signal.aborted) return;
        tag = response.headers.get("ETag");
        render(data);
      } catch (error) {
        if (!("status" in error)) throw error;
        // While the server is away the banner says so, and what is on the page stays.
        if (turn !== latest || (error.status === 0 && tag)) return;
        tag = undefined;
        fail(error);
      } finally {
        if (--waiting === 0 && missed) onChange();
      }
    };
    let missed = false;
    const onChange = () => {
      missed = waiting > 0;
      if (!missed && !this.signal.aborted) ask();
    };
    addEventListener("changed", onChange, { signal: this.signal });
    ask();
    return ask;
  }

  /** Single keys, which do nothing while the analyst is typing. */
  keys(actions) {
    listenForKeys(actions, this.signal);
  }
}

export function listenForKeys(actions, signal) {
  const act = (event) => {
    const typing = event.target.matches("input:not([type=radio], [type=checkbox], [type=range]), textarea, select");
    const action = actions[event.key?.toLowerCase()];
    if (typing || !action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  addEventListener("keydown", act, { signal });
}
