"""What a file recorded, with exact times, and the one way from there to events."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.events.contacts import joined, pair_keys
from entempo_engine.events.details import COLUMNS, NO_DETAILS, Details
from entempo_engine.events.periods import Periods
from entempo_engine.numerics.arrays import Counts, Ids, Labels
from entempo_engine.reading.times.instants import since_first


@dataclass(frozen=True, eq=False)
class Log:
    """Event k went from labels[source[k]] to labels[target[k]] at whole[k] + fraction[k] / 1e18.

    The events are in any order, and none is a self-loop. Some labels may be unused. A sensor's
    slots, and the rows that start and stop an event, are kept apart, so that pieces can overlap.
    """

    labels: Labels
    source: Ids
    target: Ids
    whole: Counts
    fraction: Counts
    details: Details = NO_DETAILS


def is_in_parts(report: Mapping[str, Any]) -> bool:
    """Whether several of the log's rows may be one event."""
    return bool(report.get("slot")) or "status" in report["columns"]


def details_of(report: Mapping[str, Any]) -> tuple[str, ...]:
    """Which of duration, type and weight the events have."""
    lasting = is_in_parts(report) or "end" in report["columns"]
    return tuple(x for x in COLUMNS if x in report["columns"] or (x == "duration" and lasting))


def with_parts_joined(log: Log, report: Mapping[str, Any]) -> tuple[Log, Any]:
    """One row for each event, and which of the log's rows they start in."""
    if not is_in_parts(report):
        return log, slice(None)
    pair, time = (
        pair_keys(log.source, log.target, report["directed"]),
        since_first(log.whole, log.fraction)[0],
    )
    first, details = joined(pair, time, replace(log.details, slot=report.get("slot")))
    columns = log.source[first], log.target[first], log.whole[first], log.fraction[first]
    return Log(log.labels, *columns, details), first


def clock_of(report: Mapping[str, Any], origin: str = "0") -> Clock:
    dates = report["time_format"] not in ("number", "clock", "minutes") or bool(
        report.get("time_origin")
    )
    if report.get("calendar", True):  # earlier releases dated every unit from 1970
        return Clock(origin, report["time_unit"], dates)
    return Clock(origin, plain_unit=report["time_unit"])


def events_of(log: Log, report: Mapping[str, Any], is_joined: bool = False) -> Events:
    """With the clock, direction, sides and sessions that a reading's report states."""
    log = log if is_joined else with_parts_joined(log, report)[0]
    offsets, origin = since_first(log.whole, log.fraction)
    setting = clock_of(report, origin), report["directed"], log.details
    events = Events.from_codes(log.source, log.target, offsets, log.labels, *setting)
    events = with_zone_and_sides(events, report)
    if sessions := report.get("sessions"):
        starts, ends = (
            events.snapped(np.array([events.clock.elapsed(session[bound]) for session in sessions]))
            for bound in ("start", "end")
        )
        events = events.watched(Periods.of(starts, ends).since(0.0))
    return events


def with_zone_and_sides(events: Events, report: Mapping[str, Any]) -> Events:
    """Events that version 0.1.0 stored know neither, though their report does."""
    if report["time_zone"] != "UTC":
        events = replace(events, clock=replace(events.clock, zone=report["time_zone"]))
    return events.as_two_mode() if report.get("bipartite") else events
