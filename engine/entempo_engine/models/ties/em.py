"""EM for any prior and pair process, accelerated by squared extrapolation (SQUAREM)."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.special import log_expit

from entempo_engine.models.ties.posterior_kernels import expectation
from entempo_engine.models.ties.priors.prior import Prior
from entempo_engine.models.ties.processes.process import PairProcess
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.progress import Progress

MAX_ITERATIONS = 300
_ROUNDING = 1e-13  # of the objective
_GAIN_PER_EVENT = 1e-4  # times the process's tolerance: large data need not chase tiny gains


@dataclass(frozen=True, eq=False)
class TieMixture:
    """A prior and a process on the same pairs. A *point* is theta, then the prior's parameters."""

    prior: Prior
    process: PairProcess

    @cached_property
    def _groups(self) -> tuple[Ids, Ids, Floats]:
        """Stratum, kind and size of each group of pairs that share a posterior."""
        stratum, kind = self.prior.stratum_of_pair, self.process.kind_of_pair
        size, n_strata = np.ones(len(kind)), len(self.prior.silent_in_stratum)
        if kind.max() < len(kind):
            tally = pa.array(kind.astype(np.int64) * n_strata + stratum).value_counts()
            kind, stratum = np.divmod(tally.field("values").to_numpy(), n_strata)
            size = tally.field("counts").to_numpy()
        return (
            np.concatenate([np.arange(n_strata), stratum], dtype=np.int32),
            np.concatenate([np.zeros(n_strata, np.int32), kind], dtype=np.int32),
            np.concatenate([self.prior.silent_in_stratum, size], dtype=float),
        )

    @property
    def work(self) -> int:
        return self.process.work + len(self._groups[0])

    def point(self, theta: Floats, params: Floats) -> Floats:
        """The nearest parameter vector within the bounds."""
        return np.concatenate([self.process.feasible(theta).ravel(), self.prior.feasible(params)])

    def parts(self, point: Floats) -> tuple[Floats, Floats]:
        size = 2 * len(self.process.least)
        return point[:size].reshape(2, -1), point[size:]

    def step(self, point: Floats) -> tuple[float, Floats]:
        """The objective (log-likelihood plus log prior) at a point, and its EM update."""
        theta, params = self.parts(point)
        loglik, maximise = self.process.evaluate(theta)
        log_odds = self.prior.by_stratum(params)
        log_prior = log_expit(np.stack([-log_odds, log_odds]))
        total, by_stratum, by_kind = expectation(*self._groups, log_prior, loglik)
        following = self.point(maximise(by_kind), self.prior.maximise(params, *by_stratum))
        return total + self.prior.log_density(params), following


@dataclass(eq=False)
class Climb:
    """One run of EM. `trace` holds the objective at its start and after each iteration."""

    mixture: TieMixture
    point: Floats
    trace: list[float] = field(default_factory=list)
    converged: bool = False

    def __post_init__(self) -> None:
        objective, self._next = self.mixture.step(self.point)
        self.trace.append(objective)
        self._longest = 4.0

    @property
    def objective(self) -> float:
        return self.trace[-1]

    def run(self, iterations: int, progress: Progress) -> "Climb":
        """Go on until there have been this many iterations in all."""
        process = self.mixture.process
        enough = process.tolerance * (1 + _GAIN_PER_EVENT * len(process.histories.events))
        while not self.converged and len(self.trace) <= iterations:
            point, objective, following = self._iterate(progress)
            gain = objective - self.objective
            self.converged = gain <= enough
            if not -_ROUNDING * abs(objective) < gain < 0:
                self.point, self._next = point, following
                self.trace.append(objective)
        return self

    def _iterate(self, progress: Progress) -> tuple[Floats, float, Floats]:
        """One SQUAREM iteration: two EM steps and an extrapolation, kept only if it is better."""

        def step(point: Floats) -> tuple[float, Floats]:
            progress.check()
            return self.mixture.step(point)

        plain, second = step(self._next)
        stride, bend = self._next - self.point, second - 2 * self._next + self.point
        length = math.sqrt(np.sum(stride**2) / (np.sum(bend**2) + 1e-300))
        length = min(length, self._longest)
        while length > 1.1:
            leap = self.point + 2 * length * stride + length**2 * bend
            _, landed = step(self.mixture.point(*self.mixture.parts(leap)))
            objective, following = step(landed)
            if objective >= plain:
                self._longest = max(self._longest, 4 * length)
                return landed, objective, following
            length = self._longest = max(length / 4, 1.0)
        self._longest = max(self._longest, 4.0)
        return second, *step(second)
