"""Triangles of events, from the static triangles of short, overlapping stretches of time.

A stretch is one delta and the delta after it. Its triples, less those that lie wholly in its
second part, are the triples that start in its first. In each static triangle the busiest pair
holds the far event and is only searched, so m events in T triangles cost m sqrt(T) searches at
worst (Paranjape, Benson and Leskovec, 2017).
"""

from typing import NamedTuple

import numpy as np

from entempo_engine.motifs.three_events.stars import EVENT
from entempo_engine.motifs.three_events.terms import IN_REACH, add_terms
from entempo_engine.numerics.arrays import Counts, Ids
from entempo_engine.numerics.jit import kernel

_NONE = -1
# An edge's row: its pair, its end of lower and of higher degree, the lower end's next edge, and
# where its events start and stop in the timeline.
_PAIR, _LOW, _HIGH, _NEXT, _START, _STOP = range(6)
# A node's row: its degree, its first edge to a higher node, and its edge from the node in hand.
_DEGREE, _FIRST_EDGE, _CLOSING = range(3)
# A row of the timeline: a candidate, its event, and how many earlier rows run to the higher label.
_CANDIDATE, _POSITION, _ASCENDING = range(3)


class Graph(NamedTuple):
    """Room for the static graph of one stretch, with its events edge by edge in `timeline`."""

    edges: Ids
    nodes: Ids
    edge_of_pair: Ids
    timeline: Ids
    near: Counts
    far: Counts

    @classmethod
    def room(cls, n_events: int, n_nodes: int, n_pairs: int) -> "Graph":
        return cls(
            np.empty((min(n_events, n_pairs), 6), np.int32),
            np.tile(np.array([0, _NONE, _NONE], np.int32), (n_nodes, 1)),
            np.zeros(n_pairs, np.int32),
            np.zeros((n_events + 1, 3), np.int32),
            *np.empty((2, 4, 2), np.int64),
        )


@kernel(lean=True)
def count_triangles(
    ends: tuple[Ids, Ids, Ids], candidates: Ids, graph: Graph, totals: Counts
) -> None:
    """Add whole stretches to `totals[0]`, and their second parts to `totals[1]`.

    Near events meet at an apex, and direction 0 leaves it. The far event's direction 0 runs from
    the other node of the first near event to that of the second.
    """
    start, count = 0, len(candidates)
    while start < count:
        middle = start + 1
        while middle < count and candidates[middle, EVENT] < candidates[start, IN_REACH]:
            middle += 1
        stop = middle
        while stop < count and candidates[stop, EVENT] < candidates[middle - 1, IN_REACH]:
            stop += 1
        for part in range(2):
            first = middle if part else start
            if stop - first < 3:
                break
            n_edges = _build(ends, candidates, first, stop, graph)
            if not _visit_triangles(ends[0], candidates, n_edges, graph, totals[part]):
                break
        start = middle


@kernel(lean=True)
def _build(ends: tuple[Ids, Ids, Ids], candidates: Ids, start: int, stop: int, graph: Graph) -> int:
    source, target, pair = ends
    edges, nodes, timeline, n_edges = graph.edges, graph.nodes, graph.timeline, 0
    for k in candidates[start:stop, EVENT]:
        edge = graph.edge_of_pair[pair[k] >> 1]
        if edge >= n_edges or edges[edge, _PAIR] != pair[k] >> 1:  # left by an earlier stretch
            edge = graph.edge_of_pair[pair[k] >> 1] = n_edges
            edges[edge, _PAIR], edges[edge, _STOP] = pair[k] >> 1, 0
            edges[edge, _LOW], edges[edge, _HIGH] = source[k], target[k]
            nodes[source[k], _DEGREE] += 1
            nodes[target[k], _DEGREE] += 1
            n_edges += 1
        edges[edge, _STOP] += 1
    filled = 0
    for edge in range(n_edges):
        low, high = edges[edge, _LOW], edges[edge, _HIGH]
        if (nodes[low, _DEGREE], low) > (nodes[high, _DEGREE], high):
            low, high = high, low
        edges[edge, _LOW], edges[edge, _HIGH] = low, high
        edges[edge, _NEXT], nodes[low, _FIRST_EDGE] = nodes[low, _FIRST_EDGE], edge
        size = edges[edge, _STOP]
        edges[edge, _START] = edges[edge, _STOP] = filled
        filled += size
    for candidate in range(start, stop):
        k = candidates[candidate, EVENT]
        edge = graph.edge_of_pair[pair[k] >> 1]
        row = edges[edge, _STOP]
        timeline[row, _CANDIDATE], timeline[row, _POSITION] = candidate, k
        timeline[row + 1, _ASCENDING] = 1 - (pair[k] & 1)
        edges[edge, _STOP] += 1
    for row in range(filled):
        timeline[row + 1, _ASCENDING] += timeline[row, _ASCENDING]
    return n_edges


