"""A pair's events excite that pair: mu + eta beta sum_{t_k < t} exp(-beta (t - t_k)).

Each state has its own mu and eta, and both share beta.
"""

import numpy as np
from scipy.special import gammaln

from entempo_engine.models.ties.histories import LogPart
from entempo_engine.models.ties.processes.hawkes_kernels import decayed_sums, pair_statistics
from entempo_engine.models.ties.processes.process import (
    TIED,
    UNTIED,
    Maximiser,
    PairProcess,
    by_state,
    log_ordered_ratio,
)
from entempo_engine.numerics.arrays import Counts, Floats, Ids

_SLOWEST_DECAY = 2.0  # per span; anything slower is a trend, not a burst


class Hawkes(PairProcess):
    """A pair's events excite that pair, so a long conversation is not many separate meetings."""

    name = "hawkes"
    n_params = 5
    n_params_one_state = 3
    bursts = True
    n_thresholds = 2  # each is tried at several decays

    @property
    def kind_of_pair(self) -> Ids:
        return np.arange(1, len(self.histories.pairs) + 1, dtype=np.int32)

    @property
    def work(self) -> int:
        return len(self.histories.events)

    def starts(self) -> list[Floats]:
        """Starting values with slow, medium and fast decays, as the likelihood is multimodal."""
        waits = np.delete(self.histories.gap, self.histories.pairs.starts[:-1])
        waits = waits[waits > 0]
        waits = np.unique(np.quantile(waits, [0.05, 0.3, 0.7]) if len(waits) else 1.0)
        return [np.log([self.histories.mean_count / 2, 0.5, 1 / wait]) for wait in waits]

    def with_rates(self, theta: Floats, rates: Floats) -> Floats:
        eta, beta = np.clip(np.exp(theta[1]), 0.1, 0.5), np.exp(theta[2])
        return np.log([[rate * (1 - eta), eta, beta] for rate in rates])

    def part_evidence(self, theta: Floats, part: LogPart) -> Floats:
        """A burst that began before a stretch still excites within it."""
        (mu, eta, beta), pairs = _parameters(theta), self.histories.pairs
        time = self.histories.time
        ratio = np.log(self.path(theta, TIED)[0] / self.path(theta, UNTIED)[0])
        by_event = ratio * part.kept[pairs.order]
        for stretch in part.stretches:
            begins, ends = np.exp(-beta * np.maximum(stretch[:, None] - time, 0))
            by_event -= (eta[TIED] - eta[UNTIED]) * (begins - ends)
        by_pair = np.append(np.add.reduceat(by_event, pairs.starts[:-1]), 0.0)
        return by_pair - part.share * (mu[TIED] - mu[UNTIED])

    def bounds(self) -> tuple[Floats, Floats]:
        least = np.array([self.histories.least_rate, 1e-6, _SLOWEST_DECAY])
        return least, np.array([len(self.histories.events), 1 - 1e-6, 1e16])

    def evaluate(self, theta: Floats) -> tuple[Floats, Maximiser]:
        mu, eta, beta = _parameters(theta)
        histories = self.histories
        loglik, excited, lag, mass, slope = pair_statistics(
            histories.gap, histories.tail, histories.pairs.starts, mu, eta, beta
        )

        def maximise(pairs: Floats) -> Floats:
            children = np.einsum("sk,sk->s", pairs, excited)
            events = np.einsum("sk,k->s", pairs[:, 1:], histories.pairs.count)
            new = theta.copy()
            new[:, 0] = log_ordered_ratio(np.maximum(events - children, 0), pairs.sum(1))
            new[:, 1] = log_ordered_ratio(children, np.einsum("sk,k->s", pairs, mass))
            # The mass is concave in beta, so replacing it by its tangent cannot lose likelihood.
            cut_off = _parameters(self.feasible(new))[1] * np.einsum("sk,k->s", pairs, slope)
            waiting = np.einsum("sk,sk->", pairs, lag) + cut_off.sum()
            if children.sum() > 0:
                new[:, 2] = np.log(children.sum() / waiting)
            return new

        return loglik, maximise

    def rates(self, theta: Floats) -> Floats:
        mu, eta, beta = _parameters(theta)
        fading = beta * (1 - eta)
        # The mean intensity is mu (1 + eta beta (1 - exp(-fading t)) / fading).
        return mu * (1 + eta * beta * (fading + np.expm1(-fading)) / fading**2)

    def other_estimates(self, theta: Floats) -> dict[str, float]:
        mu, eta, beta = _parameters(theta)
        span = self.histories.span
        return by_state("mu", mu / span) | by_state("eta", eta) | {"beta": beta / span}

    def log_pmf(self, theta: Floats, counts: Counts) -> Floats:
        """Poisson(mu) bursts of Borel size: mu (mu + n e)^(n - 1) exp(-mu - n e) / n!.

        The window's end cuts bursts short, so e is the eta that gives the true mean count.
        """
        mu = np.exp(theta[:, :1])
        total = mu + counts * (1 - mu / self.rates(theta)[:, None])
        return theta[:, :1] + (counts - 1) * np.log(total) - total - gammaln(counts + 1)

    def path(self, theta: Floats, state: int) -> tuple[Floats, Floats, Floats]:
        mus, etas, beta = _parameters(theta)
        mu, eta, gap, tail = mus[state], etas[state], self.histories.gap, self.histories.tail
        decayed, spent, spent_after = decayed_sums(gap, tail, self.histories.pairs.starts, beta)
        return mu + eta * beta * decayed, mu * gap + eta * spent, mu * tail + eta * spent_after


def _parameters(theta: Floats) -> tuple[Floats, Floats, float]:
    return np.exp(theta[:, 0]), np.exp(theta[:, 1]), float(np.exp(theta[TIED, 2]))
