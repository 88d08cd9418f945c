"""The model's goodness of fit, by the name of the table that plots each check."""

import numpy as np

from entempo_engine.models.ties.odds import Posterior
from entempo_engine.models.ties.predictive import Check, check_degrees, check_pair_counts
from entempo_engine.models.ties.rescaling import check_rescaled_time
from entempo_engine.progress import Progress

REJECTED = 0.01


def run_checks(posterior: Posterior, seed: int, progress: Progress) -> dict[str, Check]:
    counts, degrees, times = np.random.default_rng(seed).spawn(3)
    progress.step("Checking the fit")
    return {
        "pair_counts": check_pair_counts(posterior, counts),
        "degrees": check_degrees(posterior, degrees, progress),
        "rescaled_times": check_rescaled_time(posterior.fit, times, progress),
    }


def failed(checks: dict[str, Check]) -> list[str]:
    return [name for name, check in checks.items() if (check.p or 0) < REJECTED]
