"""The events of one stretch of time, observed or simulated, so that both are measured alike."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from entempo_engine.errors import InputError
from entempo_engine.events import Events, event_table
from entempo_engine.events.clock import Clock
from entempo_engine.events.periods import Periods
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.events.window import Window
from entempo_engine.numerics.arrays import Floats, Ids, Labels
from entempo_engine.numerics.sorting import sort_events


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
        columns = events.time[part], events.source[part], events.target[part]
        return cls(
            *columns, events.labels, events.clock, events.possible, events.periods, start, end
        )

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
        time, source, target = self.time[part], self.source[part], self.target[part]
        return replace(self, time=time, source=source, target=target, start=start, end=end)

    def to_events(self) -> Events:
        """As a dataset to fit: only the nodes that occur, and the first event at time 0."""
        if not len(self):
            raise InputError("no_events", "There is no event between two different nodes.")
        labels, rank = np.unique(self.labels, return_inverse=True)
        source, target = (rank.astype(np.int32)[ends] for ends in (self.source, self.target))
        if not self.directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        possible = replace(self.possible, group=self.possible.group[np.argsort(rank)])
        columns = sort_events(self.time, source, target, self.n_nodes)
        events = Events(*columns, labels, self.clock, possible, self.periods)
        return events.select(np.ones(len(self), bool))

    def to_table(self) -> pa.Table:
        """Source, target and time, with the user's node labels and clock."""
        return event_table(self.labels, self.source, self.target, self.clock.column(self.time))
