"""The two ways to weigh pairs without a dense matrix: a list, and a product of multipliers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.grouping import NOBODY, Pairs, group_by
from entempo_engine.numerics.jit import kernel


@dataclass(frozen=True, eq=False)
class Listed:
    """Weights of distinct pairs among `size` ids, sorted by (source, target). Others weigh 0."""

    source: Ids
    target: Ids
    weight: Floats
    size: int

    @classmethod
    def counts(cls, pairs: Pairs) -> "Listed":
        return cls(pairs.source, pairs.target, pairs.count.astype(np.float64), pairs.n_nodes)

    @classmethod
    def of_matrix(cls, matrix: csr_array) -> "Listed":
        matrix.sort_indices()
        size = matrix.shape[0]
        source = np.repeat(np.arange(size, dtype=np.int32), np.diff(matrix.indptr))
        return cls(source, matrix.indices.astype(np.int32, copy=False), matrix.data, size)

    @classmethod
    def empty(cls, size: int) -> "Listed":
        return cls(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0), size)

    @cached_property
    def starts(self) -> Counts:
        return np.searchsorted(self.source, np.arange(self.size + 1, dtype=np.int32))

    @cached_property
    def row_sums(self) -> Floats:
        return sums_by(self.source, self.weight, self.size)

    @cached_property
    def column_sums(self) -> Floats:
        return sums_by(self.target, self.weight, self.size)

    def at(self, source: Ids, target: Ids) -> Floats:
        return _look_up(self.starts, self.target, self.weight, source, target)

    def select(self, positions: Counts) -> "Listed":
        source, target = self.source[positions], self.target[positions]
        return Listed(source, target, self.weight[positions], self.size)

    def grouped(self, group: Ids, n_groups: int) -> "Listed":
        """The totals between groups of ids."""
        order, starts = group_by(group, n_groups)
        members = csr_array((np.ones(self.size), order, starts.astype(np.int32)))
        return Listed.of_matrix(members @ self._matrix(group.take(self.target), n_groups))

    def group_totals(self, group: Ids, cells: "Listed") -> Floats:
        """The totals at the cells' pairs of groups."""
        return self.grouped(group, cells.size).at(cells.source, cells.target)

    def both_ways(self) -> "Listed":
        """w_ij + w_ji."""
        matrix = self._matrix(self.target, self.size)
        return Listed.of_matrix(matrix + matrix.T)

    def transposed(self) -> "Listed":
        order, _ = group_by(self.target, self.size)
        return Listed(self.target[order], self.source[order], self.weight[order], self.size)

    def _matrix(self, columns: Ids, n_columns: int) -> csr_array:
        starts = self.starts.astype(np.int32)  # or SciPy would widen a copy of the columns
        return csr_array((self.weight, columns, starts), shape=(self.size, n_columns))


@dataclass(frozen=True, eq=False)
class Product:
    """w_ij = x_i y_j z_g(i)g(j) for i != j, where g is `block`."""

    x: Floats
    y: Floats
    block: Ids
    z: Listed

    @classmethod
    def without_blocks(cls, x: Floats, y: Floats) -> "Product":
        only = np.zeros(1, np.int32)
        return cls(x, y, np.zeros(len(x), np.int32), Listed(only, only, np.ones(1), 1))

    @classmethod
    def on_possible(cls, x: Floats, y: Floats, possible: PossiblePairs) -> "Product":
        """x_i y_j on every possible pair."""
        sending = np.flatnonzero(possible.reach != NOBODY).astype(np.int32)
        z = Listed(sending, possible.reach[sending], np.ones(len(sending)), possible.n_groups)
        return cls(x, y, possible.group, z)

    @cached_property
    def _totals(self) -> list[Floats]:
        z = self.z
        totals = product_totals(self.x, self.y, z.weight, self.block, z.source, z.target, z.size)
        return np.split(totals, [len(self.x), 2 * len(self.x)])

    @property
    def row_sums(self) -> Floats:
        return self._totals[0]

    @property
    def column_sums(self) -> Floats:
        return self._totals[1]

    def group_totals(self, group: Ids, cells: Listed) -> Floats:
        """The totals at the cells' pairs of groups. Each group must lie within one block."""
        block = np.zeros(cells.size, np.int32)
        block[group] = self.block
        z = self.z.at(block[cells.source], block[cells.target])
        return Product(self.x, self.y, group, replace(cells, weight=z))._totals[2]

    @cached_property
    def own_z(self) -> Floats:
        """z_g(i)g(i) of each node."""
        return self.z.at(self.block, self.block)

    def at(self, source: Ids, target: Ids) -> Floats:
        z = self.z.at(self.block.take(source), self.block.take(target))
        return self.x.take(source) * self.y.take(target) * z

    def transposed(self) -> "Product":
        return Product(self.y, self.x, self.block, self.z.transposed())


