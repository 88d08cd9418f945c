"""A log as a count series, with the seasonal profiles known at any instant."""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from entempo_engine.events import Events
from entempo_engine.events.activity import ActivityClock
from entempo_engine.events.calendar import WEEKDAYS, Calendar
from entempo_engine.events.profile import HourlyEvents
from entempo_engine.events.ticks import Ticks
from entempo_engine.numerics.arrays import Counts, Floats

RHYTHMS = ("none", "daily", "weekly")

_WEEKS_REMEMBERED = 104
_PSEUDOCOUNT = 1.0  # in each hour or weekday, so that none is thought impossible


class Series:
    """Every stretch is (start, end]. No answer about an instant depends on later events."""

    def __init__(self, events: Events) -> None:
        self.events, self.time, self.periods = events, events.time, events.periods

    def of(self, events: Events) -> "Series":
        """Some of these events, which have the same calendar and ticks."""
        series = Series(events)
        series.calendar, series.ticks = self.calendar, self.ticks
        return series

    def until(self, instants: ArrayLike) -> Counts:
        """The number of events up to each instant."""
        return np.searchsorted(self.time, np.asarray(instants) + self.events.slack, "right")

    def on_grid(self, instants: ArrayLike) -> Floats:
        """The latest recordable time. With whole days as times, 1.9 days hold one day's events."""
        ticks = self.ticks
        return ticks.time(ticks.floor(instants)) if ticks else np.asarray(instants, float)

    @cached_property
    def ticks(self) -> Ticks | None:
        """The resolution of the times. None unless enough of them are multiples of one step."""
        ticks = Ticks.of(self.time, self.events.clock)
        return ticks if ticks.exact and np.count_nonzero(np.diff(self.time)) >= 3 else None

    @property
    def tick(self) -> float:
        return self.ticks.length if self.ticks else 0.0

    @cached_property
    def calendar(self) -> Calendar | None:
        """The clock's calendar or, where the unit is unknown, one inferred from a daily rhythm."""
        clock = self.events.clock
        if clock.calendar or not (day := ActivityClock.fit(self.events, self.events.span).day):
            return clock.calendar
        return Calendar(day, float(Fraction(clock.origin) % Fraction(WEEKDAYS * day)))

    def cycles(self, times: ArrayLike) -> Floats:
        """The days, and the weeks, that had been seen by these times."""
        if self.calendar is None:
            return np.zeros((2, *np.shape(times)))
        return np.array([self.periods.cycles(times, k * self.calendar.day) for k in (1, WEEKDAYS)])

    def rhythm_odds(self, origin: float) -> Floats:
        """Prior odds of each seasonal profile, which grow with the cycles that it rests on."""
        return np.append(1.0, self.cycles(origin)).clip(min=1.0).cumprod()

    def clocks(self, origin: float) -> list[ActivityClock]:
        """One for each of RHYTHMS. In the first week, dates tell only weekdays from the weekend.

        The profiles count events and are hardly smoothed, since a volume is wanted, and a night
        without events should expect none. Whether they help is for their forecasts to show.
        """
        flat, (days, weeks) = ActivityClock(self.periods), self.cycles(origin)
        if (calendar := self.calendar) is None or days < 1:
            return [flat] * len(RHYTHMS)
        remembered = _WEEKS_REMEMBERED * WEEKDAYS * calendar.day
        start = self.periods.elapsed(np.maximum(self.periods.observed([origin]) - remembered, 0))[0]
        counted = slice(int(self.until(start)) if start else 0, int(self.until(origin)))
        profile = self._hourly.profile(counted, self.periods, start, origin)
        daily = weekly = profile.daily(_PSEUDOCOUNT)
        if weeks >= 1 or calendar.dated:
            weekly = profile.weekly(daily, _PSEUDOCOUNT, weekend_only=weeks < 1)
        return [
            flat,
            *(replace(flat, calendar=calendar, factors=f / f.mean()) for f in (daily, weekly)),
        ]

    @cached_property
    def _hourly(self) -> HourlyEvents:
        """Counts by hour. An event on the hour counts for the hour that it ends."""
        assert self.calendar is not None
        lag = max(min(self.tick, self.calendar.hour) / 2, 1e-9 * self.calendar.hour)
        return HourlyEvents(self.time - lag, self.calendar)
