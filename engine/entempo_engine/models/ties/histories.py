"""The events of each unordered pair."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.details import NO_DETAILS
from entempo_engine.events.window import Window
from entempo_engine.models.ties.unordered import PairSample, UnorderedPairs
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids
from entempo_engine.numerics.grouping import Pairs


@dataclass(frozen=True, eq=False)
class Histories:
    """`events` are in observed time, without the pauses.

    Pair processes count time in spans, so the window is [0, 1] and a rate is a mean count.
    """

    events: Events

    @classmethod
    def of(cls, events: Events) -> "Histories":
        Window.of(events, fraction=1)  # refuses events at a single instant
        return cls(
            replace(events.in_observed_time, details=NO_DETAILS)
            if events.details
            else events.in_observed_time
        )

    @property
    def span(self) -> float:
        return self.events.span

    @cached_property
    def pairs(self) -> Pairs:
        """The pairs that met, the lower node first."""
        if not self.events.directed:
            return self.events.pairs
        ends = self.events.source, self.events.target
        return Pairs.of(np.minimum(*ends), np.maximum(*ends), self.events.n_nodes)

    @cached_property
    def possible(self) -> UnorderedPairs:
        return UnorderedPairs(self.events.possible)

    @property
    def met(self) -> PairSample:
        return PairSample.whole(self.pairs.source, self.pairs.target)

    @property
    def n_possible(self) -> int:
        return self.possible.count

    @property
    def mean_count(self) -> float:
        return len(self.events) / self.n_possible

    @property
    def least_rate(self) -> float:
        """A millionth of an event among all pairs. As a floor it keeps log-odds finite."""
        return 1e-6 / self.n_possible

    @cached_property
    def time(self) -> Floats:
        """Pair p's times, in order, are time[pairs.starts[p]:pairs.starts[p + 1]]."""
        return self.events.time[self.pairs.order] / self.span

    @cached_property
    def gap(self) -> Floats:
        """For each of `time`, how long since the pair's previous event, or since 0."""
        gap, first = np.diff(self.time, prepend=0.0), self.pairs.starts[:-1]
        gap[first] = self.time[first]
        return gap

    @cached_property
    def tail(self) -> Floats:
        """How long each pair is silent after its last event."""
        return 1 - self.time[self.pairs.starts[1:] - 1]

    @cached_property
    def repeats(self) -> bool:
        """Whether any pair has events at two instants, other than one event and its return."""
        pairs = self.pairs if self.pairs.count.max() > 2 else self.events.pairs
        time, several = self.events.time, np.flatnonzero(pairs.count > 1)
        first, last = pairs.order[pairs.starts[several]], pairs.order[pairs.starts[several + 1] - 1]
        return bool(np.any(time[first] < time[last]))

    @cached_property
    def pairs_by_count(self) -> Counts:
        """How many pairs have 0, 1, 2, ... events."""
        tally = np.bincount(self.pairs.count)
        tally[0] = self.n_possible - len(self.pairs)
        return tally

    @cached_property
    def distinct_counts(self) -> tuple[Floats, Ids]:
        """Zero and the counts that occur, and each pair's position among them."""
        occurs = self.pairs_by_count > 0
        occurs[0] = True
        position = np.cumsum(occurs, dtype=np.int32) - np.int32(1)
        return np.flatnonzero(occurs).astype(float), position[self.pairs.count]

    @cached_property
    def degree(self) -> Counts:
        """Each node's number of partners."""
        return self.sum_by_node(None).astype(np.int64)

    def count_of(self, lower: Ids, higher: Ids) -> Counts:
        position = self.pairs.find(lower, higher)
        return np.where(position >= 0, self.pairs.count[position], 0)

    def sum_by_node(self, values: Floats | None) -> Floats:
        """Add each pair's value to both of its nodes."""
        source, target, n_nodes = self.pairs.source, self.pairs.target, self.events.n_nodes
        total = np.bincount(source, values, n_nodes) + np.bincount(target, values, n_nodes)
        return total.astype(float)


@dataclass(frozen=True, eq=False)
class LogPart:
    """The `kept` events of a log, which are those in some `stretches` [[start, end], ...] of spans.

    Its share of the exposure is its share of the events, since a busy hour shows more than a night.
    """

    whole: Histories
    kept: Flags
    stretches: Floats

    @property
    def share(self) -> float:
        return float(self.kept.mean())

    @cached_property
    def count(self) -> Counts:
        """The kept events of each pair of the whole log, and last of a silent one."""
        pairs = self.whole.pairs
        return np.bincount(pairs.of_event[self.kept], minlength=len(pairs) + 1)

    @property
    def histories(self) -> Histories:
        """The pair histories of the kept events, among the same nodes."""
        events, kept = self.whole.events, self.kept
        source, target = events.source[kept], events.target[kept]
        return Histories(replace(events, time=events.time[kept], source=source, target=target))
