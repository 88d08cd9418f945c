"""Hand-built processes with known parameters, and fits that hold them."""

import numpy as np

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.events.window import Window
from entempo_engine.models import Fit, Model, ModelSpec, Process
from entempo_engine.surrogates.simulation import simulator_of
from entempo_engine.time_layers.rate import TimeRate


def time_rate(split, baseline, eta=0.0, beta=1.0, after=None):
    """`baseline` is a number, a list of bins, or one such list for each sender."""
    baseline = np.atleast_2d(np.array(baseline, float))
    groups = len(baseline)
    after = baseline.mean(axis=1) if after is None else after
    after, eta, beta = (np.full(groups, values, float) for values in (after, eta, beta))
    return TimeRate(groups > 1, float(split), baseline, after, eta, beta)


def window_of(events, n_nodes, split, end, directed=True):
    """From (time, source, target) in time order, with times and nodes kept exactly as given."""
    time, source, target = np.array(events, float).T.copy()
    labels = np.array([f"n{node:03}" for node in range(n_nodes)], object)
    ends = source.astype(np.int32), target.astype(np.int32)
    return Window(
        Events(time, *ends, labels, Clock(), PossiblePairs.among(n_nodes, directed)),
        float(split),
        float(end),
    )


def rows(events):
    return list(
        zip(events.time.tolist(), events.source.tolist(), events.target.tolist(), strict=True)
    )


def model_of(spec, process, kappa=0.0):
    return Model(spec, process, kappa, 0, 0.0, None, stable=process.branching < 1)


def fit_of(window, process, others=()):
    """A fit whose featured model is the process, with its twin, its null and any other models."""
    spec = ModelSpec("hawkes", "strength", "reply" if process.replies else "none")
    constant = time_rate(window.split, window.n_train / window.split)
    models = {
        spec.null: Process(constant, process.marks),
        spec.unexcited: Process(process.rate, process.marks),
        spec: process,
        **dict(others),
    }
    nodes = window.events.n_nodes
    blocks = Blocks(np.zeros(nodes, np.int32), np.array(["all"], object), "labels", 0.0)
    return Fit(window, blocks, tuple(model_of(*item) for item in models.items()), (), spec)


def one_draw(model, window, forecast=False, horizon=None, times=None, seed=0, replicate=0):
    simulator = simulator_of(model, window, forecast or horizon is not None, horizon, times)
    return simulator.draw(seed, replicate)
