"""What EM and the checks need from a pair process."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from entempo_engine.models.ties.histories import Histories, LogPart
from entempo_engine.numerics.arrays import Counts, Floats, Ids

UNTIED, TIED = 0, 1

Maximiser = Callable[[Floats], Floats]


class PairProcess(ABC):
    """The law of one pair's events in each state. The docstring of a subclass describes it.

    Parameters are theta[state, name], as logarithms. No parameter is lower in the tied state than
    in the untied one, so the tied state has the higher rate and the two can never swap.
    Pairs of one *kind* have the same likelihood, and kind 0 is the silent pair.
    """

    name: ClassVar[str]
    n_params: ClassVar[int]  # of both states together
    n_params_one_state: ClassVar[int]
    n_thresholds: ClassVar[int] = 8  # counts at which a start divides tied from untied pairs
    bursts: ClassVar[bool] = False  # whether events late in one stretch excite the next
    tolerance: ClassVar[float] = 1e-4  # a gain in log-likelihood below this ends EM

    def __init__(self, histories: Histories) -> None:
        self.histories = histories
        self.least, self.greatest = np.log(self.bounds())

    @property
    def kind_of_pair(self) -> Ids:
        return self.histories.distinct_counts[1]

    @property
    def work(self) -> int:
        """Roughly how many numbers one evaluation reads."""
        return len(self.histories.distinct_counts[0])

    @abstractmethod
    def starts(self) -> list[Floats]:
        """Starting values for the parameters of a single state."""

    @abstractmethod
    def with_rates(self, theta: Floats, rates: Floats) -> Floats:
        """A guess for two states with these mean counts, near a single state's `theta`."""

    @abstractmethod
    def part_evidence(self, theta: Floats, part: LogPart) -> Floats:
        """As `evidence`, of the events in a part of the log."""

    @abstractmethod
    def bounds(self) -> tuple[Floats, Floats]:
        """The least and greatest value of each parameter, not as logarithms."""

    @abstractmethod
    def evaluate(self, theta: Floats) -> tuple[Floats, Maximiser]:
        """loglik[state, kind], and the M step: from expected pairs[state, kind] to a new theta."""

    @abstractmethod
    def rates(self, theta: Floats) -> Floats:
        """Each state's mean count."""

    @abstractmethod
    def other_estimates(self, theta: Floats) -> dict[str, float]:
        """Parameters beside the two rates, in the file's unit of time."""

    @abstractmethod
    def log_pmf(self, theta: Floats, counts: Counts) -> Floats:
        """log P(a pair has so many events), by [state, count]."""

    @abstractmethod
    def path(self, theta: Floats, state: int) -> tuple[Floats, Floats, Floats]:
        """A state's intensity at each event of `histories.time`, and its integral since the
        pair's previous event (or 0), and by pair its integral after the last event."""

    def evidence(self, theta: Floats) -> Floats:
        """The log-likelihood ratio of tied to untied: by pair, and last for a silent one."""
        loglik, _ = self.evaluate(theta)
        return (loglik[TIED] - loglik[UNTIED])[np.append(self.kind_of_pair, 0)]

    def feasible(self, theta: Floats) -> Floats:
        return np.maximum.accumulate(np.minimum(np.maximum(theta, self.least), self.greatest))


def log_ordered_ratio(events: Floats, exposure: Floats) -> Floats:
    """log x maximising sum(events log x - exposure x), subject to x[UNTIED] <= x[TIED]."""
    ratio = events / (exposure + 1e-300)
    if ratio[UNTIED] > ratio[TIED]:
        ratio[:] = events.sum() / exposure.sum()
    return np.log(ratio + 1e-300)


def by_state(name: str, values: Floats) -> dict[str, float]:
    return {f"{name}_tied": float(values[TIED]), f"{name}_untied": float(values[UNTIED])}