@kernel(lean=True)
def _visit_triangles(
    source: Ids, candidates: Ids, n_edges: int, graph: Graph, totals: Counts
) -> bool:
    """Each once, from its node of lowest degree. Clears the nodes, and says if there was any."""
    edges, nodes, found = graph.edges, graph.nodes, False
    for first in range(n_edges):
        if nodes[edges[first, _LOW], _FIRST_EDGE] != first or edges[first, _NEXT] == _NONE:
            continue
        _mark(graph, first, True)
        one = first
        while one != _NONE:
            two = nodes[edges[one, _HIGH], _FIRST_EDGE]
            while two != _NONE:
                three = nodes[edges[two, _HIGH], _CLOSING]
                if three != _NONE:
                    _add_triangle(source, candidates, one, two, three, graph, totals)
                    found = True
                two = edges[two, _NEXT]
            one = edges[one, _NEXT]
        _mark(graph, first, False)
    for edge in range(n_edges):
        low, high = edges[edge, _LOW], edges[edge, _HIGH]
        nodes[low, _DEGREE], nodes[high, _DEGREE], nodes[low, _FIRST_EDGE] = 0, 0, _NONE
    return found


@kernel(lean=True)
def _mark(graph: Graph, edge: int, closing: bool) -> None:
    while edge != _NONE:
        graph.nodes[graph.edges[edge, _HIGH], _CLOSING] = edge if closing else _NONE
        edge = graph.edges[edge, _NEXT]


@kernel(lean=True)
def _add_triangle(
    source: Ids, candidates: Ids, one: int, two: int, busiest: int, graph: Graph, totals: Counts
) -> None:
    edges = graph.edges
    for _ in range(2):
        if edges[one, _STOP] - edges[one, _START] > edges[busiest, _STOP] - edges[busiest, _START]:
            one, busiest = busiest, one
        one, two = two, one
    apex = edges[one, _LOW]
    if apex != edges[two, _LOW] and apex != edges[two, _HIGH]:
        apex = edges[one, _HIGH]
    for _ in range(2):
        own, other = (
            edges[one, _LOW] + edges[one, _HIGH] - apex,
            edges[two, _LOW] + edges[two, _HIGH] - apex,
        )
        for row in range(edges[one, _START], edges[one, _STOP]):
            cuts = candidates[graph.timeline[row, _CANDIDATE]]
            _count_at_cuts(graph, two, cuts, apex > other, graph.near)
            _count_at_cuts(graph, busiest, cuts, own > other, graph.far)
            add_terms(totals, int(source[cuts[EVENT]] != apex), graph.near, graph.far, 1)
        one, two = two, one


@kernel(lean=True)
def _count_at_cuts(graph: Graph, edge: int, cuts: Ids, descending: bool, counts: Counts) -> None:
    """The edge's events before each cut, by direction, up to a constant that cancels."""
    timeline, row, stop = (
        graph.timeline,
        np.int64(graph.edges[edge, _START]),
        graph.edges[edge, _STOP],
    )
    for cut in range(4):
        left = stop - row if row < stop and timeline[row, _POSITION] < cuts[cut] else 0
        while left:
            half = left >> 1
            earlier = timeline[row + half, _POSITION] < cuts[cut]
            row, left = (row + half + 1, left - half - 1) if earlier else (row, half)
        counts[cut, int(descending)] = timeline[row, _ASCENDING]
        counts[cut, 1 - int(descending)] = row - timeline[row, _ASCENDING]
