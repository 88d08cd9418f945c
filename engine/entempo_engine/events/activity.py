"""The activity clock, which runs fast in busy hours, slowly at night, and not at all in pauses."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from entempo_engine.events import Events
from entempo_engine.events.clock import UNITS_PER_SECOND
from entempo_engine.events.periods import ALWAYS, Periods
from entempo_engine.numerics.arrays import Counts, Floats

HOURS, WEEKDAYS = 24, 7
GUESSED_DAYS = (86_400.0, 1_440.0, 24.0)

_IMAGINED_EVENTS = 3.0  # in each hour or weekday, at the rate that it would have without a rhythm
_IMAGINED_ONCE_VALID = 0.5  # fewer, or nights that are almost empty would fill up
_LEAST_CARRIED_OVER = 1 / 3  # of a rhythm's gain on its own cycles, to the cycles between them
_LEAST_GAIN = 3.0  # nats, on each half
_LEAST_SWING = 0.1  # of a guessed day's first harmonic, which mere rounding of times lacks


@dataclass(frozen=True, eq=False)
class ActivityClock:
    """tau(t) is the integral from 0 of a profile c(t), which is 0 outside the periods.

    In them, c repeats `factors`, one for each `hour` of a day or a week, and time 0 lies `phase`
    into that cycle. Without factors c is 1, and tau is the observed time.
    """

    periods: Periods = ALWAYS
    hour: float = 1.0
    phase: float = 0.0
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
        every = events.time[: events.count_until(end)]
        time = every[np.diff(every, prepend=-np.inf) > 0]
        counted = every if every_event else time
        tick = np.diff(time).min(initial=np.inf) - events.slack
        unit = events.clock.unix_unit
        for day in days if unit is None else [86_400.0 * UNITS_PER_SECOND[unit]]:
            if end < 2 * day or tick > day:
                continue
            origin = Decimal(
                0 if unit is None else events.clock.origin
            )  # only dates have a midnight
            phase = float(origin % Decimal(WEEKDAYS * day))
            flat = cls(events.periods, day / HOURS, phase, np.ones(HOURS))
            clock = flat._with_rhythm(time, counted, end, 1) if tick <= flat.hour else flat
            if unit is None and tick <= flat.hour and clock._swing() < _LEAST_SWING:
                continue
            if end >= 2 * WEEKDAYS * day:
                clock = clock._with_rhythm(time, counted, end, HOURS)
            if clock is not flat:
                mean = float(clock.tau(end)) / events.periods.exposure(0.0, end)
                return replace(clock, factors=clock.factors / mean)
        return cls(events.periods)

    @property
    def day(self) -> float | None:
        """In the data's unit. None without a profile."""
        return HOURS * self.hour if len(self.factors) else None

    @property
    def cycle(self) -> float | None:
        """The day or the week after which the profile repeats. None without a profile."""
        return len(self.factors) * self.hour or None

    @property
    def n_params(self) -> int:
        return HOURS - 1 + len(self.factors) // HOURS - 1 if self.cycle else 0

    def profile(self, times: ArrayLike) -> Floats:
        times = np.asarray(times, float)
        watched = self.periods.hold(times).astype(float)
        return watched * self.factors[self._slots(times)] if self.cycle else watched

    def tau(self, times: ArrayLike) -> Floats:
        if not self.cycle:
            return self.periods.observed(times)
        return self._periods_in_tau.observed(self._unpaused(np.asarray(times, float)))

    def time(self, tau: ArrayLike) -> Floats:
        """The earliest time at which the clock reads `tau`. It is always in a period."""
        tau = np.asarray(tau, float)
        if not self.cycle:
            return self.periods.elapsed(tau)
        unpaused = self._periods_in_tau.elapsed(tau)
        cycles, rest = np.divmod(unpaused + self._from_cycle_start(0.0), self._edges[-1])
        within = np.interp(rest, self._edges, self.hour * np.arange(len(self._edges)))
        period = self._periods_in_tau.number(unpaused)
        time = cycles * self.cycle + within - self.phase
        return np.clip(time, self.periods.starts[period], self.periods.ends[period])

    @cached_property
    def _edges(self) -> Floats:
        return np.append(0.0, np.cumsum(self.factors) * self.hour)

    @cached_property
    def _periods_in_tau(self) -> Periods:
        return Periods(self._unpaused(self.periods.stops), self._unpaused(self.periods.resumes))

    def _unpaused(self, times: Floats) -> Floats:
        return self._from_cycle_start(times) - self._from_cycle_start(0.0)

    def _from_cycle_start(self, times: Floats | float) -> Floats:
        cycles, rest = np.divmod(times + self.phase, len(self.factors) * self.hour)
        within = np.interp(rest, self.hour * np.arange(len(self._edges)), self._edges)
        return cycles * self._edges[-1] + within

    def _slots(self, times: Floats) -> Counts:
        return np.floor((times + self.phase) / self.hour).astype(np.int64) % len(self.factors)

    def _swing(self) -> float:
        return float(abs(np.fft.rfft(self.factors)[1]) / self.factors.sum())

    def _with_rhythm(
        self, time: Floats, counted: Floats, end: float, hours: int
    ) -> "ActivityClock":
        """With a factor for each hour of the day, or each 24 of the week, if that validates."""
        parts = HOURS if hours == 1 else WEEKDAYS
        dawn = int(self.factors.argmin())  # so that no weekday ends in the middle of an evening
        factors = np.resize(np.roll(self.factors, -dawn), 2 * parts * hours)
        twice = replace(self, phase=self.phase - dawn * self.hour, factors=factors)
        counts, sizes, exposure = (
            by_hour.reshape(2, parts, hours).sum(2)
            for by_hour in (
                np.bincount(twice._slots(time), minlength=len(factors)),
                np.bincount(twice._slots(counted), minlength=len(factors)),
                twice._hours_watched(end) * factors,
            )
        )
        if not _validates(counts, exposure):
            return self
        rhythm = np.repeat(_rhythm(sizes.sum(0), exposure.sum(0), _IMAGINED_ONCE_VALID), hours)
        return replace(twice, factors=factors[: len(rhythm)] * rhythm)

    def _hours_watched(self, end: float) -> Floats:
        """For each slot, at a cost that grows with the number of periods and not with the span."""
        begun = self.periods.starts < end
        slots, watched = len(self.factors), np.zeros(len(self.factors))
        for sign, edges in (1, np.minimum(self.periods.ends, end)), (-1, self.periods.starts):
            hours, part = np.divmod((edges[begun] + self.phase) / self.hour, 1)
            cycles, slot = np.divmod(hours.astype(np.int64), slots)
            passed = len(slot) - np.cumsum(np.bincount(slot, minlength=slots))
            watched += sign * (cycles.sum() + passed + np.bincount(slot, part, slots))
        return np.maximum(watched, 0.0)


def _rhythm(counts: Counts, exposure: Floats, imagined: float = _IMAGINED_EVENTS) -> Floats:
    expected = exposure * counts.sum() / exposure.sum()
    return (counts + imagined) / (expected + imagined)


def _validates(counts: Counts, exposure: Floats) -> bool:
    """The rows are the odd and the even cycles. Bursts inflate any gain, so gains are compared."""
    if not (counts.sum(1).all() and exposure.sum(1).all()):
        return False
    rhythms = np.array([_rhythm(*half) for half in zip(counts, exposure, strict=True)])
    mean = exposure @ rhythms.T / exposure.sum(1, keepdims=True)
    gain = counts @ np.log(rhythms.T) - counts.sum(1, keepdims=True) * np.log(mean)
    carried = gain[0, 1], gain[1, 0]
    return min(carried) > _LEAST_GAIN and sum(carried) > _LEAST_CARRIED_OVER * gain.trace()
