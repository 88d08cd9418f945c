"""A pair's probability of meeting at all, by logistic regression on earlier strides.

Expected events alone would overstate it: they come in bursts, so most fall on few of the pairs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from entempo_engine.analyses.predict.memory import PAIR_HALF_LIVES
from entempo_engine.analyses.predict.shares import ListedPairs, Snapshot
from entempo_engine.numerics.arrays import Flags, Floats
from entempo_engine.numerics.newton import Expansion, Penalised, maximise

EARLY = 1 / 3  # of a stride

_FLOOR = 0.05  # faded counts well below this are all alike
_RIDGE = 2.0


def describe(snapshot: Snapshot, listed: ListedPairs) -> Floats:
    """[feature, pair]: the spells of the pair and of its reverse, and both nodes' activity."""
    counts = snapshot.counts(listed).reshape(2, 2, len(PAIR_HALF_LIVES), len(listed.own))
    spells, latest = np.concatenate(counts[:, 1]), counts[:, 0, :2].sum(axis=0)
    nodes = snapshot.nodes
    ends = [side[:-1, end] for side, end in zip(nodes.sides, listed[:2], strict=True)]
    if not nodes.possible.directed:
        ends = [np.minimum(*ends), np.maximum(*ends)]
    amounts = np.log1p(np.vstack([spells, latest, *ends]) / _FLOOR)
    return np.vstack([amounts, counts[:, 1, -1] == 0])


def _design(expected: Floats, features: Floats) -> Floats:
    logs = np.log(expected + 1e-9), np.log1p(expected)
    return np.vstack([*logs, np.ones(len(expected)), features])


@dataclass(frozen=True, eq=False)
class Meeting:
    """The log odds of meeting within a stride. `growth` is their slope in its log length."""

    coefficients: Floats
    growth: float

    @classmethod
    def fit(
        cls, expected: Floats, features: Floats, met: Flags, met_early: Flags, sample_weight: Floats
    ) -> "Meeting":
        """Ridge logistic regression, shrunk towards the odds E (1 + E) of a near-Poisson count."""
        design = _design(expected, features)
        prior = np.zeros(len(design))
        prior[:2] = 1.0
        coefficients = _Logistic(design, 0.0, met, sample_weight).solve(prior)
        shorter = np.full((1, len(met)), np.log(EARLY))
        early = _Logistic(shorter, coefficients @ design, met_early, sample_weight)
        return cls(coefficients, float(early.solve(np.ones(1))[0]))

    def probability(self, expected: Floats, features: Floats, strides: Floats) -> Floats:
        """P(meeting), averaged over equally likely volumes, each as a number of `strides`."""
        odds = self.coefficients @ _design(expected, features)
        return expit(odds + self.growth * np.log(strides + 1e-12)[:, None]).mean(axis=0)


class _Logistic(NamedTuple):
    design: Floats
    offset: Floats | float
    met: Flags
    sample_weight: Floats

    def solve(self, prior: Floats) -> Floats:
        return maximise(Penalised(self, _RIDGE, prior), prior, tolerance=1e-2).theta

    def expand(self, theta: Floats) -> Expansion:
        odds = self.offset + theta @ self.design
        chance = expit(odds)
        value = self.sample_weight @ log_expit(np.where(self.met, odds, -odds))
        gradient = self.design @ (self.sample_weight * (self.met - chance))
        weighted = self.design * np.sqrt(self.sample_weight * chance * (1 - chance))
        return Expansion(value, gradient, weighted @ weighted.T)
