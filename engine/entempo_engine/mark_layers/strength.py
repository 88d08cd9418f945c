"""w_ij = x_i y_j, matching every node's strengths."""

import numpy as np

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.mark_layers.constraints import AllPairs, Constraints
from entempo_engine.mark_layers.layer import MarkLayer
from entempo_engine.mark_layers.marks import MarkFit
from entempo_engine.mark_layers.scaling import fit_by_scaling
from entempo_engine.progress import SILENT, Progress


def n_params(events: Events) -> int:
    """One for each positive strength, less the total and, in each group, x's scale against y's."""
    if not events.directed:
        return int(np.count_nonzero(events.strength)) - 1
    strengths = np.count_nonzero(events.out_strength) + np.count_nonzero(events.in_strength)
    return int(strengths) - 1 - len(np.unique(events.possible.group[events.out_strength > 0]))


def fit(events: Events, blocks: Blocks, progress: Progress = SILENT) -> MarkFit:
    support = AllPairs(Constraints.of_strengths(events))
    return fit_by_scaling(LAYER.name, support, n_params(events), progress)


LAYER = MarkLayer("strength", "Each node keeps its numbers of events sent and received.", fit)
