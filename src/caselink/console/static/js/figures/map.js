// The map. With no tiles it is drawn on a grid and on the other crimes, whose dots trace the streets.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { status } from "../pulse.js";
import { colour, markLayers, placeOf } from "./map-marks.js";

const Grid = L.GridLayer.extend({ createTile: () => h("div.grid-tile") });
const OPTIONS = {
  attributionControl: false,
  preferCanvas: true,
  zoomSnap: 0.25,
  zoomAnimation: false,
  fadeAnimation: false,
};
const FAR = 4; // Times the median distance from the first mark.

let baseMap;

export class CrimeMap {
  #canvas = h("div.map", { role: "group", "aria-label": "Map. Arrow keys move it; plus and minus zoom." });
  #caption = h("figcaption.sub");
  #drawn = L.layerGroup();
  #others = L.layerGroup();
  #marks = [];
  #lines = [];
  #unplaced = 0;
  #map;
  #ground;
  #signal;
  #bounds;
  #padding;
  #toFit = false;
  #turn = 0;
  element = h("figure.map-frame", this.#canvas, this.#caption);

  /** `onPick` gets the [north, east] that was clicked. */
  constructor({ signal }, { onMove, onPick } = {}) {
    const zooms = inMetres() ? { crs: L.CRS.Simple, minZoom: -18, maxZoom: 2 } : { minZoom: 1, maxZoom: 19 };
    const map = (this.#map = L.map(this.#canvas, { ...zooms, ...OPTIONS }).setView([0, 0], zooms.minZoom));
    this.#ground = tiled() ? L.tileLayer(status.tile_url, zooms) : new Grid({ ...zooms, tileSize: 96 });
    this.#signal = signal;
    L.control.scale({ imperial: false }).addTo(map);
    for (const name of ["base", "others"]) map.createPane(name).style.zIndex = 300;
    this.#others.addTo(map);
    this.#drawn.addTo(map);
    if (status.has_base_map) this.#drawBase();
    map.on("moveend", () => {
      if (!this.#bounds || this.#toFit || signal.aborted) return;
      onMove?.();
      this.#drawMarks();
      this.#drawOthers();
    });
    if (onPick) map.on("click", ({ latlng }) => onPick([latlng.lat, latlng.lng]));

    const sizes = new ResizeObserver(() => this.#settle());
    sizes.observe(this.#canvas);
    signal.addEventListener("abort", () => {
      sizes.disconnect();
      // Leaflet's canvas may have a frame still to draw, which fails once the map is gone.
      requestAnimationFrame(() => map.remove());
    });
  }

  /**
   * Marks are { report, label, tone, href, fixed }: one with no label is a dot, and a fixed one never steps aside.
   * Lines are { ends: [report, report], dashed }.
   * `fit` is "all", "none", or "near", which keeps a few distant marks from shrinking the rest to a point.
   */
  show(marks, lines = [], fit = "all") {
    this.#marks = marks.filter(({ report }) => placeOf(report));
    this.#lines = lines;
    const places = this.#marks.map(({ report }) => placeOf(report));
    const distance = (place) => this.#map.distance(places[0], place);
    const reach = fit === "near" ? Math.max(FAR * d3.median(places, distance), 1000) : Infinity;
    const near = places.filter((place) => distance(place) <= reach);
    this.#unplaced = count(marks.filter(({ report }) => !placeOf(report)));
    this.element.classList.toggle("unplaced", marks.length > 0 && !places.length);
    const pins = marks.filter((mark) => mark.label != null).length; // More of them need more room to spread.
    if (fit !== "none" && near.length) this.fit(near, Math.min(30 + 9 * Math.sqrt(pins), 70));
    this.#drawMarks();
  }

  /** Brings places into view, unless they are the ones last fitted: the analyst may have moved the map since. */
  fit(places, padding) {
    const bounds = L.latLngBounds(places);
    if (this.#bounds?.equals(bounds)) return;
    [this.#bounds, this.#padding, this.#toFit] = [bounds, padding, true];
    this.#settle();
  }

  get box() {
    const [west, south, east, north] = this.#map
      .getBounds()
      .toBBoxString()
      .split(",")
      .map((side) => (+side).toFixed(5));
    return { west, south, east, north };
  }

  /** A map that is not on the page yet has no size, so fitting waits for one. */
  #settle() {
    if (!this.#canvas.clientWidth) return;
    this.#map.invalidateSize();
    if (!this.#toFit) return;
    this.#toFit = false;
    const padding = [this.#padding, this.#padding];
    this.#map.fitBounds(this.#bounds, { padding, maxZoom: this.#map.getMaxZoom() - 3, animate: false });
    this.#ground.addTo(this.#map);
  }

  #drawMarks() {
    this.#drawn.clearLayers();
    const { layers, crowded } = markLayers(this.#map, this.#marks, this.#lines);
    for (const layer of layers) layer.addTo(this.#drawn);
    const outside = count(this.#marks.filter(({ report }) => !this.#map.getBounds().contains(placeOf(report))));
    const notes = [
      "Grey dots are other crimes.",
      crowded && "Crowded pins are spread out.",
      outside > 0 && `${outside} outside this view.`,
      this.#unplaced > 0 && `${this.#unplaced} with no known place.`,
      tiled() && status.tile_credit,
    ];
    const lost = this.#unplaced > 0 && !this.#marks.length;
    fill(this.#caption, lost ? "No place is known, so there is nothing to map." : notes.filter(Boolean).join(" "));
  }

  async #drawOthers() {
    const turn = ++this.#turn;
    const places = await get("places", this.box).catch(() => []); // The banner reports a server that is away.
    if (turn !== this.#turn || this.#signal.aborted) return;
    const radius = places.length > 800 ? 1.4 : 2.2;
    const style = {
      pane: "others",
      radius,
      stroke: false,
      fillColor: colour("dots"),
      fillOpacity: 0.5,
      interactive: false,
    };
    this.#others.clearLayers();
    for (const [east, north] of places) L.circleMarker([north, east], style).addTo(this.#others);
  }

  async #drawBase() {
    const shapes = await (baseMap ??= get("base-map").catch(() => (baseMap = null)));
    const style = {
      pane: "base",
      color: colour("dots"),
      weight: 1,
      fillColor: "white",
      fillOpacity: 0.6,
      interactive: false,
    };
    const pointToLayer = (_, place) => L.circleMarker(place, { ...style, radius: 3 });
    if (shapes && !this.#signal.aborted) L.geoJSON(shapes, { ...style, pointToLayer }).addTo(this.#map);
  }
}

const count = (marks) => new Set(marks.map(({ report }) => report.report_id)).size;

const inMetres = () => status.place_kind === "metres";

const tiled = () => status.tile_url && !inMetres();
