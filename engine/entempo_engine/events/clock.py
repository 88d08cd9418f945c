"""The user's clock, and the way between it and the engine's time, which starts at 0."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from entempo_engine.errors import InputError
from entempo_engine.events.lengths import Length, plain_number, seconds_in
from entempo_engine.numerics.arrays import Floats

Instant = int | float | str

UNITS_PER_SECOND = {
    "seconds": 1,
    "milliseconds": 10**3,
    "microseconds": 10**6,
    "nanoseconds": 10**9,
}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXACT_FLOATS = 2**53


@dataclass(frozen=True)
class Clock:
    """`origin` is the user's time at engine time 0, as decimal text so that no digit is lost.

    `unix_unit` is a key of UNITS_PER_SECOND when times count from 1970, and None when their
    meaning is unknown. `dates` says that they were written as dates; those count in seconds.
    `subtracted` is how much has been taken off the times after they were rounded to floats.
    """

    origin: str = "0"
    unix_unit: str | None = None
    dates: bool = False
    subtracted: float = field(default=0.0, compare=False)

    @property
    def unit(self) -> str:
        return self.unix_unit or "time units"

    def shifted(self, offset: float) -> "Clock":
        origin = Decimal(self.origin) + Decimal(repr(float(offset)))
        return replace(self, origin=str(origin), subtracted=self.subtracted + float(offset))

    def slack(self, end: float) -> float:
        """Rounding error of a gap before `end`. Added to a bound, it keeps 0.3 - 0.2 within 0.1."""
        return 4 * float(np.spacing(self.subtracted + end))

    def offset(self, instant: Instant) -> float:
        """The engine time of a number on the user's clock, or of an ISO date (UTC if no zone)."""
        try:
            value = Decimal(str(instant))
        except ArithmeticError:
            value = self._date_value(str(instant))
        if not value.is_finite() or value.adjusted() > 300:
            raise InputError("bad_instant", f"{instant!r} is not a finite time.")
        return float(value - Decimal(self.origin))

    def length(self, length: Length) -> float:
        """A number stays as it is. Text such as 2h needs a clock whose unit is known."""
        if (number := plain_number(length)) is not None:
            return number
        seconds = seconds_in(length)
        if self.unix_unit is None:
            raise InputError(
                "bad_length",
                f"{str(length)!r} needs a unit, but these events are timed by plain numbers. Give "
                "a number on their scale, or read the file again with its time_unit.",
            )
        return seconds * UNITS_PER_SECOND[self.unix_unit]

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
            moment = _EPOCH + timedelta(microseconds=round(value * 10**6))
            return moment.isoformat().replace("+00:00", "Z")
        return int(value) if value == value.to_integral() and abs(value) < 2**63 else float(value)

    def describe(self) -> dict[str, Any]:
        return {"dates": self.dates, "unix_unit": self.unix_unit, "unit": self.unit}

    def _date_value(self, text: str) -> Decimal:
        if self.unix_unit is None:
            raise InputError(
                "bad_instant",
                f"{text!r} is not a number. These events are timed by plain numbers, "
                f"starting at {self.instant(0.0)}; give the time on that scale.",
            )
        try:
            moment = datetime.fromisoformat(text.strip())
        except ValueError:
            message = f"{text!r} is not a time. Write it as 2024-05-31 or 2024-05-31T14:30:00Z."
            raise InputError("bad_instant", message) from None
        elapsed = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
        micros = Decimal(elapsed // timedelta(microseconds=1))
        return micros * UNITS_PER_SECOND[self.unix_unit] / 10**6
