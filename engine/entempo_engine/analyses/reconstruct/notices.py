"""What a reader of a reconstruction should know before trusting it."""

from collections.abc import Iterator

import numpy as np

from entempo_engine.events import Events
from entempo_engine.models.ties.cells import MAJOR_BLOCKS
from entempo_engine.models.ties.checks import REJECTED, failed
from entempo_engine.models.ties.em import MAX_ITERATIONS
from entempo_engine.models.ties.fitting import LatentFit
from entempo_engine.models.ties.odds import Odds
from entempo_engine.models.ties.predictive import Check
from entempo_engine.reporting.report import Notice


def fit_notices(odds: Odds) -> Iterator[Notice]:
    fit = odds.fit
    if not fit.separated:
        reason = (
            f"one {fit.process.name} process for all pairs explains them about as well as two"
            if fit.histories.repeats
            else "no pair repeats an event at a later time"
        )
        outcome = (
            "The probabilities rest on the survey alone."
            if odds.informed
            else "No network is reported, and every probability is null. A longer record may show "
            "one, and so may a calibration on a survey."
        )
        message = f"These events cannot separate tied pairs from untied ones: {reason}. {outcome}"
        yield Notice("cannot_separate_states", message, "ties")
    if not fit.climb.converged:
        message = f"EM was still rising after {MAX_ITERATIONS} iterations: the states overlap."
        yield Notice("not_converged", message, "parameters")
    if fit.prior.blocks is not None:
        yield from fit.prior.blocks.notices
    if (n_blocks := len(fit.prior.cells.names)) > MAJOR_BLOCKS:
        message = (
            f"There are {n_blocks:,} blocks. Pairs between two blocks that are not both among the "
            f"{MAJOR_BLOCKS} largest share one row, whose blocks are null."
        )
        yield Notice("blocks_pooled", message, "silent_pairs", minor=True)


def check_notices(
    events: Events, fit: LatentFit, checks: dict[str, Check], calibrated: bool
) -> Iterator[Notice]:
    if (names := failed(checks)) and fit.separated:
        doubtful = (
            "The probabilities are calibrated and do not rely on it, but its two rates are rough."
            if calibrated
            else "Its probabilities may be too sure: the table reliability shows by how much."
        )
        message = (
            f"The model fails these checks at {REJECTED:.0%}: {', '.join(names)}. {doubtful} "
            "The process hawkes allows for bursts, and negative_binomial for uneven pairs."
        )
        yield Notice("model_rejected", message, "goodness_of_fit", minor=calibrated)
    pairs = fit.histories.pairs
    repeats = np.diff(events.time[pairs.order], prepend=0.0) == 0
    repeats[pairs.starts[:-1]] = False
    if repeated := np.count_nonzero(repeats):
        message = (
            f"{repeated:,} events repeat their pair's previous instant. Each counts as an event, "
            "and its gap of 0 counts against time rescaling. The subset's merge_gap of 0 counts "
            "them once."
        )
        yield Notice("simultaneous_events", message, "rescaled_times")
