"""Logistic regression on a latent outcome, a tie, that is known by a likelihood ratio."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.numerics.arrays import Floats
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.newton import Expansion, Penalised, maximise
from entempo_engine.progress import SILENT, Progress

CERTAIN = 200.0  # the evidence of a pair whose state is known

Covariates = Mapping[str, Floats]

# A weak normal prior keeps slopes finite where few pairs, or perfectly sorted ones, would not.
_USUAL_SLOPE, _SLOPE_SPREAD, _INTERCEPT_SPREAD = 0.5, 2.0, 100.0
# These slopes are spread around 0. More of any other covariate always makes a tie likelier.
_EITHER_SIGN = {"same_block": 2.0, "log_strengths": 0.3, "log_partners": 0.3}
_LEAST_SLOPE = 0.01


@dataclass(frozen=True)
class Formula:
    """log-odds = intercept + the sum of slope x covariate."""

    intercept: float
    slopes: dict[str, float]

    def log_odds(self, covariates: Covariates, size: int) -> Floats:
        total = np.full(size, self.intercept)
        for name, slope in self.slopes.items():
            total += slope * covariates[name]
        return total


@dataclass(frozen=True, eq=False)
class Regression:
    """Each row stands for `weight` pairs. `evidence` is log P(seen | tied) / P(seen | untied).

    `offset` is added to the formula's log-odds.
    """

    covariates: Covariates
    evidence: Floats
    weight: Floats
    offset: Floats | float = 0.0

    def loglik(self, log_odds: Floats) -> float:
        """The marginal log-likelihood, up to a constant, given each row's log-odds of a tie."""
        nothing = np.zeros((len(log_odds), 0))
        return _expand(nothing, log_odds, self.evidence, self.weight, np.zeros(0))[0]

    def expand(self, theta: Floats) -> Expansion:
        return Expansion(*_expand(*self._design, self.evidence, self.weight, theta))

    def fit(self, progress: Progress = SILENT, most_steps: int = 100) -> Formula:
        usual = [0.0, *(0.0 if name in _EITHER_SIGN else _USUAL_SLOPE for name in self.covariates)]
        spread = [_EITHER_SIGN.get(name, _SLOPE_SPREAD) for name in self.covariates]
        precision = np.array([_INTERCEPT_SPREAD, *spread]) ** -2.0
        share = (self.weight[self.evidence > 0].sum() + 0.5) / (self.weight.sum() + 1)
        start = np.append(math.log(share / (1 - share)), np.zeros(len(self.covariates)))
        lower = least_coefficients(self.covariates, _LEAST_SLOPE)
        found = maximise(
            Penalised(self, precision, np.array(usual)),
            start,
            progress,
            lower=lower,
            longest_step=4.0,
            tolerance=1e-6,
            most_steps=most_steps,
        )
        intercept, *slopes = found.theta.tolist()
        return Formula(intercept, dict(zip(self.covariates, slopes, strict=True)))

    @cached_property
    def _design(self) -> tuple[Floats, Floats]:
        ones = np.ones(len(self.weight))
        return np.column_stack([ones, *self.covariates.values()]), ones * self.offset


def least_coefficients(covariates: Covariates, slope: float) -> Floats:
    return np.array([-np.inf, *(-np.inf if name in _EITHER_SIGN else slope for name in covariates)])


@kernel(inline=True)
def _chance(log_odds: float) -> tuple[float, float]:
    """p = expit(log_odds), and s such that -log(1 - p) = max(log_odds, 0) + log s."""
    small = math.exp(-abs(log_odds))
    return (1.0 if log_odds > 0 else small) / (1 + small), 1 + small


@kernel
def _expand(
    design: Floats, offset: Floats, evidence: Floats, weight: Floats, theta: Floats
) -> tuple[float, Floats, Floats]:
    """sum weight log(p e^evidence + 1 - p) with logit p = offset + design.theta, up to a constant.

    With q the posterior, the gradient is sum weight (q - p) x, and the information
    sum weight (p (1 - p) - q (1 - q)) x x'.
    """
    n = len(theta)
    value, gradient, information = 0.0, np.zeros(n), np.zeros((n, n))
    for row in range(len(weight)):
        z = offset[row]
        for i in range(n):
            z += design[row, i] * theta[i]
        p, before = _chance(z)
        q, after = _chance(z + evidence[row])
        joint = max(z, -evidence[row]) if evidence[row] > 0 else max(z + evidence[row], 0.0)
        value += weight[row] * (joint - max(z, 0.0) + math.log(after / before))
        slope, bend = weight[row] * (q - p), weight[row] * (p * (1 - p) - q * (1 - q))
        for i in range(n):
            gradient[i] += slope * design[row, i]
            for j in range(n):
                information[i, j] += bend * design[row, i] * design[row, j]
    return value, gradient, information
