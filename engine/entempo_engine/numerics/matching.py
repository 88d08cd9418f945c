"""The multiset difference of event lists, by hashing the one and scanning the others."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from entempo_engine.numerics.arrays import Counts, Flags, Ids
from entempo_engine.numerics.jit import kernel

Columns = tuple[Ids, Ids, Counts, Counts]  # source, target, and a time in two parts


def beyond(piece: Columns, logs: Iterable[Columns], directed: bool) -> Flags:
    """The piece's events that remain in the multiset difference with the logs."""
    size = len(piece[0])
    # Sparse where that is cheap, so that most of the logs' events meet an empty slot at once.
    slots = np.full(1 << max(size.bit_length() + 1, 16), -1, np.int32)
    first_equal, matches = _enter(slots, piece, directed), np.zeros(size, np.int32)
    for log in logs:
        _count_matches(slots, piece, log, directed, matches)
    return _unmatched(first_equal, matches)


@kernel(lean=True)
def _event(log: Columns, k: int, directed: bool) -> Any:
    source, target = np.int64(log[0][k]), np.int64(log[1][k])
    if not directed:
        source, target = min(source, target), max(source, target)
    return source << 31 | target, log[2][k], log[3][k]


@kernel(lean=True)
def _slot(slots: Ids, piece: Columns, event: Any, directed: bool) -> Any:
    """In a hash table of the piece's rows: that of an equal event, or else a free one."""
    mixed = np.uint64(0)
    for part in event:
        mixed = (mixed ^ np.uint64(part)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    slot = np.int64(mixed >> np.uint64(8)) & (len(slots) - 1)
    while slots[slot] >= 0 and _event(piece, slots[slot], directed) != event:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _enter(slots: Ids, piece: Columns, directed: bool) -> Ids:
    """Fills the table, and gives for each row the first that equals it."""
    first_equal = np.empty(len(piece[0]), np.int32)
    for k in range(len(first_equal)):
        slot = _slot(slots, piece, _event(piece, k, directed), directed)
        if slots[slot] < 0:
            slots[slot] = k
        first_equal[k] = slots[slot]
    return first_equal


@kernel
def _count_matches(slots: Ids, piece: Columns, log: Columns, directed: bool, matches: Ids) -> None:
    for k in range(len(log[0])):
        row = slots[_slot(slots, piece, _event(log, k, directed), directed)]
        if row >= 0:
            matches[row] += 1


@kernel
def _unmatched(first_equal: Ids, matches: Ids) -> Flags:
    left = np.empty(len(first_equal), np.bool_)
    for k, row in enumerate(first_equal):
        left[k] = matches[row] <= 0
        matches[row] -= 1
    return left
