"""A gamma-distributed rate for each pair, integrated out.

With shape r and scale s, the intensity after n events is (r + n) s / (1 + s t). The parameters are
s and a = r s / (1 + s) = P(1 event) / P(none), since ordering those two between the states is
just what makes the posterior rise with the count.
"""

import numpy as np
from scipy.special import digamma, gammaln, zeta

from entempo_engine.latent.processes.process import TIED, UNTIED, Maximiser, PairProcess, by_state
from entempo_engine.numerics.arrays import Counts, Floats

_LEAST_SCALE = 1e-3  # the variance is then 0.1% above a Poisson's


class NegativeBinomial(PairProcess):
    """Each pair has a constant rate of its own, drawn from its state's gamma distribution."""

    name = "negative_binomial"
    n_params = 4
    n_params_one_state = 2

    def starts(self) -> list[Floats]:
        return [np.log([self.histories.mean_count / 2, 1.0])]

    def with_rates(self, theta: Floats, rates: Floats) -> Floats:
        return np.log([rates / (1 + rates), rates]).T

    def bounds(self) -> tuple[Floats, Floats]:
        n_events = len(self.histories.events)
        least = np.array([self.histories.least_rate, _LEAST_SCALE])
        return least, np.array([n_events, 1e3 * n_events])

    def evaluate(self, theta: Floats) -> tuple[Floats, Maximiser]:
        counts = self.histories.distinct_counts[0]
        return _loglik(theta, counts), lambda pairs: self._maximise(theta, pairs)

    def rates(self, theta: Floats) -> Floats:
        shape, scale = _gamma(theta)
        return (shape * scale)[:, 0]

    def other_estimates(self, theta: Floats) -> dict[str, float]:
        return by_state("shape", _gamma(theta)[0][:, 0])

    def log_pmf(self, theta: Floats, counts: Counts) -> Floats:
        return _loglik(theta, counts.astype(float)) - gammaln(counts + 1)

    def path(self, theta: Floats, state: int) -> tuple[Floats, Floats, Floats]:
        shape, scale = (value[state, 0] for value in _gamma(theta))
        time, gap, tail = self.histories.time, self.histories.gap, self.histories.tail
        pairs = self.histories.pairs
        weight = shape + (np.arange(len(time)) - np.repeat(pairs.starts[:-1], pairs.count))
        integral = weight * np.log1p(gap / (1 / scale + time - gap))
        after = (shape + pairs.count) * np.log1p(tail / (1 / scale + 1 - tail))
        return weight / (1 / scale + time), integral, after

    def _maximise(self, theta: Floats, pairs: Floats) -> Floats:
        """A Newton step in each state, or a search where that loses or breaks their order."""
        counts, least = self.histories.distinct_counts[0], self.histories.least_rate
        mean = np.maximum((pairs * counts).sum(1) / (pairs.sum(1) + 1e-300), 2 * least)[:, None]
        shape = _newton_shape(_gamma(theta)[0], mean, pairs, counts)
        scale = np.maximum(mean / shape, _LEAST_SCALE)
        step = np.log(np.hstack([mean / (1 + scale), scale]))
        allowed = self.feasible(step)
        gain = (pairs * (_loglik(allowed, counts) - _loglik(theta, counts))).sum()
        if gain >= 0 and np.all(step[TIED] >= step[UNTIED]):
            return allowed
        return self._search(allowed if gain >= 0 else theta, pairs)

    def _search(self, theta: Floats, pairs: Floats) -> Floats:
        """L-BFGS-B over the untied state's parameters and the tied state's excess over them."""
        from scipy.optimize import minimize

        counts = self.histories.distinct_counts[0]
        before = _loglik(theta, counts)

        def loss(x: Floats) -> tuple[float, Floats]:
            trial = x.reshape(2, 2).cumsum(0)
            slope = _gradient(trial, pairs, counts)
            gain = (pairs * (_loglik(trial, counts) - before)).sum()
            return -gain, -np.concatenate([slope.sum(0), slope[TIED]])

        least, greatest = self.least, self.greatest
        limits = [*zip(least, greatest, strict=True), *((0, room) for room in greatest - least)]
        start = np.diff(theta, axis=0, prepend=0).ravel()
        found = minimize(loss, start, jac=True, bounds=limits, options={"maxiter": 15}).x
        found = self.feasible(found.reshape(2, 2).cumsum(0))
        return found if (pairs * (_loglik(found, counts) - before)).sum() > 0 else theta


def _gamma(theta: Floats) -> tuple[Floats, Floats]:
    """Shape and scale, as columns."""
    first, scale = np.exp(theta[:, :1]), np.exp(theta[:, 1:])
    return first * (1 + scale) / scale, scale


def _loglik(theta: Floats, counts: Floats) -> Floats:
    """log(Gamma(r + n) / Gamma(r)) + n log s - (r + n) log(1 + s)."""
    shape, scale = _gamma(theta)
    rising = gammaln(shape + counts) - gammaln(shape)
    return rising - counts * np.log1p(1 / scale) - shape * np.log1p(scale)


def _gradient(theta: Floats, pairs: Floats, counts: Floats) -> Floats:
    """Of sum(pairs x loglik), by [state, parameter]."""
    shape, scale = _gamma(theta)
    by_shape = shape * (digamma(shape + counts) - digamma(shape) - np.log1p(scale))
    by_scale = (counts - shape * scale - by_shape) / (1 + scale)
    return np.stack([(pairs * by_shape).sum(1), (pairs * by_scale).sum(1)], axis=1)


def _newton_shape(shape: Floats, mean: Floats, pairs: Floats, counts: Floats) -> Floats:
    """One step in log shape at the best mean, of length 1 at most."""
    slope = digamma(shape + counts) - digamma(shape) - np.log1p(mean / shape)
    bend = zeta(2, shape + counts) - zeta(2, shape) + mean / (shape * (shape + mean))
    first = (pairs * slope).sum(1, keepdims=True)
    second = first + shape * (pairs * bend).sum(1, keepdims=True)
    return shape * np.exp(first / (np.maximum(-second, np.abs(first)) + 1e-300))
