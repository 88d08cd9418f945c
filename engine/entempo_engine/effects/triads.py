"""Shared partners: sum over c of min(L(i, c), R(j, c)), for two running counts L and R."""

import math
from typing import NamedTuple

import numpy as np

from entempo_engine.effects.history import History
from entempo_engine.effects.pair_index import slot_of
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.jit import kernel


class _Side(NamedTuple):
    """Node i has met `degree[i]` partners so far, which `met` lists from `starts[i]` on."""

    source: Ids
    slot: Ids
    starts: Counts
    partners: Ids
    weight: Floats
    last: Floats
    met: Ids
    degree: Ids

    @classmethod
    def of(cls, history: History, fades: bool) -> "_Side":
        starts, partners, slot = history.pairs
        size = len(partners)
        lists = np.empty(size, np.int32), np.zeros(history.n_nodes, np.int32)
        counts = np.zeros(size), np.zeros(size * fades)
        return cls(history.source, slot, starts, partners, *counts, *lists)


class Triads:
    """`left` counts what the sender sent, and `right` what the receiver sent."""

    def __init__(self, left: History, right: History, rate: float) -> None:
        self._sides = _Side.of(left, rate > 0), _Side.of(right, rate > 0)
        self._time, self._rate, self._cursor = left.time, rate, np.zeros(1, np.int64)

    def read(self, seen: Ids, now: Floats, source: Ids, target: Ids) -> Floats:
        found, (left, right) = np.empty(len(seen)), self._sides
        state = self._time, self._rate, self._cursor
        read_triads(left, right, *state, seen, now, source, target, found)
        return found


@kernel(lean=True, reorder=True)
def read_triads(
    left: _Side,
    right: _Side,
    time: Floats,
    rate: float,
    cursor: Counts,
    seen: Ids,
    now: Floats,
    source: Ids,
    target: Ids,
    found: Floats,
) -> None:
    added, n_nodes = cursor[0], len(left.degree)
    for r in range(len(seen)):
        while added < seen[r]:
            _add(left, added, time[added], rate)
            _add(right, added, time[added], rate)
            added += 1
        i, j = source[r], target[r]
        a, b = left.starts[i], right.starts[j]
        unhashed = left.starts[i + 1] - a == n_nodes == right.starts[j + 1] - b
        if unhashed and not rate and 24 * min(left.degree[i], right.degree[j]) > n_nodes:
            total = 0.0
            for c in range(n_nodes):
                x, y = left.weight[np.uint64(a + c)], right.weight[np.uint64(b + c)]
                total += x if x < y else y
            found[r] = total
        elif left.degree[i] <= right.degree[j]:
            found[r] = _through_partners(left, i, right, j, now[r], rate)
        else:
            found[r] = _through_partners(right, j, left, i, now[r], rate)
    cursor[0] = added


@kernel(lean=True)
def _add(side: _Side, entry: int, time: float, rate: float) -> None:
    node, slot = side.source[entry], side.slot[entry]
    if not side.weight[slot]:
        side.met[side.starts[node] + side.degree[node]] = side.partners[slot]
        side.degree[node] += 1
    if rate:
        side.weight[slot] *= math.exp(rate * (side.last[slot] - time))
        side.last[slot] = time
    side.weight[slot] += 1.0


@kernel(lean=True)
def _through_partners(few: _Side, i: int, many: _Side, j: int, now: float, rate: float) -> float:
    """Looks up the partners of the node that has fewer, so that a hub costs no more than they."""
    total = 0.0
    for place in range(few.starts[i], few.starts[i] + few.degree[i]):
        third = few.met[place]
        far = slot_of(many.starts, many.partners, j, third)
        if many.partners[far] == third and many.weight[far]:
            near = slot_of(few.starts, few.partners, i, third)
            x, y = few.weight[near], many.weight[far]
            if rate:
                x *= math.exp(rate * (few.last[near] - now))
                y *= math.exp(rate * (many.last[far] - now))
            total += min(x, y)
    return total
