"""A value on every pair, kept as a sum of a few pieces, and the pairs where it is largest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from entempo_engine.mark_layers.ranking import largest, leading_pairs
from entempo_engine.mark_layers.weights import Listed, Rows, sums_by
from entempo_engine.numerics.arrays import Flags, Floats, Ids
from entempo_engine.numerics.grouping import Pairs
from entempo_engine.progress import Progress

_FIRST_DEPTH = 1000
_LAST_DEPTH = 200_000
_ENTRIES_AT_ONCE = 2**17

Leaders = tuple[Ids, Ids, Floats]


class Piece(Protocol):
    def at(self, source: Ids, target: Ids) -> Floats: ...

    def leading(self, count: int, wanted: Flags) -> Leaders:
        """Up to `count` pairs that touch a wanted node, by falling value, all of them positive."""


@dataclass(frozen=True, eq=False)
class Mixture:
    """A floor, a product and a list. A list may be negative only where it stands alone."""

    rows: Rows

    def at(self, source: Ids, target: Ids) -> Floats:
        return self.rows.at(source, target)

    def leading(self, count: int, wanted: Flags) -> Leaders:
        return leading_pairs(self.rows, count, wanted)


@dataclass(frozen=True, eq=False)
class TwoSteps:
    """sum over v of first_uv second_vk, where `second` is symmetric and has short rows."""

    first: Listed
    second: Listed

    def at(self, source: Ids, target: Ids) -> Floats:
        values: list[Floats] = [np.zeros(0)]
        second = _matrix(self.second)
        for begin in range(0, len(source), _ENTRIES_AT_ONCE):
            part = slice(begin, begin + _ENTRIES_AT_ONCE)
            steps = second[target[part]].tocoo()
            terms = steps.data * self.first.at(source[part][steps.row], steps.col.astype(np.int32))
            values.append(sums_by(steps.row.astype(np.int32), terms, steps.shape[0]))
        return np.concatenate(values)

    def leading(self, count: int, wanted: Flags) -> Leaders:
        first, second = _matrix(self.first), _matrix(self.second)
        bounds = np.union1d(self.first.source[::_ENTRIES_AT_ONCE], [self.first.size])
        source, target, value = np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0)
        for begin, end in pairwise(bounds):
            sums = (first[begin:end] @ second).tocoo()
            u, k = (sums.row + begin).astype(np.int32), sums.col.astype(np.int32)
            bar = value[-1] if len(value) == count else 0.0
            kept = (sums.data > bar) & (u != k) & (wanted[u] | wanted[k])
            source, target = np.append(source, u[kept]), np.append(target, k[kept])
            value = np.append(value, sums.data[kept])
            best = largest(value, count)
            source, target, value = source[best], target[best], value[best]
        return source, target, value


@dataclass(frozen=True, eq=False)
class Flipped:
    piece: Piece

    def at(self, source: Ids, target: Ids) -> Floats:
        return self.piece.at(target, source)

    def leading(self, count: int, wanted: Flags) -> Leaders:
        source, target, value = self.piece.leading(count, wanted)
        return target, source, value


class Ranking(NamedTuple):
    """No pair that is left out has a value above the last one here or above `unseen`."""

    source: Ids
    target: Ids
    value: Floats
    unseen: float


def rank(
    pieces: Sequence[Piece], count: int, wanted: Flags, directed: bool, progress: Progress
) -> Ranking:
    """The threshold algorithm: a pair that leads in no piece is below the sum of their last
    leaders, so look deeper into each piece until `count` pairs reach that sum."""
    depth = max(_FIRST_DEPTH, 4 * count)
    while True:
        leaders = []
        for piece in pieces:
            progress.check()
            leaders.append(piece.leading(depth, wanted))
        unseen = sum(float(value[-1]) for _, _, value in leaders if len(value) == depth)
        source, target, _ = (np.concatenate(column) for column in zip(*leaders, strict=True))
        if not directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        pairs = Pairs.of(source, target, len(wanted))
        value = np.zeros(len(pairs))
        for piece in pieces:
            progress.check()
            value += piece.at(pairs.source, pairs.target)
        best = largest(value, count)
        best = best[value[best] > 0]
        settled = unseen == 0 or (len(best) == count and value[best[-1]] >= unseen * (1 - 1e-9))
        if settled or depth >= _LAST_DEPTH:
            found = pairs.source[best], pairs.target[best], value[best]
            return Ranking(*found, 0.0 if settled else unseen)
        depth *= 4


def _matrix(listed: Listed) -> csr_array:
    return csr_array((listed.weight, listed.target, listed.starts), (listed.size, listed.size))
