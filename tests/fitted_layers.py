"""Time and mark layers fitted to a window, and the reply models built on them."""

import numpy as np

from entempo_engine.blocks import find_blocks
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.models import ModelSpec
from entempo_engine.models.excitations.reply import fit_replies
from entempo_engine.models.layers import LayerFits
from entempo_engine.models.scoring import Scorer
from entempo_engine.progress import SILENT
from entempo_engine.time_layers import TIME_LAYERS


def fitted_layers(window, times=TIME_LAYERS, marks=MARK_LAYERS, kappa=0.01):
    events = window.training.events
    blocks = find_blocks(
        events, labels=dict.fromkeys(events.labels[::2], "a"), resolution=1, seed=0
    )
    time_fits = {name: TIME_LAYERS[name].fit(window.training) for name in ["poisson", *times]}
    mark_fits = {name: MARK_LAYERS[name].fit(events, blocks, SILENT) for name in marks}
    return LayerFits(window, blocks, time_fits, mark_fits, kappa)


def reply_models(layers, times=None):
    specs = [ModelSpec(t, m, "reply") for t in times or layers.time for m in layers.marks]
    return list(fit_replies(layers, specs, SILENT))


def values(fitted):
    return {estimate.name: estimate.value for estimate in fitted.estimates}


def _scorers(window):
    return Scorer(window.events, 0.0, window.split), Scorer(window.events, window.split, window.end)


def time_logliks(rate, window):
    """On the training window and on the test window, like `integrals`."""
    return tuple(scorer.time_part(rate) for scorer in _scorers(window))


def integrals(rate, window):
    return tuple(scorer.integral(rate) for scorer in _scorers(window))


def probabilities(layers, marks, conditional):
    """At every event: plain in training, and mixed with kappa in the test window."""
    forms = (layers.form(marks, conditional, mixed) for mixed in (False, True))
    return np.concatenate(list(map(Scorer.probabilities, _scorers(layers.window), forms)))
