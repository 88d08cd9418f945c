"""The `hawkes` time layer of motif excitation: a ladder of decays on the activity clock."""

import numpy as np

from entempo_engine.events.activity import ActivityClock
from entempo_engine.events.window import Window
from entempo_engine.excitations.motif_excitation.mixture import Mixture, some_rows
from entempo_engine.model.ladder import LadderRate, decayed_sums, exposures, ladder
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import Progress

_SLOWEST = 32.0  # beta times the span
_SLOWEST_IN_PIECES = 128.0
_MOST_PIECES = 16
_EVENTS_FOR_PIECE = 200


def fit_rates(training: Window, progress: Progress) -> tuple[LadderRate, LadderRate]:
    """The rate within the training window, and the one that predicts.

    With one baseline, a log's rise and fall passes for self-excitation close to 1, and simulations
    die out or explode. So within the window the baseline is constant in pieces, cut at equal
    times and at equal counts. Pieces say nothing of later times, for which there is one baseline.
    """
    events = training.events
    clock = ActivityClock.fit(events, training.split, every_event=True)
    tau, span = clock.tau(events.time), float(clock.tau(training.split))
    beta = ladder(tau, events.slack, _SLOWEST / span)
    rows = some_rows(0, len(tau))
    children = exposures(tau, beta, span)
    bursts = decayed_sums(tau, beta, np.diag(beta), rows)

    def fit(starts: Floats, rungs: slice) -> LadderRate:
        piece = np.searchsorted(starts[1:], tau[rows], "right")
        cost = np.append(np.diff(starts, append=span), np.maximum(children[rungs], 1e-9))
        design = np.vstack([piece == np.arange(len(starts))[:, None], bursts[rungs]])
        design = (design * (span / cost)[:, None]).astype(np.float32, order="C")
        totals, total_of = np.ones((1, len(rows)), np.float32), np.zeros(len(cost), np.int32)
        steady = np.arange(len(cost)) < len(starts)
        theta = Mixture(design, totals, total_of, steady | True, steady).solve(progress).theta
        weights = len(tau) * theta / theta.sum() / cost
        return LadderRate(clock, starts, weights[steady], weights[~steady], beta[rungs])

    pieces = int(np.clip(len(tau) // _EVENTS_FOR_PIECE, 1, _MOST_PIECES))
    cuts = np.arange(pieces) / pieces
    starts = np.union1d(span * cuts, tau[(len(tau) * cuts).astype(int)])
    starts = starts[np.diff(starts, append=span) > 1e-6 * span]
    starts[0] = 0.0
    slowest = np.searchsorted(beta, _SLOWEST_IN_PIECES / span) - 1 if pieces > 1 else 0
    return fit(starts, slice(slowest, None)), fit(np.zeros(1), slice(None))
