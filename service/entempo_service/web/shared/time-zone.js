// What the clocks of a time zone showed.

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
}
