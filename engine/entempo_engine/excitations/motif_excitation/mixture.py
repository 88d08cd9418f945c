"""The weights theta >= 0 that maximise sum_n log(theta . f_n / theta . F_n).

Only their ratios matter, so a penalty holds their sum at 1. The information is the outer product
of the rows' scores (Berndt, Hall, Hall and Hausman), which is never indefinite.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.mark_layers.weights import sums_by
from entempo_engine.numerics.arrays import Flags, Floats, Ids, Singles
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.newton import Maximum, maximise
from entempo_engine.progress import Progress

MOST_ROWS = 32_000
TOLERANCE = 0.01  # of the log-likelihood

_EM_STEPS = 10
_SMALL_SHARE = 0.003
_RIDGE = 1e-6  # the scores are in single precision
_BLOCK = 256


def some_rows(first: int, stop: int, fewer: int = 1) -> Ids:
    """All of these events or, if they are many, one from each of some equal runs."""
    most = MOST_ROWS // fewer
    if stop - first <= most:
        return np.arange(first, stop, dtype=np.int32)
    edges = np.linspace(first, stop, most + 1).astype(np.int32)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:], dtype=np.int32)


class Mixture:
    """f is `design[column, row]`, and F is `totals[total_of[column], row]`.

    Both are divided, in place, by the mean of F, so theta / `scale` are the weights of what was
    given. Columns that are not `allowed` stay at 0, and those that are `needed` above it.
    """

    def __init__(
        self, design: Singles, totals: Singles, total_of: Ids, allowed: Flags, needed: Flags
    ) -> None:
        mean = totals.mean(axis=1, dtype=float)
        occurs = mean > 1e-12
        mean[~occurs] = 1.0
        self.scale, self.n_rows = mean[total_of], design.shape[1]
        design /= self.scale[:, None].astype(np.float32)
        totals /= mean[:, None].astype(np.float32)
        self.design, self.totals, self.total_of = design, totals, total_of
        self.allowed, self.lower = allowed & occurs[total_of], needed * (0.01 / self.n_rows)

    def solve(self, progress: Progress, start: Floats | None = None) -> "Maximum[Point]":
        start = self._start() if start is None else start
        upper = np.where(self.allowed, np.inf, 0.0)
        return maximise(self, start, progress, lower=self.lower, upper=upper, tolerance=TOLERANCE)

    def expand(self, theta: Floats) -> "Point":
        by_total = sums_by(self.total_of, theta, len(self.totals))
        return Point(self, theta, combine(self.design, theta), combine(self.totals, by_total))

    def _start(self) -> Floats:
        """Multiplicative steps, which soon tell the few columns that matter."""
        theta = self.allowed / self.allowed.sum()
        for _ in range(_EM_STEPS):
            at = self.expand(theta)
            theta = theta * at.observed / np.maximum(at.expected, 1e-300)
        theta[(theta * at.expected < _SMALL_SHARE * self.n_rows) & (self.lower == 0)] = 0.0
        return theta / theta.sum()


@dataclass(frozen=True, eq=False)
class Point:
    """The likelihood around theta, where row n has the chance `own[n]` / `total[n]`."""

    mixture: Mixture
    theta: Floats
    own: Floats
    total: Floats

    @cached_property
    def value(self) -> float:
        penalty = len(self.own) * (self.theta.sum() - 1) ** 2 / 2
        return float(np.log(self.own / self.total).sum() - penalty)

    @cached_property
    def observed(self) -> Floats:
        """Times theta, the rows that each column explains."""
        return dots(self.mixture.design, 1 / self.own)

    @cached_property
    def expected(self) -> Floats:
        """Times theta, the rows that each column should explain, given the history of each."""
        return dots(self.mixture.totals, 1 / self.total)[self.mixture.total_of]

    @property
    def gradient(self) -> Floats:
        return self.observed - self.expected - len(self.own) * (self.theta.sum() - 1)

    @cached_property
    def information(self) -> Floats:
        """Zero for the columns that are at 0 and would stay there."""
        mixture, information = self.mixture, np.zeros((len(self.theta),) * 2)
        live = np.flatnonzero(mixture.allowed & ((self.theta > 0) | (self.gradient > 0)))
        scores = self._own_scores(live)
        per_total = mixture.totals * (1 / self.total).astype(np.float32)
        for row, total in zip(scores, mixture.total_of[live], strict=True):
            row -= per_total[total]
        information[np.ix_(live, live)] = _gram(scores) + len(self.own)
        information[live, live] *= 1 + _RIDGE
        return information

    @cached_property
    def covariance(self) -> Floats:
        """With the weights of 0 taken as known."""
        used, covariance = np.ix_(*[self.theta > 0] * 2), np.zeros_like(self.information)
        size = np.sqrt(np.outer(*[self.information[used].diagonal()] * 2))
        covariance[used] = np.linalg.inv(self.information[used] / size) / size
        return covariance

    def mean_of(self, worth: Floats) -> tuple[Floats, Floats]:
        """In each row, the mean `worth` of the column that causes it; and their sum's gradient."""
        totals, total_of = self.mixture.totals, self.mixture.total_of
        mean = combine(totals, sums_by(total_of, worth * self.theta, len(totals))) / self.total
        return mean, worth * self.expected - dots(totals, mean / self.total)[total_of]

    def _own_scores(self, columns: np.ndarray) -> Singles:
        scores = self.mixture.design[columns]
        scores *= (1 / self.own).astype(np.float32)
        return scores


@kernel(reorder=True)
def combine(design: Singles, theta: Floats) -> Floats:
    total = np.zeros(design.shape[1], np.float64)
    for column in range(len(design)):
        weight = theta[column]
        if weight != 0:
            for n in range(len(total)):
                total[n] += weight * design[column, n]
    return total


@kernel(reorder=True)
def dots(design: Singles, values: Floats) -> Floats:
    totals = np.empty(len(design))
    for column in range(len(design)):
        total = 0.0
        for n in range(len(values)):
            total += design[column, n] * values[n]
        totals[column] = total
    return totals


@kernel(reorder=True)
def _gram(scores: Singles) -> Floats:
    """scores scores', in blocks that stay in the cache. BLAS's sums would depend on its threads."""
    size, n_rows = scores.shape
    gram = np.zeros((size, size))
    for start in range(0, n_rows, _BLOCK):
        for i in range(size):
            a = scores[i, start : start + _BLOCK]
            for j in range(i + 1):
                b, total = scores[j, start : start + _BLOCK], np.float32(0.0)
                for n in range(len(a)):
                    total += a[n] * b[n]
                gram[j, i] = gram[i, j] = gram[i, j] + total
    return gram
