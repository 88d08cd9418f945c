// Numbers and names as people read them.

export const MISSING = "–";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const list = new Intl.ListFormat("en-GB");

export function number(value, digits = 3) {
  if (value === null || !isFinite(value)) return MISSING;
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e15)) return value.toExponential(digits - 1);
  if (Number.isInteger(value) || size >= 10 ** (digits - 1)) return whole.format(value);
  return String(Number(value.toPrecision(digits)));
}

/** With every digit that it has. */
export const exact = (value) => value.toLocaleString("en", { maximumSignificantDigits: 21 });

export function fixed(value, places = 2) {
  if (value === null || value === undefined) return MISSING;
  return value.toLocaleString("en", {
    minimumFractionDigits: places,
    maximumFractionDigits: places,
  });
}

export function percent(share) {
  if (share === null) return MISSING;
  const nearAnEnd = share < 0.1 || share > 0.99;
  return `${share < 0.001 ? number(100 * share, 1) : fixed(100 * share, nearAnEnd && share < 1 ? 1 : 0)}%`;
}

export const pValue = (p) => (p !== null && p < 0.001 ? "< 0.001" : fixed(p, 3));
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const title = (name) => capital(words(name));
export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
export const joined = (items) => list.format(items);
export const modelName = ({ time, marks, excitation }) => `${time} × ${marks} × ${excitation}`;
export const sameModel = (a, b) => modelName(a) === modelName(b);
export const networkKind = ({ bipartite, directed }) =>
  bipartite ? "Two-mode" : directed ? "Directed" : "Undirected";

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log2(size || 1) / 10), 4);
  return `${number(size / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** A moment of the server's own life, in the reader's time zone. */
export function moment(text) {
  return new Date(text).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });
}

export function cell(value) {
  if (value === null || value === undefined) return MISSING;
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" ? number(value, 4) : value;
}

export const distinct = (rows, key) => [...new Set(rows.map((row) => row[key]))];
export const column = (rows, key) => rows.map((row) => row[key]);
export const largest = (values) => values.reduce((a, b) => Math.max(a, b ?? a), -Infinity);
