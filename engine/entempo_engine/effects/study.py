"""Who was at risk of an event, and from when until when."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.attributes import cleaned_values, named_nodes
from entempo_engine.events.periods import Periods
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.events.window import Split
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.subset import Subset, period_bounds


@dataclass(frozen=True, eq=False)
class Study:
    """Events that were watched for from `start`, at or before the first, until `end`.

    Times are the events', so `start` may be negative. Only `periods` count from `start`.
    """

    events: Events
    start: float
    end: float
    periods: Periods

    @classmethod
    def of(cls, everything: Events, subset: Subset, roster: Collection[str] = ()) -> "Study":
        """`roster` has nodes that were at risk even if they have no event."""
        events = subset.apply(everything)
        if roster:
            events = _with_silent_nodes(events, everything, subset, roster)
        clock = events.clock
        bounds = period_bounds(events, subset.periods) if subset.periods else None
        starts = [] if subset.start is None else [clock.offset(subset.start)]
        ends = [] if subset.end is None else [clock.end_offset(subset.end, events.slack)]
        pauses = [(events.periods, 0.0)]
        if bounds is not None:
            starts, ends = [*starts, bounds[0].min()], [*ends, bounds[1].max()]
            pauses.append((Periods.of(*bounds), 0.0))
        start = min(max(starts, default=0.0), 0.0)
        end = max(min(ends, default=events.span), events.span)
        if len(events) >= (subset.max_events or np.inf):
            end = events.span  # later events were cut off, so later time was not silent
        if subset.limits_silence and (start < 0 or end > events.span):
            timed = Subset(start=subset.start, end=subset.end, max_silence=subset.max_silence)
            wider = timed.apply(everything)
            pauses.append((wider.periods, clock.elapsed(wider.clock.origin)))
        periods = Periods()
        for some, origin in pauses:
            stops, resumes = (edge + origin - start for edge in (some.stops, some.resumes))
            periods = periods.overlap(Periods(stops[resumes > 0].clip(0), resumes[resumes > 0]))
        return cls(events, start, end, periods)

    def watched(self, time: ArrayLike) -> Floats:
        """The time observed until each instant. Counts fade on this clock."""
        return self.periods.observed(np.subtract(time, self.start))

    def when(self, watched: Floats) -> Floats:
        return self.periods.elapsed(watched) + self.start

    def exposure(self, start: float, end: float) -> float:
        return float(self.watched(end) - self.watched(start))

    @cached_property
    def earlier(self) -> Ids:
        """For each event, how many are strictly earlier."""
        time = self.events.time
        opens = np.diff(time, prepend=-np.inf) > 0
        return np.maximum.accumulate(np.arange(len(time), dtype=np.int32) * opens)

    def divided(
        self, split: Split | Mapping[str, Any] | float | None
    ) -> tuple["Part", "Part | None"]:
        """The training part, and the test part if it has an event."""
        until = self.end if split is None else Split.of(split).apply(self.events).split
        if until >= self.events.span:
            return self.part(), None
        return self.part(until=until), self.part(after=until)

    def part(self, after: float | None = None, until: float | None = None) -> "Part":
        count = self.events.count_until
        start, end = self.start if after is None else after, self.end if until is None else until
        return Part(self, 0 if after is None else count(after), count(end), start, end)


@dataclass(frozen=True, eq=False)
class Part:
    """The events from `first` up to `stop`, and the time in which they were watched for."""

    study: Study
    first: int
    stop: int
    start: float
    end: float

    def __len__(self) -> int:
        return self.stop - self.first

    @property
    def exposure(self) -> float:
        return self.study.exposure(self.start, self.end)

    def sample(self, most: int, rng: np.random.Generator) -> Ids:
        """The positions of all its events, or of so many at random, ascending."""
        if len(self) <= most:
            return np.arange(self.first, self.stop, dtype=np.int32)
        return (self.first + np.sort(rng.choice(len(self), most, replace=False))).astype(np.int32)


def _with_silent_nodes(
    events: Events, everything: Events, subset: Subset, roster: Collection[str]
) -> Events:
    if subset.min_events is not None or subset.top_nodes is not None:
        message = "min_events and top_nodes drop the quietest nodes, which silent_nodes would add."
        raise InputError("bad_silent_nodes", f"{message} Use one or the other.")
    silent = set(named_nodes(roster, everything))
    if subset.nodes is not None:
        silent &= set(named_nodes(subset.nodes, everything))
    groups = None if subset.within is None else cleaned_values(subset.within, everything)
    if groups is not None:
        silent &= groups.keys()
    labels = np.array(sorted(silent | set(events.labels)), object)
    possible = PossiblePairs.among(len(labels), events.directed)
    if events.possible.bipartite:
        if unknown := sorted(silent - set(everything.labels)):
            raise InputError(
                "bad_silent_nodes",
                f"In two-mode data, nothing tells on which side a node without events is, such as "
                f"{unknown[0]!r}. Leave silent_nodes off.",
            )
        receives = everything.in_strength[np.searchsorted(everything.labels, labels)] > 0
        possible = PossiblePairs.two_mode(receives)
    if groups is not None:
        values = np.array([groups[label] for label in labels], object)
        possible = possible.within(np.unique(values, return_inverse=True)[1])
    moved = np.searchsorted(labels, events.labels).astype(np.int32)
    source, target = moved[events.source], moved[events.target]
    return replace(events, source=source, target=target, labels=labels, possible=possible)
