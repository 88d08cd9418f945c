"""A rate that is constant in each of some equal bins, and the mean rate after the split."""

import math
from dataclasses import replace

from entempo_engine.errors import InputError
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Convergence, Estimate, Notice
from entempo_engine.time_layers.partition import Partition
from entempo_engine.time_layers.rate import TimeFit, TimeSettings, bin_counts

_NO_FORECAST = Notice(
    "nhpp_mean_forecast",
    "The bins of nhpp end at the split. After it the layer uses the mean training rate, so its "
    "test score equals that of poisson.",
    "time_layers",
    minor=True,
)


def fit_nhpp(name: str, groups: Partition, settings: TimeSettings, progress: Progress) -> TimeFit:
    bins = settings.nhpp_bins
    if bins < 1:
        raise InputError("bad_nhpp_bins", f"nhpp_bins is {bins}, but must be at least 1.")
    counts, width = bin_counts(groups.time, groups.span, bins), groups.span / bins
    rate = replace(groups.rate(groups.mean_rate), baseline=counts.reshape(1, -1) / width)
    estimates = tuple(
        Estimate(f"rate_{number}", count / width, math.sqrt(count) / width if count else None)
        for number, count in enumerate(counts.tolist(), 1)
    )
    return TimeFit(name, rate, bins, estimates, (_NO_FORECAST,), Convergence({"bins": bins}))
