// Inputs for instants and for lengths of time.

import { h } from "./dom.js";

const SECONDS_IN = { d: 86400, h: 3600, min: 60, s: 1 };

/** What cannot be read as a number goes to the server as typed, and its refusal says why. */
export const numeric = (text) => (Number.isFinite(Number(bare(text))) ? Number(bare(text)) : text);

/** A number as the page shows it, such as 1,234.5, without its commas. */
const bare = (text) =>
  /^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(text) ? text.replaceAll(",", "") : text;

/** A Unix time shows as a date. Left alone, it goes back as the very number that it was. */
export function instant({ initial, fallback }, { clock }, attributes) {
  const isUnix = clock?.perSecond && typeof initial === "number";
  const value = isUnix ? clock.typed(initial) : initial;
  const placeholder = fallback ?? (clock?.perSecond ? "31 May 2024, 14:30" : null);
  const input = h("input", { placeholder, value, ...attributes });
  const read = () =>
    input.value === input.defaultValue && typeof initial === "number"
      ? initial
      : bare(input.value.trim()) || undefined;
  const help = (text) => (clock?.perSecond ? `${text} Dates are in${clock.zone}.` : text);
  return { input, read, help };
}

const hasUnit = (clock) => clock && clock.unit !== "time unit";

/** Text such as 2h where the data's unit is known, or a number. */
export function length({ initial, fallback }, { clock }) {
  const placeholder = fallback ?? (hasUnit(clock) ? "such as 2h" : null);
  const input = h("input", { placeholder, value: spelled(initial, clock) });
  const read = () => (input.value.trim() ? numeric(input.value.trim()) : undefined);
  const units = hasUnit(clock)
    ? `A length is text such as 2h, or a number of ${clock.unit}s.`
    : "A length is a number in the file's time unit.";
  const help = (text) =>
    `${text.replace(/ ?A number in the data's time unit[^.]*\./, "")} ${units}`;
  return { input, read, help };
}

function spelled(given, clock) {
  if (!clock?.perSecond || !given || typeof given === "string") return given;
  const seconds = given / clock.perSecond;
  const unit = Object.keys(SECONDS_IN).find((key) => seconds % SECONDS_IN[key] === 0);
  return unit ? `${seconds / SECONDS_IN[unit]}${unit}` : given;
}
