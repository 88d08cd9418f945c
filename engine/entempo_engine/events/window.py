"""The split of events into training and test. Simultaneous events fall on the same side."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.reporting.report import Notice
from entempo_engine.settings import Count, Instant, Validated
from entempo_engine.values import IN_ORDER

DEFAULT_FRACTION = 0.8
_SIMULATED_FOR_EVENT = 20
_ALWAYS_SIMULATED = 20_000


class Split(Validated):
    """Where training ends. Give one of the three."""

    model_config = ConfigDict(json_schema_extra={IN_ORDER: True})

    fraction: float | None = Field(
        None, gt=0, le=1, description="Share of events for training; 1 leaves no test window."
    )
    events: Count | None = Field(None, description="The number of the last training event.")
    time: Instant | None = Field(None, description="The last instant of training.")

    @model_validator(mode="after")
    def _at_most_one(self) -> Self:
        if len(self.model_dump(exclude_none=True)) > 1:
            raise ValueError("give only one of fraction, events and time")
        return self

    def apply(self, events: Events) -> "Window":
        return Window.of(events, fraction=self.fraction, count=self.events, time=self.time)


@dataclass(frozen=True, eq=False)
class TimeBins:
    """Bin k runs from edges[k] to edges[k + 1], and the first `n_train` are of training.

    Calendar bins hold their start, and others their end. The split cuts a calendar bin in two,
    and both parts have its start as their `opening`.
    """

    edges: Floats
    opening: Floats
    n_train: int
    calendar: bool

    def __len__(self) -> int:
        return len(self.opening)

    def of(self, time: Floats) -> Counts:
        """Each time's bin. The split itself belongs to training."""
        bins = np.searchsorted(self.edges[1:-1], time, "right" if self.calendar else "left")
        return np.minimum(bins, self.n_train - 1, out=bins, where=time <= self.edges[self.n_train])


@dataclass(frozen=True, eq=False)
class Window:
    """Events observed on [0, end]. Training is t <= split, and the test window is (split, end]."""

    events: Events
    split: float
    end: float

    @classmethod
    def of(
        cls,
        events: Events,
        *,
        fraction: float | None = None,
        count: int | None = None,
        time: Instant | None = None,
    ) -> "Window":
        """Split at a share of the events, at an event counted from 1, or at an instant."""
        if events.periods.exposure(0.0, events.span) == 0:
            raise InputError(
                "no_time_span",
                f"All {len(events):,} events happen at one instant, or in periods of no length, so "
                "no rate can be fitted. Check the time column, or widen the subset.",
            )
        split = _split_time(events, fraction, count, time)
        if split <= 0 or events.periods.exposure(0.0, split) == 0:
            raise InputError(
                "no_time_span",
                "The training window has no length: the split is not after the first event, at "
                f"{events.clock.text(0.0)}. Move the split later; fraction 1 trains on all.",
            )
        return cls(events, split, events.span)

    @cached_property
    def n_train(self) -> int:
        return self.events.count_until(self.split)

    @property
    def n_test(self) -> int:
        return len(self.events) - self.n_train

    @cached_property
    def training(self) -> "Window":
        """All that a fit may see: the same nodes, with the window ending at the split."""
        if self.end == self.split:
            return self
        return Window(self.events.first(self.n_train), self.split, self.split)

    @cached_property
    def observed_training(self) -> "Window":
        """The training window with its pauses cut out, where time layers are fitted."""
        events = self.training.events
        if events.periods.continuous:
            return self.training
        split = events.periods.exposure(0.0, self.split)
        return Window(events.in_observed_time, split, split)

    @cached_property
    def simulated_end(self) -> float:
        """How far the test window is simulated: not so far that the draws would dwarf the data.

        A stray date that is not taken for a pause can make it a million times as long as training.
        """
        periods = self.events.periods
        most = most_simulated(len(self.events))
        watched = periods.exposure(0.0, self.split) * (1 + most / self.n_train)
        return min(self.end, float(periods.elapsed(np.array([watched]))[0]))

    def cut_notices(self, table: str | None = None) -> tuple[Notice, ...]:
        """For a result that simulated the test window up to `simulated_end`."""
        if self.simulated_end == self.end:
            return ()
        instant = self.events.clock.text
        message = (
            f"The test window runs until {instant(self.end)}, but is simulated only until "
            f"{instant(self.simulated_end)}: it is far emptier than the training window. If a "
            "stray time stretches it, fit again with a subset's end."
        )
        return (Notice("test_window_cut", message, table),)

    def bins(self, most: int) -> TimeBins:
        """About so many or fewer, on the calendar where times are dates, and cut at the split."""
        calendar, watched = self.events.clock.calendar, self.events.periods.until(self.end)
        edges = calendar.round_edges(*watched, most) if calendar else None
        if edges is None:
            return self._even_bins(most)
        if self.split == self.end:
            return TimeBins(edges, edges[:-1], len(edges) - 1, True)
        cut = int(np.searchsorted(edges, self.split, "right"))
        opening = np.insert(edges[:-1], cut, edges[cut - 1])
        return TimeBins(np.insert(edges, cut, self.split), opening, cut, True)

    def edges(self, most: int) -> Floats:
        """Those of `bins`, rising strictly from 0 to the end."""
        return np.unique(self.bins(most).edges.clip(0.0, self.end))

    def _even_bins(self, count: int) -> TimeBins:
        """In observed time."""
        periods = self.events.periods
        split, end = periods.observed([self.split, self.end])
        if self.split == self.end:
            edges, before = periods.elapsed(np.linspace(0.0, end, count + 1)), count
        else:
            before = min(max(round(count * (split / end)), 1), count - 1)
            after = np.linspace(split, end, count - before + 1)
            edges = periods.elapsed(np.append(np.linspace(0.0, split, before + 1), after[1:]))
        edges[before], edges[-1] = self.split, self.end
        return TimeBins(edges, edges[:-1], before, False)


def most_simulated(n_events: int) -> int:
    """The most events that a simulated test window may expect, for data of this size."""
    return max(_SIMULATED_FOR_EVENT * n_events, _ALWAYS_SIMULATED)


def _split_time(
    events: Events, fraction: float | None, count: int | None, time: Instant | None
) -> float:
    if time is not None:
        split = min(events.clock.end_offset(time, events.slack), events.span)
        nearest = events.time[max(events.count_until(split + events.slack) - 1, 0)]
        if events.clock.offset(time) > events.span + events.slack:
            last = events.clock.text(events.span)
            raise InputError("bad_split", f"The split {time} is after the last event, at {last}.")
        return float(nearest) if abs(nearest - split) <= events.slack else split
    return float(events.time[split_count(len(events), fraction, count) - 1])


def split_count(n_events: int, fraction: float | None, count: int | None) -> int:
    """The number of the last training event. Raises InputError if there is no such event."""
    if count is None:
        count = int(Decimal(str(DEFAULT_FRACTION if fraction is None else fraction)) * n_events)
    if not 1 <= count <= n_events:
        raise InputError(
            "bad_split",
            f"The split falls at event {count:,}, but the events are numbered 1 to "
            f"{n_events:,}. Choose a split among them.",
        )
    return count
