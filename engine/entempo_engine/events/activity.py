"""The activity clock, which runs fast in busy hours, slowly at night, and not at all in pauses."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from entempo_engine.events import Events
from entempo_engine.events.calendar import HOURS, WEEKDAYS, Calendar
from entempo_engine.events.periods import ALWAYS, Periods
from entempo_engine.events.profile import HourlyEvents, Profile
from entempo_engine.numerics.arrays import Floats

GUESSED_DAYS = (86_400.0, 1_440.0, 24.0)

_PSEUDOCOUNT = 0.5  # few, or nights that are almost empty would fill up
_LEAST_SWING = 0.1  # of a guessed day's first harmonic, which mere rounding of times lacks


@dataclass(frozen=True, eq=False)
class ActivityClock:
    """tau(t) is the integral from 0 of a profile c(t), which is 0 outside the periods.

    In them, c repeats `factors`, one for each hour of the calendar's day or week. Without factors
    c is 1, and tau is the observed time.
    """

    periods: Periods = ALWAYS
    calendar: Calendar = Calendar(float(HOURS))  # noqa: RUF009
    factors: Floats = field(default_factory=partial(np.zeros, 0))

    @classmethod
    def fit(
        cls,
        events: Events,
        end: float,
        every_event: bool = False,
        days: Sequence[float] = GUESSED_DAYS,
    ) -> "ActivityClock":
        """Hour of day times day of week, from the distinct times up to `end`, with mean 1 there.

        Each of the two is kept if alternate cycles predict one another by it. With `every_event`,
        simultaneous events all count towards its size, though not towards that test.
        Where the unit is unknown, the first of `days` that validates is the day.
        """
        every, periods = events.time[: events.count_until(end)], events.periods
        time = every[np.diff(every, prepend=-np.inf) > 0]
        tick = np.diff(time).min(initial=np.inf) - events.slack

        def profile(times: Floats, calendar: Calendar) -> Profile:
            return HourlyEvents(times, calendar).profile(slice(0, len(times)), periods, 0.0, end)

        known, start = events.clock.calendar, events.core[0]
        guesses = (Calendar(day, -start % (WEEKDAYS * day)) for day in days)
        for calendar in [known] if known else guesses:
            if periods.cycles(end, calendar.day) < 2 or tick > calendar.day:
                continue
            tested = profile(time, calendar)
            sized = profile(every, calendar) if every_event else tested
            daily = tick <= calendar.hour and tested.days_repeat()
            factors = sized.daily(_PSEUDOCOUNT) if daily else np.ones(HOURS)
            if not known and tick <= calendar.hour and _swing(factors) < _LEAST_SWING:
                continue
            if periods.cycles(end, WEEKDAYS * calendar.day) >= 2 and tested.weeks_repeat(factors):
                factors = sized.weekly(factors, _PSEUDOCOUNT)
            elif not daily:
                continue
            mean = float(cls(periods, calendar, factors).tau(end)) / periods.exposure(0.0, end)
            return cls(periods, calendar, factors / mean)
        return cls(periods)

    @property
    def day(self) -> float | None:
        """In the data's unit. None without a profile."""
        return self.calendar.day if len(self.factors) else None

    @property
    def cycle(self) -> float | None:
        """The day or the week after which the profile repeats. None without a profile."""
        return len(self.factors) * self.calendar.hour or None

    @property
    def n_params(self) -> int:
        return HOURS - 1 + len(self.factors) // HOURS - 1 if self.cycle else 0

    def profile(self, times: ArrayLike) -> Floats:
        times = np.asarray(times, float)
        watched = self.periods.hold(times).astype(float)
        if not self.cycle:
            return watched
        hours = self.calendar.count(times, self.calendar.hour)
        return watched * self.factors[hours % len(self.factors)]

    def tau(self, times: ArrayLike) -> Floats:
        if not self.cycle:
            return self.periods.observed(times)
        return self._periods_in_tau.observed(self._unpaused(np.asarray(times, float)))

    def time(self, tau: ArrayLike) -> Floats:
        """The earliest time at which the clock reads `tau`. It is always in a period."""
        tau = np.asarray(tau, float)
        if not (cycle := self.cycle):
            return self.periods.elapsed(tau)
        unpaused, per_cycle = self._periods_in_tau.elapsed(tau), self._edges[-1]
        changes, phases, lags = self._parts(
            1.01 * cycle * (unpaused.max(initial=0) / per_cycle + 2)
        )
        part = np.searchsorted(self._integral(changes + phases[1:]) - lags[1:], unpaused, "right")
        cycles, rest = np.divmod(unpaused + lags[part], per_cycle)
        time = cycles * cycle + np.interp(rest, self._edges, self._hours) - phases[part]
        period = self._periods_in_tau.number(unpaused)
        return np.clip(time, self.periods.starts[period], self.periods.ends[period])

    @cached_property
    def _hours(self) -> Floats:
        return self.calendar.hour * np.arange(len(self.factors) + 1, dtype=float)

    @cached_property
    def _edges(self) -> Floats:
        return np.append(0.0, np.cumsum(self.factors) * self.calendar.hour)

    @cached_property
    def _periods_in_tau(self) -> Periods:
        if self.periods.continuous:
            return self.periods
        return Periods(*self._unpaused(np.array([self.periods.stops, self.periods.resumes])))

    def _unpaused(self, times: Floats) -> Floats:
        changes, phases, lags = self._parts(times.max(initial=0.0))
        part = np.searchsorted(changes, times, "right") if len(changes) else 0
        return self._integral(times + phases[part]) - lags[part]

    def _parts(self, end: float) -> tuple[Floats, Floats, Floats]:
        """Clock changes from 0 on. Between them, wall time less time, and its integral less tau."""
        changes, phases = self.calendar.phases(0.0, end)
        past = np.searchsorted(changes, 0.0, "right")
        changes, phases = changes[past:], phases[past:]
        jumps = self._integral(np.append(0.0, changes) + phases)
        if len(changes):
            jumps[1:] -= self._integral(changes + phases[:-1])
        return changes, phases, np.cumsum(jumps)

    def _integral(self, wall: Floats) -> Floats:
        cycles, rest = np.divmod(wall, self._hours[-1])
        return cycles * self._edges[-1] + np.interp(rest, self._hours, self._edges)


def _swing(factors: Floats) -> float:
    return float(abs(np.fft.rfft(factors)[1]) / factors.sum())
