"""Motif-excitation models for tests, made by hand or fitted, and events with planted motifs."""

import numpy as np

from entempo_engine.events import Events
from entempo_engine.excitations.motif_excitation.fit import fit_motif_excitation
from entempo_engine.model import ModelSpec
from entempo_engine.model.choice import Choice, terms
from entempo_engine.progress import SILENT
from tests.fitted_layers import fitted_layers
from tests.naive.design import allowed


def every_term(events, beta=(0.0, 0.01, 0.3, 4.0), seed=0):
    """A choice with weight on every decay of every term that the events' design allows."""
    rng, motif = np.random.default_rng(seed), terms(events.directed).motif
    weights = rng.random((len(motif), len(beta))) * np.maximum(beta, 0.02)
    weights[np.isin(motif, [1, 4, 5] if events.possible.bipartite else [])] = 0.0
    popularity = rng.lognormal(0, 1, (2, events.n_nodes))
    return Choice(weights, np.array(beta), popularity if events.directed else popularity[[0, 0]])


def motif_model(window, time="hawkes", marks="block", kappa=0.01):
    layers = fitted_layers(window, [time], [marks], kappa)
    return next(fit_motif_excitation(layers, [ModelSpec(time, marks, "motifs")], SILENT))


def dense_marks(marks):
    source, target = np.indices((marks.n_nodes, marks.n_nodes)).reshape(2, -1)
    matrix = marks.probability(source, target).reshape(marks.n_nodes, -1)
    return matrix if marks.directed else np.triu(matrix)


def planted(rho, beta, seed, span, nodes=80, pair_spread=0.0):
    """By branching: each event has Poisson(rho[motif, decay]) follow-ups after Exp(beta) delays.

    The background has rate 1, on pairs by the product of uneven activities, by which third nodes
    are drawn too. `pair_spread` makes pairs uneven as well. Two motifs mean undirected events.
    """
    rng, rho, directed = np.random.default_rng(seed), np.array(rho, float), len(rho) == 6
    receiving, sending = rng.lognormal(0, 0.7, (2, nodes))[[0, int(directed)]]
    weight = np.outer(sending, receiving) * allowed(range(nodes))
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
