"""Events grouped by node or by pair, in linear time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.numerics.arrays import Counts, Ids
from entempo_engine.numerics.jit import kernel

NOBODY = -1


def pair_keys(first: Ids | Counts, second: Ids | Counts) -> Counts:
    """One integer for each ordered pair. Keys sort by the first member, and then by the second."""
    return first.astype(np.int64) << 32 | second


def pair_ends(keys: Counts) -> tuple[Ids, Ids]:
    """The inverse of `pair_keys`."""
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def positions_in(ascending: np.ndarray, wanted: np.ndarray) -> Ids:
    """The position of each wanted value, or NOBODY."""
    found = np.minimum(np.searchsorted(ascending, wanted), len(ascending) - 1)
    return np.where(ascending[found] == wanted, found, NOBODY).astype(np.int32)


def ranges(starts: Counts, sizes: Counts) -> Counts:
    """The concatenation of arange(start, start + size) for each start and size."""
    return np.arange(sizes.sum()) + np.repeat(starts + sizes - sizes.cumsum(), sizes)


@kernel
def group_by(keys: Ids, n_groups: int) -> tuple[Ids, Counts]:
    """A stable counting sort: group g is at positions order[starts[g]:starts[g + 1]]."""
    starts = np.zeros(n_groups + 2, np.int64)
    for key in keys:
        starts[key + 2] += 1
    for group in range(n_groups):
        starts[group + 2] += starts[group + 1]
    order = np.empty(len(keys), np.int32)
    for position in range(len(keys)):
        slot = keys[position] + 1
        order[starts[slot]] = position
        starts[slot] += 1
    return order, starts[:-1]


@dataclass(frozen=True, eq=False)
class Pairs:
    """The distinct pairs of some events, sorted by source and then target.

    Pair p's events, in time order, are at positions order[starts[p]:starts[p + 1]].
    """

    source: Ids
    target: Ids
    of_event: Ids
    order: Ids
    starts: Counts
    n_nodes: int

    @classmethod
    def of(cls, source: Ids, target: Ids, n_nodes: int) -> "Pairs":
        node_bits, position_bits = int(n_nodes).bit_length(), len(source).bit_length()
        if 2 * node_bits + position_bits < 64:
            # NumPy sorts plain integers with vector instructions, so the position rides along.
            keys = _sort_keys(source, target, node_bits, position_bits)
            keys.sort()
            order = keys.astype(np.int32) & np.int32((1 << position_bits) - 1)
            keys >>= position_bits
        else:
            keys = _sort_keys(source, target, node_bits, 0)
            order = np.argsort(keys, kind="stable").astype(np.int32)
            keys = keys[order]
        sources, targets, of_event, starts = _number_runs(keys, order, node_bits)
        return cls(sources, targets, of_event, order, starts, n_nodes)

    def __len__(self) -> int:
        return len(self.source)

    def find(self, source: Ids, target: Ids) -> Ids:
        """The index of each of these pairs, or NOBODY if it has no event."""
        return positions_in(self.keys, pair_keys(source, target))

    @cached_property
    def keys(self) -> Counts:
        return pair_keys(self.source, self.target)

    @cached_property
    def count(self) -> Counts:
        return np.diff(self.starts)

    @cached_property
    def reverse(self) -> Ids:
        """For each pair i -> j, the index of j -> i, or NOBODY if it has no event."""
        return _match_reverses(self.source, self.target, group_by(self.target, self.n_nodes)[0])


@kernel
def _sort_keys(source: Ids, target: Ids, node_bits: int, position_bits: int) -> Counts:
    """The bits of source, target and position, side by side."""
    keys = np.empty(len(source), np.int64)
    for k in range(len(source)):
        pair = (np.int64(source[k]) << node_bits) | target[k]
        keys[k] = (pair << position_bits) | (k & ((1 << position_bits) - 1))
    return keys


@kernel
def _number_runs(keys: Counts, order: Ids, node_bits: int) -> tuple[Ids, Ids, Ids, Counts]:
    """From sorted keys: each pair's source and target, each event's pair, and where runs start."""
    starts = np.empty(len(keys) + 1, np.int64)
    of_event = np.empty(len(keys), np.int32)
    n_pairs = 0
    for k in range(len(keys)):
        starts[n_pairs] = k
        n_pairs += k == 0 or keys[k] != keys[k - 1]
        of_event[order[k]] = n_pairs - 1
    starts[n_pairs] = len(keys)
    source, target = np.empty(n_pairs, np.int32), np.empty(n_pairs, np.int32)
    for pair in range(n_pairs):
        key = keys[starts[pair]]
        source[pair], target[pair] = key >> node_bits, key & ((1 << node_bits) - 1)
    return source, target, of_event, starts[: n_pairs + 1].copy()


@kernel
def _match_reverses(source: Ids, target: Ids, by_target: Ids) -> Ids:
    """Merge the pairs in (source, target) order with the same pairs in (target, source) order."""
    reverse = np.empty(len(source), np.int32)
    match = 0
    for pair in by_target:
        wanted = (target[pair], source[pair])
        while match < len(source) - 1 and (source[match], target[match]) < wanted:
            match += 1
        reverse[pair] = match if (source[match], target[match]) == wanted else NOBODY
    return reverse
