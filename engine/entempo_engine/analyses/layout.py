"""Where the nodes of a network stand in a picture."""

import numpy as np

from entempo_engine.numerics.arrays import Floats

_SEED = 0  # fixed, so that one network always has one picture
_STEPS = 100
_GRAVITY = 0.15


def force_layout(weights: Floats) -> Floats:
    """x and y within [-1, 1], by Fruchterman and Reingold. For a few hundred nodes at most."""
    import networkx as nx  # slow to import

    attraction = np.pad(weights, (0, 1))
    # Without this a dense network collapses to a dot, and the busiest nodes to its middle.
    scale = np.sqrt(np.maximum(attraction.sum(axis=1), 1))
    attraction /= np.outer(scale, scale)
    # One more node holds all the others, or those without a shown partner would fly off.
    attraction[-1, :-1] = attraction[:-1, -1] = _GRAVITY
    graph = nx.from_numpy_array(attraction)
    places = nx.spring_layout(graph, iterations=_STEPS, seed=_SEED, method="force")
    return nx.rescale_layout(np.array([places[node] for node in range(len(weights))]))