@dataclass(frozen=True, eq=False)
class Weighting:
    """Any mixture on the possible pairs: floor_i + product_ij + listed_scale_i listed_ij."""

    possible: PossiblePairs
    floor: Floats
    product: Product
    listed: Listed
    listed_scale: Floats

    def times(self, factor: Floats | float) -> "Weighting":
        """Each sender's row multiplied by its factor."""
        product = replace(self.product, x=self.product.x * factor)
        return replace(
            self,
            floor=self.floor * factor,
            product=product,
            listed_scale=self.listed_scale * factor,
        )

    def at(self, source: Ids, target: Ids) -> Floats:
        values = self.floor.take(source)
        if self.product.x.any():
            values += self.product.at(source, target)
        if len(self.listed.weight):
            values += self.listed_scale.take(source) * self.listed.at(source, target)
        return values * self.possible.allows(source, target)


@kernel
def sums_by(keys: Ids, weight: Floats, size: int) -> Floats:
    sums = np.zeros(size)
    for k in range(len(keys)):
        sums[keys[k]] += weight[k]
    return sums


@kernel
def _look_up(starts: Counts, columns: Ids, weight: Floats, source: Ids, target: Ids) -> Floats:
    found = np.zeros(len(source))
    for k in range(len(source)):
        low = starts[source[k]]
        length = starts[source[k] + 1] - low
        while length > 1:
            half = length >> 1
            low += half * (columns[low + half] <= target[k])
            length -= half
        if length and columns[low] == target[k]:
            found[k] = weight[low]
    return found


@kernel
def block_sums(values: Floats, block: Ids, n_blocks: int) -> tuple[Floats, Floats]:
    """Each block's sum, and for each node the sum over the other nodes of its block.

    The latter adds those before and those after it. Subtracting from the block's sum would lose
    every digit at the hub of a star.
    """
    others = np.zeros(len(values))
    before, after = np.zeros(n_blocks), np.zeros(n_blocks)
    for node in range(len(values)):
        others[node] = before[block[node]]
        before[block[node]] += values[node]
    for node in range(len(values) - 1, -1, -1):
        others[node] += after[block[node]]
        after[block[node]] += values[node]
    return before, others


@kernel
def product_totals(
    x: Floats, y: Floats, z: Floats, block: Ids, z_source: Ids, z_target: Ids, n_blocks: int
) -> Floats:
    """Sums of x_i y_j z_g(i)g(j) over i != j: by row, then by column, then by cell of z.

    Row i of block a sums to x_i (sum_{b != a} z_ab Y_b + z_aa sum_{j in a, j != i} y_j).
    """
    n = len(x)
    block_x, other_x = block_sums(x, block, n_blocks)
    block_y, other_y = block_sums(y, block, n_blocks)
    within, own_z = np.zeros(n_blocks), np.zeros(n_blocks)
    outward, inward = np.zeros(n_blocks), np.zeros(n_blocks)
    totals = np.zeros(2 * n + len(z))
    for i in range(n):
        within[block[i]] += x[i] * other_y[i]
    for cell in range(len(z)):
        a, b = z_source[cell], z_target[cell]
        if a == b:
            own_z[a] = z[cell]
            totals[2 * n + cell] = z[cell] * within[a]
        else:
            outward[a] += z[cell] * block_y[b]
            inward[b] += z[cell] * block_x[a]
            totals[2 * n + cell] = z[cell] * block_x[a] * block_y[b]
    for i in range(n):
        a = block[i]
        totals[i] = x[i] * (outward[a] + own_z[a] * other_y[i])
        totals[n + i] = y[i] * (inward[a] + own_z[a] * other_x[i])
    return totals
