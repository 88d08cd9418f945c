"""What a file recorded, with exact times, and the one way from there to events."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.events.periods import Periods
from entempo_engine.numerics.arrays import Counts, Ids, Labels
from entempo_engine.reading.times.instants import since_first


@dataclass(frozen=True, eq=False)
class Log:
    """Event k went from labels[source[k]] to labels[target[k]] at whole[k] + fraction[k] / 1e18.

    The events are in any order, and none is a self-loop. Some labels may be unused.
    """

    labels: Labels
    source: Ids
    target: Ids
    whole: Counts
    fraction: Counts


def events_of(log: Log, report: Mapping[str, Any]) -> Events:
    """With the clock, direction, sides and sessions that a reading's report states."""
    offsets, origin = since_first(log.whole, log.fraction)
    dates = report["time_format"] not in ("number", "clock", "minutes")
    clock = Clock(origin, report["time_unit"], dates)
    directed = report["directed"]
    events = Events.from_codes(log.source, log.target, offsets, log.labels, clock, directed)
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
