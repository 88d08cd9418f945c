"""EM for any prior and pair process, accelerated by squared extrapolation (SQUAREM)."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.special import log_expit

from entempo_engine.latent.posterior_kernels import expectation
from entempo_engine.latent.priors.prior import Prior
from entempo_engine.latent.processes.process import TIED, UNTIED, PairProcess
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.progress import Progress

MAX_ITERATIONS = 300
_ROUNDING = 1e-13  # of the objective
_GAIN_PER_EVENT = 1e-4  # times the process's tolerance: large data need not chase tiny gains


@dataclass(frozen=True, eq=False)
class Mixture:
    """A prior and a process on the same pairs. A *point* is theta, then each cell's log-odds."""

    prior: Prior
    process: PairProcess

    @cached_property
    def cell_of_pair(self) -> Ids:
        pairs = self.process.histories.pairs
        return self.prior.cells.of_pairs(pairs.source, pairs.target)

    @cached_property
    def silent(self) -> Counts:
        """How many pairs of each cell have no event."""
        cells = self.prior.cells
        return cells.size - np.bincount(self.cell_of_pair, minlength=len(cells))

    @cached_property
    def _groups(self) -> tuple[Ids, Ids, Floats]:
        """Cell, kind and size of each group of pairs that share a posterior."""
        cell, kind, n_cells = self.cell_of_pair, self.process.kind_of_pair, len(self.silent)
        size = np.ones(len(cell))
        if kind.max() < len(kind):
            tally = pa.array(kind.astype(np.int64) * n_cells + cell).value_counts()
            kind, cell = np.divmod(tally.field("values").to_numpy(), n_cells)
            size = tally.field("counts").to_numpy()
        return (
            np.concatenate([np.arange(n_cells), cell], dtype=np.int32),
            np.concatenate([np.zeros(n_cells, np.int32), kind], dtype=np.int32),
            np.concatenate([self.silent, size], dtype=float),
        )

    @property
    def work(self) -> int:
        return self.process.work + len(self._groups[0])

    def point(self, theta: Floats, log_odds: Floats | float) -> Floats:
        """The nearest allowed point."""
        by_cell = self.prior.feasible(np.broadcast_to(log_odds, len(self.silent)))
        return np.concatenate([self.process.feasible(theta).ravel(), by_cell])

    def parts(self, point: Floats) -> tuple[Floats, Floats]:
        return point[: -len(self.silent)].reshape(2, -1), point[-len(self.silent) :]

    def step(self, point: Floats) -> tuple[float, Floats]:
        """The objective at a point (log-likelihood plus smoothing), and where EM goes from it."""
        theta, log_odds = self.parts(point)
        loglik, maximise = self.process.evaluate(theta)
        log_prior = log_expit(np.stack([-log_odds, log_odds]))
        total, by_cell, by_kind = expectation(*self._groups, log_prior, loglik)
        following = self.point(maximise(by_kind), self.prior.maximise(*by_cell))
        return total + self.prior.log_density(log_odds), following

    def posterior(self, point: Floats) -> tuple[Floats, Floats]:
        """Log-odds of a tie for each pair with an event, and for the silent pairs of each cell."""
        theta, log_odds = self.parts(point)
        loglik, _ = self.process.evaluate(theta)
        evidence = loglik[TIED] - loglik[UNTIED]
        observed = log_odds[self.cell_of_pair] + evidence[self.process.kind_of_pair]
        return observed, log_odds + evidence[0]


@dataclass(eq=False)
class Climb:
    """One run of EM. `trace` holds the objective at its start and after each iteration."""

    mixture: Mixture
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
        """Two EM steps, then a leap along their curve, kept only if it ends higher."""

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
