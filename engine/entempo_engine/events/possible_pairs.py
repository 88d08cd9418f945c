"""Who could have met: the one owner of the number of pairs, the test for one, and uniform draws."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids
from entempo_engine.numerics.grouping import NOBODY, pair_ends, pair_keys, positions_in


@dataclass(frozen=True, eq=False)
class PossiblePairs:
    """i -> j is possible when i != j and j is in the group that i's group reaches.

    `group` is each node's group. `reach[g]` is g itself, except in two-mode data, where a group
    of sources reaches its group of targets and the targets reach NOBODY. Two-mode data is
    always directed, from one side to the other. Undirected pairs count once.
    """

    group: Ids
    reach: Ids
    directed: bool = True

    @classmethod
    def among(cls, n_nodes: int, directed: bool = True) -> "PossiblePairs":
        """Anyone can meet anyone."""
        return cls(np.zeros(n_nodes, np.int32), np.zeros(1, np.int32), directed)

    @classmethod
    def two_mode(cls, is_target: Flags) -> "PossiblePairs":
        return cls(is_target.astype(np.int32), np.array([1, NOBODY], np.int32))

    def within(self, value: Counts) -> "PossiblePairs":
        """Those of these pairs whose two nodes have the same value, a number from 0."""
        kinds, group = np.unique(pair_keys(self.group, value), return_inverse=True)
        former, own_value = pair_ends(kinds)
        reach = positions_in(kinds, pair_keys(self.reach[former], own_value))
        return PossiblePairs(group.astype(np.int32), reach, self.directed)

    def select(self, nodes: Flags) -> "PossiblePairs":
        kept, group = np.unique(self.group[nodes], return_inverse=True)
        reach = positions_in(kept, self.reach[kept])
        return PossiblePairs(group.astype(np.int32), reach, self.directed)

    @property
    def n_nodes(self) -> int:
        return len(self.group)

    @property
    def n_groups(self) -> int:
        return len(self.reach)

    @property
    def unrestricted(self) -> bool:
        return self.n_groups == 1

    @cached_property
    def bipartite(self) -> bool:
        return bool((self.reach != np.arange(self.n_groups)).any())

    @cached_property
    def sizes(self) -> Counts:
        """The nodes in each group."""
        return np.bincount(self.group, minlength=self.n_groups)

    @cached_property
    def receivers(self) -> Counts:
        """How many nodes each node can send to or, without direction, meet."""
        reached = self.reach[self.group]
        return np.where(reached == NOBODY, 0, self.sizes[reached] - (reached == self.group))

    @cached_property
    def count(self) -> int:
        """S, the number of possible pairs."""
        return int(self.receivers.sum()) // (1 if self.directed else 2)

    @cached_property
    def members(self) -> tuple[Ids, Counts]:
        """Group g's nodes, ascending, are nodes[starts[g]:starts[g + 1]]."""
        nodes = np.argsort(self.group, kind="stable").astype(np.int32)
        return nodes, np.append(0, np.cumsum(self.sizes))

    def sum_over_partners(self, values: Floats) -> Floats:
        """For each node, the sum over the nodes that it can meet in either direction."""
        totals = np.bincount(self.group, values, self.n_groups)
        if not self.bipartite:
            return totals[self.group] - values
        sending, opposite = np.flatnonzero(self.reach != NOBODY), np.zeros(self.n_groups)
        opposite[sending], opposite[self.reach[sending]] = (
            totals[self.reach[sending]],
            totals[sending],
        )
        return opposite[self.group]

    def allows(self, source: Ids, target: Ids) -> Flags:
        if self.unrestricted:
            return source != target
        return (source != target) & (self.reach[self.group[source]] == self.group[target])

    def uniform(self, per_sender: bool) -> Floats:
        """By sender, each of its pairs' chance: 1 / S, or 1 / its receivers given the sender."""
        choices = self.receivers if per_sender else self.count
        return (self.receivers > 0) / np.maximum(choices, 1)

    def draw_targets(self, source: Ids, rng: np.random.Generator) -> Ids:
        """One of each source's possible receivers, all equally likely."""
        nodes, starts = self.members
        slot = starts[self.reach[self.group[source]]] + rng.integers(self.receivers[source])
        return nodes[slot if self.bipartite else slot + (nodes[slot] >= source)]

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Ids, Ids]:
        """Possible pairs, all equally likely. Undirected ones have source < target."""
        ends = np.cumsum(self.receivers)
        source = np.searchsorted(ends, rng.integers(ends[-1], size=size), "right").astype(np.int32)
        return self.canonical(source, self.draw_targets(source, rng))

    def canonical(self, a: Ids, b: Ids) -> tuple[Ids, Ids]:
        """Pairs as events hold them: without direction, the lower node is the source."""
        return (a, b) if self.directed else (np.minimum(a, b), np.maximum(a, b))
