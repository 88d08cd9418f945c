"""From a file to events, with a report of how it was understood."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.events.direction import direction_notices
from entempo_engine.events.gaps import gap_notices
from entempo_engine.numerics.arrays import Counts
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reading.columns.roles import Roles, choose_roles
from entempo_engine.reading.formats.table import Table, open_table
from entempo_engine.reading.formats.top import find_event_top
from entempo_engine.reading.log import Log, events_of
from entempo_engine.reading.names import names_two_kinds
from entempo_engine.reading.nodes.endpoints import Endpoints, find_endpoints
from entempo_engine.reading.notices import (
    column_notices,
    label_notices,
    numbering_notices,
    tie_list_notices,
)
from entempo_engine.reading.options import ReadLimits, ReadOptions
from entempo_engine.reading.rows import shown
from entempo_engine.reading.scan import FIRST_ROWS, Scan, scan
from entempo_engine.reading.times.decimals import PLACES
from entempo_engine.reading.times.formats import TimeReader, check_time_options, time_reader
from entempo_engine.reading.times.instants import EXACT_FLOATS, unix_unit
from entempo_engine.reporting.report import Notice
from entempo_engine.reporting.status import shows_progress
from entempo_engine.reporting.text import printable

if TYPE_CHECKING:
    import pandas

_NO_OPTIONS, _USUAL_LIMITS = ReadOptions(), ReadLimits()


@dataclass(frozen=True, eq=False, repr=False)
class Reading(Events):
    """Events that know how they were read. `report` is ready for JSON."""

    report: dict[str, Any] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    log: Log = field(kw_only=True)

    @classmethod
    def of(
        cls, events: Events, report: dict[str, Any], notices: tuple[Notice, ...], log: Log
    ) -> "Reading":
        own = {part.name: getattr(events, part.name) for part in fields(Events)}
        reading = cls(**own, report=report, notices=notices, log=log)
        vars(reading).update(vars(events))  # the pairs are numbered already
        return reading

    @property
    def events(self) -> Events:
        return self

    def __repr__(self) -> str:
        return printable("\n".join([super().__repr__(), *map(str, self.notices)]))


@shows_progress
def read_events(
    data: "str | Path | pandas.DataFrame | pa.Table",
    options: ReadOptions = _NO_OPTIONS,
    progress: Progress = SILENT,
    limits: ReadLimits = _USUAL_LIMITS,
    **choices: Any,
) -> Reading:
    """Read a file, a DataFrame or an Arrow table. Keywords are the reading options of an upload.

    What cannot be read with confidence raises an InputError.

    >>> _ = Path("calls.csv").write_text("from,to,when\\nann,bo,2024-05-01\\nbo,cy,2024-05-03\\n")
    >>> read_events("calls.csv", directed=False)
    <Events: 2 undirected events among 3 nodes, from 2024-05-01T00:00:00Z to 2024-05-03T00:00:00Z>
    """
    options = replace(options, **choices)
    check_time_options(options)
    find_top = partial(find_event_top, options=options)
    with (
        open_table(data, options, find_top, limits, progress.part(0.0, 0.1)) as table,
        ThreadPoolExecutor(1) as beside,
    ):
        roles = choose_roles(table, options)
        times = _time_reader(table, roles, options, progress)
        found = scan(table, roles, times, options, progress.part(0.1, 0.8))
        progress.step("Naming the nodes", 0.8)
        ends = find_endpoints(found, options, _two_kinds(table, roles, options), limits.max_events)
        progress.step("Sorting the events", 0.9)
        log = _log(found, ends)
        unit = "seconds" if times.gives_dates else options.time_unit
        unit = unit or (unix_unit(log.whole) if times.format == "number" else None)
        design = {
            "time_format": times.format,
            "time_unit": None if unit == "none" else unit,
            "time_zone": times.zone or ("UTC" if times.gives_dates else None),
            "directed": options.directed,
        }
        events = events_of(log, design)
        progress.check()
        direction = beside.submit(direction_notices, events)  # slow, since it numbers the pairs
        report = {
            **table.describe(),
            "columns": _describe_roles(table, roles),
            **design,
            "recipient_separators": ends.separators,
            "first_rows": _first_rows(found, ends, events.clock),
            **_counts(found, ends, events),
        }
        notices = (
            *_row_notices(found, ends, report),
            *_precision_notices(log.whole, events),
            *column_notices(table, roles, times),
            *tie_list_notices(table, roles, events),
            *label_notices(events),
            *(() if options.bipartite is False else numbering_notices(events)),
            *gap_notices(events),
            *direction.result(),
        )
    return Reading.of(events, report, notices, log)


def _time_reader(
    table: Table, roles: Roles, options: ReadOptions, progress: Progress
) -> TimeReader:
    def whole_column() -> Iterator[Any]:
        for rows in table.blocks():
            progress.check()
            yield rows[~rows.marked | rows.marked.all()].joined(roles.time)

    return time_reader(
        table.sample.joined(roles.time), whole_column, options, table.source.delimiter
    )


def _two_kinds(table: Table, roles: Roles, options: ReadOptions) -> tuple[str, str] | None:
    source, target = table.names[roles.source], table.names[roles.target[0]]
    konect = any(re.match(r"%\s*bip\b", comment) for comment in table.top.comments[:1])
    apart = konect or names_two_kinds(source, target)
    if not (apart if options.bipartite is None else options.bipartite):
        return None
    return (
        (shown(source), shown(target))
        if source and target and source != target
        else ("source", "target")
    )


def _log(found: Scan, ends: Endpoints) -> Log:
    """Self-loops go first, so that the exact origin is the first event's time."""
    source, target, whole, fraction = ends.source, ends.target, found.whole, found.fraction
    if ends.rows is not None:
        whole, fraction = whole[ends.rows], fraction[ends.rows]
    keep = source != target
    if not keep.any():
        raise InputError(
            "no_events",
            f"There is no event between two different nodes. Of {found.counts['rows']:,} rows, "
            f"{len(keep):,} are self-loops, {found.counts['skipped_rows']:,} are unreadable, and "
            "the others lack an endpoint. Check source, target and time.",
        )
    if not keep.all():
        source, target, whole, fraction = source[keep], target[keep], whole[keep], fraction[keep]
    return Log(ends.labels, source, target, whole, fraction)


