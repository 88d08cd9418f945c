"""What a dataset was like at an earlier version: which events it held, and how they were read.

All records that ever arrived are numbered in that order, and a version holds ranges of them.
A record is an event, or a part of one such as a sensor's slot.
Each version records how to undo its changes to the reading, which may list thousands of sessions.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import takewhile
from typing import Any

import numpy as np
import sqlalchemy as sa

from entempo_engine.errors import InputError
from entempo_engine.numerics.arrays import Flags
from entempo_engine.reading.log import Log, is_in_parts
from entempo_engine.reading.times.decimals import ONE
from entempo_engine.reading.times.instants import exact
from entempo_service.accounts.access import Row
from entempo_service.database.schema import versions
from entempo_service.errors import Refusal

Ranges = Sequence[Sequence[int]]


@dataclass(frozen=True)
class VersionRow:
    """`key` identifies its events. A release that kept no `undo` leaves the reading not `exact`."""

    number: int
    key: str
    sha256: str
    ranges: Ranges
    reading: dict[str, Any]
    notices: list[dict[str, Any]]
    exact: bool = True

    @property
    def events(self) -> int:
        if is_in_parts(self.reading):
            return self.reading.get("joined_events", self.reading["events"])
        return sum(stop - start for start, stop in self.ranges)

    def flags(self, arrived: int) -> Flags:
        held = np.zeros(arrived, bool)
        for start, stop in self.ranges:
            held[start:stop] = True
        return held

    def is_part_of(self, other: "VersionRow") -> bool:
        return all(
            any(a <= start and stop <= b for a, b in other.ranges) for start, stop in self.ranges
        )

    def with_sessions_of(self, own: Log, arrived: Log) -> "VersionRow":
        """A session's bound that a later event has set goes back to this version's nearest one."""
        times = [log.whole + log.fraction.astype(np.longdouble) / ONE for log in (own, arrived)]
        order = np.argsort(times[0])
        mine, every, sessions = times[0][order], np.sort(times[1]), []
        for session in self.reading.get("sessions", ()):
            bounds = {side: Decimal(session[side]) for side in ("start", "end")}
            at = {
                side: int(t // 1) + np.longdouble(int(t % 1 * ONE)) / ONE
                for side, t in bounds.items()
            }
            rows = order[mine.searchsorted(at["start"]) : mine.searchsorted(at["end"], "right")]
            if len(rows):
                moved = {
                    side: f"{exact(own.whole[row], own.fraction[row]):f}"
                    for side, row in (("start", rows[0]), ("end", rows[-1]))
                    if every.searchsorted(at[side], "right") > every.searchsorted(at[side])
                }
                sessions.append(session | moved)
        return replace(self, reading=self.reading | {"sessions": sessions}, exact=True)


def version(connection: sa.Connection, dataset: Row, number: int | None = None) -> VersionRow:
    """By default the newest."""
    number = dataset.version if number is None else number
    if not 1 <= number <= dataset.version:
        message = f"The dataset has no version {number}. Its newest is {dataset.version}."
        raise InputError("unknown_version", message)
    query = versions.select().filter_by(dataset_id=dataset.id).order_by(versions.c.number.desc())
    rows = connection.execute(query.where(versions.c.number.between(number, dataset.version))).all()
    reading, notices = {"directed": dataset.directed} | dataset.reading, dataset.notices
    later = [row.undo for row in rows if row.number > number]
    for undo in filter(None, later):
        sessions = reading.get("sessions", [])[: undo["sessions_kept"]] + undo["sessions"]
        reading = {key: value for key, value in reading.items() if key not in undo["added"]}
        reading |= undo["reading"] | {"sessions": sessions}
        notices = undo.get("notices", notices)
    if number == 1:
        first = reading.get("records", reading["events"])
        key, sha256, ranges = dataset.events_id, dataset.sha256, [[0, first]]
    else:
        own = rows[-1]
        key, sha256, ranges = own.id, own.sha256, own.ranges or [[0, own.events]]
    return VersionRow(number, key, sha256, ranges, reading, notices, all(later))


def readable(
    connection: sa.Connection, user_id: str, dataset: Row, number: int | None
) -> VersionRow:
    """Events that the owner has taken back are the owner's alone."""
    found = version(connection, dataset, number)
    if user_id != dataset.owner_id and not found.is_part_of(version(connection, dataset)):
        message = f"Version {number} holds events that were taken back. Only its owner can use it."
        raise Refusal(403, "version_withdrawn", message)
    return found


def undo(before: VersionRow, reading: Mapping[str, Any], notices: list[Any]) -> dict[str, Any]:
    """What leads from the next version's reading and notices back to these."""
    old, new = (each.get("sessions", []) for each in (before.reading, reading))
    kept = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))))
    changed = {key: value for key, value in before.reading.items() if reading.get(key) != value}
    return {
        "reading": {key: value for key, value in changed.items() if key != "sessions"},
        "added": sorted(reading.keys() - before.reading.keys()),
        "sessions_kept": kept,
        "sessions": old[kept:],
        **({} if notices == before.notices else {"notices": before.notices}),
    }


def ranges_of(held: Flags) -> Ranges:
    return np.flatnonzero(np.diff(held, prepend=False, append=False)).reshape(-1, 2).tolist()


def listed(connection: sa.Connection, dataset: Row) -> list[Any]:
    """All versions, newest first."""
    columns = (versions.c[name] for name in ("number", "created_at", "events", "reverted_to"))
    query = sa.select(*columns).filter_by(dataset_id=dataset.id).order_by(versions.c.number.desc())
    first = {"number": 1, "created_at": dataset.created_at, "events": dataset.reading["events"]}
    return [*map(dict, connection.execute(query).mappings()), first | {"reverted_to": None}]
