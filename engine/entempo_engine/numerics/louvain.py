"""Louvain communities of a large graph (Blondel et al. 2008), visiting nodes in their order.

Gains are in single precision, and ties go to the lowest number. Both are as in scikit-network 0.33,
so that a seed gives the same blocks as in fits that were stored with that library's.
"""

import numpy as np
from scipy.sparse import csr_matrix

from entempo_engine.numerics.arrays import Counts
from entempo_engine.numerics.jit import kernel

_LEAST_GAIN = 1e-3  # in modularity, for one more sweep or one more level


def louvain(counts: csr_matrix, resolution: float) -> Counts:
    """The community of each node of a symmetric matrix."""
    strength = counts @ np.ones(counts.shape[0])
    graph, share = counts / counts.data.sum(), strength / strength.sum()
    of_node = np.arange(len(share))
    while True:
        links = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
        weights, loops, shares = (
            a.astype(np.float32) for a in (graph.data, graph.diagonal(), share)
        )
        community = np.arange(len(share))
        gain = _move_nodes(*links, weights, loops, shares, np.float32(resolution), community)
        used, community = np.unique(community, return_inverse=True)
        of_node = community[of_node]
        if gain <= _LEAST_GAIN or len(used) == 1:
            return of_node
        members = csr_matrix((np.ones(len(share)), community, np.arange(len(share) + 1)))
        graph, share = members.T.tocsr() @ (graph @ members), members.T @ share


@kernel
def _move_nodes(
    starts: Counts,
    neighbours: Counts,
    weights: np.ndarray,
    loops: np.ndarray,
    share: np.ndarray,
    resolution: np.float32,
    community: Counts,
) -> np.float32:
    """Move each node to the neighbouring community c that is worth most, until little is gained.

    To node i, c is worth 2 w(i, c) - 2 resolution share(i) share(c), with i taken out of c.
    """
    zero, n_nodes = np.float32(0), len(share)
    held, linked = share.copy(), np.zeros(n_nodes, np.float32)
    met = np.empty(n_nodes, np.int64)
    gain = zero
    while True:
        in_sweep = zero
        for node in range(n_nodes):
            n_met = 0
            for link in range(starts[node], starts[node + 1]):
                other = community[neighbours[link]]
                if linked[other] == 0:
                    met[n_met], n_met = other, n_met + 1
                linked[other] += weights[link]
            own, expected = community[node], resolution * share[node]
            staying = _worth(linked[own] - loops[node], expected * (held[own] - share[node]))
            best, most = own, zero
            for other in met[:n_met]:
                more = _worth(linked[other], expected * held[other]) - staying
                if other != own and more > 0 and (more > most or (more == most and other < best)):
                    best, most = other, more
                linked[other] = 0
            if best != own:
                community[node], in_sweep = best, in_sweep + most
                held[own] -= share[node]
                held[best] += share[node]
        gain += in_sweep
        if in_sweep <= np.float32(_LEAST_GAIN):
            return gain


@kernel(inline=True)
def _worth(linked: np.float32, expected: np.float32) -> np.float32:
    return linked + linked - expected - expected
