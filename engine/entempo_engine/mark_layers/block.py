"""w_ij = x_i y_j z_g(i)g(j), matching strengths and block-to-block totals."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.mark_layers import strength
from entempo_engine.mark_layers.constraints import AllPairs, Constraints
from entempo_engine.mark_layers.layer import MarkLayer
from entempo_engine.mark_layers.marks import MarkFit
from entempo_engine.mark_layers.scaling import fit_by_scaling
from entempo_engine.numerics.grouping import NOBODY
from entempo_engine.progress import SILENT, Progress


def n_params(events: Events, constraints: Constraints) -> int:
    """Those of `strength`, and one for each non-empty cell that the strengths leave free."""
    cells = constraints.cells
    n_blocks = len(np.union1d(cells.source, cells.target))
    if events.directed:
        two_mode = len(np.unique(cells.source)) + len(np.unique(cells.target))
        margins = two_mode if events.possible.bipartite else 2 * n_blocks
        free_cells = len(cells.weight) - (margins - _separate_sets(events, constraints))
    else:
        free_cells = int(np.count_nonzero(cells.source <= cells.target)) - n_blocks
    return strength.n_params(events) + max(free_cells, 0)


def _separate_sets(events: Events, constraints: Constraints) -> int:
    """The number of connected components of the active blocks, joined by possible pairs."""
    possible, n_blocks = events.possible, constraints.cells.size
    if possible.unrestricted:
        return 1
    active = events.strength > 0
    # A group of sources and its group of targets are one.
    joined = np.where(possible.reach == NOBODY, np.arange(possible.n_groups), possible.reach)
    ends = constraints.block[active], n_blocks + joined[possible.group[active]]
    links = coo_array((np.ones(len(ends[0])), ends), shape=(n_blocks + possible.n_groups,) * 2)
    return len(np.unique(connected_components(links, directed=False)[1][ends[0]]))


def fit(events: Events, blocks: Blocks, progress: Progress = SILENT) -> MarkFit:
    support = AllPairs(Constraints.of_blocks(events, blocks))
    return fit_by_scaling(LAYER.name, support, n_params(events, support.constraints), progress)


LAYER = MarkLayer("block", "Keeps the strengths, and the totals between blocks of nodes.", fit)
