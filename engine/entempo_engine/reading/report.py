"""The parts of a reading's report."""

from dataclasses import replace
from typing import Any

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.numerics.arrays import Ids
from entempo_engine.reading.columns.roles import Roles
from entempo_engine.reading.formats.table import Table
from entempo_engine.reading.log import Log
from entempo_engine.reading.nodes.endpoints import Endpoints
from entempo_engine.reading.options import (
    Decisions,
)
from entempo_engine.reading.row_filter import RowFilter
from entempo_engine.reading.rows import OWNER, shown
from entempo_engine.reading.scan import Scan
from entempo_engine.reading.times.formats import TimeReader
from entempo_engine.reading.times.instants import Times, exact, unix_unit

_FIRST_ROWS = 5
_LEFT_OUT = {
    "no_endpoint": "rows_without_endpoint",
    "filtered": "rows_filtered",
    "unreadable": "skipped_rows",
    "totals": "totals_rows",
    **{use: use for use in ("watch_marks", "zero_counts")},
}


def describe_roles(table: Table, roles: Roles, has_sessions: bool) -> dict[str, Any]:
    return {
        role: table.describe_column(columns[0])
        | {
            "option": "" if OWNER in columns else shown(table.option_for(columns)),
            "found_by": roles.by[role],
        }
        for role, columns in roles.columns.items()
        if role != "session" or has_sessions
    }


def describe_times(reader: TimeReader, written: Times, chosen: Decisions) -> dict[str, Any]:
    unix = unix_unit(written.whole) if reader.format == "number" else None
    dated = reader.gives_dates or bool(chosen.time_origin)
    unit = "seconds" if dated else chosen.time_unit or unix
    point = reader.decimal == "." or (reader.format == "number" and written.fraction.any())
    return {
        "time_format": reader.format,
        "time_unit": None if unit == "none" else unit,
        "time_origin": chosen.time_origin and str(chosen.time_origin),
        "calendar": dated or (unix is not None and unit == unix),
        "time_zone": reader.zone or ("UTC" if dated else None),
        "decimal": "comma" if reader.decimal == "," else "point" if point else None,
    }


def first_rows(found: Scan, log: Log, rows: Ids, clock: Clock) -> list[dict[str, Any]]:
    """The file's first events, as they were understood."""
    details = {name: x.to_pylist() for name, x in log.details[:_FIRST_ROWS].to_arrow().items()}
    return [
        {
            "line": int(found.lines[row]) if row < len(found.lines) else None,
            "source": shown(log.labels[log.source[k]]),
            "target": shown(log.labels[log.target[k]]),
            "time": replace(clock, origin=str(exact(log.whole[k], log.fraction[k]))).instant(0.0),
            **{name: values[k] for name, values in details.items()},
        }
        for k, row in enumerate(rows[:_FIRST_ROWS])
    ]


def count_rows(
    row_filter: RowFilter, ends: Endpoints, events: Events, *rows: Ids
) -> dict[str, Any]:
    """`rows` are those with both ends, those with two different ones, and those that start events.

    A tie has the time of the event before it, and a duplicate has its nodes too.
    """
    tied = np.flatnonzero(events.time[1:] == events.time[:-1])
    same = [nodes[tied] == nodes[tied + 1] for nodes in (events.source, events.target)]
    counts = row_filter.counts
    counts["rows_without_endpoint"] += ends.facts["rows_without_endpoint"]
    full, apart, starting = (len(x) if ends.rows is None else len(np.unique(x)) for x in rows)
    uses = {"events": starting, "continuing": apart - starting, "self_loops": full - apart}
    uses |= {use: counts[key] for use, key in _LEFT_OUT.items()}
    return {
        **{
            key: counts[key]
            for key in (
                "rows",
                "skipped_rows",
                "rows_filtered",
                "rows_reversed",
                "rows_without_endpoint",
            )
        },
        "rows_by_use": {use: count for use, count in uses.items() if count},
        "events": len(events),
        "records": len(rows[1]),
        "self_loops": len(rows[0]) - len(rows[1]),
        "duplicates": int((same[0] & same[1]).sum()),
        "ties": len(tied),
        "start": events.clock.instant(0.0),
        "end": events.clock.instant(events.span),
    }
