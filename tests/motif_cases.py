"""Motif-excitation models for tests: made by hand, or fitted."""

import numpy as np

from entempo_engine.excitations.motif_excitation.evidence import Evidence
from entempo_engine.excitations.motif_excitation.fit import fit_motif_excitation
from entempo_engine.model import ModelSpec
from entempo_engine.model.follow_ups import FollowUps
from entempo_engine.progress import SILENT
from tests.fitted_layers import fitted_layers

EVERY_RULE = np.array([0.1, 0.1, 0.1, 0.2, 0.3, 0.2])


def evidence_of(events):
    return Evidence(events, np.arange(events.n_nodes, dtype=np.int32) % 3)


def every_follow_up(events, total=0.6, beta=(0.05, 0.4, 2.0), seed=0):
    """Every motif on every decay, with every rule for third nodes."""
    rho = np.random.default_rng(seed).random((6 if events.directed else 2, len(beta)))
    third = evidence_of(events).third_nodes(EVERY_RULE)
    return FollowUps(total * rho / rho.sum(), np.array(beta), third, events.directed)


def motif_model(window, time="hawkes", marks="block", kappa=0.01):
    layers = fitted_layers(window, [time], [marks], kappa)
    return next(fit_motif_excitation(layers, [ModelSpec(time, marks, "motifs")], SILENT))


def dense_marks(marks):
    source, target = np.indices((marks.n_nodes, marks.n_nodes)).reshape(2, -1)
    matrix = marks.probability(source, target).reshape(marks.n_nodes, -1)
    return matrix if marks.directed else np.triu(matrix)
