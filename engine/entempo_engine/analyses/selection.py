"""Refusing a subset or a split that cannot work, from the facts alone, before any job starts."""

from typing import Any

import numpy as np

from entempo_engine.analyses.facts import Facts
from entempo_engine.errors import InputError
from entempo_engine.events.subset import Subset, period_offsets
from entempo_engine.events.window import Split, split_count


def check_selection(settings: Any, facts: Facts) -> None:
    subset = getattr(settings, "subset", None) or Subset()
    subset.check(facts.details, facts.directed)
    first, last = _stretch(subset, facts)
    _check_periods(subset, facts, first, last)
    _check_nodes(subset, facts)
    if split := getattr(settings, "split", None):
        _check_split(split, facts, first, last)


def longest_span(subset: Subset, facts: Facts) -> float:
    """What the selected events can span at most."""
    first, last = _stretch(subset, facts)
    return max(last - first, 0.0)


def _selects_nothing(cause: str) -> InputError:
    return InputError("empty_subset", f"The subset selects nothing: {cause}.")


def _between(facts: Facts, first: float, last: float) -> str:
    return f"from {facts.clock.text(first)} to {facts.clock.text(last)}"


def _stretch(subset: Subset, facts: Facts) -> tuple[float, float]:
    """The engine times between which the selected events lie."""
    clock, slack = facts.clock, facts.slack
    start = -np.inf if subset.start is None else clock.offset(subset.start)
    end = np.inf if subset.end is None else clock.end_offset(subset.end, 0.0)
    if start > end:
        raise _selects_nothing(f"`start` ({subset.start}) is after `end` ({subset.end})")
    if start == end:
        message = "`start` and `end` are one instant, and an analysis needs a stretch of time."
        raise InputError("no_time_span", message)
    if start > facts.span + slack or end < -slack:
        name, side = ("end", "before") if end < -slack else ("start", "after")
        events = f"the events, which run {_between(facts, 0.0, facts.span)}"
        raise _selects_nothing(f"`{name}` ({getattr(subset, name)}) is {side} {events}")
    return max(start, 0.0), min(end, facts.span)


def _check_periods(subset: Subset, facts: Facts, first: float, last: float) -> None:
    if subset.periods is None:
        return
    starts, ends = period_offsets(facts.clock, subset.periods, 0.0).T
    if not np.any((starts <= last + facts.slack) & (ends >= first - facts.slack)):
        raise _selects_nothing(f"`periods` has no time {_between(facts, first, last)}")


def _check_nodes(subset: Subset, facts: Facts) -> None:
    if subset.top_nodes == 1 or (subset.nodes is not None and len(subset.nodes) < 2):
        name = "top_nodes" if subset.top_nodes == 1 else "nodes"
        raise _selects_nothing(f"an event needs two nodes, and `{name}` keeps fewer")
    if subset.max_events == 1:
        message = "`max_events` keeps one instant, and an analysis needs a stretch of time."
        raise InputError("no_time_span", message)
    if (subset.min_events or 0) > facts.events:
        raise _selects_nothing(f"`min_events` is more than all the {facts.events:,} events")


def _check_split(split: Split, facts: Facts, first: float, last: float) -> None:
    if split.time is None:
        if split.events or (split.fraction and facts.events > 1):
            split_count(facts.events, split.fraction, split.events)
        return
    events = f"the events, which lie {_between(facts, first, last)}"
    if facts.clock.offset(split.time) > last + facts.slack:
        raise InputError("bad_split", f"The split {split.time} is after {events}.")
    if facts.clock.end_offset(split.time, 0.0) < first - facts.slack:
        raise InputError("no_time_span", f"The split {split.time} is before {events}.")
