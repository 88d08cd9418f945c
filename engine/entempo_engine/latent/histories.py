"""The events of each unordered pair."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.events.window import Window
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.grouping import Pairs


@dataclass(frozen=True, eq=False)
class Histories:
    """Pair processes count time in spans, so the window is [0, 1] and a rate is a mean count."""

    events: Events
    pairs: Pairs

    @classmethod
    def of(cls, events: Events) -> "Histories":
        Window.of(events, fraction=1)  # refuses events at a single instant
        if not events.directed:
            return cls(events, events.pairs)
        ends = events.source, events.target
        return cls(events, Pairs.of(np.minimum(*ends), np.maximum(*ends), events.n_nodes))

    @property
    def n_possible(self) -> int:
        return PossiblePairs.among(self.events.n_nodes, directed=False).count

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
        return self.events.time[self.pairs.order] / self.events.span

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

    @cached_property
    def _keys(self) -> Counts:
        return self.pairs.source.astype(np.int64) * self.pairs.n_nodes + self.pairs.target

    def find(self, lower: Ids, higher: Ids) -> Counts:
        """The positions of these pairs, or -1 for a silent one."""
        wanted = lower.astype(np.int64) * self.pairs.n_nodes + higher
        position = np.minimum(np.searchsorted(self._keys, wanted), len(self.pairs) - 1)
        return np.where(self._keys[position] == wanted, position, -1)

    def sum_by_node(self, values: Floats | None) -> Floats:
        """Add each pair's value to both of its nodes."""
        source, target, n_nodes = self.pairs.source, self.pairs.target, self.events.n_nodes
        total = np.bincount(source, values, n_nodes) + np.bincount(target, values, n_nodes)
        return total.astype(float)
