// The data's own clock: dates and human durations when it counts from 1970, else plain numbers.

import { MISSING, exact, number } from "./format.js";
import { TimeZone } from "./time-zone.js";

const PER_SECOND = { seconds: 1, milliseconds: 1e3, microseconds: 1e6, nanoseconds: 1e9 };
const DAY = 86400;
const UNITS = { years: 365.25 * DAY, days: DAY, h: 3600, min: 60, s: 1, ms: 1e-3, µs: 1e-6 };
const TICKS = {
  "1 µs": 1e-6,
  "1 ms": 1e-3,
  "0.1 s": 0.1,
  "1 s": 1,
  "10 s": 10,
  "1 min": 60,
  "10 min": 600,
  "1 h": 3600,
  "1 day": DAY,
  "1 week": 7 * DAY,
  "1 year": UNITS.years,
};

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

  /** A tick as a place on a chart's time axis. */
  position(tick) {
    return this.perSecond ? isoDate(this.timeZone.risingWallTime(tick)) : tick;
  }

  /** A date as one would type it. */
  typed(instant) {
    const date = isoDate(this.timeZone.wallTime(this.tick(instant)));
    return date.replace("T", " ").replace(".000", "");
  }

  x(instant) {
    return this.position(this.tick(instant));
  }

  /** The edges of consecutive bins, which have a `start` and an `end`. */
  edges(bins) {
    return [this.x(bins[0].start), ...bins.map((bin) => this.x(bin.end))];
  }

  /** How long those bins are, but for the ones that the split cuts. */
  usualLength(bins) {
    const ticks = bins.map(({ start, end }) => this.tick(end) - this.tick(start));
    return this.duration(this.length(ticks.sort((a, b) => a - b)[Math.floor(bins.length / 2)]));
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

  /** A rate in the data's unit, per day where there are days. */
  rate(perUnit) {
    if (!this.perSecond) return `${number(perUnit)} per time unit`;
    return `${number(perUnit * this.perSecond * DAY)} per day`;
  }

  axis() {
    return this.perSecond
      ? { type: "date", title: `Date (${this.timeZone.name})` }
      : { title: "Time (the file's unit)", hoverformat: ",.15~g" };
  }

  durationAxis(title) {
    if (!this.perSecond)
      return { type: "log", title: `${title} (the file's unit)`, exponentformat: "power" };
    const tickvals = Object.values(TICKS).map((seconds) => seconds * this.perSecond);
    return { type: "log", title, tickvals, ticktext: Object.keys(TICKS) };
  }
}
