"""The events of one stretch of time, observed or simulated, so that both are measured alike."""

from dataclasses import dataclass

import pyarrow as pa

from entempo_engine.events import Events, Window
from entempo_engine.events.clock import Clock
from entempo_engine.numerics.arrays import Floats, Ids, Labels


@dataclass(frozen=True, eq=False)
class Sample:
    """Events in time order, watched from `start` to `end`. There may be none.

    Nodes and times are those of the data that a model was fitted to, so unlike `Events` a sample
    need not start at 0 or use every label.
    """

    time: Floats
    source: Ids
    target: Ids
    labels: Labels
    clock: Clock
    directed: bool
    start: float
    end: float

    @classmethod
    def of(cls, events: "Events | Sample") -> "Sample":
        """All of the events, watched until the last one. A sample stays as it is."""
        if isinstance(events, Sample):
            return events
        return cls._part(events, slice(None), 0.0, events.span)

    @classmethod
    def training(cls, window: Window) -> "Sample":
        return cls._part(window.events, slice(window.n_train), 0.0, window.split)

    @classmethod
    def test(cls, window: Window) -> "Sample":
        return cls._part(window.events, slice(window.n_train, None), window.split, window.end)

    @classmethod
    def _part(cls, events: Events, part: slice, start: float, end: float) -> "Sample":
        columns = events.time[part], events.source[part], events.target[part]
        return cls(*columns, events.labels, events.clock, events.directed, start, end)

    def __len__(self) -> int:
        return len(self.time)

    @property
    def n_nodes(self) -> int:
        return len(self.labels)

    @property
    def slack(self) -> float:
        return self.clock.slack(self.end)

    def to_events(self) -> Events:
        """As a dataset to fit: only the nodes that occur, and the first event at time 0."""
        columns = self.source, self.target, self.time
        return Events.from_codes(*columns, self.labels, self.clock, self.directed)

    def to_table(self) -> pa.Table:
        """Source, target and time, with the user's node labels and clock."""
        labels = pa.array(self.labels, pa.large_string())
        ends = {"source": labels.take(self.source), "target": labels.take(self.target)}
        return pa.table({**ends, "time": self.clock.column(self.time)})
