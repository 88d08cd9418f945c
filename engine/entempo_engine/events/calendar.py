"""The one calendar: the hour, day, week and month of an engine time, on the local wall clock."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from entempo_engine.events.zones import DATABLE, utc_offsets
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.numerics.grouping import ranges

HOURS, WEEKDAYS, SECONDS_IN_DAY = 24, 7, 86_400
THURSDAY = 3  # on which 1970 began

_MONTH = 2_629_746  # seconds, on average
_MONTHS = (1, 3, 12, 60, 120, 600)
_MONTH_SLIP = 0.03  # within which a length such as 30 or 365 days means so many months
# In seconds. Each divides the next, but for weeks.
_ROUND_STEPS = [
    *(count * unit for unit in (1, 60) for count in (1, 5, 15, 30)),
    *(hours * 3600 for hours in (1, 3, 6, 12, HOURS, WEEKDAYS * HOURS)),
    *(count * _MONTH for count in _MONTHS),
]
_SHORTEST_SPAN = 10  # seconds
_SPARE_BINS = 6  # for the two ends, and for a pause or two


@dataclass(frozen=True)
class Calendar:
    """Wall time counts, in the data's unit, from the start of the Monday before time 0.

    `day` is a day's length. Time 0 lies `phase` into its week in UTC, and that week is number
    `week` from 29 December 1969. Times without dates have no `week`, and any day is their Monday.
    """

    day: float
    phase: float = 0.0
    week: int | None = None
    zone: str | None = None

    @classmethod
    def of_dates(cls, origin: Fraction, per_second: int, zone: str | None) -> "Calendar":
        day = SECONDS_IN_DAY * per_second
        week, phase = divmod(origin + THURSDAY * day, WEEKDAYS * day)
        return cls(float(day), float(phase), week, zone)

    @property
    def dated(self) -> bool:
        return self.week is not None

    @property
    def hour(self) -> float:
        return self.day / HOURS

    def phases(self, first: float, last: float, step: float = np.inf) -> tuple[Floats, Floats]:
        """Clock changes around a stretch, and wall time less engine time before and after each.

        For a `step` of up to an hour, changes by whole hours are passed over, so that the hour
        which is repeated in autumn has steps of its own.
        """
        if self.zone is None:
            return np.zeros(0), np.array([self.phase])
        second, monday = self.day / SECONDS_IN_DAY, self._monday * SECONDS_IN_DAY
        ends = (monday + (self.phase + time) / second for time in (first, last))
        changes, offsets = utc_offsets(self.zone, *ends)
        offsets = offsets % 3600 if step <= self.hour else offsets
        return (changes - monday) * second - self.phase, self.phase + offsets * second

    def wall(self, times: ArrayLike, step: float = np.inf) -> Floats:
        times = np.asarray(times, float)
        if self.zone is None:
            return times + self.phase
        changes, phases = self.phases(times.min(initial=0.0), times.max(initial=0.0), step)
        return times + phases[np.searchsorted(changes, times, "right")]

    def elapsed(self, wall: ArrayLike, step: float = np.inf) -> Floats:
        """The earliest engine time at which the wall clock shows each of these, or a later one."""
        wall = np.asarray(wall, float)
        if self.zone is None:
            return wall - self.phase
        margin = (WEEKDAYS + 1) * self.day
        changes, phases = self.phases(wall.min(initial=0.0) - margin, wall.max(initial=0.0), step)
        part = np.searchsorted(changes + phases[:-1], wall, "right")
        return np.maximum(wall - phases[part], np.append(-np.inf, changes)[part])

    def count(self, times: ArrayLike, step: float) -> Counts:
        """The whole hours or days of wall time. Modulo 24 or 7, the hour of day or the weekday."""
        return np.floor(self.wall(times) / step).astype(np.int64)

    def edges(self, step: float, starts: Floats, ends: Floats) -> Floats:
        """The boundaries of the bins of that length which these ascending stretches touch.

        Weeks begin on Monday, months on the first, and all else is counted from the midnight that
        began 1970. Between two stretches, one long bin takes the place of all that lie there.
        """
        first, last = (self._bin(times, step) for times in (starts, ends))
        first[1:] = np.maximum(first[1:], last[:-1] + 2)
        numbers = ranges(first, np.maximum(last + 2 - first, 0))
        return np.unique(self._opening(numbers, step))

    def round_edges(self, starts: Floats, ends: Floats, most: int) -> Floats | None:
        """The finest round `edges` that give about `most` bins or fewer. None if there are none."""
        second, watched = self.day / SECONDS_IN_DAY, float((ends - starts).sum())
        if watched < _SHORTEST_SPAN * second or not self._datable(starts[0], ends[-1]):
            return None
        steps = (step * second for step in _ROUND_STEPS if watched <= most * step * second)
        made = (self.edges(step, starts, ends) for step in steps)
        return next((edges for edges in made if len(edges) <= most + _SPARE_BINS), None)

    @property
    def _monday(self) -> int:
        """In days from 1970."""
        return WEEKDAYS * (self.week or 0) - THURSDAY

    def _datable(self, first: float, last: float) -> bool:
        unix = (self._monday + np.array([first, last]) / self.day) * SECONDS_IN_DAY
        return self.dated and DATABLE[0] < unix[0] and unix[1] < DATABLE[1]

    def _months(self, step: float) -> int | None:
        months = step / self.day * SECONDS_IN_DAY / _MONTH
        close = (count for count in _MONTHS if abs(months / count - 1) <= _MONTH_SLIP)
        return next(close, None) if self._datable(0.0, 0.0) else None

    def _lead(self, step: float) -> float:
        """How far into a bin wall time begins."""
        if not self.dated:
            return 0.0
        days = self._monday + THURSDAY * (step % (WEEKDAYS * self.day) == 0)
        return float(days * Fraction(self.day) % Fraction(repr(float(step))))

    def _bin(self, times: Floats, step: float) -> Counts:
        if months := self._months(step):
            days = (self._monday + self.count(times, self.day)).astype("M8[D]")
            number = (days.astype("M8[M]") - np.datetime64("2000-01")).astype(np.int64) // months
        else:
            number = np.floor((self.wall(times, step) + self._lead(step)) / step).astype(np.int64)
        # Rounding, or a repeated hour, may put a time on the other side of its bin's edge.
        number += self._opening(number + 1, step) <= times
        return number - (self._opening(number, step) > times)

    def _opening(self, numbers: Counts, step: float) -> Floats:
        if months := self._months(step):
            days = (np.datetime64("2000-01") + (months * numbers).astype("m8[M]")).astype("M8[D]")
            return self.elapsed((days.astype(np.int64) - self._monday) * self.day)
        return self.elapsed(numbers * step - self._lead(step), step)
