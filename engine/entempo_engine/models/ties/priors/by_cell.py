"""A prior with one probability for each cell."""

import numpy as np
from scipy.special import log_expit

from entempo_engine.blocks import Blocks
from entempo_engine.models.ties.cells import Cells
from entempo_engine.models.ties.histories import Histories
from entempo_engine.models.ties.priors.prior import Prior, Traits
from entempo_engine.models.ties.silent import SilentCells
from entempo_engine.models.ties.unordered import PairSample
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import Progress

_SUREST = 35.0  # the largest log-odds; beyond it, 1 - p rounds to 0


class CellPrior(Prior):
    """The parameters are each cell's log-odds.

    Each cell gains `pseudocounts` of non-ties and ties, which is a beta prior on its p.
    """

    pseudocounts: tuple[Floats | float, Floats | float] = (0.0, 0.0)

    def __init__(self, histories: Histories, cells: Cells, blocks: Blocks | None = None) -> None:
        self.cells, self.blocks, self.silent = cells, blocks, SilentCells(histories, cells)
        self.stratum_of_pair, self.silent_in_stratum = self.silent.cell_of_met, self.silent.size
        self.met, self.unmet = {"cell": self.stratum_of_pair}, {"cell": np.arange(len(cells))}
        self.n_params = int(np.count_nonzero(cells.size))

    def flat(self, log_odds: float) -> Floats:
        return np.full(len(self.cells), log_odds)

    def feasible(self, params: Floats) -> Floats:
        return np.clip(params, -_SUREST, _SUREST)

    def by_stratum(self, params: Floats) -> Floats:
        return params

    def maximise(self, params: Floats, non_ties: Floats, ties: Floats) -> Floats:
        odds = (ties + self.pseudocounts[1] + 1e-300, non_ties + self.pseudocounts[0] + 1e-300)
        return self.feasible(np.log(odds[0]) - np.log(odds[1]))

    def log_density(self, params: Floats) -> float:
        ties = self.pseudocounts[1] * log_expit(params)
        return float(np.sum(ties + self.pseudocounts[0] * log_expit(-params)))

    def traits(self, pairs: PairSample, progress: Progress) -> Traits:
        return {"cell": self.cells.of_pairs(pairs.lower, pairs.higher)}

    def log_odds(self, params: Floats, traits: Traits) -> Floats:
        return params[traits["cell"]]
