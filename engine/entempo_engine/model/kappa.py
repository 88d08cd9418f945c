"""Chooses kappa, the uniform share of test marks, by validation inside the training window."""

from collections.abc import Callable, Sequence

import numpy as np

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.events.window import DEFAULT_FRACTION
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import Progress

DEFAULT_KAPPA = 0.01
FEWEST_VALIDATION_EVENTS = 10
_BISECTIONS = 30


def validated_kappas(
    training: Events,
    layers: Sequence[str],
    blocks_of: Callable[[Events], Blocks],
    progress: Progress,
) -> dict[tuple[str, bool], float] | None:
    """For each (layer, conditional), the kappa that best predicts the last fifth of training
    from a fit to the rest. None when that fifth is too small to tell."""
    n_fitted = training.count_until(
        training.time[max(int(DEFAULT_FRACTION * len(training)) - 1, 0)]
    )
    if len(training) - n_fitted < FEWEST_VALIDATION_EVENTS:
        return None
    fitted = training.first(n_fitted)
    blocks = blocks_of(fitted)
    held_out = training.source[n_fitted:], training.target[n_fitted:]
    kappas = {}
    for name in layers:
        joint = MARK_LAYERS[name].fit(fitted, blocks, progress).marks
        for marks in (joint, joint.conditional()) if training.directed else (joint,):
            uniform = training.possible.uniform(marks.per_sender)[held_out[0]]
            kappas[name, marks.per_sender] = _best_share(marks.probability(*held_out) / uniform)
    return kappas


def _best_share(lift: Floats) -> float:
    """Maximise sum log((1 - kappa) lift + kappa) + log kappa, where lift = p / uniform p.

    The last term is one imagined event that only uniform marks explain. It keeps kappa above 0,
    where a single new pair in the test window would be impossible.
    """
    low, high = 0.0, 1.0
    for _ in range(_BISECTIONS):
        kappa = (low + high) / 2
        slope = np.sum((1 - lift) / (lift + kappa * (1 - lift))) + 1 / kappa
        low, high = (kappa, high) if slope > 0 else (low, kappa)
    return float(f"{high:.4g}")
