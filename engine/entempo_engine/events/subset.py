"""The part of a dataset that a job looks at, and the design of the study that recorded it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from entempo_engine.errors import InputError, as_count, from_dict
from entempo_engine.events import Events
from entempo_engine.events.attributes import cleaned_values, listed, named_nodes
from entempo_engine.events.clock import Instant
from entempo_engine.events.gaps import gap_notices, long_silences, pausing, with_silences_paused
from entempo_engine.events.lengths import Length
from entempo_engine.events.periods import Periods
from entempo_engine.numerics.arrays import Counts, Flags, Floats
from entempo_engine.reporting.report import Notice


@dataclass(frozen=True, kw_only=True)
class Subset:
    """Filters, applied in this order. A filter on nodes keeps events with both ends among them.

    `periods` and `max_silence` also say when nobody watched, and `within` (node to group) who
    could not have met. Unless `periods` are stated, `max_silence` is "auto": the silences around
    stray dates, and any that fills much of the span, are pauses. With "none", all time counts.

    >>> events = Events.from_arrays(list("aabc"), list("bcca"), [0, 1, 2, 9])
    >>> Subset(end=2, nodes=["a", "b"]).apply(events)
    <Events: 1 directed events among 2 nodes, from 0 to 0>
    """

    start: Instant | None = None
    end: Instant | None = None
    periods: Sequence[Sequence[Instant]] | None = None
    max_silence: Length | Literal["auto", "none"] | None = "auto"
    nodes: Sequence[str] | None = None
    within: Mapping[Any, Any] | None = None
    drop_duplicates: bool = False
    merge_gap: Length | None = None
    min_events: int | None = None
    top_nodes: int | None = None
    max_events: int | None = None

    def __post_init__(self) -> None:
        for name in "min_events", "top_nodes", "max_events":
            if (count := getattr(self, name)) is not None:
                object.__setattr__(self, name, as_count(count, name, "bad_subset"))
        if self.max_silence is None:
            object.__setattr__(self, "max_silence", "auto")
        if self.nodes is not None:
            object.__setattr__(self, "nodes", listed(self.nodes))
        if hasattr(self.periods, "to_numpy"):
            object.__setattr__(self, "periods", np.asarray(self.periods, object).tolist())
        object.__setattr__(self, "drop_duplicates", bool(self.drop_duplicates))

    @classmethod
    def of(cls, given: "Subset | Mapping[str, Any] | None") -> "Subset":
        return given if isinstance(given, Subset) else from_dict(cls, given or {}, "subset")

    def apply(self, events: Events) -> Events:
        recorded = events
        for name, keeps in _FILTERS.items():
            value = getattr(self, name)
            if (
                value is None
                or value is False
                or (name == "max_silence" and not self.limits_silence)
            ):
                continue
            keep = keeps(events, value)
            if not keep.any():
                raise InputError(
                    "empty_subset",
                    f"The subset selects nothing: `{name}` removes the last {len(events):,} "
                    f"events, which run from {events.clock.text(0.0)} to "
                    f"{events.clock.text(events.span)}. Loosen or drop `{name}`.",
                )
            if name in _DESIGNS:
                events = _DESIGNS[name](events, value).select(keep)
            elif not keep.all():
                events = events.select(keep)
        infers = self.max_silence == "auto" and self.periods is None
        return _with_long_silences(events, recorded) if infers else events

    @property
    def limits_silence(self) -> bool:
        """Whether `max_silence` is a length."""
        return not (isinstance(self.max_silence, str) and self.max_silence in ("auto", "none"))

    def select(self, events: Events) -> tuple[Events, tuple[Notice, ...]]:
        """The events that a job looks at, and what its user should know about them."""
        selected = self.apply(events)
        return selected, (*gap_notices(selected), *self.notices(events))

    def notices(self, events: Events) -> tuple[Notice, ...]:
        """What the whole dataset holds that these settings do not expect: often a typing error."""
        notices = []
        if unknown := sorted(set(named_nodes(self.nodes or (), events)) - set(events.labels)):
            message = (
                f"The dataset lacks {len(unknown):,} of the listed nodes, such as {unknown[:5]}."
            )
            notices.append(Notice("unknown_nodes", message))
        if self.within is not None and (apart := int((~_together(events, self.within)).sum())):
            message = (
                f"`within` leaves out {apart:,} of the dataset's {len(events):,} events, which "
                "join two groups or a node that has none."
            )
            notices.append(Notice("events_between_groups", message))
        return tuple(notices)


def _from(events: Events, start: Instant) -> Flags:
    return events.time >= events.clock.offset(start) - events.slack


def _until(events: Events, end: Instant) -> Flags:
    return events.time <= events.clock.end_offset(end, events.slack) + events.slack


def period_bounds(events: Events, periods: Sequence[Sequence[Instant]]) -> tuple[Floats, Floats]:
    """Starts and ends in engine time. One within rounding of an event is put exactly on it."""
    if not len(periods) or any(isinstance(period, str) or len(period) != 2 for period in periods):
        raise InputError("bad_periods", "Write periods as [[start, end], [start, end], ...].")
    clock = events.clock
    bounds = np.array([(clock.offset(a), clock.end_offset(b, events.slack)) for a, b in periods])
    if len(backwards := np.flatnonzero(bounds[:, 0] > bounds[:, 1])):
        start, end = periods[backwards[0]]
        raise InputError("bad_periods", f"The period from {start} to {end} ends before it starts.")
    starts, ends = events.snapped(bounds).T
    # No pause lies between one whole day and the next.
    later = np.sort(starts)[np.searchsorted(np.sort(starts)[:-1], ends)]
    ends = np.where((ends < later) & (later - ends <= 3 * events.slack), later, ends)
    return starts, ends


def _in_periods(events: Events, periods: Sequence[Sequence[Instant]]) -> Flags:
    starts, ends = period_bounds(events, periods)
    inside = (events.time >= starts.min()) & (events.time <= ends.max())
    return inside & Periods.of(starts, ends).hold(events.time)


def _with_periods(events: Events, periods: Sequence[Sequence[Instant]]) -> Events:
    return events.watched(Periods.of(*period_bounds(events, periods)))


def _without_silences(events: Events, longest: Length) -> Events:
    silent = np.flatnonzero(np.diff(events.time) > events.clock.length(longest) + events.slack)
    return events.watched(Periods(events.time[silent], events.time[silent + 1]))


def _with_long_silences(events: Events, recorded: Events) -> Events:
    """Those of the whole dataset while these events last. Others' events show that it was on."""
    if events is recorded:
        return with_silences_paused(events)
    time = recorded.time - recorded.clock.elapsed(events.clock.origin)
    time = time[(time >= -recorded.slack) & (time <= events.span + recorded.slack)]
    after = long_silences(events.periods.observed(time))
    return pausing(events, *(events.snapped(time[k]) for k in (after, after + 1)))


