"""Events with known follow-ups, from a branching process that shares no code with the model."""

import numpy as np
from numpy.typing import ArrayLike

from entempo_engine.events import Events


def planted(
    rho: ArrayLike,
    beta: list[float],
    seed: int,
    span: float,
    nodes: int = 80,
    pair_spread: float = 0.0,
) -> Events:
    """By branching: each event has Poisson(rho[motif, decay]) follow-ups after Exp(beta) delays.

    The background has rate 1, on pairs by the product of uneven activities, by which third nodes
    are drawn too. `pair_spread` makes pairs uneven as well. Two motifs mean undirected events.
    """
    rng, rho = np.random.default_rng(seed), np.array(rho, float)
    directed = len(rho) == 6
    receiving, sending = rng.lognormal(0, 0.7, (2, nodes))[[0, int(directed)]]
    weight = np.outer(sending, receiving) * (1 - np.eye(nodes))
    weight *= rng.lognormal(0, pair_spread, weight.shape)
    ends = np.divmod(
        rng.choice(nodes**2, rng.poisson(span), p=weight.ravel() / weight.sum()), nodes
    )
    generations = [(span * rng.random(len(ends[0])), *ends)]
    while len(generations[-1][0]):
        children = rng.poisson(rho.sum(), len(generations[-1][0]))
        time, i, j = (np.repeat(column, children) for column in generations[-1])
        kind = rng.choice(rho.size, len(time), p=rho.ravel() / rho.sum() if rho.any() else None)
        motif, decay = np.divmod(kind, len(beta))
        motif = motif if directed else motif * rng.choice([2, 4], len(time))
        k = i.copy()
        while (clash := (k == i) | (k == j)).any():
            for activity, motifs in (receiving, [0, 1, 2, 4]), (sending, [3, 5]):
                again = clash & np.isin(motif, motifs)
                k[again] = rng.choice(nodes, again.sum(), p=activity / activity.sum())
        time = time + rng.exponential(1 / np.take(beta, decay))
        child = time, np.choose(motif, [i, j, i, k, j, k]), np.choose(motif, [j, i, k, j, k, i])
        generations.append(tuple(column[time < span] for column in child))
    time, source, target = (np.concatenate(column) for column in zip(*generations, strict=True))
    return Events.from_arrays(source, target, time, directed=directed)
