"""How far a count may fall from its expected value m.

It is negative binomial, with variance m + b m + (s m)^2. Events that come in bursts give b, and
a level that moves gives s. Both are weighed on a grid by the errors of earlier forecasts.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaln, xlogy

from entempo_engine.numerics.arrays import Counts, Floats

_DRIFTS = np.append(1e-4, np.geomspace(0.01, 2.56, 13))
_BURSTS = np.array([0.0, 1.0, 4.0, 16.0, 64.0, 256.0])
_DRIFT, _BURST = (grid.ravel() for grid in np.meshgrid(_DRIFTS, _BURSTS))

_USUAL_DRIFT = 0.3  # the prior's median, give or take a factor of e to the _DRIFT_DOUBT
_DRIFT_DOUBT = 1.0
_STEADY = 0.2  # the prior chance that the level does not move at all
# One stretch in ten may be a holiday or an outage, with any log count from 0 to 8. Without this,
# one such stretch would decide every weight.
_UPSET = 0.1 / 8
_NEGLIGIBLE = 1e-5


def log_prior(reach: float) -> Floats:
    """The log prior on the grid. Where `reach` exceeds 1, drift grows as in a random walk."""
    usual = _USUAL_DRIFT * max(reach, 1.0) ** 0.5
    prior = (1 + (np.log(_DRIFTS[1:] / usual) / _DRIFT_DOUBT) ** 2 / 4) ** -2.5  # Student's t
    return np.log(np.tile(np.append(_STEADY, (1 - _STEADY) * prior / prior.sum()), len(_BURSTS)))


def log_likelihood(observed: Counts, expected: Floats) -> Floats:
    """The negative binomial log-likelihood, with the grid of (b, s) as a last axis."""
    count, mean = observed[..., None], np.maximum(expected, 1e-12)[..., None]
    shape = _shapes(mean)
    usual = xlogy(count, mean / (mean + shape)) - shape * np.log1p(mean / shape)
    usual -= betaln(shape, count + 1) + np.log(shape + count)
    return np.logaddexp(usual, np.log(_UPSET / (1 + count)))


def scatter(expected: Floats) -> Floats:
    """The variance over the mean, with the grid as a further axis."""
    return 1 + _BURST + _DRIFT**2 * expected[..., None]


def _shapes(mean: Floats | float) -> Floats:
    return 1 / (_DRIFT**2 + _BURST / mean)


def tails(level: float) -> Floats:
    return np.array([1 - level, 1 + level]) / 2


def around(expected: float, quantiles: Floats) -> tuple[int, int]:
    """An interval that also holds the mean, which rare bursts can carry past the upper quantile."""
    lower, upper = quantiles
    return int(min(lower, np.floor(expected))), int(max(upper, np.ceil(expected)))


@dataclass(frozen=True, eq=False)
class CountLaw:
    """A mixture of negative binomials that all have the mean `expected`."""

    expected: float
    shapes: Floats
    weights: Floats

    @classmethod
    def of(cls, expected: float, posterior: Floats, discord: float = 0.0) -> "CountLaw":
        """From the posterior on the grid. `discord` is the variance of log `expected`."""
        kept = posterior > _NEGLIGIBLE * posterior.max()
        shapes = 1 / (1 / _shapes(max(expected, 1e-12)) + discord)
        return cls(expected, shapes[kept], posterior[kept] / posterior[kept].sum())

    def quantiles(self, shares: Floats) -> Floats:
        """The least counts that are not exceeded with these probabilities, by bisection."""
        low, high = np.full(len(shares), -1.0), np.ceil(self.expected / (1 - shares))  # Markov
        while (high - low > np.maximum(1.0, 1e-12 * high)).any():
            middle = np.ceil((low + high) / 2)
            chance = self.shapes / (self.shapes + self.expected)
            reached = betainc(self.shapes, middle[:, None] + 1, chance) @ self.weights >= shares
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        return high

    def interval(self, level: float) -> tuple[int, int]:
        return around(self.expected, self.quantiles(tails(level)))

    def draw(self, rng: np.random.Generator) -> int:
        shape = rng.choice(self.shapes, p=self.weights)
        return int(rng.poisson(self.expected * rng.gamma(shape) / shape))
