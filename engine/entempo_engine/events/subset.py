"""The part of a dataset that a job looks at, and the design of the study that recorded it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import ConfigDict, Field

from entempo_engine.errors import InputError
from entempo_engine.events import Events, clean_label
from entempo_engine.events.attributes import cleaned_values, named_nodes
from entempo_engine.events.clock import Clock
from entempo_engine.events.gaps import gap_notices, long_silences, pausing, with_silences_paused
from entempo_engine.events.periods import Periods
from entempo_engine.numerics.arrays import Counts, Flags, Floats
from entempo_engine.reporting.report import Notice
from entempo_engine.settings import (
    LENGTH_HELP,
    Attribute,
    Count,
    Gap,
    Having,
    Instant,
    Length,
    Names,
    Nodes,
    Validated,
    ValuesWanted,
)

_Period = Annotated[list[Instant], Field(min_length=2, max_length=2)]


class Subset(Validated):
    """Filters, applied in this order. A filter on nodes keeps events with both ends among them."""

    model_config = ConfigDict(json_schema_extra={"description": __doc__})

    start: Instant | None = Field(None, description="Keep events from this time on.")
    end: Instant | None = Field(None, description="Keep events up to and including this time.")
    periods: list[_Period] | None = Field(
        None,
        min_length=1,
        description="When anybody watched, as [[start, end], ...]. No other time counts.",
    )
    max_silence: Literal["auto", "none"] | Length | None = Field(
        "auto",
        description=f"A longer silence between events was not observed. {LENGTH_HELP} With auto, "
        "those around stray dates and any that fills much of the span; with none, all time counts.",
    )
    max_recipients: Count | None = Field(
        None, description="Keep the acts, all of a sender's events at one time, to at most so many."
    )
    types: Names | None = Field(None, description="Keep events that have any of these types.")
    min_duration: Gap | None = Field(
        None, description=f"Keep events known to last at least so long. {LENGTH_HELP}"
    )
    nodes: Nodes | None = Field(None, description="Keep events among these nodes.")
    having: Having | None = Field(
        None,
        description="Keep the nodes that have one of these values of each attribute, as in "
        '{"role": ["NUR", "MED"]}.',
    )
    within: Attribute | None = Field(
        None, description="A node attribute. Only pairs that share its value are possible."
    )
    drop_duplicates: bool = Field(False, description="Count identical events once.")
    merge_gap: Gap | None = Field(
        None,
        description="Keep only the first event of each run on a pair whose gaps are at most this "
        f"long, with the run's summed duration and weight. {LENGTH_HELP}",
    )
    min_events: Count | None = Field(
        None, description="Keep nodes with at least so many events, sent or received."
    )
    top_nodes: Count | None = Field(
        None, description="Keep so many of the busiest nodes. Equals go by label."
    )
    max_events: Count | None = Field(
        None, description="Keep so many of the earliest events, and any tied with the last."
    )

    def apply(self, events: Events) -> Events:
        recorded = events
        self.check(events.details.columns, events.directed)
        for name, keeps in _FILTERS.items():
            value = self._value(name, recorded)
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
        infers = self.max_silence in ("auto", None) and self.periods is None
        return _with_long_silences(events, recorded) if infers else events

    def check(self, details: Collection[str], directed: bool) -> None:
        """Refuses filters on what events with only these details lack."""
        for name, needed in (("types", "type"), ("min_duration", "duration")):
            if getattr(self, name) is not None and needed not in details:
                message = f"`{name}` needs each event's {needed}, and these events have none."
                raise InputError(f"no_{needed}s", f"{message} Read the file with {needed}=COLUMN.")
        if self.max_recipients is not None and not directed:
            message = (
                "Undirected events have no sender, and so no recipients. Drop `max_recipients`."
            )
            raise InputError("needs_direction", message)

    def _value(self, name: str, events: Events) -> Any:
        """An attribute that is only named so far is one that the events' file gave."""

        def find(attribute: str) -> Any:
            if attribute not in (known := getattr(events, "attributes", {})):
                message = f"These events have no node attribute {attribute!r}."
                raise InputError("unknown_attribute", message)
            return known[attribute]

        value = getattr(self, name)
        if isinstance(value, ValuesWanted) and value.columns is None:
            return value.looked_up(find)
        return find(value) if name == "within" and isinstance(value, str) else value

    @property
    def limits_silence(self) -> bool:
        """Whether `max_silence` is a length."""
        return self.max_silence not in ("auto", "none", None)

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
        known = {"types": (self.types, events.details.type_names if self.types else [])}
        for name, values in ((having := self._value("having", events)) or {}).items():
            known[name] = values, list(cleaned_values(having.columns[name]).values())
        for name, (wanted, present) in known.items():
            if absent := sorted(set(map(clean_label, wanted or ())) - set(present)):
                message = f"The dataset lacks these values of {name}: {', '.join(absent[:5])}."
                notices.append(Notice("unknown_values", message))
        within = self._value("within", events)
        if within is not None and (apart := int((~_together(events, within)).sum())):
            message = (
                f"`within` leaves out {apart:,} of the dataset's {len(events):,} events, which "
                "join two groups or a node that has none."
            )
            notices.append(Notice("events_between_groups", message))
        return tuple(notices)


