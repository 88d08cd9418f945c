"""A constant rate for each group."""

import math

from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Estimate
from entempo_engine.time_layers.partition import Partition
from entempo_engine.time_layers.rate import TimeFit, TimeSettings


def fit_poisson(name: str, groups: Partition, _: TimeSettings, progress: Progress) -> TimeFit:
    count, span = len(groups.time), groups.span
    estimates = (
        () if groups.per_sender else (Estimate("mu", count / span, math.sqrt(count) / span),)
    )
    return TimeFit(
        name, groups.rate(groups.mean_rate), groups.n_active, estimates, groups.notices()
    )
