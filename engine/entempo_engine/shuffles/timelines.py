"""Shuffles that move each pair's whole timeline: along the time axis, or to another pair."""

from dataclasses import replace

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.activity import HOURS, ActivityClock
from entempo_engine.events.clock import UNITS_PER_SECOND
from entempo_engine.events.periods import ALWAYS, Periods
from entempo_engine.events.sample import Sample
from entempo_engine.events.ticks import Ticks
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.numerics.sorting import sort_events
from entempo_engine.progress import SILENT, Progress
from entempo_engine.surrogates import replicate_rng

_MOST_TURNS = 16
_BUSY_DAY = 10  # pairs with an event, on average


class PairShuffle:
    """Timelines trade places among the observed pairs of one group of possible pairs."""

    def __init__(self, events: Events, end: float) -> None:
        self._sample, self.expected = Sample.between(events, 0.0, end), float(len(events))
        self._pairs = events.pairs
        self._group = events.possible.group[self._pairs.source]
        self._by_group = np.argsort(self._group, kind="stable")

    def draw(self, seed: int, replicate: int = 0, progress: Progress = SILENT) -> Sample:
        pairs = self._pairs
        drawn = replicate_rng(seed, replicate).permutation(len(pairs))
        heir = np.empty_like(drawn)
        heir[self._by_group] = drawn[np.argsort(self._group[drawn], kind="stable")]
        source, target = (ends[heir][pairs.of_event] for ends in (pairs.source, pairs.target))
        return replace(self._sample, source=source, target=target)


class TimelineShift:
    """The events between two nodes, in both directions, turn together on a circle of time."""

    def __init__(self, events: Events, end: float) -> None:
        self._sample, self.expected = Sample.between(events, 0.0, end), float(len(events))
        pairs, own = events.pairs, np.arange(len(events.pairs))
        both_ways = np.where(pairs.reverse < 0, own, np.minimum(own, pairs.reverse))
        self._n_timelines, self._timeline = len(pairs), both_ways[pairs.of_event]
        activity, sample = ActivityClock.fit(events, end), self._sample
        if activity.cycle:
            idle = _idle_days(sample, self._timeline, activity)
            sample = replace(sample, periods=sample.periods.overlap(idle))
        self.cycle = activity.cycle or _second_day(sample)
        self._circle = _Cycles(sample, self.cycle) if self.cycle else _Instants(sample)

    def draw(self, seed: int, replicate: int = 0, progress: Progress = SILENT) -> Sample:
        sample = self._sample
        steps = replicate_rng(seed, replicate).integers(self._circle.size, size=self._n_timelines)
        turned = self._circle.turn(steps[self._timeline])
        progress.check()
        time, source, target = sort_events(turned, sample.source, sample.target, sample.n_nodes)
        return replace(sample, time=time, source=source, target=target)


def _second_day(sample: Sample) -> float | None:
    """A day, if there are too few to show a rhythm, but most events could move by one."""
    unit = sample.clock.unix_unit
    if unit is None or sample.end >= 2 * (day := 86_400.0 * UNITS_PER_SECOND[unit]):
        return None
    movable = (sample.time >= day) | (sample.time + day <= sample.end)
    return day if movable.mean() >= 0.5 else None


def _idle_days(sample: Sample, timeline: Counts, activity: ActivityClock) -> Periods:
    """Days without an event as pauses, if the others are too busy for that to be chance.

    Shifts into a weekend or a holiday would thin out the other days, and so invent motifs.
    """
    day = HOURS * activity.hour
    dawn = (activity.factors[:HOURS].argmin() + 0.5) * activity.hour - activity.phase
    number = ((sample.time - dawn) // day).astype(np.int64)
    days = np.append(number[0], number[1:][np.diff(number) > 0])
    pair_days = 1 + np.count_nonzero(np.diff(np.sort(number * len(sample) + timeline)))
    if pair_days < _BUSY_DAY * len(days):
        return ALWAYS
    return Periods.of(dawn + day * days, dawn + day * (days + 1))


class _Instants:
    """The circle of watched instants, as fine as the data's own clock, so that ties stay likely."""

    def __init__(self, sample: Sample) -> None:
        self._ticks = ticks = Ticks.of(sample)
        self._until = np.cumsum(ticks.last - ticks.first + 1)
        self._skipped = ticks.last + 1 - self._until
        period = sample.periods.number(sample.time)
        self._position = ticks.number(sample.time) - self._skipped[period]
        self.size = int(self._until[-1])

    def turn(self, steps: Counts) -> Floats:
        position = (self._position + steps) % self.size
        period = np.searchsorted(self._until, position, "right")
        return self._ticks.time(position + self._skipped[period], period)


class _Cycles:
    """The circle of the days or weeks that were watched, in which an event keeps its hour."""

    def __init__(self, sample: Sample, cycle: float) -> None:
        first, last = (
            (edges // cycle).astype(np.int64) for edges in sample.periods.until(sample.end)
        )
        spans = last - first + 1
        watched = np.unique(np.arange(spans.sum()) + np.repeat(last + 1 - spans.cumsum(), spans))
        number, self._phase = np.divmod(sample.time, cycle)
        self._sample, self._starts = sample, watched * cycle
        self._position, self.size = np.searchsorted(watched, number), len(watched)

    def turn(self, steps: Counts) -> Floats:
        """An event that lands where nobody watched turns on by as much, so no two merge.

        The rare one that finds no place stays.
        """
        sample = self._sample
        time, moving = sample.time.copy(), np.arange(len(sample))
        for turns in range(1, _MOST_TURNS + 1):
            position = (self._position[moving] + turns * steps[moving]) % self.size
            landing = self._starts[position] + self._phase[moving]
            seen = (landing <= sample.end) & sample.periods.hold(landing)
            time[moving[seen]] = landing[seen]
            moving = moving[~seen]
        return time
