"""`?wait=SECONDS`: holding a reply while work goes on."""

import time
from collections.abc import Callable

import sqlalchemy as sa

from entempo_service.api import gate
from entempo_service.api.context import service

# Pauses grow with the time waited, so the reply is late by a small share of it at most.
_PAUSE_SHARE = 0.03
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.01, 0.25


def hold(seconds: float, pending: Callable[[sa.Connection], bool]) -> float:
    """Wait while something is pending, and give the seconds left. In a full room, do not wait."""
    if seconds <= 0 or not _ask(pending):
        return seconds
    start = time.monotonic()
    with service.seats.waiting_room() as has_room:
        if not has_room:
            return 0
        while (waited := time.monotonic() - start) < seconds:
            pause = min(max(_SHORTEST_PAUSE, _PAUSE_SHARE * waited), _LONGEST_PAUSE)
            service.seats.sleep(min(pause, seconds - waited))
            if not _ask(pending):
                break
    gate.authenticate()  # the token may have been revoked meanwhile
    return seconds - (time.monotonic() - start)


def _ask(pending: Callable[[sa.Connection], bool]) -> bool:
    with service.database.read() as connection:
        return pending(connection)
