"""Bursts by their definition, from every couple of events."""

from itertools import combinations

import networkx as nx


def bursts(events, delta, directed, period=lambda time: 0, acts=True):
    """Each burst as its start, and its (delay, source, target) in order. Events are (t, i, j)."""
    graph = nx.empty_graph(len(events))
    for (a, (s, i, j)), (b, (t, k, m)) in combinations(enumerate(events), 2):
        in_run = {i, j} == {k, m} and abs(t - s) <= delta and period(s) == period(t)
        if in_run or (acts and directed and s == t and i == k):
            graph.add_edge(a, b)
    found = [sorted(events[k] for k in members) for members in nx.connected_components(graph)]
    return [(each[0][0], tuple((t - each[0][0], i, j) for t, i, j in each)) for each in found]
