"""A constant rate in each state: loglik = n log(rate) - rate."""

import numpy as np
from scipy.special import gammaln

from entempo_engine.models.ties.histories import LogPart
from entempo_engine.models.ties.processes.process import Maximiser, PairProcess, log_ordered_ratio
from entempo_engine.numerics.arrays import Counts, Floats


class Poisson(PairProcess):
    """Events come at a constant rate, the same for all pairs in a state."""

    name = "poisson"
    n_params = 2
    n_params_one_state = 1
    tolerance = 0.0

    def starts(self) -> list[Floats]:
        return [np.log([self.histories.mean_count])]

    def with_rates(self, theta: Floats, rates: Floats) -> Floats:
        return np.log(rates)[:, None]

    def part_evidence(self, theta: Floats, part: LogPart) -> Floats:
        untied, tied = part.count * theta - part.share * np.exp(theta)
        return tied - untied

    def bounds(self) -> tuple[Floats, Floats]:
        return np.array([self.histories.least_rate]), np.array([len(self.histories.events)], float)

    def evaluate(self, theta: Floats) -> tuple[Floats, Maximiser]:
        counts = self.histories.distinct_counts[0]

        def maximise(pairs: Floats) -> Floats:
            return log_ordered_ratio((pairs * counts).sum(1), pairs.sum(1))[:, None]

        return counts * theta - np.exp(theta), maximise

    def rates(self, theta: Floats) -> Floats:
        return np.exp(theta[:, 0])

    def other_estimates(self, theta: Floats) -> dict[str, float]:
        return {}

    def log_pmf(self, theta: Floats, counts: Counts) -> Floats:
        return counts * theta - np.exp(theta) - gammaln(counts + 1)

    def path(self, theta: Floats, state: int) -> tuple[Floats, Floats, Floats]:
        rate, histories = self.rates(theta)[state], self.histories
        return np.full(len(histories.time), rate), rate * histories.gap, rate * histories.tail
