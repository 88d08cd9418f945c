"""The one form of a prior over ties: independent pairs, with a probability for each cell."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit

from entempo_engine.blocks import Blocks
from entempo_engine.latent.cells import Cells
from entempo_engine.latent.histories import Histories
from entempo_engine.numerics.arrays import Floats

_SUREST = 35.0  # the largest log-odds of a prior; beyond it, 1 - p rounds to 0


@dataclass(frozen=True, eq=False)
class Prior:
    """Smoothing adds imagined ties and non-ties to each cell, which is a beta prior on its p."""

    cells: Cells
    imagined_ties: Floats | float = 0.0
    imagined_non_ties: Floats | float = 0.0
    blocks: Blocks | None = None

    def maximise(self, non_ties: Floats, ties: Floats) -> Floats:
        """Each cell's best log-odds, given its expected numbers of non-ties and ties."""
        odds = (ties + self.imagined_ties + 1e-300, non_ties + self.imagined_non_ties + 1e-300)
        return self.feasible(np.log(odds[0]) - np.log(odds[1]))

    def feasible(self, log_odds: Floats) -> Floats:
        return np.clip(log_odds, -_SUREST, _SUREST)

    def log_density(self, log_odds: Floats) -> float:
        ties = self.imagined_ties * log_expit(log_odds)
        return float(np.sum(ties + self.imagined_non_ties * log_expit(-log_odds)))


@dataclass(frozen=True, eq=False)
class Pilot:
    """What a prior is built from: tie probabilities under the Gilbert prior, and blocks."""

    histories: Histories
    probability: Floats  # of each pair with an event
    silent_probability: float
    find_blocks: Callable[[], Blocks]


@dataclass(frozen=True)
class PriorFamily:
    name: str
    description: str
    build: Callable[[Pilot], Prior]
    uses_blocks: bool = False
