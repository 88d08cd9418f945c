"""The user's clock, and the way between it and the engine's time, which starts at 0."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta, tzinfo
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from entempo_engine.errors import InputError
from entempo_engine.events.calendar import Calendar
from entempo_engine.events.lengths import Length, plain_number, seconds_in
from entempo_engine.events.zones import EPOCH, zone_named
from entempo_engine.numerics.arrays import Floats

Instant = int | float | str

UNITS_PER_SECOND = {
    "seconds": 1,
    "milliseconds": 10**3,
    "microseconds": 10**6,
    "nanoseconds": 10**9,
}
SECONDS_PER_UNIT = {unit: Fraction(1, count) for unit, count in UNITS_PER_SECOND.items()} | {
    "minutes": Fraction(60),
    "hours": Fraction(3600),
    "days": Fraction(86400),
}
_EXACT_FLOATS = 2**53
_COMPACT = re.compile(r"((?:1[6-9]|2[01])\d\d)(\d\d)?(\d\d)?(\d{4}|\d{6})?")
_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:-(\d\d))?")
_MONTHS = "january february march april may june july august september october november december"
# As the page shows dates: 31 May 2024, 14:30 UTC.
_IN_WORDS = re.compile(
    r"(\d\d?) ([A-Za-z]{3,9}) (\d{4})(?:(?:,| at)? (\d\d?:\d\d[\d:.]*))?"
    r"(?: \(?([A-Za-z][^\s)]*)\)?)?"
)


@dataclass(frozen=True)
class Clock:
    """`origin` is the user's time at engine time 0, as decimal text so that no digit is lost.

    `unix_unit` is a key of UNITS_PER_SECOND when times count from 1970, and None when their
    meaning is unknown. `dates` says that they were written as dates; those count in seconds.
    `subtracted` is how much has been taken off the times after they were rounded to floats.
    Dates that state no zone are in `zone`, or else in UTC. `plain_unit` is a key of
    SECONDS_PER_UNIT where times have a unit and no calendar.
    """

    origin: str = "0"
    unix_unit: str | None = None
    dates: bool = False
    subtracted: float = field(default=0.0, compare=False)
    zone: str | None = None
    plain_unit: str | None = None

    @classmethod
    def described(cls, description: dict[str, Any]) -> "Clock":
        """With the unit that `describe` gave."""
        unit = description.get("unit")
        plain = unit if unit in SECONDS_PER_UNIT and not description["unix_unit"] else None
        return cls(unix_unit=description["unix_unit"], plain_unit=plain)

    def starting(self, first: Instant, zone: str | None) -> "Clock":
        """With the origin and zone of a report, whose `first` time was written by `instant`."""
        dates = isinstance(first, str)
        origin = self._calendar(str(first))[0] if dates else first
        return replace(self, origin=str(origin), dates=dates, zone=None if zone == "UTC" else zone)

    @property
    def tzinfo(self) -> tzinfo:
        return zone_named(self.zone) if self.zone else UTC

    @cached_property
    def calendar(self) -> Calendar | None:
        """None where times are plain numbers."""
        if self.unix_unit is None:
            return None
        return Calendar.of_dates(Fraction(self.origin), UNITS_PER_SECOND[self.unix_unit], self.zone)

    @property
    def unit(self) -> str:
        return self.unix_unit or self.plain_unit or "time units"

    def shifted(self, offset: float) -> "Clock":
        origin = Decimal(self.origin) + Decimal(repr(float(offset)))
        return replace(self, origin=str(origin), subtracted=self.subtracted + float(offset))

    def slack(self, end: float) -> float:
        """Rounding error of a gap before `end`. Added to a bound, it keeps 0.3 - 0.2 within 0.1."""
        return 4 * float(np.spacing(self.subtracted + end))

    def since(self, start: float, times: Floats, step: float) -> Floats:
        """How long after `start` each time is, to cut into steps that keep their hour."""
        if self.zone is None or self.calendar is None:
            return times - start
        return self.calendar.wall(times, step) - self.calendar.wall(start, step)

    def elapsed(self, number: Decimal | str | int) -> float:
        """The engine time of a number on the user's clock."""
        return float(Decimal(number) - Decimal(self.origin))

    def offset(self, instant: Instant) -> float:
        """The engine time of a number or a date. A day, month or year means its start."""
        return self.elapsed(self._stretch(instant)[0])

    def end_offset(self, instant: Instant, slack: float) -> float:
        """Like `offset`, but a day, month or year means its end, just short of the next one."""
        start, following = map(self.elapsed, self._stretch(instant))
        return (
            start if start == following else following - 2 * max(slack, self.slack(abs(following)))
        )

    def length(self, length: Length) -> float:
        """A number stays as it is. Text such as 2h needs a clock whose unit is known."""
        if (number := plain_number(length)) is not None:
            return number
        seconds = seconds_in(length)
        if self.unit not in SECONDS_PER_UNIT:
            raise InputError(
                "bad_length",
                f"{str(length)!r} needs a unit, but these events are timed by plain numbers. Give "
                "a number on their scale, or read the file again with its time_unit.",
            )
        return float(Fraction(seconds) / SECONDS_PER_UNIT[self.unit])

    def column(self, offsets: Floats) -> pa.Array:
        """Engine times as a table column on the user's clock."""
        origin = Decimal(self.origin)
        if self.dates:
            micros = int(origin * 10**6) + np.rint(offsets * 1e6).astype(np.int64)
            return pa.array(micros, pa.timestamp("us", "UTC"))
        if origin >= _EXACT_FLOATS and float(origin) + np.max(offsets, initial=0.0) < 2.0**63:
            return pa.array(int(origin) + np.rint(offsets).astype(np.int64))
        return pa.array(float(origin) + offsets)

    def instant(self, offset: float) -> Instant:
        """One engine time on the user's clock, ready for JSON."""
        value = Decimal(self.shifted(offset).origin)
        if self.dates:
            return _iso(value, UTC)
        return int(value) if value == value.to_integral() and abs(value) < 2**63 else float(value)

    def text(self, offset: float) -> str:
        """One engine time for a message: a date in the zone, if times count from 1970."""
        if self.unix_unit:
            with suppress(OverflowError):
                seconds = Decimal(self.shifted(offset).origin) / UNITS_PER_SECOND[self.unix_unit]
                return _iso(seconds, self.tzinfo)
        return str(self.instant(offset))

    def describe(self) -> dict[str, Any]:
        described = {"dates": self.dates, "unix_unit": self.unix_unit, "unit": self.unit}
        return described | ({"time_zone": self.zone} if self.zone else {})

    def _stretch(self, instant: Instant) -> tuple[Decimal, Decimal]:
        """Where the named time starts and where it ends, on the user's clock."""
        try:
            number = Decimal(str(instant))
        except ArithmeticError:
            return self._calendar(str(instant).strip())
        if not number.is_finite() or number.adjusted() > 300:
            raise InputError("bad_instant", f"{instant!r} is not a finite time.")
        if self.unix_unit and (parts := _COMPACT.fullmatch(str(number).removesuffix(".0"))):
            day = "-".join(filter(None, parts.groups()[:3]))
            with suppress(InputError):
                dated = self._calendar(f"{day}T{parts[4]}" if parts[4] else day)
                # 2005 is a year, unless the data lies nearer to 2005 seconds after 1970.
                if self.dates or abs(self.elapsed(dated[0])) < abs(self.elapsed(number)):
                    return dated
        return number, number

    def _calendar(self, text: str) -> tuple[Decimal, Decimal]:
        if self.unix_unit is None:
            raise InputError(
                "bad_instant",
                f"{text!r} is not a number. These events are timed by plain numbers, "
                f"starting at {self.instant(0.0)}; give the time on that scale, or "
                "read the file again with its time_origin.",
            )
        try:
            moments = _moments(text)
        except (ValueError, OverflowError, InputError):
            message = (
                f"{text!r} is not a time. Write it as 2024-05-31, 31 May 2024, 14:30 or "
                "2024-05-31T14:30:00Z."
            )
            raise InputError("bad_instant", message) from None
        start, end = (
            Decimal((m.replace(tzinfo=m.tzinfo or self.tzinfo) - EPOCH) // timedelta.resolution)
            * UNITS_PER_SECOND[self.unix_unit]
            / 10**6
            for m in moments
        )
        return start, end


def _moments(text: str) -> tuple[datetime, datetime]:
    """The start of a year, month or day, and that of the next. Any other time twice."""
    if found := _IN_WORDS.fullmatch(" ".join(text.split())):
        day, name, year, time, zone = found.groups()
        month = [each.startswith(name.lower()) for each in _MONTHS.split()].index(True) + 1
        hour, _, rest = (time or "").partition(":")
        start, end = _moments(f"{year}-{month:02}-{day:0>2}" + f"T{hour:0>2}:{rest}" * bool(time))
        stated = zone_named(zone) if zone else None
        return start.replace(tzinfo=stated), end.replace(tzinfo=stated)
    if found := _YEAR_OR_MONTH.fullmatch(text):
        first = datetime(int(found[1]), int(found[2] or 1), 1)
        return first, (first + timedelta(31 if found[2] else 366)).replace(day=1)
    first = datetime.fromisoformat(text)
    try:
        date.fromisoformat(text)
    except ValueError:
        return first, first
    return first, min(first, datetime.max - timedelta(1)) + timedelta(1)


def _iso(seconds: Decimal, zone: tzinfo) -> str:
    moment = EPOCH + timedelta(microseconds=round(seconds * 10**6))
    return moment.astimezone(zone).isoformat().replace("+00:00", "Z")
