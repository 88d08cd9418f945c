"""The daily and weekly profile of activity: events by hour, over the time watched in that hour."""

from typing import NamedTuple

import numpy as np

from entempo_engine.events.calendar import HOURS, WEEKDAYS, Calendar
from entempo_engine.events.periods import Periods
from entempo_engine.numerics.arrays import Counts, Floats

WEEK = WEEKDAYS * HOURS

_SLOTS = np.arange(2 * WEEK)  # hours of a fortnight, so that alternate cycles can be compared
_SATURDAY = 5
_TRIAL_PSEUDOCOUNT = 3.0
_LEAST_CARRIED_OVER = 1 / 3  # of a rhythm's gain on its own cycles, to the cycles between them
_LEAST_GAIN = 3.0  # nats, on each half


class HourlyEvents:
    """Ascending times as runs within one hour, so that a stretch costs no more than its hours."""

    def __init__(self, time: Floats, calendar: Calendar) -> None:
        hour = calendar.count(time, calendar.hour)
        self._first = np.flatnonzero(np.diff(hour, prepend=hour[:1] - 1, append=hour[-1:] + 1))
        self._slot, self._calendar = hour[self._first[:-1]] % len(_SLOTS), calendar

    def profile(self, events: slice, periods: Periods, start: float, end: float) -> "Profile":
        """Of some consecutive events, which are those of the time from `start` to `end`."""
        low, high = np.searchsorted(self._first, [events.start, events.stop], "right")
        runs = slice(low - 1, high)
        slots = self._slot[runs]
        sizes = np.diff(self._first[low - 1 : high + 1].clip(events.start, events.stop))
        counts = np.bincount(slots, sizes, len(_SLOTS)).astype(float)
        return Profile(counts, _hours_watched(self._calendar, periods, start, end))


class Profile(NamedTuple):
    """The events, and the hours watched, in each hour of a fortnight from Monday's midnight.

    A factor is a part's events over those that its exposure would give, with a pseudocount added
    to both.
    """

    counts: Floats
    watched: Floats

    def daily(self, pseudocount: float) -> Floats:
        """A factor for each hour of the day."""
        return _factors(*self._totals(_SLOTS % HOURS, np.ones(HOURS)), pseudocount)

    def weekly(self, daily: Floats, pseudocount: float, weekend_only: bool = False) -> Floats:
        """For each hour of the week, its daily factor times that of its weekday."""
        weekday = _days(daily) % WEEKDAYS
        part = (weekday >= _SATURDAY).astype(int) if weekend_only else weekday
        factors = _factors(*self._totals(part, daily), pseudocount)
        return np.tile(daily, WEEKDAYS) * factors[part[:WEEK]]

    def days_repeat(self) -> bool:
        return _validates(*self._totals(_SLOTS % (2 * HOURS), np.ones(HOURS)))

    def weeks_repeat(self, daily: Floats) -> bool:
        return _validates(*self._totals(_days(daily) % (2 * WEEKDAYS), daily))

    def _totals(self, part: Counts, daily: Floats) -> tuple[Floats, Floats]:
        exposure = self.watched * daily[_SLOTS % HOURS]
        counts, exposed = (
            np.bincount(part, each).astype(float) for each in (self.counts, exposure)
        )
        return counts, exposed


def _days(daily: Floats) -> Counts:
    """A day runs from its quietest hour, and is named for the date that holds most of it."""
    dawn = (int(daily.argmin()) + HOURS // 2) % HOURS - HOURS // 2
    return (_SLOTS - dawn) // HOURS


def _factors(counts: Floats, exposure: Floats, pseudocount: float) -> Floats:
    expected = exposure * counts.sum() / (exposure.sum() or 1.0)
    return (counts + pseudocount) / (expected + pseudocount)


def _validates(counts: Floats, exposure: Floats) -> bool:
    """Whether alternate cycles predict each other. Bursts inflate gains, so two are compared."""
    counts, exposure = counts.reshape(2, -1), exposure.reshape(2, -1)
    if not (counts.sum(1).all() and exposure.sum(1).all()):
        return False
    halves = zip(counts, exposure, strict=True)
    rhythms = np.array([_factors(*half, _TRIAL_PSEUDOCOUNT) for half in halves])
    mean = exposure @ rhythms.T / exposure.sum(1, keepdims=True)
    gain = counts @ np.log(rhythms.T) - counts.sum(1, keepdims=True) * np.log(mean)
    carried = gain[0, 1], gain[1, 0]
    return min(carried) > _LEAST_GAIN and sum(carried) > _LEAST_CARRIED_OVER * gain.trace()


def _hours_watched(calendar: Calendar, periods: Periods, start: float, end: float) -> Floats:
    """For each slot, at a cost that grows with the number of periods and not with the span."""
    changes, phases = calendar.phases(start, end)
    starts, ends = (periods.overlap(Periods(changes, changes)) if len(changes) else periods).until(
        end
    )
    phase = phases[np.searchsorted(changes, starts, "right")]
    watched = np.zeros(len(_SLOTS))
    for sign, edges in (1, ends), (-1, starts):
        hours, part = np.divmod((np.maximum(edges, start) + phase) / calendar.hour, 1)
        cycles, slot = np.divmod(hours.astype(np.int64), len(_SLOTS))
        passed = len(slot) - np.cumsum(np.bincount(slot, minlength=len(_SLOTS)))
        watched += sign * (cycles.sum() + passed + np.bincount(slot, part, len(_SLOTS)))
    return np.maximum(watched, 0.0)
