"""What EM, the calibrations and the tables need from a prior over ties."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.models.ties.cells import Cells
from entempo_engine.models.ties.histories import Histories
from entempo_engine.models.ties.logistic import Covariates
from entempo_engine.models.ties.silent import SilentPairs
from entempo_engine.models.ties.unordered import PairSample
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.progress import Progress

Traits = dict[str, np.ndarray]  # what a prior knows of some pairs, by name


@dataclass(frozen=True, eq=False)
class Pilot:
    """What a prior is built from: a log, and its tie probabilities under the Gilbert prior."""

    histories: Histories
    probability: Floats  # of each pair with an event
    silent_probability: float
    find_blocks: Callable[[Events], Blocks]
    seed: int
    progress: Progress


class Prior(ABC):
    """Pairs are tied independently. Those of one *stratum* have the same log-odds.

    `met` holds the traits of the pairs that met, and `unmet` those of the classes of `silent`.
    """

    cells: Cells
    blocks: Blocks | None
    silent: SilentPairs
    met: Traits
    unmet: Traits
    stratum_of_pair: Ids
    silent_in_stratum: Floats
    n_params: int

    @abstractmethod
    def flat(self, log_odds: float) -> Floats:
        """The parameters that give every pair these log-odds."""

    @abstractmethod
    def feasible(self, params: Floats) -> Floats: ...

    @abstractmethod
    def by_stratum(self, params: Floats) -> Floats:
        """Each stratum's prior log-odds of a tie."""

    @abstractmethod
    def maximise(self, params: Floats, non_ties: Floats, ties: Floats) -> Floats:
        """The M step, from each stratum's expected numbers of non-ties and ties."""

    def log_density(self, params: Floats) -> float:
        return 0.0

    def estimates(self, params: Floats) -> dict[str, float]:
        return {}

    @abstractmethod
    def traits(self, pairs: PairSample, progress: Progress) -> Traits:
        """What the prior knows of any possible pairs, such as their cell or proximity."""

    @abstractmethod
    def log_odds(self, params: Floats, traits: Traits) -> Floats: ...

    @abstractmethod
    def covariates(self, params: Floats, traits: Traits) -> Covariates:
        """What a calibration may use of these traits."""

    @abstractmethod
    def covariates_on(self, part: Pilot, pairs: PairSample) -> Covariates:
        """The same covariates, computed from a part of the log alone."""

    def without_own_events(self, covariates: Covariates) -> Covariates:
        """The same covariates, as they are if a pair's own events do not enter them."""
        return covariates

    def node_covariates(self, traits: Traits) -> Covariates:
        """How active a pair's nodes are. Only a survey can tell what that says of ties."""
        return {}


@dataclass(frozen=True)
class PriorFamily:
    name: str
    description: str
    build: Callable[[Pilot], Prior]
    uses_blocks: bool = False
    restarts: bool = False  # whether EM is worth starting afresh under it
