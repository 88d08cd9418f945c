"""Motif-excitation models for tests: made by hand, or fitted."""

import numpy as np

from entempo_engine.models import ModelSpec
from entempo_engine.models.choice import Choice, terms
from entempo_engine.models.excitations.motif_excitation.fit import fit_motif_excitation
from entempo_engine.progress import SILENT
from tests.fitted_layers import fitted_layers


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
