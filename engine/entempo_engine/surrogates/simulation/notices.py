"""Caveats that hold for any use of simulated events."""

import math

from entempo_engine.models import Model
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.reporting.report import Notice

_FAR_FROM_OBSERVED = 0.2


def stability_notices(model: Model, table: str | None = None) -> list[Notice]:
    if model.stable:
        return model.refit_notices
    message = (
        f"{model.spec} is unstable: events can have one or more children on average, so activity "
        "need not settle. It was simulated anyway; expect counts to vary widely and grow with time."
    )
    return [*model.refit_notices, Notice("unstable_model", message, table)]


def count_notices(counts: Floats | Counts, observed: int, window: str, table: str) -> list[Notice]:
    """From each replicate's number of events in the training or test window."""
    simulated = float(counts.mean())
    error = float(counts.std(ddof=1)) / len(counts) ** 0.5 if len(counts) > 1 else math.inf
    if abs(simulated - observed) <= max(_FAR_FROM_OBSERVED * observed, 2 * error):
        return []
    message = (
        f"Replicates of the {window} window average {simulated:,.0f} events, against {observed:,} "
        "in the data. Motif rates rise with the number of events, so part of any difference in "
        "rates comes from that."
    )
    return [Notice("event_count_differs", message, table)]
