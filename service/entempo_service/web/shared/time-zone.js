// What the clocks of a time zone showed. plotly knows no zones, so charts are given that.

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

export class TimeZone {
  constructor(name) {
    this.name = name;
    this.format = new Intl.DateTimeFormat("en", { timeZone: name, timeZoneName: "longOffset" });
  }

  offset(tick) {
    if (this.name === "UTC") return 0;
    const [, sign, hours = 0, minutes = 0] = /GMT(?:(.)(\d+):(\d+))?/.exec(
      this.format.format(tick),
    );
    return (sign === "+" ? 1 : -1) * (hours * HOUR + minutes * MINUTE);
  }

  wallTime(tick) {
    return tick + this.offset(tick);
  }

  /** An axis cannot go back as clocks do in autumn, so there it slows down for two hours. */
  risingWallTime(tick) {
    const [before, after] = [this.offset(tick - HOUR), this.offset(tick + HOUR)];
    if (before <= after) return this.wallTime(tick);
    let change = Math.ceil((tick - HOUR) / MINUTE) * MINUTE;
    while (this.offset(change) === before) change += MINUTE;
    return tick + before + ((after - before) * (tick + HOUR - change)) / (2 * HOUR);
  }
}
