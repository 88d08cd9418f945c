"""Lengths of time as people write them."""

import math
import re
from datetime import timedelta

import numpy as np

from entempo_engine.errors import InputError

Length = float | str | timedelta

_SECONDS_IN = {
    name: seconds
    for seconds, names in {
        0.001: "ms millisecond milliseconds",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86400: "d day days",
        604800: "w week weeks",
    }.items()
    for name in names.split()
}
_PART = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*([A-Za-z]+)\s*")


def plain_number(length: Length) -> float | None:
    """None if it has a unit."""
    if isinstance(length, np.timedelta64):  # float() would give its ticks
        return None
    try:
        number = float(length)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    if isinstance(length, str) and not 0 <= number < math.inf:
        raise InputError(
            "bad_length", f"A length of time is finite and not negative, unlike {number:g}."
        )
    return number


def seconds_in(length: Length) -> float:
    """Of text such as 90s, 1.5 hours or 1d12h."""
    if isinstance(length, timedelta):
        return length.total_seconds()
    if isinstance(length, np.timedelta64) and np.datetime_data(length.dtype)[0] not in "YM":
        return float(length / np.timedelta64(1, "s"))
    parts = _PART.findall(text := str(length))
    # Elsewhere a capital M is a month, which has no one length.
    known = all(unit != "M" and unit.lower() in _SECONDS_IN for _, unit in parts)
    if not parts or not known or _PART.sub("", text):
        raise InputError(
            "bad_length",
            f"{text[:40]!r} is not a length of time. Write a number in the data's own unit, or "
            "text such as 90s, 30min, 2h, 7d or 4w.",
        )
    return sum(float(count) * _SECONDS_IN[unit.lower()] for count, unit in parts)
