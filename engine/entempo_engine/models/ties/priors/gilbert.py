"""The Gilbert prior: every pair is tied with the same probability."""

from entempo_engine.models.ties.cells import Cells
from entempo_engine.models.ties.histories import Histories
from entempo_engine.models.ties.logistic import Covariates
from entempo_engine.models.ties.priors.by_cell import CellPrior
from entempo_engine.models.ties.priors.prior import Pilot, PriorFamily, Traits
from entempo_engine.models.ties.unordered import PairSample
from entempo_engine.numerics.arrays import Floats


class GilbertPrior(CellPrior):
    def __init__(self, histories: Histories) -> None:
        super().__init__(histories, Cells.single(histories.possible))

    def covariates(self, params: Floats, traits: Traits) -> Covariates:
        return {}

    def covariates_on(self, part: Pilot, pairs: PairSample) -> Covariates:
        return {}


GILBERT = PriorFamily(
    "gilbert", "One tie probability for all pairs.", lambda pilot: GilbertPrior(pilot.histories)
)
