"""The resolution of a log's times, so that drawn or moved events tie as recorded ones do."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from entempo_engine.events.calendar import Calendar
from entempo_engine.events.clock import Clock
from entempo_engine.events.periods import Periods
from entempo_engine.numerics.arrays import Counts, Floats

_MOST_DECIMALS = 6
_OFF_GRID = 1e-6  # of a tick
_TRIED_FIRST = 100  # times, on which most candidates fail at once


@dataclass(frozen=True, eq=False)
class Ticks:
    """Times as whole numbers of the longest step, `units` / `per`, that divides them all.

    Without such a step, they are not `exact`, and as fine as floats. Steps of over an hour, as of
    dates without a time, run on the wall clock of a `calendar`, whose days differ in length.
    """

    units: float
    per: float
    slack: float
    exact: bool = True
    calendar: Calendar | None = None

    @classmethod
    def of(cls, time: Floats, clock: Clock) -> "Ticks":
        """For ascending times from 0."""
        slack, calendar = clock.slack(time[-1]), clock.calendar
        if calendar and calendar.zone:
            step = _step(calendar.wall(time) - calendar.wall(0.0), slack)
            if step and step[0] / step[1] > calendar.hour:
                return cls(*step, slack, calendar=calendar)
        step = _step(time, slack)
        return (
            cls(*step, slack) if step else cls(float(np.spacing(time[-1] or 1.0)), 1, slack, False)
        )

    @property
    def length(self) -> float:
        return self.units / self.per

    def nearest(self, times: ArrayLike) -> Counts:
        return np.rint(self._position(times)).astype(np.int64)

    def floor(self, times: ArrayLike) -> Counts:
        return np.floor(self._position(times) + self._tolerance).astype(np.int64)

    def ceil(self, times: ArrayLike) -> Counts:
        return np.ceil(self._position(times) - self._tolerance).astype(np.int64)

    def time(self, number: Counts) -> Floats:
        time, calendar = number * self.units / self.per, self.calendar
        return calendar.elapsed(time + calendar.wall(0.0)) if calendar else time

    def watched(self, periods: Periods, end: float) -> "WatchedTicks":
        starts, ends = periods.until(end)
        return WatchedTicks(self, starts, ends, self.ceil(starts).clip(0), self.floor(ends))

    @property
    def _tolerance(self) -> float:
        return self.slack / self.length + _OFF_GRID

    def _position(self, times: ArrayLike) -> Floats:
        calendar = self.calendar
        time = calendar.wall(times) - calendar.wall(0.0) if calendar else np.asarray(times, float)
        return time * (self.per / self.units)


class WatchedTicks(NamedTuple):
    """Period p runs from `starts[p]` to `ends[p]`, and holds the ticks `first[p]` to `last[p]`."""

    ticks: Ticks
    starts: Floats
    ends: Floats
    first: Counts
    last: Counts

    def time(self, number: Counts, period: Counts) -> Floats:
        return np.clip(self.ticks.time(number), self.starts[period], self.ends[period])


def _step(time: Floats, slack: float) -> tuple[float, float] | None:
    """A decimal one or else, as for thirds, the shortest gap."""
    parts = time[-_TRIED_FIRST:], time
    for decimals in range(_MOST_DECIMALS + 1):
        per = 10.0**decimals
        if (
            0 < time[-1] * per < 2**53
            and slack * per < 0.5
            and all(np.abs(np.rint(part * per) / per - part).max() <= slack for part in parts)
        ):
            divisors = (np.gcd.reduce(np.rint(part * per).astype(np.int64)) for part in parts)
            return 1.0 if next(divisors) == 1 else float(next(divisors)), per
    gaps = np.diff(time)
    count = np.rint(time[-1] / gaps.min(initial=np.inf, where=gaps > slack))
    positions = (part * (count / time[-1]) for part in parts)
    if count and all(np.abs(each - np.rint(each)).max() < _OFF_GRID for each in positions):
        return float(time[-1] / count), 1.0
    return None
