"""Time rescaling: a fitted layer's gaps as values that are uniform if the layer is right."""

import math

import numpy as np

from entempo_engine.events.window import Window
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.uniformity import uniform_gaps
from entempo_engine.time_layers.rate import TimeRate

_BIAS_PER_ROOT_EVENT = 0.2


def rescaled_gaps(rate: TimeRate, training: Window) -> Floats:
    """Globally, u = 1 - exp(-integral) between consecutive events.

    Per sender, u = 1 - (1 - integral / L)^n, for n events and a whole integral L, with the first
    gap from 0: given n, a Poisson sender's events are uniform, and this is the law of their gaps.
    """
    events, width = training.events, rate.split / rate.baseline.shape[1]
    groups, before = rate.groups(events), (rate.baseline.cumsum(axis=1) - rate.baseline) * width
    gaps, whole = _integrals(
        events.time, groups, rate.split, rate.baseline, before, rate.eta, rate.beta
    )
    if not rate.per_sender:
        return uniform_gaps(gaps[1:])
    with np.errstate(divide="ignore"):  # a lone event at the split has the whole integral
        logs = np.log1p(-np.minimum(gaps / whole[groups], 1.0))
    return uniform_gaps(-logs * events.out_strength[groups])


def fitting_allowance(rate: TimeRate, training: Window) -> float:
    """How far fitting many Hawkes senders can move the pooled KS statistic of a true model.

    Each sender's error has the same sign, because eta cannot be negative, so pooling does not
    average it away. In simulations it moved up to 0.15 sqrt(n) of a sender's n gaps, or about one
    gap for the smallest senders.
    """
    if not rate.per_sender or rate.branching == 0:
        return 0.0
    counts = training.events.out_strength
    moved = np.maximum(_BIAS_PER_ROOT_EVENT * np.sqrt(counts[counts > 0]), 1.0)
    return float(moved.sum()) / training.n_train


@kernel
def _integrals(
    time: Floats, groups: Ids, end: float, level: Floats, before: Floats, eta: Floats, beta: Floats
) -> tuple[Floats, Floats]:
    """The integral of each event's group's rate since that group's last event, and up to `end`.

    `before` is the baseline's integral up to each bin. An event owes eta children, and a gap of
    length d brings a share 1 - exp(-beta d) of all that is owed.
    """
    n_groups, bins = level.shape
    latest, passed, owed = np.zeros(n_groups), np.zeros(n_groups), np.zeros(n_groups)
    gaps, whole = np.empty(len(time)), np.zeros(n_groups)
    for k in range(len(time) + n_groups):
        t, g = (time[k], np.int64(groups[k])) if k < len(time) else (end, k - len(time))
        column = min(int(t * (bins / end)), bins - 1)
        reached = before[g, column] + level[g, column] * (t - column * (end / bins))
        born = -owed[g] * math.expm1(-beta[g] * (t - latest[g])) if owed[g] > 0 else 0.0
        gap = max(reached - passed[g], 0.0) + born
        latest[g], passed[g], owed[g] = t, reached, owed[g] - born + eta[g]
        whole[g] += gap
        if k < len(time):
            gaps[k] = gap
    return gaps, whole
