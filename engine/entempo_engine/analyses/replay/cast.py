"""Who is shown: the busiest nodes and blocks of the training window, and where the nodes stand."""

from dataclasses import dataclass

import numpy as np

from entempo_engine.analyses.layout import force_layout
from entempo_engine.events import Events
from entempo_engine.numerics.arrays import Counts, Floats, Labels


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


def places(training: Events, nodes: Ranking) -> Floats:
    """x and y within [-1, 1] for each ranked node. Pairs with more events stand closer."""
    pairs = training.pairs
    source, target = nodes.of_node[pairs.source], nodes.of_node[pairs.target]
    shown = (source >= 0) & (target >= 0)
    counts = np.zeros((len(nodes), len(nodes)))
    counts[source[shown], target[shown]] = pairs.count[shown]
    return force_layout(np.sqrt(counts + counts.T))
