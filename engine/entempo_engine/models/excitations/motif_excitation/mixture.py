"""The weights theta >= 0 that maximise sum_n log(theta . f_n / theta . F_n).

Only their ratios matter, so a penalty holds their sum at 1. The information is the outer product
of the rows' scores (Berndt, Hall, Hall and Hausman), which is never indefinite. The
covariance is the sandwich of Liang and Zeger (1986), with simultaneous rows as its clusters.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.mark_layers.weights import sums_by
from entempo_engine.models.excitations.motif_excitation.instants import TiedTimes
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids, Singles
from entempo_engine.numerics.columns import (
    SKETCH_ROWS,
    Columns,
    add_combined,
    combine,
    dots,
    empty_columns,
    gram,
    sketch,
    store,
)
from entempo_engine.numerics.newton import Maximum, maximise
from entempo_engine.progress import Progress

SAMPLED_ROWS = 32_000
TOLERANCE = 0.01  # of the log-likelihood, for each so many rows
AT_ONCE = 8  # columns whose scores are held for all rows

_EM_STEPS = 10
_SMALL_SHARE = 0.003
_NEAR_ROWS, _NEAR_WEIGHT = 0.05, 0.5  # relative changes within which scores are used again
_RIDGE = 1e-6  # the scores are in single precision


def tolerance(n_rows: int) -> float:
    """It grows with the rows, so that many give theta the same precision as SAMPLED_ROWS do."""
    return TOLERANCE * max(n_rows / SAMPLED_ROWS, 1.0)


def some_rows(first: int, stop: int, most: int) -> Ids:
    """All of these events or, above `most`, a sample stratified by position, one per stratum."""
    if stop - first <= most:
        return np.arange(first, stop, dtype=np.int32)
    edges = np.linspace(first, stop, most + 1).astype(np.int32)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:], dtype=np.int32)


class Mixture:
    """f is `design[column, row]`, and F is `totals[total_of[column], row]`.

    Both count in units of the mean of F, so theta / `scale` are the weights of what was given.
    Columns that are not `allowed` stay at 0, and `design` has only the others. Those that are
    `needed` stay above 0.
    """

    def __init__(
        self,
        design: Columns,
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
        self.design, self.total_of, self.instants = design, total_of, instants
        self.totals, self.recent = empty_columns(*totals.shape), _RecentScores()
        for k, total in enumerate(totals):
            store((total / np.float32(mean[k]))[:, None], self.totals[k : k + 1])
        self.allowed, self.lower = allowed & occurs[total_of], needed * (0.01 / self.n_rows)

    def solve(self, progress: Progress, start: Floats | None = None) -> "Maximum[Point]":
        start = self._start() if start is None else start
        upper = np.where(self.allowed, np.inf, 0.0)
        limit = tolerance(self.n_rows)
        return maximise(self, start, progress, lower=self.lower, upper=upper, tolerance=limit)

    def expand(self, theta: Floats) -> "Point":
        return Point(self, theta, self.own(theta), self.total(theta))

    def own(self, theta: Floats) -> Floats:
        """theta . f of each row."""
        return combine(self.design, self.by_column(theta))

    def total(self, theta: Floats) -> Floats:
        """theta . F of each row."""
        return combine(self.totals, self.by_total(theta))

    def by_column(self, theta: Floats) -> Floats:
        return (theta / self.scale)[self.stored]

    def by_total(self, theta: Floats) -> Floats:
        return sums_by(self.total_of, theta, len(self.totals))

    def dots(self, values: Floats) -> Floats:
        """The sum over the rows of f times `values`, for the allowed columns."""
        sums = np.zeros(len(self.allowed))
        sums[self.allowed] = dots(self.design, values, self.position[self.allowed])
        return sums / self.scale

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
        information[np.ix_(live, live)] = self._penalised(gram(mixture.recent.sketches(self, live)))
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
        scores = next(self._scores(np.einsum("ik,k", root, along)[None]))
        errors = self.mixture.instants.sums(scores)[0].astype(float)
        return errors - np.diff(self.mixture.instants.starts) * errors.sum() / len(self.own)

    @cached_property
    def _sandwich(self) -> tuple[Floats, Floats]:
        """Directions of unit information, in which the instants' scores are uncorrelated.

        First come the variances of those scores, and then the directions, as columns.
        """
        used, sums = np.flatnonzero(self.theta > 0), self.mixture.instants.sums
        sketches = [(sketch(scores), sketch(sums(scores))) for scores in self.scores_of(used)]
        bread, meat = (gram(np.concatenate(each)) for each in zip(*sketches, strict=True))
        bread = self._penalised(bread)
        size = np.sqrt(bread.diagonal())
        values, vectors = np.linalg.eigh(bread / np.outer(size, size))
        root = vectors / np.sqrt(np.maximum(values, _RIDGE / 2)) / size[:, None]
        meat = np.einsum("ij,jk", meat, root)
        variances, turn = np.linalg.eigh(np.einsum("ji,jk", root, meat))
        directions = np.zeros((len(self.theta), len(root)))
        directions[used] = np.einsum("ij,jk", root, turn)
        return variances, directions

    def mean_of(self, worth: Floats) -> tuple[Floats, Floats]:
        """Each row's expected `worth` of its causing column, and the gradient of their sum."""
        totals, total_of = self.mixture.totals, self.mixture.total_of
        mean = self.mixture.total(worth * self.theta) / self.total
        return mean, worth * self.expected - dots(totals, mean / self.total)[total_of]

    def _penalised(self, products: Floats) -> Floats:
        return (products + len(self.own)) * (1 + _RIDGE * np.eye(len(products)))

    def scores_of(self, columns: Counts) -> Iterator[Singles]:
        return self._scores(np.eye(len(self.theta))[columns])

    def _scores(self, directions: Floats) -> Iterator[Singles]:
        """[direction, row]: the scores along these directions, a few at a time, in one buffer."""
        mixture = self.mixture
        own, total = ((1 / sums).astype(np.float32) for sums in (self.own, self.total))
        buffer = np.empty((min(len(directions), AT_ONCE), len(own)), np.float32)
        for first in range(0, len(directions), AT_ONCE):
            some = directions[first : first + AT_ONCE]
            scores = buffer[: len(some)]
            scores[:] = 0.0
            for row, direction in zip(scores, some, strict=True):
                self._add_own(direction, own, row)
            self._profile_out(scores)
            for row, direction in zip(scores, some, strict=True):
                add_combined(mixture.totals, -mixture.by_total(direction), total, row)
            yield scores

    def _add_own(self, theta: Floats, factor: Singles, into: Singles) -> None:
        add_combined(self.mixture.design, self.mixture.by_column(theta), factor, into)

    def _profile_out(self, scores: Singles) -> None:
        """Project the scores off those of nuisance parameters. Here there are none."""


class _RecentScores:
    """Sketches of the columns' scores. On many rows, Newton's steps share them while they can.

    That is a chord method: the value and the gradient are always exact, so the maximum is the same.
    """

    def __init__(self) -> None:
        self._log_chance: Floats | None = None
        self._columns: dict[int, tuple[float, Singles]] = {}

    def sketches(self, at: Point, columns: Counts) -> Singles:
        some = slice(None, None, len(at.own) // SKETCH_ROWS + 1)
        now, before = np.log(at.own[some] / at.total[some]), self._log_chance
        if len(now) == len(at.own) or before is None or np.std(now - before) > _NEAR_ROWS:
            self._log_chance, self._columns = now, {}
        stale = [c for c in columns if not self._is_near(c, at.theta[c])]
        made = (row for scores in at.scores_of(np.array(stale, int)) for row in sketch(scores))
        self._columns |= {c: (at.theta[c], row) for c, row in zip(stale, made, strict=True)}
        return np.array([self._columns[c][1] for c in columns])

    def _is_near(self, column: int, weight: float) -> bool:
        former = self._columns[column][0] if column in self._columns else np.nan
        return abs(weight - former) <= _NEAR_WEIGHT * min(weight, former)
