"""Bins that begin on the hour, at midnight or on the first of a month, wherever the data ends."""

from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np

from entempo_engine.events.clock import UNITS_PER_SECOND, Clock
from entempo_engine.numerics.arrays import Floats

# So many of NumPy's units of time. Each step divides the next, but for weeks.
_STEPS = [
    (count, unit)
    for unit, counts in {
        "s": (1, 5, 15, 30),
        "m": (1, 5, 15, 30),
        "h": (1, 3, 6, 12),
        "D": (1, 7),
        "M": (1, 3),
        "Y": (1, 5, 10, 50),
    }.items()
    for count in counts
]
_SECONDS = {"s": 1, "m": 60, "h": 3600, "D": 86_400, "M": 2_629_746, "Y": 31_556_952}
_A_MONDAY, _A_ROUND_YEAR = np.datetime64("2001-01-01"), np.datetime64("2000")
_SHORTEST_SPAN = 10
_KNOWN_SECONDS = (-6e10, 2.5e11)  # well inside the years 1 to 9999


def calendar_edges(clock: Clock, end: float, most: int) -> Floats | None:
    """The finest boundaries that cut [0, end] into about `most` bins or fewer.

    The first is at or before 0, and the last after `end`. None where the times are no dates.
    """
    if clock.unix_unit is None:
        return None
    per_second, zone = UNITS_PER_SECOND[clock.unix_unit], clock.tzinfo
    first, span = float(clock.origin) / per_second, end / per_second
    steps = [(count, unit) for count, unit in _STEPS if span <= most * count * _SECONDS[unit]]
    datable = _KNOWN_SECONDS[0] < first and first + span < _KNOWN_SECONDS[1]
    if span < _SHORTEST_SPAN or not steps or not datable:
        return None
    seconds = _boundaries(first, first + span, *steps[0], zone)
    edges = np.unique([clock.elapsed(second * per_second) for second in seconds])
    return edges[np.searchsorted(edges, 0, "right") - 1 : np.searchsorted(edges, end, "right") + 1]


def _boundaries(first: float, last: float, count: int, unit: str, zone: tzinfo) -> list[int]:
    """In Unix seconds, from before `first` until after `last`."""
    step = count * _SECONDS[unit]
    size = int((last - first) / step) + 4
    # On Windows, fromtimestamp refuses times before 1970.
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=first)
    wall = np.datetime64(moment.astimezone(zone).replace(tzinfo=None))
    anchor = (_A_MONDAY if unit == "D" else _A_ROUND_YEAR).astype(f"M8[{unit}]")
    passed = (wall.astype(anchor.dtype) - anchor).astype(np.int64) // count
    offsets = (count * (passed - 1 + np.arange(size))).astype(f"m8[{unit}]")
    walls = (anchor + offsets).astype("M8[s]").tolist()
    seconds = [int(moment.replace(tzinfo=zone).timestamp()) for moment in walls]
    if step <= _SECONDS["h"]:  # the hour that a clock change repeats gets its own bins
        return list(range(seconds[0], int(last) + 2 * step, step))
    return seconds
