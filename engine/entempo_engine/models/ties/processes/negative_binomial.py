"""A gamma-distributed rate for each pair, integrated out.

With shape r and scale s, the intensity after n events is (r + n) s / (1 + s t). The parameters are
s and a = r s / (1 + s) = P(1 event) / P(none), since ordering those two between the states is
just what makes the posterior rise with the count.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln, zeta

from entempo_engine.models.ties.histories import LogPart
from entempo_engine.models.ties.processes.process import TIED, Maximiser, PairProcess, by_state
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.numerics.newton import Expansion, maximise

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

    def part_evidence(self, theta: Floats, part: LogPart) -> Floats:
        shape, scale = _gamma(theta)
        scale = scale * part.share
        shorter = np.log(np.hstack([shape * scale / (1 + scale), scale]))
        untied, tied = _loglik(shorter, np.arange(part.count.max() + 1.0))
        return (tied - untied)[part.count]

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
        """Newton steps in the untied state's parameters and the tied state's excess over them."""
        problem = _ExpectedLoglik(pairs, self.histories.distinct_counts[0])
        found = maximise(
            problem,
            np.diff(theta, axis=0, prepend=0).ravel(),
            lower=np.append(self.least, [0.0, 0.0]),
            upper=np.append(self.greatest, self.greatest - self.least),
            longest_step=2.0,
            most_steps=2,
        )
        stepped = found.theta.reshape(2, 2).cumsum(0)
        return stepped if np.all(stepped <= self.greatest) else theta


class _ExpectedLoglik(NamedTuple):
    """sum(pairs x loglik), with `pairs` by [state, count]."""

    pairs: Floats
    counts: Floats

    def expand(self, theta: Floats) -> Expansion:
        states, n = theta.reshape(2, 2).cumsum(0), self.counts
        r, s = _gamma(states)
        q = s / (1 + s)
        # First in log r and log s. Then log r = log a - log q, whose slope in log s is q - 1.
        by_r = r * (digamma(r + n) - digamma(r) - np.log1p(s))
        by_rr = by_r + r**2 * (zeta(2, r + n) - zeta(2, r))
        by_s = n - (r + n) * q + (q - 1) * by_r
        by_as = (q - 1) * by_rr - r * q
        by_ss = q * (1 - q) * (by_r + r - n) + (q - 1) ** 2 * by_rr
        terms = np.array([_loglik(states, n), by_r, by_s, by_rr, by_as, by_as, by_ss])
        sums = np.einsum("tsk,sk->st", terms, self.pairs)
        both, tied = sums.sum(0), sums[TIED]
        hessian = np.tile(tied[3:].reshape(2, 2), (2, 2))
        hessian[:2, :2] = both[3:].reshape(2, 2)
        return Expansion(both[0], np.append(both[1:3], tied[1:3]), -hessian)


def _gamma(theta: Floats) -> tuple[Floats, Floats]:
    """Shape and scale, as columns."""
    first, scale = np.exp(theta[:, :1]), np.exp(theta[:, 1:])
    return first * (1 + scale) / scale, scale


def _loglik(theta: Floats, counts: Floats) -> Floats:
    """log(Gamma(r + n) / Gamma(r)) + n log s - (r + n) log(1 + s)."""
    shape, scale = _gamma(theta)
    rising = gammaln(shape + counts) - gammaln(shape)
    return rising - counts * np.log1p(1 / scale) - shape * np.log1p(scale)
