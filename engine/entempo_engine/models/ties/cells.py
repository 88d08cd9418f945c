"""Cells: the pairs of blocks, and the possible pairs of nodes in each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, triu

from entempo_engine.blocks import Blocks
from entempo_engine.models.ties.unordered import UnorderedPairs
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids, Labels
from entempo_engine.numerics.grouping import NOBODY, group_by, pair_ends

MAJOR_BLOCKS = 400
POOLED = -1


@dataclass(frozen=True, eq=False)
class Cells:
    """Blocks are numbered from the largest down.

    Each block has a cell for its own pairs, and each two of the MAJOR_BLOCKS largest have one for
    the pairs between them. With more blocks, a last cell pools all remaining pairs, so the number
    of cells grows with the number of blocks and not with its square.
    """

    block: Ids
    names: Labels
    possible: UnorderedPairs

    @classmethod
    def single(cls, possible: UnorderedPairs) -> "Cells":
        return cls(np.zeros(len(possible.partners), np.int32), np.array(["all"], object), possible)

    @classmethod
    def of(cls, blocks: Blocks, possible: UnorderedPairs) -> "Cells":
        block, names = blocks.of_node, blocks.names
        size = np.bincount(block, minlength=len(names))
        largest_first = np.argsort(-size, kind="stable")[: np.count_nonzero(size)]
        rank = np.empty(len(names), np.int32)
        rank[largest_first] = np.arange(len(largest_first))
        return cls(rank[block], names[largest_first], possible)

    def __len__(self) -> int:
        return len(self.ends[0])

    @property
    def n_major(self) -> int:
        return min(len(self.names), MAJOR_BLOCKS)

    @cached_property
    def ends(self) -> tuple[Counts, Counts]:
        """The two blocks of each cell, both POOLED for the cell of all remaining pairs."""
        own = np.arange(len(self.names))
        later, earlier = np.tril_indices(self.n_major, -1)
        pooled = np.full(int(len(self.names) > self.n_major), POOLED)
        return np.concatenate([own, earlier, pooled]), np.concatenate([own, later, pooled])

    @property
    def within(self) -> Flags:
        """Which cells hold a block's own pairs."""
        return np.arange(len(self)) < len(self.names)

    def of_pairs(self, source: Ids, target: Ids) -> Ids:
        if len(self) == 1:
            return np.zeros(len(source), np.int32)
        ends = self.block[source], self.block[target]
        a, b = np.minimum(*ends), np.maximum(*ends)
        between = np.where(b < self.n_major, len(self.names) + b * (b - 1) // 2 + a, len(self) - 1)
        return np.where(a == b, a, between).astype(np.int32)

    @cached_property
    def size(self) -> Counts:
        """How many possible pairs each cell holds."""
        own, faced = self._by_group
        (a, b), n_blocks, major = self.ends, len(self.names), slice(self.n_major)
        size = np.zeros(len(self), np.int64)
        size[:n_blocks] = (own.multiply(faced).sum(1) - own.sum(1) * self._faces_itself) // 2
        between = ~self.within & (a != POOLED)
        size[between] = (own[major] @ faced[major].T).toarray()[a[between], b[between]]
        size[a == POOLED] = self.possible.count - size.sum()
        return size

    def sum_over_partners(self, values: Floats) -> Floats:
        """For each node i, the sum over its possible partners j of the value of their cell."""
        (a, b), n_blocks, faced = self.ends, len(self.names), self._by_group[1]
        pooled, listed = values[a == POOLED].sum(), a != POOLED
        upper = csr_array((values[listed] - pooled, (a[listed], b[listed])), (n_blocks, n_blocks))
        excess = (upper + triu(upper, 1).T) @ faced
        own = (values[:n_blocks] - pooled)[self.block] * self._faces_itself
        others = excess[self.block, self.possible.possible.group] - own
        return pooled * self.possible.partners + others

    def keys_in(self, cell: int, enough: float) -> Counts:
        """The possible pairs of one cell: all, or at least `enough`."""
        a, b = self.ends[0][cell], self.ends[1][cell]
        order, starts = self._members
        if a != POOLED:
            left, right = order[starts[a] : starts[a + 1]], order[starts[b] : starts[b + 1]]
            return self.possible.between(left, right, enough)
        elsewhere = self.size[self.n_major : len(self.names)].sum()
        keys = self.possible.between(order[starts[self.n_major] :], order, enough + elsewhere)
        return keys[self.of_pairs(*pair_ends(keys)) == cell]

    def draw_from_each(self, rng: np.random.Generator) -> Counts:
        """A pair from every cell but the pooled one, left out where it is not possible."""
        order, starts = self._members
        a, b = (
            order[rng.integers(starts[end], starts[end + 1])]
            for end in (end[end != POOLED] for end in self.ends)
        )
        return self.possible.keys(a, b)[self.possible.allows(a, b)]

    @cached_property
    def _members(self) -> tuple[Ids, Counts]:
        return group_by(self.block, len(self.names))

    @property
    def _faces_itself(self) -> bool:
        return not self.possible.possible.bipartite

    @cached_property
    def _by_group(self) -> tuple[csr_array, csr_array]:
        """By [block, group], the block's nodes in that group, and those that can be tied to it."""
        group, facing = self.possible.possible.group, self.possible.facing

        def tally(groups: Ids) -> csr_array:
            on = groups != NOBODY
            entries = np.ones(on.sum(), np.int64), (self.block[on], groups[on])
            return csr_array(entries, (len(self.names), len(facing)))

        return tally(group), tally(facing[group])