def _among(events: Events, chosen: Flags) -> Flags:
    return chosen[events.source] & chosen[events.target]


def _listed(events: Events, nodes: Sequence[str]) -> Flags:
    wanted = set(named_nodes(nodes, events))
    return _among(events, np.array([label in wanted for label in events.labels]))


def _group_numbers(events: Events, groups: Mapping[Any, Any]) -> Counts:
    """From 1, and 0 for a node without a group."""
    given = cleaned_values(groups, events)
    names = np.array(["", *(given.get(node, "") for node in events.labels)], object)
    return np.unique(names, return_inverse=True)[1][1:]


def _together(events: Events, groups: Mapping[Any, Any]) -> Flags:
    group = _group_numbers(events, groups)
    return (group[events.source] == group[events.target]) & (group[events.source] > 0)


def _with_groups(events: Events, groups: Mapping[Any, Any]) -> Events:
    return replace(events, possible=events.possible.within(_group_numbers(events, groups)))


def _distinct(events: Events, _: bool) -> Flags:
    moved = [np.diff(column) != 0 for column in (events.time, events.source, events.target)]
    return np.concatenate([[True], np.logical_or.reduce(moved)])


def _episode_starts(events: Events, gap: Length) -> Flags:
    pairs = events.pairs
    opens = np.diff(events.time[pairs.order], prepend=0.0) > events.clock.length(gap) + events.slack
    opens[pairs.starts[:-1]] = True
    keep = np.empty(len(events), bool)
    keep[pairs.order] = opens
    return keep


def _active(events: Events, least: int) -> Flags:
    return _among(events, events.strength >= least)


def _busiest(events: Events, count: int) -> Flags:
    chosen = np.zeros(events.n_nodes, bool)
    chosen[np.argsort(-events.strength, kind="stable")[:count]] = True
    return _among(events, chosen)


def _earliest(events: Events, count: int) -> Flags:
    return events.time <= events.time[min(count, len(events)) - 1]


_FILTERS: dict[str, Callable[[Events, Any], Flags]] = {
    "start": _from,
    "end": _until,
    "periods": _in_periods,
    "max_silence": lambda events, _: np.ones(len(events), bool),
    "nodes": _listed,
    "within": _together,
    "drop_duplicates": _distinct,
    "merge_gap": _episode_starts,
    "min_events": _active,
    "top_nodes": _busiest,
    "max_events": _earliest,
}
# What some filters also say about the study.
_DESIGNS: dict[str, Callable[[Events, Any], Events]] = {
    "periods": _with_periods,
    "max_silence": _without_silences,
    "within": _with_groups,
}
