"""Triples on one pair, and stars, in one pass of constant work for each event."""

import numpy as np

from entempo_engine.motifs.kernels import FETCHED
from entempo_engine.motifs.three_events.terms import BEFORE, EXPIRED, IN_REACH, UP_TO, add_terms
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.jit import kernel

EVENT = 4  # the column of a candidate's own position, after its four cuts


@kernel
def count_stars(
    time: Floats,
    limit: Floats,
    ends: tuple[Ids, Ids, Ids],
    of_node: Ids,
    of_pair: Ids,
    on_pair: Counts,
    stars: Counts,
    candidates: Ids,
) -> int:
    """Near events share a pair. The far one is on it too, or joins a centre to a third node.

    `ends` is each event's source, target and pair, and `limit` the last time within its delta.
    `of_node` and `of_pair` count events by [cut, direction]; at a centre, direction 0 is outward.
    Events whose two nodes both meet another within delta may be in triangles. They go to
    `candidates`, with the positions of their cuts, and their number is returned.
    """
    source, target, pair = ends
    near, far = np.empty((4, 2), np.int64), np.empty((4, 2), np.int64)
    expired, before, up_to, in_reach, found = 0, 0, 0, 0, 0
    for k in range(len(time)):
        while in_reach < len(time) and time[in_reach] <= limit[k]:
            if in_reach % FETCHED == 0:
                far[0, 0] = _read_ahead(ends, in_reach, of_node, of_pair)
            in_reach = _pass(ends, in_reach, IN_REACH, of_node, of_pair)
        while up_to < len(time) and time[up_to] <= time[k]:
            up_to = _pass(ends, up_to, UP_TO, of_node, of_pair)
        while time[before] < time[k]:
            before = _pass(ends, before, BEFORE, of_node, of_pair)
        while limit[expired] < time[k]:
            expired = _pass(ends, expired, EXPIRED, of_node, of_pair)

        i, j = np.uint32(source[k]), np.uint32(target[k])
        both_ways, own = np.uint32(pair[k] >> 1), pair[k] & 1
        around = _between(of_pair, both_ways, EXPIRED, IN_REACH)
        row = candidates[found]
        row[EXPIRED], row[BEFORE], row[UP_TO], row[IN_REACH] = expired, before, up_to, in_reach
        row[EVENT] = k
        found += around < min(
            _between(of_node, i, EXPIRED, IN_REACH), _between(of_node, j, EXPIRED, IN_REACH)
        )
        if around == _between(of_pair, both_ways, BEFORE, UP_TO):
            continue
        for inward in range(2):
            centre = j if inward else i
            for cut in range(4):
                for way in range(2):
                    near[cut, way] = of_pair[both_ways, cut, way ^ own ^ inward]
                    far[cut, way] = of_node[centre, cut, way] - near[cut, way]
            add_terms(stars, inward, near, far, 0)
            if inward == own:  # the pair's lower node
                add_terms(on_pair, inward, near, near, 0)
    return found


@kernel(lean=True)
def _read_ahead(ends: tuple[Ids, Ids, Ids], first: int, of_node: Ids, of_pair: Ids) -> int:
    source, target, pair = ends
    read = 0
    for k in range(first, min(first + FETCHED, len(pair))):
        read += of_node[np.uint32(source[k]), IN_REACH, 0] + of_node[np.uint32(target[k]), 0, 0]
        read += of_pair[np.uint32(pair[k] >> 1), IN_REACH, 0]
    return read


@kernel(lean=True)
def _pass(ends: tuple[Ids, Ids, Ids], k: int, cut: int, of_node: Ids, of_pair: Ids) -> int:
    source, target, pair = ends
    of_node[np.uint32(source[k]), cut, 0] += 1
    of_node[np.uint32(target[k]), cut, 1] += 1
    of_pair[np.uint32(pair[k] >> 1), cut, pair[k] & 1] += 1
    return k + 1


@kernel(lean=True)
def _between(counts: Ids, row: np.uint32, early: int, late: int) -> int:
    return (
        counts[row, late, 0] + counts[row, late, 1] - counts[row, early, 0] - counts[row, early, 1]
    )
