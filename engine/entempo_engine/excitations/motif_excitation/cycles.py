"""Daily and weekly rhythms of the background, for events whose times are dates."""

from decimal import Decimal

import numpy as np

from entempo_engine.events.clock import UNITS_PER_SECOND
from entempo_engine.events.window import Window
from entempo_engine.time_layers.rate import Cycle

HOURS = {"daily": 24, "weekly": 168}

_LEAST_REPEATS = 2
_MOST_HOURS = 10**6
_DOUBT = 5.0  # imagined events in each hour, at the rate that a simpler rhythm gives it


def fit_cycles(training: Window) -> dict[str, Cycle]:
    """The rhythms that the window is long enough to show, as smoothed rates by UTC hour."""
    clock, time = training.events.clock, training.events.time
    if clock.unix_unit is None:
        return {}
    hour = 3600 * UNITS_PER_SECOND[clock.unix_unit]
    cycles, simpler = {}, np.ones(1)
    for name, slots in HOURS.items():
        if not _LEAST_REPEATS * slots <= training.split / hour <= _MOST_HOURS:
            break
        period = slots * hour
        flat = Cycle(float(period), float(Decimal(clock.origin) % period), np.ones(slots))
        edges = np.concatenate([[0.0], flat.edges(0.0, training.split), [training.split]])
        watched = np.bincount(flat.slot((edges[:-1] + edges[1:]) / 2), np.diff(edges), slots)
        prior = np.resize(simpler, slots)
        expected = prior * watched * len(time) / training.split
        counts = np.bincount(flat.slot(time), minlength=slots)
        factors = prior * (counts + _DOUBT) / (expected + _DOUBT)
        simpler = factors / factors.mean()
        cycles[name] = Cycle(flat.period, flat.phase, simpler)
    return cycles
