"""A log as counts between instants, and the rhythms that it had shown by any one of them."""

from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from entempo_engine.events import Events
from entempo_engine.events.activity import HOURS, WEEKDAYS, ActivityClock
from entempo_engine.events.clock import UNITS_PER_SECOND
from entempo_engine.numerics.arrays import Counts, Floats

RHYTHMS = ("none", "daily", "weekly")

_WEEKEND = (2, 3)  # as 1970 began on a Thursday
_WEEKS_REMEMBERED = 104
_IMAGINED_EVENTS = 1.0  # in each hour or weekday, so that none is thought impossible
_OFF_GRID = 1e-6  # of a tick


class Series:
    """Every stretch is (start, end]. No answer about an instant depends on later events."""

    def __init__(self, events: Events) -> None:
        self.events, self.time, self.periods = events, events.time, events.periods

    def of(self, events: Events) -> "Series":
        """Some of these events, which have the same day and tick."""
        series = Series(events)
        series.day, series.tick = self.day, self.tick
        return series

    def until(self, instants: ArrayLike) -> Counts:
        """The number of events up to each instant."""
        return np.searchsorted(self.time, np.asarray(instants) + self.events.slack, "right")

    def on_grid(self, instants: ArrayLike) -> Floats:
        """The latest recordable time. With whole days as times, 1.9 days hold one day's events."""
        instants = np.asarray(instants, float)
        return np.floor(instants / self.tick + _OFF_GRID) * self.tick if self.tick else instants

    @cached_property
    def tick(self) -> float:
        """The step of which all times are multiples, or 0."""
        gaps = np.diff(self.time)
        step = float(gaps.min(initial=np.inf, where=gaps > self.events.slack))
        if step == np.inf or np.count_nonzero(gaps) < 3:
            return 0.0
        step = float(self.time[-1] / np.rint(self.time[-1] / step))
        parts = (time / step for time in (self.time[-100:], self.time))  # most logs fail at once
        return step if all(np.abs(t - np.rint(t)).max() < _OFF_GRID for t in parts) else 0.0

    @cached_property
    def day(self) -> float | None:
        """In the data's unit. Where that is unknown, only a daily rhythm can tell."""
        if unit := self.events.clock.unix_unit:
            return 86_400.0 * UNITS_PER_SECOND[unit]
        return ActivityClock.fit(self.events, self.events.span).day

    @cached_property
    def phase(self) -> float:
        """How far into a week, counted from the zero of the user's clock, time 0 lies."""
        return float(Decimal(self.events.clock.origin) % Decimal(WEEKDAYS * (self.day or 1.0)))

    def rhythm_odds(self, origin: float) -> Floats:
        """Before any forecast is judged. The more cycles a profile rests on, the less it risks."""
        days = origin / self.day if self.day else 0.0
        return np.array([1.0, days, days / WEEKDAYS]).clip(min=1.0).cumprod()

    def clocks(self, origin: float) -> list[ActivityClock]:
        """One for each of RHYTHMS. In the first week, dates tell only weekdays from the weekend.

        The profiles count events and are hardly smoothed, since a volume is wanted, and a night
        without events should expect none. Whether they help is for their forecasts to show.
        """
        flat = ActivityClock(self.periods)
        if self.day is None or origin < self.day:
            return [flat] * len(RHYTHMS)
        hour = self.day / HOURS
        last = int(np.ceil((origin + self.phase) / hour))
        first = max(int(self.phase // hour) - 1, last - _WEEKS_REMEMBERED * WEEKDAYS * HOURS)
        hours = np.arange(first, last + 1)
        edges = np.minimum(hours * hour - self.phase, origin)
        counts, hours = np.diff(self.until(edges)), hours[:-1]
        watched = np.diff(self.periods.observed(np.maximum(edges, 0.0)))
        factors = _factors(hours % HOURS, counts, watched, HOURS)
        daily = ActivityClock(self.periods, hour, self.phase, factors / factors.mean())
        # A day runs from its quietest hour, and is named for the date that holds most of it.
        dawn = (factors.argmin() + HOURS // 2) % HOURS - HOURS // 2
        weekday = (np.arange(WEEKDAYS * HOURS) - dawn) // HOURS % WEEKDAYS
        if origin < WEEKDAYS * self.day:
            if self.events.clock.unix_unit is None:
                return [flat, daily, daily]
            weekday = np.isin(weekday, _WEEKEND).astype(int)
        slots, factors = hours % len(weekday), np.tile(factors, WEEKDAYS)
        factors *= _factors(weekday[slots], counts, watched * factors[slots], WEEKDAYS)[weekday]
        weekly = ActivityClock(self.periods, hour, self.phase, factors / factors.mean())
        return [flat, daily, weekly]


def _factors(part: Counts, counts: Counts, exposure: Floats, n_parts: int) -> Floats:
    """Each part's events over those that its exposure would give."""
    seen, share = (np.bincount(part, values, n_parts) for values in (counts, exposure))
    even = share * seen.sum() / (share.sum() or 1.0)
    return (seen + _IMAGINED_EVENTS) / (even + _IMAGINED_EVENTS)
