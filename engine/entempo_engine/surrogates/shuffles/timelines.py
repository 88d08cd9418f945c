"""Shuffles that move each pair's whole timeline: along the time axis, or to another pair."""

from dataclasses import replace

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.activity import ActivityClock
from entempo_engine.events.calendar import HOURS, Calendar
from entempo_engine.events.periods import ALWAYS, Periods
from entempo_engine.events.sample import Sample
from entempo_engine.events.ticks import Ticks
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.numerics.grouping import ranges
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
        self._circle: _Cycles | _Instants
        if activity.cycle:
            idle = _idle_days(sample, self._timeline, activity)
            sample = replace(sample, periods=sample.periods.overlap(idle))
            self._circle = _Cycles(sample, activity.calendar, activity.cycle)
        elif (calendar := events.clock.calendar) and _has_second_day(sample, calendar.day):
            self._circle = _Cycles(sample, calendar, calendar.day)
        else:
            self._circle = _Instants(sample)

    def draw(self, seed: int, replicate: int = 0, progress: Progress = SILENT) -> Sample:
        sample = self._sample
        steps = replicate_rng(seed, replicate).integers(self._circle.size, size=self._n_timelines)
        turned = self._circle.turn(steps[self._timeline])
        progress.check()
        return sample.moved(turned, sample.source, sample.target)


def _has_second_day(sample: Sample, day: float) -> bool:
    """Whether days are too few to show a rhythm, but most events could move by one."""
    landings = sample.time + np.array([[-day], [day]])
    seen = (landings >= 0) & (landings <= sample.end) & sample.periods.hold(landings)
    return bool(sample.periods.cycles(sample.end, day) < 2 and seen.any(axis=0).mean() >= 0.5)


def _idle_days(sample: Sample, timeline: Counts, activity: ActivityClock) -> Periods:
    """Days without an event as pauses, if the others are too busy for that to be chance.

    Shifts into a weekend or a holiday would thin out the other days, and so invent motifs.
    """
    calendar = activity.calendar
    dawn = (activity.factors[:HOURS].argmin() + 0.5) * calendar.hour
    number = np.maximum.accumulate((calendar.wall(sample.time) - dawn) // calendar.day).astype(int)
    days = np.append(number[0], number[1:][np.diff(number) > 0])
    pair_days = 1 + np.count_nonzero(np.diff(np.sort(number * len(sample) + timeline)))
    if pair_days < _BUSY_DAY * len(days):
        return ALWAYS
    return Periods.of(*(calendar.elapsed(dawn + calendar.day * (days + k)) for k in (0, 1)))


class _Instants:
    """The circle of watched instants, as fine as the data's own clock, so that ties stay likely."""

    def __init__(self, sample: Sample) -> None:
        ticks = Ticks.of(sample.time, sample.clock)
        self._watched = watched = ticks.watched(sample.periods, sample.end)
        self._until = np.cumsum(watched.last - watched.first + 1)
        self._skipped = watched.last + 1 - self._until
        period = sample.periods.number(sample.time)
        self._position = ticks.nearest(sample.time) - self._skipped[period]
        self.size = int(self._until[-1])

    def turn(self, steps: Counts) -> Floats:
        position = (self._position + steps) % self.size
        period = np.searchsorted(self._until, position, "right")
        return self._watched.time(position + self._skipped[period], period)


class _Cycles:
    """The circle of the days or weeks that were watched, in which an event keeps its hour."""

    def __init__(self, sample: Sample, calendar: Calendar, cycle: float) -> None:
        starts, ends = sample.periods.until(sample.end)
        long = ends > starts if (ends > starts).any() else slice(None)  # a stray date is no period
        origin = calendar.wall(starts[long][0])
        first, last = (
            ((calendar.wall(edges[long]) - origin) // cycle).astype(np.int64)
            for edges in (starts, ends)
        )
        watched = np.unique(ranges(first, last - first + 1))
        number, self._phase = np.divmod(calendar.wall(sample.time) - origin, cycle)
        self._sample, self._calendar, self._starts = sample, calendar, origin + watched * cycle
        self._position, self.size = np.searchsorted(watched, number), len(watched)

    def turn(self, steps: Counts) -> Floats:
        """An event that lands where nobody watched turns on by as much, so no two merge.

        The rare one that finds no place stays.
        """
        sample = self._sample
        time, moving = sample.time.copy(), np.arange(len(sample))
        for turns in range(1, _MOST_TURNS + 1):
            position = (self._position[moving] + turns * steps[moving]) % self.size
            wall = self._starts[position] + self._phase[moving]
            landing = self._calendar.elapsed(wall)
            seen = (landing >= 0) & (landing <= sample.end) & sample.periods.hold(landing)
            seen &= self._calendar.wall(landing) - wall < self._calendar.hour / 7200  # not skipped
            time[moving[seen]] = landing[seen]
            moving = moving[~seen]
        return time
