"""The events of one stretch of time, observed or simulated, so that both are measured alike."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from entempo_engine.errors import InputError
from entempo_engine.events import Events, event_table, in_order
from entempo_engine.events.clock import Clock
from entempo_engine.events.details import NO_DETAILS, Details
from entempo_engine.events.periods import Periods
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.events.window import Window
from entempo_engine.numerics.arrays import Floats, Ids, Labels


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Events in time order, watched from `start` to `end`. There may be none.

    Nodes, pairs and times are those of the data that it stands for, so unlike `Events` a sample
    need not start at 0 or use every label.
    """

    time: Floats
    source: Ids
    target: Ids
    labels: Labels
    clock: Clock
    possible: PossiblePairs
    periods: Periods
    start: float
    end: float
    details: Details = NO_DETAILS

    @classmethod
    def of(cls, events: "Events | Sample") -> "Sample":
        """All of the events, watched until the last one. A sample stays as it is."""
        if isinstance(events, Sample):
            return events
        return cls.between(events, 0.0, events.span)

    @classmethod
    def training(cls, window: Window) -> "Sample":
        return cls.between(window.events, 0.0, window.split)

    @classmethod
    def test(cls, window: Window) -> "Sample":
        return cls.between(window.events, window.split, window.end)

    @classmethod
    def between(cls, events: Events, start: float, end: float) -> "Sample":
        """The events from 0, or from just after a later `start`, until `end`."""
        part = slice(events.count_until(start) if start else 0, events.count_until(end))
        time, source, target = events.time[part], events.source[part], events.target[part]
        setting = events.labels, events.clock, events.possible, events.periods
        return cls(time, source, target, *setting, start, end, events.details[part])

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        start, end = self.clock.instant(self.start), self.clock.instant(self.end)
        return f"<Sample: {len(self):,} events from {start} to {end}>"

    @property
    def directed(self) -> bool:
        return self.possible.directed

    @property
    def n_nodes(self) -> int:
        return len(self.labels)

    @property
    def slack(self) -> float:
        return self.clock.slack(self.end)

    def cut(self, start: float, end: float) -> "Sample":
        """The events from `start` to `end`, inclusive."""
        part = slice(np.searchsorted(self.time, start), np.searchsorted(self.time, end, "right"))
        return replace(self.rows(part), start=start, end=end)

    def rows(self, which: Any) -> "Sample":
        """Some of the events, by a slice, a mask or ascending positions."""
        time, source, target = self.time[which], self.source[which], self.target[which]
        return replace(self, time=time, source=source, target=target, details=self.details[which])

    def moved(self, time: Floats, source: Ids, target: Ids) -> "Sample":
        """Each event at a new time and pair, with its own details, and all in order again."""
        time, source, target, details = in_order(time, source, target, self.n_nodes, self.details)
        return replace(self, time=time, source=source, target=target, details=details)

    def to_events(self) -> Events:
        """As a dataset to fit: only the nodes that occur, and the first event at time 0."""
        if not len(self):
            raise InputError("no_events", "There is no event between two different nodes.")
        labels, rank = np.unique(self.labels, return_inverse=True)
        source, target = (rank.astype(np.int32)[ends] for ends in (self.source, self.target))
        if not self.directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        possible = replace(self.possible, group=self.possible.group[np.argsort(rank)])
        time, source, target, details = in_order(self.time, source, target, len(rank), self.details)
        setting = labels, self.clock, possible, self.periods
        events = Events(time, source, target, *setting, details=details)
        return events.select(np.ones(len(self), bool))

    def to_table(self) -> pa.Table:
        """Source, target, time and any details, with the user's node labels and clock."""
        time = self.clock.column(self.time)
        return event_table(self.labels, self.source, self.target, time, self.details)
