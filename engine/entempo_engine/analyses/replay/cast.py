"""Who is shown: the busiest nodes and blocks of the training window, and where the nodes stand."""

from dataclasses import dataclass

import numpy as np

from entempo_engine.events import Events
from entempo_engine.numerics.arrays import Counts, Floats, Labels

_LAYOUT_SEED = 0  # fixed, so that every replay of a fit has the same picture
_LAYOUT_STEPS = 100
_GRAVITY = 0.15


@dataclass(frozen=True, eq=False)
class Ranking:
    """Groups of nodes, busiest first. `of_node` is the rank of a node's group from 0, or -1."""

    members: Counts
    names: Labels
    train_events: Counts
    of_node: Counts

    @classmethod
    def of(cls, training: Events, group: np.ndarray, names: Labels, most: int) -> "Ranking":
        """An event counts once for each of its two ends."""
        activity = np.bincount(group, training.strength, len(names)).astype(np.int64)
        members = np.argsort(-activity, kind="stable")[:most]
        rank = np.full(len(names), -1)
        rank[members] = np.arange(len(members))
        return cls(members, names[members], activity[members], rank[group])

    def __len__(self) -> int:
        return len(self.members)


def force_layout(training: Events, nodes: Ranking) -> Floats:
    """x and y within [-1, 1] for each ranked node, by a spring layout weighted by events."""
    import networkx as nx  # slow to import

    pairs = training.pairs
    source, target = nodes.of_node[pairs.source], nodes.of_node[pairs.target]
    shown = (source >= 0) & (target >= 0)
    counts = np.zeros((len(nodes) + 1, len(nodes) + 1))
    counts[source[shown], target[shown]] = pairs.count[shown]
    attraction = np.sqrt(counts + counts.T)
    # Without this a dense network collapses to a dot, and the busiest nodes to its middle.
    scale = np.sqrt(np.maximum(attraction.sum(axis=1), 1))
    attraction /= np.outer(scale, scale)
    # One more node holds all the others, or those without a shown partner would fly off.
    attraction[-1, :-1] = attraction[:-1, -1] = _GRAVITY
    graph = nx.from_numpy_array(attraction)
    places = nx.spring_layout(graph, iterations=_LAYOUT_STEPS, seed=_LAYOUT_SEED, method="force")
    return nx.rescale_layout(np.array([places[node] for node in range(len(nodes))]))
