"""The events that could be replies, with the earlier events of their reverse pair."""

from dataclasses import dataclass

import numpy as np

from entempo_engine.events import Events
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.jit import kernel
from entempo_engine.time_layers.decays import Stream


@dataclass(frozen=True, eq=False)
class Answers:
    """The events that follow a reverse event. Output n of `stream` belongs to `events[n]`."""

    stream: Stream
    events: Ids

    @classmethod
    def among(cls, events: Events, part: slice, unit: float) -> "Answers":
        """For that part of the events, given all earlier ones, with gaps in this unit of time."""
        pairs, first, last = events.pairs, part.start, part.stop
        time = events.time[pairs.order]
        room = len(time) + last - first
        out = Stream(np.empty(room), np.empty(room, np.int32), np.empty(room, np.int32), np.inf)
        return cls(*_merge(time, pairs.order, pairs.starts, pairs.reverse, first, last, unit, out))


@kernel
def _merge(
    time: Floats,
    order: Ids,
    starts: Counts,
    reverse: Ids,
    first: int,
    last: int,
    span: float,
    out: Stream,
) -> tuple[Stream, Ids]:
    """Interleave each pair's events with the strictly earlier events of its reverse pair.

    `time` is in pair order. There is a step to each event, and the step after a reverse event
    adds it to the sum.
    """
    gap, added, slot, shortest = out
    events = np.empty(last - first, np.int32)
    steps = outputs = 0
    for pair in range(len(reverse)):
        if reverse[pair] < 0:
            continue
        cause, end = starts[reverse[pair]], starts[reverse[pair] + 1]
        previous, waiting = -np.inf, 0
        for k in range(starts[pair], starts[pair + 1]):
            if not first <= order[k] < last:
                continue
            while cause < end and time[cause] < time[k]:
                gap[steps], added[steps] = (time[cause] - previous) / span, waiting
                slot[steps], previous, waiting = outputs, time[cause], 1
                steps, cause = steps + 1, cause + 1
            if previous > -np.inf:
                gap[steps], added[steps] = (time[k] - previous) / span, waiting
                shortest = min(shortest, gap[steps]) if waiting else shortest
                slot[steps], events[outputs], previous, waiting = outputs, order[k], time[k], 0
                steps, outputs = steps + 1, outputs + 1
    return Stream(gap[:steps], added[:steps], slot[:steps], shortest), events[:outputs]