Subset.__doc__ = f"""{Subset.__doc__}

Parameters:
{Subset.explained()}

>>> events = Events.from_arrays(list("aabc"), list("bcca"), [0, 1, 2, 9])
>>> Subset(end=2, nodes=["a", "b"]).apply(events)
<Events: 1 directed events among 2 nodes, from 0 to 0>
"""


def _from(events: Events, start: Instant) -> Flags:
    return events.time >= events.clock.offset(start) - events.slack


def _until(events: Events, end: Instant) -> Flags:
    return events.time <= events.clock.end_offset(end, events.slack) + events.slack


def period_offsets(clock: Clock, periods: Sequence[Sequence[Instant]], slack: float) -> Floats:
    """A row of start and end for each period, in engine time."""
    bounds = np.array([(clock.offset(a), clock.end_offset(b, slack)) for a, b in periods])
    if len(backwards := np.flatnonzero(bounds[:, 0] > bounds[:, 1])):
        start, end = periods[backwards[0]]
        raise InputError("bad_periods", f"The period from {start} to {end} ends before it starts.")
    return bounds


def period_bounds(events: Events, periods: Sequence[Sequence[Instant]]) -> tuple[Floats, Floats]:
    """Starts and ends in engine time. One within rounding of an event is put exactly on it."""
    starts, ends = events.snapped(period_offsets(events.clock, periods, events.slack)).T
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


def nodes_having(nodes: Collection[str], wanted: ValuesWanted, events: Events) -> set[str]:
    """Those that have one of the wanted values of every attribute."""
    for name, column in (wanted.columns or {}).items():
        values, given = set(map(clean_label, wanted[name])), cleaned_values(column, events)
        nodes = [node for node in nodes if given.get(node) in values]
    return set(nodes)


def _having(events: Events, wanted: ValuesWanted) -> Flags:
    return _listed(events, list(nodes_having(events.labels, wanted, events)))


def _to_few(events: Events, most: int) -> Flags:
    opens = np.append(True, (np.diff(events.time) != 0) | (np.diff(events.source) != 0))
    act = np.cumsum(opens) - 1
    return np.bincount(act, opens | (np.diff(events.target, prepend=-1) != 0))[act] <= most


def _lasting(events: Events, least: Length) -> Flags:
    return events.details.columns["duration"] >= events.clock.length(least) * (1 - 1e-12)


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
    details = [np.nan_to_num(x, nan=-1e300) for x in events.details.columns.values()]
    columns: list[Any] = [events.time, events.source, events.target, *details]
    moved = [np.diff(column) != 0 for column in columns]
    return np.concatenate([[True], np.logical_or.reduce(moved)])


def _episode_starts(events: Events, gap: Length) -> Flags:
    """A sensor's contact is last seen in its last slot."""
    pairs, slot = events.pairs, events.details.slot
    seen = events.time + (events.details.columns["duration"] - slot if slot else 0)
    gaps = events.time[pairs.order] - np.roll(seen[pairs.order], 1)
    opens = gaps > events.clock.length(gap) + events.slack
    opens[pairs.starts[:-1]] = True
    keep = np.empty(len(events), bool)
    keep[pairs.order] = opens
    return keep


def _with_episodes_summed(events: Events, gap: Length) -> Events:
    if not events.details:
        return events
    order = events.pairs.order
    starts = np.flatnonzero(_episode_starts(events, gap)[order])
    sums: dict[str, Any] = {k: x.copy() for k, x in events.details.columns.items() if k != "type"}
    for values in sums.values():
        values[order[starts]] = np.add.reduceat(values[order], starts)
    return replace(events, details=replace(events.details, slot=None, **sums))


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
    "max_recipients": _to_few,
    "types": lambda events, names: events.details.has_type(list(map(clean_label, names))),
    "min_duration": _lasting,
    "nodes": _listed,
    "having": _having,
    "within": _together,
    "drop_duplicates": _distinct,
    "merge_gap": _episode_starts,
    "min_events": _active,
    "top_nodes": _busiest,
    "max_events": _earliest,
}
# What some filters also say about the study, or about the events that they keep.
_DESIGNS: dict[str, Callable[[Events, Any], Events]] = {
    "periods": _with_periods,
    "max_silence": _without_silences,
    "within": _with_groups,
    "merge_gap": _with_episodes_summed,
}
