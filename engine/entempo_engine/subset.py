"""The part of a dataset that a job looks at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events import Events, clean_label
from entempo_engine.events.clock import Instant
from entempo_engine.numerics.arrays import Flags
from entempo_engine.reporting.report import Notice


@dataclass(frozen=True)
class Subset:
    """Filters, applied in this order. A filter on nodes keeps events with both ends among them."""

    start: Instant | None = None
    end: Instant | None = None
    nodes: Sequence[str] | None = None
    drop_duplicates: bool = False
    merge_gap: float | None = None
    min_events: int | None = None
    top_nodes: int | None = None
    max_events: int | None = None

    def apply(self, events: Events) -> Events:
        for name, keeps in _FILTERS.items():
            value = getattr(self, name)
            if value is None or value is False:
                continue
            keep = keeps(events, value)
            if not keep.any():
                raise InputError(
                    "empty_subset",
                    f"The subset selects nothing: `{name}` removes the last {len(events):,} "
                    f"events, which run from {events.clock.instant(0.0)} to "
                    f"{events.clock.instant(events.span)}. Loosen or drop `{name}`.",
                )
            events = events if keep.all() else events.select(keep)
        return events

    def notices(self, events: Events) -> tuple[Notice, ...]:
        """Points out listed nodes that the whole dataset lacks, which are often typing errors."""
        if not self.nodes:
            return ()
        unknown = sorted({clean_label(node) for node in self.nodes} - set(events.labels))
        if not unknown:
            return ()
        message = f"The dataset lacks {len(unknown):,} of the listed nodes, such as {unknown[:5]}."
        return (Notice("unknown_nodes", message),)


def _from(events: Events, start: Instant) -> Flags:
    return events.time >= events.clock.offset(start) - events.slack


def _until(events: Events, end: Instant) -> Flags:
    return events.time <= events.clock.offset(end) + events.slack


def _among(events: Events, chosen: Flags) -> Flags:
    return chosen[events.source] & chosen[events.target]


def _listed(events: Events, nodes: Sequence[str]) -> Flags:
    wanted = {clean_label(node) for node in nodes}
    return _among(events, np.array([label in wanted for label in events.labels]))


def _distinct(events: Events, _: bool) -> Flags:
    moved = [np.diff(column) != 0 for column in (events.time, events.source, events.target)]
    return np.concatenate([[True], np.logical_or.reduce(moved)])


def _episode_starts(events: Events, gap: float) -> Flags:
    pairs = events.pairs
    opens = np.diff(events.time[pairs.order], prepend=0.0) > gap + events.slack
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
    "nodes": _listed,
    "drop_duplicates": _distinct,
    "merge_gap": _episode_starts,
    "min_events": _active,
    "top_nodes": _busiest,
    "max_events": _earliest,
}
