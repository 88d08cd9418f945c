"""The volume rule: decayed rates on three clocks, weighed by how they forecast the past.

A candidate pairs a rhythm with a half-life, and forecasts its decayed rate times the horizon, both
on that rhythm's clock. Each has forecast the stretches that began every half horizon before. The
discounted likelihood of what then happened weighs the candidates and the spreads together, and
the forecast is the candidates' weighted mean in logs. Where they disagree, it is less sure.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.activity import ActivityClock
from entempo_engine.events.calendar import WEEKDAYS
from entempo_engine.events.gaps import unpausing
from entempo_engine.events.periods import Periods
from entempo_engine.models.volume import spread
from entempo_engine.models.volume.backtest import Backtest
from entempo_engine.models.volume.origins import Origins
from entempo_engine.models.volume.series import RHYTHMS, Series
from entempo_engine.models.volume.spread import CountLaw
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import SILENT, Progress

HALF_LIVES = 4.0 ** np.arange(8) / 32  # in horizons

_AGES = np.append(0.0, 2 ** np.arange(-7, 13, 0.25))  # in horizons: edges of the bins of the past
_PRIOR_EVENTS = 1.0  # at the long-run rate, which steady a rate that rests on few events


class Volume:
    """The count of (start, end], from the `past`, which holds no event after `start`."""

    def __init__(self, past: Events, start: float, end: float, progress: Progress = SILENT) -> None:
        past = _with_nights(past, start)
        self.series = Series(past)
        self.origins = origins = Origins.before(past, start, end)
        self.start, self.end = start, end
        made = []
        for stretch in zip(origins.starts, origins.ends, strict=True):
            progress.check()
            made.append(candidates(self.series, *stretch, origins.length))
        self._candidates = np.array(made)  # [origin, rhythm, half-life]
        observed = origins.counts(past.time)[:, None, None]
        self._likelihood = spread.log_likelihood(observed, self._candidates)

    @cached_property
    def count(self) -> CountLaw:
        return self.count_from(0)

    def count_from(self, index: int) -> CountLaw:
        """The forecast of one of the `origins`, as it would have been made then."""
        posterior, logs = self._posterior(index), np.log1p(self._candidates[index])
        weights = posterior.sum(axis=2)
        centre = np.sum(weights * logs)
        discord = np.sum(weights * (logs - centre) ** 2)
        return CountLaw.of(float(np.expm1(centre)), posterior.sum(axis=(0, 1)), float(discord))

    def backtest(self, level: float) -> Backtest:
        counts = {index: self.count_from(index) for index in self.origins.tried}
        return self._backtest(self.series.time, counts, level)

    def of_part(self, part: Floats, shares: Floats, level: float) -> tuple[CountLaw, Backtest]:
        """For the events at some of the times, given their expected share at each origin."""
        origins = self.origins
        expected = shares * [self.count_from(index).expected for index in range(len(shares))]
        likelihood = spread.log_likelihood(origins.counts(part), expected)
        counts = {}
        for index in (*origins.tried, 0):
            evidence = origins.weights(index) @ likelihood + spread.log_prior(origins.reach(index))
            counts[index] = CountLaw.of(expected[index], np.exp(evidence - evidence.max()))
        return counts.pop(0), self._backtest(part, counts, level)

    def course(self, edges: Floats) -> Floats:
        """The share of the count in each bin between edges that run from `start` to `end`."""
        exposure = np.array([np.diff(c.tau(self.series.on_grid(edges))) for c in self.clocks])
        totals = exposure.sum(axis=1, keepdims=True)
        return self.rhythm_weights @ (exposure / np.where(totals > 0, totals, 1.0))

    @cached_property
    def clocks(self) -> list[ActivityClock]:
        return self.series.clocks(self.start)

    @cached_property
    def rhythm_weights(self) -> Floats:
        return self._posterior(0).sum(axis=(1, 2))

    def _backtest(self, time: Floats, counts: dict[int, CountLaw], level: float) -> Backtest:
        forecasts = {i: (count.expected, *count.interval(level)) for i, count in counts.items()}
        return Backtest.of(self.origins, time, forecasts)

    def _posterior(self, index: int) -> Floats:
        """Weights [rhythm, half-life, spread]. Half-lives beyond the whole past count as one."""
        origins = self.origins
        evidence = np.tensordot(origins.weights(index), self._likelihood, 1)
        evidence += spread.log_prior(origins.reach(index))
        evidence += np.log(self.series.rhythm_odds(origins.starts[index]))[:, None, None]
        evidence[:, 1:][:, HALF_LIVES[:-1] * origins.reach(index) > 1] = -np.inf
        posterior = np.exp(evidence - evidence.max())
        return posterior / posterior.sum()


def _with_nights(past: Events, start: float) -> Events:
    """A short log's nights and weekends pass for pauses. They recur, so here they count."""
    silences, (first, last) = past.silences, past.core
    earlier = (silences.stops >= first) & (silences.resumes <= min(start, last))
    if not earlier.any() or not (calendar := Series(unpausing(past, earlier)).calendar):
        return past
    return unpausing(past, earlier & (silences.resumes - silences.stops < WEEKDAYS * calendar.day))


def candidates(
    series: Series, start: float, end: float, length: float, watched: Periods | None = None
) -> Floats:
    """[rhythm, half-life]: the expected count of (start, end], from the events until its start.

    Half-lives are multiples of `length`. Give `watched` if the series lacks part of the stretch.
    """
    periods, expected = series.periods, np.zeros((len(RHYTHMS), len(HALF_LIVES)))
    if not length:
        return expected
    marks = periods.observed(start) - length * _AGES[1:]
    edges = series.on_grid(np.concatenate([[end, start], periods.elapsed(marks[marks > 0]), [0]]))
    until = series.until(edges[1:])
    counts = -np.diff(until)
    for rhythm, clock in enumerate(series.clocks(start)):
        tau = clock.tau(edges)
        ahead, exposure = tau[0] - tau[1], -np.diff(tau[1:])
        if watched is not None and watched is not periods:
            ahead = np.ptp(replace(clock, periods=watched).tau(edges[:2]))
        # Nothing says how long the events at time 0 took to come, so they count only if alone.
        long_run = (counts.sum() or until[-1]) / (exposure.sum() or length)
        ages = (tau[1] - tau[2:] - exposure / 2) / length
        weights = np.exp2(-ages / HALF_LIVES[:, None])
        rates = (weights @ counts + _PRIOR_EVENTS) / (weights @ exposure + _PRIOR_EVENTS / long_run)
        expected[rhythm] = rates * ahead
    return expected
