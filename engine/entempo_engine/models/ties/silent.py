"""The possible pairs without an event, in *classes* whose pairs share a probability."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_expit

from entempo_engine.models.ties.cells import Cells
from entempo_engine.models.ties.histories import Histories
from entempo_engine.models.ties.proximity import Proximity
from entempo_engine.models.ties.unordered import PairSample, distinct
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.grouping import pair_ends
from entempo_engine.progress import Progress

MOST_LISTED = 500_000  # up to so many silent pairs, none is left to a sample
_LEAST_HELD, _HELD_PER_NODE = 150_000, 12


def silent_pairs_held(silent: int, nodes: int) -> int:
    """About how many a SilentSample holds."""
    return max(silent, 0) if silent <= MOST_LISTED else max(_LEAST_HELD, _HELD_PER_NODE * nodes)


@dataclass(frozen=True, eq=False)
class SilentPairs(ABC):
    histories: Histories
    cells: Cells

    @cached_property
    def cell_of_met(self) -> Ids:
        return self.cells.of_pairs(self.histories.pairs.source, self.histories.pairs.target)

    @cached_property
    def in_cell(self) -> Counts:
        return self.cells.size - np.bincount(self.cell_of_met, minlength=len(self.cells))

    @property
    @abstractmethod
    def size(self) -> Floats:
        """How many pairs each class stands for."""

    @abstractmethod
    def sum_by_node(self, values: Floats) -> Floats:
        """Over each node's silent pairs, of their classes' values."""

    @abstractmethod
    def mean_by_cell(self, log_odds: Floats) -> Floats:
        """The log-odds of the mean probability of each cell's silent pairs. NaN if it has none."""

    @abstractmethod
    def listed(self, classes: Ids, limit: int) -> tuple[PairSample, Ids]:
        """The first pairs of these classes, and the class of each."""

    @abstractmethod
    def sample(self, size: int, log_odds: Floats, rng: np.random.Generator) -> PairSample:
        """About so many pairs at most that stand for all, given their classes' log-odds."""


class SilentCells(SilentPairs):
    """A class for each cell."""

    @property
    def size(self) -> Floats:
        return self.in_cell.astype(float)

    def sum_by_node(self, values: Floats) -> Floats:
        seen = self.histories.sum_by_node(values[self.cell_of_met])
        return np.maximum(self.cells.sum_over_partners(values) - seen, 0)

    def mean_by_cell(self, log_odds: Floats) -> Floats:
        return log_odds

    def listed(self, classes: Ids, limit: int) -> tuple[PairSample, Ids]:
        classes = classes[self.in_cell[classes] > 0]
        before = np.cumsum(self.in_cell[classes]) - self.in_cell[classes]
        met = self.cells.size - self.in_cell
        keys = [self.cells.keys_in(cell, limit + met[cell]) for cell in classes[before < limit]]
        lower, higher = pair_ends(np.concatenate([np.zeros(0, int), *keys]))
        pairs = PairSample.whole(lower, higher)
        pairs = pairs[np.flatnonzero(self.histories.pairs.find(lower, higher) < 0)[:limit]]
        return pairs, self.cells.of_pairs(pairs.lower, pairs.higher)

    def sample(self, size: int, log_odds: Floats, rng: np.random.Generator) -> PairSample:
        histories = self.histories
        everyone = np.ones(histories.events.n_nodes, bool)
        return histories.possible.sample(everyone, histories.pairs.keys, size, rng)


@dataclass(frozen=True, eq=False)
class SilentSample(SilentPairs):
    """A class for each of `pairs`. The first `n_close` stand for themselves alone.

    They are all the silent pairs, or else the closest. An even sample then stands for the others,
    and a few more pairs, of weight 0, see to it that small cells have a mean too.
    """

    pairs: PairSample
    n_close: int

    @classmethod
    def draw(
        cls,
        histories: Histories,
        cells: Cells,
        proximity: Proximity,
        rng: np.random.Generator,
        progress: Progress,
    ) -> "SilentSample":
        possible, everyone = histories.possible, np.ones(histories.events.n_nodes, bool)
        if histories.pairs_by_count[0] <= MOST_LISTED:
            pairs = possible.sample(everyone, histories.pairs.keys, MOST_LISTED, rng)
            return cls(histories, cells, pairs, len(pairs))
        size = silent_pairs_held(histories.pairs_by_count[0], len(everyone))
        close = proximity.closest_silent(size // 3, progress)
        far = possible.sample(everyone, np.append(histories.pairs.keys, close), 2 * size // 3, rng)
        spare = distinct(np.concatenate([cells.draw_from_each(rng) for _ in range(3)]))
        taken = np.concatenate([histories.pairs.keys, close, possible.keys(far.lower, far.higher)])
        spare = spare[~np.isin(spare, taken, assume_unique=True, kind="sort")]
        pairs = PairSample.whole(*pair_ends(close)) + far
        pairs += PairSample(*pair_ends(spare), np.zeros(len(spare)))
        return cls(histories, cells, pairs, len(close))

    @property
    def size(self) -> Floats:
        return self.pairs.weight

    def sum_by_node(self, values: Floats) -> Floats:
        rows = np.flatnonzero(self.size).repeat(2)
        ends = np.column_stack([self.pairs.lower, self.pairs.higher])[self.size > 0].ravel()
        n_silent = self.histories.possible.partners - self.histories.degree
        return _totals(ends, values[rows], rows < self.n_close, n_silent)

    def mean_by_cell(self, log_odds: Floats) -> Floats:
        cell = self.cells.of_pairs(self.pairs.lower, self.pairs.higher)
        log_p, close = log_expit(log_odds), np.arange(len(cell)) < self.n_close
        top = log_p.max(initial=-1e300)  # the probabilities themselves may all round to 0
        total = _totals(cell, np.exp(log_p - top), close, self.in_cell)
        log_mean = top + np.log(total / np.maximum(self.in_cell, 1) + 1e-300)
        log_mean = np.minimum(log_mean, -1e-16)
        return np.where(self.in_cell > 0, log_mean - np.log(-np.expm1(log_mean)), np.nan)

    def listed(self, classes: Ids, limit: int) -> tuple[PairSample, Ids]:
        return self.pairs[classes[:limit]], classes[:limit]

    def sample(self, size: int, log_odds: Floats, rng: np.random.Generator) -> PairSample:
        interest = np.exp(log_odds - log_odds.max(initial=-1e300))
        return self.pairs.thinned(size, interest, rng)


def _totals(group: Ids, values: Floats, close: np.ndarray, size: Counts) -> Floats:
    """By group of so many pairs, the sum over its close ones and the rest at their mean."""

    def tally(rows: np.ndarray) -> tuple[np.ndarray, Counts]:
        n_groups = len(size)
        return np.bincount(group[rows], values[rows], n_groups), np.bincount(
            group[rows], None, n_groups
        )

    (total, n_close), (drawn, n_drawn) = tally(close), tally(~close)
    mean = np.where(n_drawn, drawn / np.maximum(n_drawn, 1), drawn.sum() / max(n_drawn.sum(), 1))
    return total + (size - n_close) * mean
