"""The weights theta >= 0 that maximise sum_n log(theta . f_n / theta . F_n).

Only their ratios matter, so a penalty holds their sum at 1. The information is the outer product
of the rows' scores (Berndt, Hall, Hall and Hausman), which is never indefinite. The
covariance is the sandwich of Liang and Zeger (1986), with simultaneous rows as its clusters.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.mark_layers.weights import sums_by
from entempo_engine.models.excitations.motif_excitation.instants import TiedTimes
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids, Singles
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.newton import Maximum, maximise
from entempo_engine.progress import Progress

SAMPLED_ROWS = 32_000
TOLERANCE = 0.01  # of the log-likelihood

_EM_STEPS = 10
_SMALL_SHARE = 0.003
_RIDGE = 1e-6  # the scores are in single precision
_BLOCK, _LONG_BLOCK = 256, 2**14  # rows that stay in the cache, of many columns and of one


def some_rows(first: int, stop: int, most: int) -> Ids:
    """All of these events or, above `most`, a sample stratified by position, one per stratum."""
    if stop - first <= most:
        return np.arange(first, stop, dtype=np.int32)
    edges = np.linspace(first, stop, most + 1).astype(np.int32)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:], dtype=np.int32)


class Mixture:
    """f is `design[column, row]`, and F is `totals[total_of[column], row]`.

    Both are divided, in place, by the mean of F, so theta / `scale` are the weights of what was
    given. Columns that are not `allowed` stay at 0, and `design` has only the others. Those that
    are `needed` stay above 0.
    """

    def __init__(
        self,
        design: Singles,
        totals: Singles,
        total_of: Ids,
        allowed: Flags,
        needed: Flags,
        instants: TiedTimes,
    ) -> None:
        mean = totals.mean(axis=1, dtype=float)
        occurs = mean > 1e-12
        mean[~occurs] = 1.0
        self.scale, self.n_rows = mean[total_of], design.shape[1]
        self.stored, self.position = allowed, np.cumsum(allowed) - 1
        design /= self.scale[allowed, None].astype(np.float32)
        totals /= mean[:, None].astype(np.float32)
        self.design, self.totals, self.total_of, self.instants = design, totals, total_of, instants
        self.allowed, self.lower = allowed & occurs[total_of], needed * (0.01 / self.n_rows)

    def solve(self, progress: Progress, start: Floats | None = None) -> "Maximum[Point]":
        start = self._start() if start is None else start
        upper = np.where(self.allowed, np.inf, 0.0)
        return maximise(self, start, progress, lower=self.lower, upper=upper, tolerance=TOLERANCE)

    def expand(self, theta: Floats) -> "Point":
        by_total = sums_by(self.total_of, theta, len(self.totals))
        return Point(self, theta, self.own(theta), combine(self.totals, by_total))

    def own(self, theta: Floats) -> Floats:
        """theta . f of each row."""
        return combine(self.design, theta[self.stored])

    def dots(self, values: Floats) -> Floats:
        """The sum over the rows of f times `values`, for the allowed columns."""
        sums = np.zeros(len(self.allowed))
        sums[self.allowed] = _dots(self.design, self.position[self.allowed], values)
        return sums

    def _start(self) -> Floats:
        """Starting values by multiplicative (EM-like) updates, with small weights set to 0."""
        theta = self.allowed / self.allowed.sum()
        for _ in range(_EM_STEPS):
            at = self.expand(theta)
            theta = theta * at.observed / np.maximum(at.expected, 1e-300)
        theta[(theta * at.expected < _SMALL_SHARE * self.n_rows) & (self.lower == 0)] = 0.0
        return theta / theta.sum()


@dataclass(frozen=True, eq=False)
class Point:
    """The log-likelihood and its derivatives at theta. Row n has probability own[n] / total[n]."""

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
        """sum_n f_n / theta . f_n. Times theta, the rows attributed to each column."""
        return self.mixture.dots(1 / self.own)

    @cached_property
    def expected(self) -> Floats:
        """sum_n F_n / theta . F_n. Times theta, the expected rows of each column."""
        return dots(self.mixture.totals, 1 / self.total)[self.mixture.total_of]

    @property
    def gradient(self) -> Floats:
        return self.observed - self.expected - len(self.own) * (self.theta.sum() - 1)

    @cached_property
    def information(self) -> Floats:
        """The outer product of the scores, for the columns that are not held at 0."""
        mixture, information = self.mixture, np.zeros((len(self.theta),) * 2)
        live = np.flatnonzero(mixture.allowed & ((self.theta > 0) | (self.gradient > 0)))
        information[np.ix_(live, live)] = _gram(self._scores(live)) + len(self.own)
        information[live, live] *= 1 + _RIDGE
        return information

    @cached_property
    def covariance(self) -> Floats:
        """The sandwich covariance of theta, with the weights of 0 taken as known."""
        root = np.einsum("ij,jk", self.response, self._sandwich[1]) * np.sqrt(self.design_effects)
        return np.einsum("ik,jk", root, root)

    @property
    def design_effects(self) -> Floats:
        """Generalised design effects: the eigenvalues of the sandwich over the plain covariance.

        They are floored at 1, since with few instants some would fall below it by chance.
        """
        return np.maximum(self._sandwich[0], 1.0)

    @property
    def response(self) -> Floats:
        """The Jacobian of the bias-corrected estimate by the uncorrected one."""
        return np.eye(len(self.theta))

    def influence(self, slope: Floats) -> Floats:
        """Each instant's influence function for slope . theta."""
        root = self._sandwich[1]
        along = np.einsum("j,jk", np.einsum("i,ij", slope, self.response), root)
        errors = combine(self._instant_scores, np.einsum("ik,k", root[self.theta > 0], along))
        return errors - np.diff(self.mixture.instants.starts) * errors.sum() / len(self.own)

    @cached_property
    def _instant_scores(self) -> Singles:
        return self.mixture.instants.sums(self._scores(np.flatnonzero(self.theta > 0)))

    @cached_property
    def _sandwich(self) -> tuple[Floats, Floats]:
        """Directions of unit information, in which the instants' scores are uncorrelated.

        First come the variances of those scores, and then the directions, as columns.
        """
        used = np.ix_(*[self.theta > 0] * 2)
        size = np.sqrt(self.information[used].diagonal())
        values, vectors = np.linalg.eigh(self.information[used] / np.outer(size, size))
        root = vectors / np.sqrt(np.maximum(values, _RIDGE / 2)) / size[:, None]
        meat = np.einsum("ij,jk", _gram(self._instant_scores), root)
        variances, turn = np.linalg.eigh(np.einsum("ji,jk", root, meat))
        directions = np.zeros((len(self.theta), len(root)))
        directions[self.theta > 0] = np.einsum("ij,jk", root, turn)
        return variances, directions

    def mean_of(self, worth: Floats) -> tuple[Floats, Floats]:
        """Each row's expected `worth` of its causing column, and the gradient of their sum."""
        totals, total_of = self.mixture.totals, self.mixture.total_of
        mean = combine(totals, sums_by(total_of, worth * self.theta, len(totals))) / self.total
        return mean, worth * self.expected - dots(totals, mean / self.total)[total_of]

    def _scores(self, columns: Counts) -> Singles:
        mixture, scores = self.mixture, np.empty((len(columns), len(self.own)), np.float32)
        own, total = ((1 / sums).astype(np.float32) for sums in (self.own, self.total))
        for row, column in zip(scores, columns, strict=True):
            np.multiply(mixture.design[mixture.position[column]], own, row)
        self._profile_out(scores)
        for row, column in zip(scores, columns, strict=True):
            row -= mixture.totals[mixture.total_of[column]] * total
        return scores

    def _profile_out(self, scores: Singles) -> None:
        """Project the scores off those of nuisance parameters. Here there are none."""


@kernel(reorder=True)
def combine(design: Singles, theta: Floats) -> Floats:
    total = np.zeros(design.shape[1], np.float64)
    for column in range(len(design)):
        weight = theta[column]
        if weight != 0:
            for n in range(len(total)):
                total[n] += weight * design[column, n]
    return total


def dots(design: Singles, values: Floats) -> Floats:
    return _dots(design, np.arange(len(design)), values)


@kernel(reorder=True)
def _dots(design: Singles, columns: Counts, values: Floats) -> Floats:
    totals = np.zeros(len(columns))
    for start in range(0, len(values), _LONG_BLOCK):
        b = values[start : start + _LONG_BLOCK]
        for number, column in enumerate(columns):
            a, total = design[column, start : start + _LONG_BLOCK], 0.0
            for n in range(len(b)):
                total += a[n] * b[n]
            totals[number] += total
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
