"""The totals that a layer must match, and their sums over the possible pairs or the observed ones.

Multipliers and totals share one layout: N rows (x), N columns (y), then the non-empty cells (z).
Undirected events are fitted as if each had happened in both directions.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.mark_layers.parts import BlockParts
from entempo_engine.mark_layers.weights import Listed, Product, product_totals
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.grouping import Pairs, group_by
from entempo_engine.numerics.jit import kernel

Slots = NDArray[np.uint32]  # each pair's row, column and cell in the layout
STRIP = 8_192


@dataclass(frozen=True, eq=False)
class Constraints:
    """Observed strengths, and in `cells` the observed totals between blocks."""

    events: Events
    block: Ids
    cells: Listed

    @classmethod
    def of_strengths(cls, events: Events) -> "Constraints":
        only = np.zeros(1, np.int32)
        total = np.full(1, len(events) * (1.0 if events.directed else 2.0))
        return cls(events, np.zeros(events.n_nodes, np.int32), Listed(only, only, total, 1))

    @classmethod
    def of_blocks(cls, events: Events, blocks: Blocks) -> "Constraints":
        cells = Listed.counts(events.pairs).grouped(blocks.of_node, len(blocks))
        return cls(events, blocks.of_node, cells if events.directed else cells.both_ways())

    @cached_property
    def targets(self) -> Floats:
        events = self.events
        rows = events.out_strength if events.directed else events.strength
        columns = events.in_strength if events.directed else rows
        return np.concatenate([rows, columns, self.cells.weight])

    @property
    def parts(self) -> tuple[slice, slice, slice]:
        n = len(self.block)
        return slice(0, n), slice(n, 2 * n), slice(2 * n, None)

    @cached_property
    def mirror(self) -> Counts:
        """For undirected events, where each multiplier goes when all pairs are reversed."""
        n = len(self.block)
        reversed_cells = np.argsort(self.cells.target, kind="stable")
        return np.concatenate([np.arange(n) + n, np.arange(n), reversed_cells + 2 * n])


@dataclass(frozen=True, eq=False)
class AllPairs:
    """Weights on every possible pair. Each sum costs O(nodes + cells)."""

    constraints: Constraints

    @cached_property
    def _cut(self) -> BlockParts:
        given = self.constraints
        return BlockParts.of(given.block, given.cells, given.events.possible)

    def weights(self, multipliers: Floats) -> Product:
        x, y, z = (multipliers[part].copy() for part in self.constraints.parts)
        cut = self._cut
        return Product(x, y, cut.of_node, replace(cut.cells, weight=z[cut.whole_cell]))

    def totals(self, multipliers: Floats) -> Floats:
        return self._totals(*(multipliers[part] for part in self.constraints.parts))

    def hessian(self, multipliers: Floats) -> Callable[[Floats], Floats]:
        """How the totals change with the log multipliers. They are linear in each of x, y, z."""
        x, y, z = (multipliers[part] for part in self.constraints.parts)

        def times(step: Floats) -> Floats:
            dx, dy, dz = (multipliers[part] * step[part] for part in self.constraints.parts)
            return self._totals(dx, y, z) + self._totals(x, dy, z) + self._totals(x, y, dz)

        return times

    def _totals(self, x: Floats, y: Floats, z: Floats) -> Floats:
        cut, nodes = self._cut, 2 * len(x)
        ends = cut.cells.source, cut.cells.target
        totals = product_totals(x, y, z[cut.whole_cell], cut.of_node, *ends, cut.cells.size)
        return np.append(totals[:nodes], cut.whole_totals(totals[nodes:]))


@dataclass(frozen=True, eq=False)
class ObservedPairs:
    """Weights on the given pairs alone. Each sum costs O(pairs)."""

    constraints: Constraints
    pairs: Pairs

    @cached_property
    def _order(self) -> Ids:
        """The pairs in strips of targets, each narrow enough to stay in the processor's cache."""
        return group_by(self.pairs.target // STRIP, self.pairs.n_nodes // STRIP + 1)[0]

    @cached_property
    def _slots(self) -> Slots:
        n, block, cells = self.pairs.n_nodes, self.constraints.block, self.constraints.cells
        source, target = self.pairs.source[self._order], self.pairs.target[self._order]
        numbered = replace(cells, weight=np.arange(2.0 * n, 2 * n + len(cells.weight)))
        slots = np.empty((len(source), 3), np.uint32)
        slots[:, 0], slots[:, 1] = source, target + n
        slots[:, 2] = numbered.at(block[source], block[target])
        return slots

    def weights(self, multipliers: Floats) -> Listed:
        weight = np.empty(len(self.pairs))
        weight[self._order] = _pair_weights(self._slots, multipliers)
        return Listed(self.pairs.source, self.pairs.target, weight, self.pairs.n_nodes)

    def totals(self, multipliers: Floats) -> Floats:
        return self._both_ways(_weight_sums(self._slots, multipliers))

    def hessian(self, multipliers: Floats) -> Callable[[Floats], Floats]:
        weight = _pair_weights(self._slots, multipliers)
        return lambda step: self._both_ways(_change_sums(self._slots, weight, step))

    def _both_ways(self, sums: Floats) -> Floats:
        """An undirected pair is listed once, and its other direction is the mirror image."""
        return sums if self.constraints.events.directed else sums + sums[self.constraints.mirror]


@kernel
def _pair_weights(slots: Slots, multipliers: Floats) -> Floats:
    weight = np.empty(len(slots))
    for pair in range(len(slots)):
        row, column, cell = slots[pair, 0], slots[pair, 1], slots[pair, 2]
        weight[pair] = multipliers[row] * multipliers[column] * multipliers[cell]
    return weight


@kernel
def _weight_sums(slots: Slots, multipliers: Floats) -> Floats:
    """Sums of w_ij = x_i y_j z, in the layout."""
    sums = np.zeros(len(multipliers))
    for pair in range(len(slots)):
        row, column, cell = slots[pair, 0], slots[pair, 1], slots[pair, 2]
        weight = multipliers[row] * multipliers[column] * multipliers[cell]
        sums[row] += weight
        sums[column] += weight
        sums[cell] += weight
    return sums


@kernel
def _change_sums(slots: Slots, weight: Floats, step: Floats) -> Floats:
    """Sums of w_ij (step of row i + step of column j + step of their cell), in the layout."""
    sums = np.zeros(len(step))
    for pair in range(len(slots)):
        row, column, cell = slots[pair, 0], slots[pair, 1], slots[pair, 2]
        change = weight[pair] * (step[row] + step[column] + step[cell])
        sums[row] += change
        sums[column] += change
        sums[cell] += change
    return sums
