"""Events that last, from rows that each record a part: a sensor's slots, or starts and stops."""

from dataclasses import replace

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.details import Details
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.sorting import sort_events

# As durations, these mark the row that starts an event and the row that stops it.
STARTS, STOPS = np.inf, -np.inf


def pair_keys(source: Ids, target: Ids, directed: bool) -> Counts:
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    return source.astype(np.int64) << 31 | target


def joined(pair: Counts, time: Floats, details: Details) -> tuple[Counts, Details]:
    """The first row of each event, ascending, and the events' details.

    The rows of one event have the same pair and type. Slots are consecutive if less than one and
    a half apart, and a contact's weight is the sum of its rows'.
    """
    kind = np.zeros(len(time), np.int32) if details.type is None else details.type
    marks = np.zeros(len(time)) if details.duration is None else details.duration
    order = np.lexsort((marks, time, kind, pair))
    time, rows = time[order], details[order]
    follows = (np.diff(pair[order]) == 0) & (np.diff(kind[order]) == 0)
    if details.slot:
        first = np.flatnonzero(np.append(True, ~follows | (np.diff(time) >= 1.5 * details.slot)))
        slots = np.rint((np.maximum.reduceat(time, first) - time[first]) / details.slot) + 1
        weight = None if rows.weight is None else np.add.reduceat(rows.weight, first)
        events = replace(rows[first], duration=slots * details.slot, weight=weight)
    else:
        first = np.flatnonzero(marks[order] != STOPS)
        events = replace(rows, duration=_until_stops(time, marks[order], follows))[first]
    in_order = np.argsort(order[first])
    return order[first][in_order], events[in_order]


def _until_stops(time: Floats, marks: Floats, follows: np.ndarray) -> Floats:
    """Among equal times stops come first, so one that closes nothing may be of no length."""
    starts, stops, gap = marks == STARTS, marks == STOPS, np.diff(time)
    closed = np.append(starts[:-1] & stops[1:] & follows, False)
    idle = stops & ~np.roll(closed, 1)
    at_once = np.append(False, idle[:-1] & starts[1:] & follows & (gap == 0))
    lengths = np.where(closed, np.append(gap, 0.0).round(9), np.where(at_once, 0.0, np.nan))
    return np.where(starts, lengths, marks)


def in_slots(events: Events) -> Events:
    """Joined contacts as one event for each slot that was watched. Other events stay."""
    if not (slot := events.details.slot):
        return events
    count = np.rint(events.details.columns["duration"] / slot).astype(np.int64)
    event = np.repeat(np.arange(len(events)), count)
    time = events.time[event] + (np.arange(len(event)) - (count.cumsum() - count)[event]) * slot
    watched = events.periods.hold(time)
    ends = events.source[event[watched]], events.target[event[watched]]
    time, source, target = sort_events(time[watched], *ends, events.n_nodes)
    setting = events.labels, events.clock, events.possible, events.periods, events.silences
    return Events(time, source, target, *setting)
