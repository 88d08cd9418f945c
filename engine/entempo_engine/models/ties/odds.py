"""The log-odds of a tie for any pair: the model's posterior, or a calibration of it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from entempo_engine.models.ties.fitting import LatentFit
from entempo_engine.models.ties.priors.prior import Traits
from entempo_engine.models.ties.unordered import PairSample
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.progress import Progress


@dataclass(frozen=True, eq=False)
class Described:
    """Some pairs: the position of each among those that met, or -1, and the prior's traits."""

    position: Ids
    traits: Traits

    @classmethod
    def of(cls, fit: LatentFit, pairs: PairSample, progress: Progress) -> "Described":
        position = fit.histories.pairs.find(pairs.lower, pairs.higher)
        traits = {name: values[position] for name, values in fit.prior.met.items()}
        for name, values in fit.prior.traits(pairs[position < 0], progress).items():
            traits[name][position < 0] = values
        return cls(position, traits)

    @classmethod
    def met(cls, fit: LatentFit) -> "Described":
        return cls(np.arange(len(fit.histories.pairs), dtype=np.int32), fit.prior.met)

    @classmethod
    def unmet(cls, fit: LatentFit) -> "Described":
        """The classes of silent pairs."""
        return cls(np.full(len(fit.prior.silent.size), -1), fit.prior.unmet)

    def __getitem__(self, rows: np.ndarray) -> "Described":
        traits = {name: values[rows] for name, values in self.traits.items()}
        return Described(self.position[rows], traits)


@dataclass(frozen=True, eq=False)
class Odds(ABC):
    fit: LatentFit

    @abstractmethod
    def of(self, pairs: Described) -> Floats: ...

    @property
    def estimates(self) -> dict[str, float]:
        return {}

    @property
    def informed(self) -> bool:
        """Whether ties are identified at all. If not, no probability is reported."""
        return True

    @cached_property
    def met(self) -> Floats:
        return self.of(Described.met(self.fit))

    @cached_property
    def unmet(self) -> Floats:
        return self.of(Described.unmet(self.fit))

    @cached_property
    def expected_silent_degree(self) -> Floats:
        """Each node's expected ties to nodes that it shares no event with."""
        return self.fit.prior.silent.sum_by_node(expit(self.unmet))

    @cached_property
    def expected_degree(self) -> Floats:
        return self.fit.histories.sum_by_node(expit(self.met)) + self.expected_silent_degree


class Posterior(Odds):
    @property
    def informed(self) -> bool:
        return self.fit.separated

    def of(self, pairs: Described) -> Floats:
        return self.fit.prior_log_odds(pairs.traits) + self.fit.pair_evidence[pairs.position]
