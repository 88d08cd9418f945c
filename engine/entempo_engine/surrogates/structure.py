"""Statistics of the static network, and of the gaps between events."""

import math

import numpy as np

from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.grouping import group_by
from entempo_engine.numerics.jit import kernel

_LEAST_STEPS = 10**8
_STEPS_FOR_EDGE = 30


def transitivity(one: Ids, other: Ids, n_nodes: int) -> float:
    """The share of two-step paths that an edge closes, given each undirected edge once.

    A network too dense to search in time linear in its edges has every n-th edge searched.
    """
    degree = np.bincount(one, minlength=n_nodes) + np.bincount(other, minlength=n_nodes)
    if not (paths := int((degree * (degree - 1) // 2).sum())):
        return math.nan
    rank = np.argsort(np.argsort(degree, kind="stable")).astype(np.int32)
    one, other = rank[one], rank[other]
    order, starts = group_by(np.minimum(one, other), n_nodes)
    higher = np.maximum(one, other)[order]
    steps = int(np.diff(starts)[higher].sum())
    stride = 1 + steps // max(_LEAST_STEPS, _STEPS_FOR_EDGE * len(higher))
    triangles = _count_triangles(higher, starts, stride, np.full(n_nodes, -1, np.int32))
    return min(3 * stride * triangles / paths, 1.0)


@kernel
def _count_triangles(higher: Ids, starts: Counts, stride: int, neighbour_of: Ids) -> int:
    """Triangles u < v < w, whose edge u-v is among every `stride`-th (Chiba and Nishizeki)."""
    found, edge = 0, 0
    for u in range(len(neighbour_of)):
        for v in higher[starts[u] : starts[u + 1]]:
            neighbour_of[np.uint32(v)] = u
        while edge < starts[u + 1]:
            v = higher[edge]
            for w in higher[starts[v] : starts[v + 1]]:
                found += neighbour_of[np.uint32(w)] == u
            edge += stride
    return found


def burstiness(time: Floats, owners: list[Ids], n_owners: int) -> float:
    """(s.d. - mean) / (s.d. + mean) of the positive gaps between one owner's events, pooled.

    It is -1 for a metronome and 0 for a Poisson process (Goh and Barabasi, 2008).
    """
    count, total, squares = _gap_sums(time, owners[0], owners[-1], np.full(n_owners, np.inf))
    if count < 2:
        return math.nan
    mean = total / count
    sd = math.sqrt(max(squares / count - mean * mean, 0.0))
    return (sd - mean) / (sd + mean)


@kernel
def _gap_sums(time: Floats, one: Ids, other: Ids, latest: Floats) -> tuple[int, float, float]:
    count, total, squares = 0, 0.0, 0.0
    for k in range(len(time)):
        for owner in (np.uint32(one[k]), np.uint32(other[k])):
            gap = max(time[k] - latest[owner], 0.0)
            latest[owner] = time[k]
            count += gap > 0
            total += gap
            squares += gap * gap
    return count, total, squares
