// The data's own clock: dates and human durations when it counts from 1970, else plain numbers.

import { MISSING, exact, number } from "./format.js";
import { TimeZone } from "./time-zone.js";

const PER_SECOND = { seconds: 1, milliseconds: 1e3, microseconds: 1e6, nanoseconds: 1e9 };
const DAY = 86400;
const UNITS = { years: 365.25 * DAY, days: DAY, h: 3600, min: 60, s: 1, ms: 1e-3, µs: 1e-6 };

const isoDate = (tick) => new Date(tick).toISOString().slice(0, -1);

/** A time from a file stays as it is. A computed one, such as a bin's edge, loses its long tail. */
function tidy(time) {
  if (Number(time.toPrecision(15)) === time) return time;
  return Number(Math.abs(time) < 1000 ? time.toPrecision(6) : time.toFixed(3));
}

export class Clock {
  /** `unixUnit` is what the times count since 1970, or null. Dates show in the data's zone. */
  constructor(unixUnit, timeZone, plainUnit) {
    this.perSecond = PER_SECOND[unixUnit] ?? null;
    this.timeZone = new TimeZone(timeZone ?? "UTC");
    this.zone = unixUnit ? ` ${this.timeZone.name}` : "";
    this.unit = (unixUnit ?? plainUnit)?.slice(0, -1) ?? "time unit";
  }

  static ofDataset(dataset) {
    const { time_unit: unit, time_zone: zone, calendar = true } = dataset?.reading ?? {};
    return calendar ? new Clock(unit, zone) : new Clock(null, zone, unit);
  }

  /** An instant from the API as a number to compute with: milliseconds, if it is a date. */
  tick(instant) {
    if (typeof instant === "string") return Date.parse(instant);
    return this.perSecond ? (instant / this.perSecond) * 1000 : instant;
  }

  /** The time between two ticks, in the data's unit. */
  length(ticks) {
    return this.perSecond ? (ticks / 1000) * this.perSecond : ticks;
  }

  /** A date as one would type it. */
  typed(instant) {
    const date = isoDate(this.timeZone.wallTime(this.tick(instant)));
    return date.replace("T", " ").replace(".000", "");
  }

  tickLabel(tick, timeStyle = "short") {
    if (!this.perSecond) return exact(tidy(tick));
    return new Date(this.timeZone.wallTime(tick)).toLocaleString("en-GB", {
      dateStyle: "medium",
      timeStyle,
      timeZone: "UTC",
    });
  }

  label(instant, timeStyle) {
    return this.tickLabel(this.tick(instant), timeStyle);
  }

  /** An event's time: to its last digit, but a Unix time to the millisecond. */
  precise(instant) {
    if (instant === null) return MISSING;
    if (!this.perSecond) return exact(instant);
    const date = typeof instant === "string" ? instant : isoDate(Math.round(this.tick(instant)));
    const [fraction = ""] = /\.\d*[1-9]/.exec(date) ?? [];
    return this.tickLabel(Math.round(this.tick(instant)), "medium") + fraction;
  }

  range(start, end) {
    return `${this.label(start)} to ${this.label(end)}${this.zone}`;
  }

  duration(length) {
    if (length === null || length === undefined) return MISSING;
    if (!this.perSecond) return `${number(length)} time unit${length === 1 ? "" : "s"}`;
    const seconds = length / this.perSecond;
    const [name, size] = Object.entries(UNITS).find(([, size]) => seconds >= size) ?? ["s", 1];
    const amount = number(seconds / size, 2);
    return `${amount} ${amount === "1" && size >= DAY ? name.slice(0, -1) : name}`;
  }
}
