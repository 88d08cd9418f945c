"""The stochastic block prior: a tie probability for each pair of blocks, with shrinkage."""

import numpy as np

from entempo_engine.models.ties.cells import Cells
from entempo_engine.models.ties.logistic import Covariates
from entempo_engine.models.ties.priors.by_cell import CellPrior
from entempo_engine.models.ties.priors.prior import Pilot, PriorFamily, Traits
from entempo_engine.models.ties.unordered import PairSample
from entempo_engine.numerics.arrays import Floats


class BlockPrior(CellPrior):
    """Cells shrink towards the pilot's mean tie probability, within blocks or between them.

    With that mean m, a cell has pseudocounts of 1 / (1 - m) ties and 1 / m non-ties, which weigh
    about one tie however sparse the network is.
    """

    def __init__(self, pilot: Pilot) -> None:
        blocks = pilot.find_blocks(pilot.histories.events)
        cells = Cells.of(blocks, pilot.histories.possible)
        super().__init__(pilot.histories, cells, blocks)
        ties = pilot.silent_probability * self.silent_in_stratum
        ties += np.bincount(self.stratum_of_pair, pilot.probability, len(cells))
        side = cells.within.astype(int)
        mean = ((np.bincount(side, ties) + 0.5) / (np.bincount(side, cells.size) + 1))[side]
        self.pseudocounts = 1 / mean, 1 / (1 - mean)
        self._first_step = self.maximise(self.flat(0.0), np.maximum(cells.size - ties, 0), ties)

    def covariates(self, params: Floats, traits: Traits) -> Covariates:
        return {"block_log_odds": self.log_odds(params, traits)}

    def covariates_on(self, part: Pilot, pairs: PairSample) -> Covariates:
        own = BlockPrior(part)
        return own.covariates(own._first_step, own.traits(pairs, part.progress))


BLOCK = PriorFamily(
    "block",
    "One tie probability for each pair of blocks.",
    BlockPrior,
    uses_blocks=True,
    restarts=True,
)
