"""Events and their split into training and test: the one owner of time, order and ties.

History is strictly earlier events. Simultaneous events are ordered by their nodes' labels, so
row order changes nothing, and they always fall on the same side of a split.
"""

import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from entempo_engine.errors import InputError
from entempo_engine.events.clock import Clock, Instant
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids, Labels
from entempo_engine.numerics.grouping import Pairs, group_by
from entempo_engine.numerics.sorting import all_used, sort_events
from entempo_engine.saving import saveable

DEFAULT_FRACTION = 0.8


def clean_label(label: object) -> str:
    """A node id as the engine keeps it: trimmed and Unicode-normalised text."""
    return unicodedata.normalize("NFC", str(label)).strip()


@saveable("events")
@dataclass(frozen=True, eq=False)
class Events:
    """Events sorted by (time, source, target), with no self-loop and the first at time 0.

    Nodes are positions in the sorted `labels`. Undirected events have source < target.
    """

    time: Floats
    source: Ids
    target: Ids
    labels: Labels
    clock: Clock
    directed: bool = True

    @classmethod
    def from_arrays(
        cls, source: ArrayLike, target: ArrayLike, time: ArrayLike, *, directed: bool = True
    ) -> "Events":
        """From node ids of any type, and times that are numbers or datetime64, in any order."""
        ends = np.concatenate([np.asarray(source), np.asarray(target)])
        coded = pa.array(ends, from_pandas=True).dictionary_encode()
        offsets, clock = _offsets(pa.array(time, from_pandas=True))
        if coded.null_count or not len(offsets) == np.size(source) == np.size(target):
            raise InputError("bad_events", "Every event needs a source, a target and a time.")
        labels = np.array([clean_label(label) for label in coded.dictionary.to_pylist()], object)
        sources, targets = np.split(coded.indices.to_numpy(), 2)
        return cls.from_codes(sources, targets, offsets, labels, clock, directed)

    @classmethod
    def from_codes(
        cls, source: Ids, target: Ids, time: Floats, labels: Labels, clock: Clock, directed: bool
    ) -> "Events":
        """From positions in `labels` (any order, repeats allowed) and times since clock.origin."""
        labels, rank = np.unique(labels, return_inverse=True)
        source, target = rank.astype(np.int32).take(source), rank.astype(np.int32).take(target)
        if not directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        keep = source != target
        if not keep.any():
            raise InputError("no_events", "There is no event between two different nodes.")
        events = cls(*sort_events(time, source, target, len(labels)), labels, clock, directed)
        if keep.all() and events.time[0] == 0 and all_used(source, target, len(labels)):
            return events
        return events.select(events.source != events.target)

    def __len__(self) -> int:
        return len(self.time)

    @property
    def n_nodes(self) -> int:
        return len(self.labels)

    @property
    def n_possible_pairs(self) -> int:
        return self.n_nodes * (self.n_nodes - 1) // (1 if self.directed else 2)

    @property
    def span(self) -> float:
        return float(self.time[-1])

    @property
    def slack(self) -> float:
        return self.clock.slack(self.span)

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs.of(self.source, self.target, self.n_nodes)

    @cached_property
    def by_sender(self) -> tuple[Ids, Counts]:
        """Node i's outgoing events, in time order, are at order[starts[i]:starts[i + 1]]."""
        return group_by(self.source, self.n_nodes)

    @cached_property
    def out_strength(self) -> Counts:
        return np.bincount(self.source, minlength=self.n_nodes)

    @cached_property
    def in_strength(self) -> Counts:
        return np.bincount(self.target, minlength=self.n_nodes)

    @property
    def strength(self) -> Counts:
        return self.out_strength + self.in_strength

    def count_until(self, time: float) -> int:
        return int(np.searchsorted(self.time, time, side="right"))

    def select(self, keep: Flags) -> "Events":
        """The kept events (at least one), with only their nodes and the first of them at time 0."""
        time, source, target = self.time[keep], self.source[keep], self.target[keep]
        used = np.zeros(self.n_nodes, bool)
        used[source] = used[target] = True
        rank = np.cumsum(used, dtype=np.int32) - np.int32(1)
        clock = self.clock.shifted(time[0])
        labels = self.labels[used]
        return Events(time - time[0], rank[source], rank[target], labels, clock, self.directed)

    def first(self, count: int) -> "Events":
        """The earliest events, among the same nodes."""
        return replace(
            self, time=self.time[:count], source=self.source[:count], target=self.target[:count]
        )


def _offsets(time: pa.Array) -> tuple[Floats, Clock]:
    dates = pa.types.is_timestamp(time.type)
    if not (dates or pa.types.is_integer(time.type) or pa.types.is_floating(time.type)):
        raise InputError("bad_events", "Times must be numbers or datetimes.")
    values = (time.cast(pa.int64()) if dates else time).to_numpy(zero_copy_only=False)
    if not len(values) or not np.isfinite(values).all():
        raise InputError("bad_events", "Every event needs a finite time.")
    ticks = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[time.type.unit] if dates else 1
    origin = Decimal(str(values.min())) / ticks
    offsets = (values - values.min()).astype(np.float64) / ticks
    subtracted = abs(float(origin)) if (values % 1).any() else 0.0  # whole numbers are exact
    return offsets, Clock(str(origin), "seconds" if dates else None, dates, subtracted)


@saveable("window")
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
        if sum(choice is not None for choice in (fraction, count, time)) > 1:
            raise InputError("bad_split", "Give the split as one of fraction, events or time.")
        if events.span == 0:
            raise InputError(
                "no_time_span",
                f"All {len(events):,} events happen at one instant, so no rate can be fitted. "
                "Check the time column, or widen the subset.",
            )
        split = _split_time(events, fraction, count, time)
        if split <= 0:
            raise InputError(
                "no_time_span",
                "The training window has no length: the split is not after the first event, at "
                f"{events.clock.instant(0.0)}. Move the split later; fraction 1 trains on all.",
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

    def edges(self, bins: int) -> Floats:
        """Cuts [0, end] into two or more bins of nearly one width, with an edge at the split."""
        if self.split == self.end:
            return np.linspace(0.0, self.end, bins + 1)
        before = min(max(round(bins * (self.split / self.end)), 1), bins - 1)
        after = np.linspace(self.split, self.end, bins - before + 1)
        return np.concatenate([np.linspace(0.0, self.split, before + 1), after[1:]])


def _split_time(
    events: Events, fraction: float | None, count: int | None, time: Instant | None
) -> float:
    if time is not None:
        split = events.clock.offset(time)
        nearest = events.time[max(events.count_until(split + events.slack) - 1, 0)]
        if split > events.span + events.slack:
            last = events.clock.instant(events.span)
            raise InputError("bad_split", f"The split {time} is after the last event, at {last}.")
        return float(nearest) if abs(nearest - split) <= events.slack else split
    if count is None:
        share = Decimal(str(DEFAULT_FRACTION if fraction is None else fraction))
        count = int(share * len(events))
    if not 1 <= count <= len(events):
        raise InputError(
            "bad_split",
            f"The split falls at event {count:,}, but the events are numbered 1 to "
            f"{len(events):,}. Choose a split among them.",
        )
    return float(events.time[count - 1])