def _describe_roles(table: Table, roles: Roles) -> dict[str, Any]:
    def describe(columns: tuple[int, ...], found_by: str) -> dict[str, Any]:
        option = shown(table.option_for(columns))
        return {**table.describe_column(columns[0]), "option": option, "found_by": found_by}

    return {
        "source": describe((roles.source,), roles.endpoints_by),
        "target": describe(roles.target, roles.endpoints_by),
        "time": describe(roles.time, roles.time_by),
    }


def _first_rows(found: Scan, ends: Endpoints, clock: Clock) -> list[dict[str, Any]]:
    rows = range(len(ends.source)) if ends.rows is None else ends.rows

    def time_of(row: int) -> Any:
        exact = int(found.whole[row]) + Decimal(int(found.fraction[row])).scaleb(-PLACES)
        return Clock(str(exact), clock.unix_unit, clock.dates).instant(0.0)

    return [
        {
            "line": int(found.lines[row]) if row < len(found.lines) else None,
            "source": shown(ends.labels[ends.source[k]]),
            "target": shown(ends.labels[ends.target[k]]),
            "time": time_of(row),
        }
        for k, row in enumerate(rows[:FIRST_ROWS])
    ]


def _counts(found: Scan, ends: Endpoints, events: Events) -> dict[str, Any]:
    """A tie has the time of the event before it, and a duplicate has its nodes too."""
    tied = np.flatnonzero(events.time[1:] == events.time[:-1])
    same = [nodes[tied] == nodes[tied + 1] for nodes in (events.source, events.target)]
    return {
        "rows": found.counts["rows"],
        "events": len(events),
        "self_loops": len(ends.source) - len(events),
        "duplicates": int((same[0] & same[1]).sum()),
        "ties": len(tied),
        "rows_without_endpoint": found.counts["rows_without_endpoint"] + ends.rows_without_endpoint,
        "rows_with_several_recipients": ends.rows_with_lists,
        "skipped_rows": found.counts["skipped_rows"],
        "start": events.clock.instant(0.0),
        "end": events.clock.instant(events.span),
    }


def _row_notices(found: Scan, ends: Endpoints, report: dict[str, Any]) -> Iterator[Notice]:
    def some(key: str) -> str:
        return f"{report[key]:,} of {report['rows']:,} rows"

    if report["skipped_rows"]:
        message = f"Left out as unreadable: {some('skipped_rows')}. {found.first_skipped}"
        yield Notice("skipped_rows", message)
    if report["rows_without_endpoint"]:
        message = f"Left out for lack of a source or a target: {some('rows_without_endpoint')}."
        yield Notice("rows_without_endpoint", message)
    if count := found.counts["commented_events"]:
        message = f"Left out as comments, though like events: {count:,} lines. See comments=false."
        yield Notice("commented_events", message)
    if found.counts["totals_rows"]:
        yield Notice("totals_row", "The last row holds totals, and is left out.")
    if ends.rows_with_lists:
        message = (
            f"{some('rows_with_several_recipients')} give one event for each of their recipients."
        )
        yield Notice("several_recipients", message)
    if ends.kept_apart:
        yield Notice(
            "two_kinds_of_node",
            "Sources and targets are taken to be numbered apart, so each id has its column's name "
            "in front. Set bipartite=false if the same id is the same node in both columns.",
        )


def _precision_notices(whole: Counts, events: Events) -> Iterator[Notice]:
    if events.span > EXACT_FLOATS and (
        merged := np.count_nonzero(np.diff(np.sort(whole))) - np.count_nonzero(np.diff(events.time))
    ):
        yield Notice(
            "rounded_times",
            f"Over so long a span, times are kept to {np.spacing(events.span):g} "
            f"{events.clock.unit}, which makes {merged:,} of them equal to a neighbour.",
        )
