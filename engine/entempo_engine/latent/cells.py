"""Cells: the pairs of blocks, within which all pairs of nodes share a prior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids, Labels
from entempo_engine.numerics.grouping import group_by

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

    @classmethod
    def of(cls, block: Ids, names: Labels) -> "Cells":
        size = np.bincount(block, minlength=len(names))
        largest_first = np.argsort(-size, kind="stable")[: np.count_nonzero(size)]
        rank = np.empty(len(names), np.int32)
        rank[largest_first] = np.arange(len(largest_first))
        return cls(rank[block], names[largest_first])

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
        return self.size_among(np.arange(len(self.block)))

    def size_among(self, nodes: Counts) -> Counts:
        """How many pairs of these distinct nodes each cell holds."""
        members = np.bincount(self.block[nodes], minlength=len(self.names))
        a, b = self.ends
        size = np.where(self.within, members[a] * (members[a] - 1) // 2, members[a] * members[b])
        size[a == POOLED] = len(nodes) * (len(nodes) - 1) // 2 - size[a != POOLED].sum()
        return size

    def sum_over_partners(self, values: Floats) -> Floats:
        """For each node i, the sum over all j != i of the value of the cell of (i, j)."""
        members = np.bincount(self.block)
        (a, b), n_blocks = self.ends, len(self.names)
        pooled = values[a == POOLED].sum()
        excess, between = values - pooled, ~self.within & (a != POOLED)
        total = pooled * (len(self.block) - 1) + excess[:n_blocks] * (members - 1)
        for own, other in ((a[between], b[between]), (b[between], a[between])):
            total += np.bincount(own, excess[between] * members[other], n_blocks)
        return total[self.block]

    def pairs_in(self, cell: int) -> tuple[Ids, Ids]:
        """Every pair of nodes in one cell, the lower node first."""
        a, b = self.ends[0][cell], self.ends[1][cell]
        order, starts = self._members
        if a == POOLED:
            left, right = order, order[starts[self.n_major] :]
        else:
            left, right = order[starts[a] : starts[a + 1]], order[starts[b] : starts[b + 1]]
        i, j = np.repeat(left, len(right)), np.tile(right, len(left))
        once = (self.block[i] < self.block[j]) | ((i < j) & (a == b != POOLED))
        return np.minimum(i, j)[once], np.maximum(i, j)[once]

    @cached_property
    def _members(self) -> tuple[Ids, Counts]:
        return group_by(self.block, len(self.names))
