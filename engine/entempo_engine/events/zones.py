"""Time zones by name, and the instants at which their offset from UTC changes."""

from bisect import bisect_left
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.numerics.arrays import Counts

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DATABLE = (-6e10, 2.5e11)  # Unix seconds, well inside the years 1 to 9999

_ERA = 2**25  # seconds, or about a year, whose changes are looked up together
_PROBE = 2**19  # six days; no zone has changed and changed back in less


def zone_named(name: str) -> tzinfo:
    """A zone of the tz database, or a fixed offset such as +01:00."""
    with suppress(ValueError):
        return datetime.strptime(name.replace(" ", "+"), "%z").tzinfo or UTC  # a URL's + is a space
    with suppress(KeyError, ValueError, OSError):
        if name != "localtime":
            return ZoneInfo(name)
    raise InputError("bad_option", f"time_zone={name!r} is unknown. Write it as Europe/Paris.")


def utc_offsets(zone: str, first: float, last: float) -> tuple[Counts, Counts]:
    """Changes around a stretch of Unix seconds, and the offsets before, between and after them.

    They come from zoneinfo, which applies a zone's last rule to all later years. Arrow does not.
    """
    return _offsets(
        zone, *(int(min(max(t, DATABLE[0]), DATABLE[1]) // _ERA) for t in (first, last))
    )


@lru_cache(256)
def _offsets(zone: str, first: int, last: int) -> tuple[Counts, Counts]:
    changes = [change for era in range(first, last + 1) for change in _changes(zone, era)]
    rules = zone_named(zone)
    offsets = [_offset(rules, second) for second in (first * _ERA, *changes)]
    return np.array(changes, np.int64), np.array(offsets, np.int64)


@lru_cache(2**14)
def _changes(zone: str, era: int) -> list[int]:
    rules = zone_named(zone)
    probes = [(t, _offset(rules, t)) for t in range(era * _ERA, (era + 1) * _ERA + 1, _PROBE)]
    return [
        start + bisect_left(range(start, end), True, key=lambda t: _offset(rules, t) != before)
        for (start, before), (end, after) in pairwise(probes)
        if before != after
    ]


def _offset(rules: tzinfo, second: int) -> int:
    offset = (EPOCH + timedelta(seconds=second)).astimezone(rules).utcoffset()
    return int(offset.total_seconds()) if offset else 0
