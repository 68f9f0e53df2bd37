// Numbers, times and reports in the analyst's words.

const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });
const WEEKDAY = new Intl.DateTimeFormat("en-GB", { weekday: "short", timeZone: "UTC" });

export const number = (value, digits = 0) =>
  value.toLocaleString("en-GB", { minimumFractionDigits: digits, maximumFractionDigits: digits }).replace("-", "−");

export const signed = (value, digits = 2) => (value > 0 ? "+" : "") + number(value || 0, digits);

export const plural = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export const share = (value, digits = 0) => (value == null ? "–" : `${number(value * 100, digits)}%`);

/** A model is never certain, so a chance is never shown as 0% or 100%. */
export const chance = (value) => (value < 0.01 ? "<1%" : value > 0.99 ? ">99%" : share(value));

/** The chance of a link or, from a model that has none to give, the score. */
export const strength = ({ probability, score }) => (probability == null ? number(score, 1) : chance(probability));

export function rarity(value) {
  if (value == null) return "new to the model";
  return value < 0.0001 ? "<0.01%" : share(value, value < 0.001 ? 2 : value < 0.0995 ? 1 : 0);
}

export function distance(km) {
  if (km == null) return "Place unknown";
  if (km < 0.005) return "Same place";
  return km < 0.9995 ? `${number(km * 1000)} m` : `${number(km, km < 100 ? 1 : 0)} km`;
}

export function gap(days) {
  if (days === 0) return "Times overlap";
  if (days < 1 / 24) return plural(Math.max(1, Math.round(days * 1440)), "minute");
  if (days < 1) return plural(Math.round(days * 24), "hour");
  return days < 730 ? plural(Math.round(days), "day") : `${number(days / 365.25, 1)} years`;
}

/** The time on the clock where it happened, held in a Date's UTC fields so that this browser's zone plays no part. */
export const clock = (iso) => new Date(`${iso.slice(0, 19)}Z`);

export const day = (iso) => DAY.format(clock(iso));

export const moment = (iso) => `${day(iso)}, ${iso.slice(11, 16)}`;

export const days = (first, last) => (day(first) === day(last) ? day(first) : `${day(first)} to ${day(last)}`);

/** A report's window, with no more precision than it was given. */
export function when({ occurred_from: from, occurred_to: until }) {
  const start = `${WEEKDAY.format(clock(from))} ${day(from)}`;
  const oneDay = !until || day(from) === day(until);
  if (from.slice(11, 19) === "00:00:00" && until?.slice(11, 19) === "23:59:59")
    return oneDay ? start : days(from, until);
  const begin = `${start}, ${from.slice(11, 16)}`;
  if (!until || until === from) return begin;
  return `${begin} to ${oneDay ? until.slice(11, 16) : moment(until)}`;
}

export const text = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));

export function detail(report, name) {
  const value = Object.entries(report.details).find(([key]) => key.toLowerCase() === name)?.[1];
  return value == null ? "" : text(value);
}

export function coordinates({ lat, lon, x, y }) {
  if (lat != null) return `${number(lat, 4)}, ${number(lon, 4)}`;
  return x != null ? `x ${number(x)}, y ${number(y)}` : "Unknown";
}

export const where = (report) =>
  [detail(report, "address"), detail(report, "area")].filter(Boolean).join(", ") || coordinates(report);

export const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);
