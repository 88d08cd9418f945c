"""Chooses kappa, the uniform share of test marks, by validation inside the training window."""

from collections.abc import Sequence

import numpy as np

from entempo_engine.models.validation import Validation
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import Progress

SMALL_KAPPA = 0.01  # where none is validated: enough to make every pair possible
FEWEST_VALIDATION_EVENTS = 10
_BISECTIONS = 30


def validated_kappas(
    validation: Validation, layers: Sequence[str], progress: Progress
) -> dict[tuple[str, bool], float] | None:
    """For each (layer, conditional), the kappa that best predicts the last quarter of training
    from a fit to the rest. None when that quarter is too small to tell."""
    training, (source, target) = validation.training, validation.held_out
    if len(source) < FEWEST_VALIDATION_EVENTS:
        return None
    kappas = {}
    for name in layers:
        joint = validation.marks(name, progress)
        for marks in (joint, joint.conditional()) if training.directed else (joint,):
            uniform = training.possible.uniform(marks.per_sender)[source]
            lift = marks.probability(source, target) / uniform
            kappas[name, marks.per_sender] = _best_share(lift)
    return kappas


def _best_share(lift: Floats) -> float:
    """Maximise sum log((1 - kappa) lift + kappa) + log kappa, where lift = p / uniform p.

    The last term is a pseudocount: one event that only uniform marks explain. It keeps kappa
    above 0, where a single new pair in the test window would be impossible.
    """
    low, high, gain = 0.0, 1.0, 1 - lift
    for _ in range(_BISECTIONS):
        kappa = (low + high) / 2
        slope = np.sum(gain / (lift + kappa * gain)) + 1 / kappa
        low, high = (kappa, high) if slope > 0 else (low, kappa)
    return float(f"{high:.4g}")
