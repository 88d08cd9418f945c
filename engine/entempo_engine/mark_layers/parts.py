"""Blocks cut along the groups of possible pairs, so that a cell's pairs are all possible."""

from typing import NamedTuple

import numpy as np

from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.mark_layers.weights import Listed, sums_by
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.numerics.grouping import NOBODY, pair_ends, pair_keys, positions_in, ranges


class BlockParts(NamedTuple):
    """Node i is in part of_node[i]. Cell c of `cells`, between parts, lies in `whole_cell[c]`."""

    of_node: Ids
    cells: Listed
    whole_cell: Ids
    n_whole_cells: int

    @classmethod
    def of(cls, block: Ids, cells: Listed, possible: PossiblePairs) -> "BlockParts":
        """From blocks and some cells between them. Each part of a cell has its whole weight."""
        n_cells = len(cells.weight)
        if possible.unrestricted:
            return cls(block, cells, np.arange(n_cells, dtype=np.int32), n_cells)
        parts, of_node = np.unique(pair_keys(block, possible.group), return_inverse=True)
        part_block, part_group = pair_ends(parts)
        starts = np.searchsorted(part_block, np.arange(cells.size + 1))
        sizes = np.diff(starts)[cells.source]
        whole = np.repeat(np.arange(n_cells, dtype=np.int32), sizes)
        source = ranges(starts[cells.source], sizes)
        reached = possible.reach[part_group[source]]
        target = positions_in(parts, pair_keys(cells.target[whole], reached))
        kept = np.flatnonzero((reached != NOBODY) & (target != NOBODY))
        kept = kept[np.lexsort((target[kept], source[kept]))]
        ends = source[kept].astype(np.int32), target[kept]
        cut = Listed(*ends, cells.weight[whole[kept]], len(parts))
        return cls(of_node.astype(np.int32), cut, whole[kept], n_cells)

    def whole_totals(self, of_cells: Floats) -> Floats:
        return sums_by(self.whole_cell, of_cells, self.n_whole_cells)
