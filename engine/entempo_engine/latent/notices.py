"""What a reader of a reconstruction should know before trusting it."""

from collections.abc import Iterator

import numpy as np

from entempo_engine.latent.cells import MAJOR_BLOCKS
from entempo_engine.latent.em import MAX_ITERATIONS
from entempo_engine.latent.fitting import LatentFit
from entempo_engine.latent.predictive import Check
from entempo_engine.reporting.report import Notice

_REJECTED = 0.01


def fit_notices(fit: LatentFit) -> Iterator[Notice]:
    if not fit.separated:
        reason = (
            f"one {fit.process.name} process for all pairs explains them about as well as two"
            if fit.histories.repeats
            else "no pair repeats an event at a later time"
        )
        message = (
            f"These events cannot separate tied pairs from untied ones: {reason}. No network is "
            "reported, and every probability is null. A longer record may show one."
        )
        yield Notice("cannot_separate_states", message, "ties")
    if not fit.climb.converged:
        message = f"EM was still rising after {MAX_ITERATIONS} iterations: the states overlap."
        yield Notice("not_converged", message, "parameters")
    if fit.prior.blocks is not None:
        yield from fit.prior.blocks.notices
    if (n_blocks := len(fit.prior.cells.names)) > MAJOR_BLOCKS:
        message = (
            f"There are {n_blocks:,} blocks. Pairs between two blocks that are not both among the "
            f"{MAJOR_BLOCKS} largest share one prior: the row whose blocks are null."
        )
        yield Notice("blocks_pooled", message, "silent_pairs")


def check_notices(fit: LatentFit, checks: dict[str, Check]) -> Iterator[Notice]:
    failed = [name for name, check in checks.items() if (check.p or 0) < _REJECTED]
    if failed and fit.separated:
        message = (
            f"The model fails these checks at {_REJECTED:.0%}: {', '.join(failed)}. Its "
            "probabilities are then likely to be too sure, and the ranking by log_odds is the "
            "safer result. The process hawkes allows for bursts, and negative_binomial for "
            "uneven pairs."
        )
        yield Notice("model_rejected", message, "goodness_of_fit")
    histories = fit.histories
    opening = np.count_nonzero(histories.gap[histories.pairs.starts[:-1]] == 0)
    if repeated := np.count_nonzero(histories.gap == 0) - opening:
        message = (
            f"{repeated:,} events repeat their pair's previous instant. Each counts as an event, "
            "and its gap of 0 counts against time rescaling. The subset's merge_gap of 0 counts "
            "them once."
        )
        yield Notice("simultaneous_events", message, "rescaled_times")
