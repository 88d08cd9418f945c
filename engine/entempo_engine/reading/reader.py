"""From a file to events, with a report of how it was understood."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.events.direction import direction_notices
from entempo_engine.events.gaps import gap_notices, with_silences_paused
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reading import notices
from entempo_engine.reading.columns.conditions import conditions_of, meet_all
from entempo_engine.reading.columns.evidence import Columns
from entempo_engine.reading.columns.meanings import find_meanings
from entempo_engine.reading.columns.roles import Roles, choose_roles
from entempo_engine.reading.formats.table import Table, open_table
from entempo_engine.reading.formats.top import find_event_top
from entempo_engine.reading.log import Log, events_of
from entempo_engine.reading.names import names_two_kinds
from entempo_engine.reading.nodes.endpoints import Endpoints, find_endpoints
from entempo_engine.reading.nodes.two_mode import find_sides
from entempo_engine.reading.options import Choices, ReadLimits, ReadOptions, choice, undecided
from entempo_engine.reading.precedent import id_prefixes
from entempo_engine.reading.rows import shown
from entempo_engine.reading.scan import Scan, scan
from entempo_engine.reading.sieve import Sieve
from entempo_engine.reading.times.formats import TimeReader, check_options, time_reader
from entempo_engine.reading.times.instants import Instants, exact, unix_unit
from entempo_engine.reading.times.timeline import timeline_of
from entempo_engine.reading.times.zones import RepeatedHour
from entempo_engine.reporting.report import Notice
from entempo_engine.reporting.status import shows_progress
from entempo_engine.reporting.text import printable

if TYPE_CHECKING:
    import pandas

_NO_OPTIONS, _USUAL_LIMITS = ReadOptions(), ReadLimits()
_FIRST_ROWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Reading(Events):
    """Events that know how they were read. `report` is ready for JSON."""

    report: dict[str, Any] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    log: Log = field(kw_only=True)
    options: dict[str, Any] = field(default_factory=dict)
    settled_hours: tuple[RepeatedHour, ...] = ()

    @classmethod
    def of(
        cls,
        events: Events,
        report: dict[str, Any],
        notices: tuple[Notice, ...],
        log: Log,
        options: dict[str, Any],
        settled_hours: tuple[RepeatedHour, ...] = (),
    ) -> "Reading":
        own = {part.name: getattr(events, part.name) for part in fields(Events)}
        own["settled_hours"] = settled_hours
        reading = cls(**own, report=report, notices=notices, log=log, options=options)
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
    chosen = Choices(**vars(options) | choices)
    check_options(chosen)
    find_top = partial(find_event_top, options=chosen)
    with (
        open_table(data, chosen, find_top, limits, progress.part(0.0, 0.1)) as table,
        ThreadPoolExecutor(1) as beside,
    ):
        sieve = _sieve(table, chosen)
        found = scan(sieve, progress.part(0.1, 0.8))
        progress.step("Naming the nodes", 0.8)
        ends = find_endpoints(found, sieve.roles, chosen)
        ends, sides, question = _with_sides(ends, sieve, chosen)
        _check_any_event(ends, sieve)
        line = timeline_of(found, sieve, ends, chosen)
        progress.step("Sorting the events", 0.9)
        times = line.times if ends.rows is None else line.times[ends.rows]
        # Self-loops go first, so that the exact origin is the first event's time.
        keep = slice(None) if (apart := ends.source != ends.target).all() else apart
        kept = times[keep]
        log = Log(ends.labels, ends.source[keep], ends.target[keep], kept.whole, kept.fraction)
        report = {
            **table.describe(),
            "columns": _describe_roles(table, sieve.roles, bool(line.sessions)),
            **_describe_times(sieve.times, found.times, chosen),
            "overnight": line.overnight,
            **({} if line.way is None else {"row_order": line.way}),
            "sessions": line.sessions,
            **sides,
            **ends.facts,
        }
        events = events_of(log, report)
        progress.check()
        direction = beside.submit(direction_notices, events)  # slow, since it numbers the pairs
        report["first_rows"] = _first_rows(found, ends, times, events.clock)
        report |= _counts(sieve, ends, events)
        said = (
            *([question] if question else notices.side_notices(report)),
            *notices.row_notices(sieve, ends.nobody, report),
            *line.notices(report["columns"].get("session", {}).get("option")),
            *notices.precision_notices(log, kept.residue, events),
            *notices.column_notices(table, sieve.roles, sieve.times),
            *notices.tie_list_notices(table, sieve.roles, events),
            *notices.label_notices(events, ends.nobody),
            *gap_notices(with_silences_paused(events)),
            *(() if question else direction.result()),
        )
    return Reading.of(events, report, said, log, vars(chosen), tuple(line.settled))


def _sieve(table: Table, chosen: Choices) -> Sieve:
    """Settles what each column means. Only the rows that are wanted show the ids and the times."""
    conditions = conditions_of(table, chosen)
    wanted = table.sample[meet_all(table.sample, conditions)]
    wanted = wanted[:-1] if wanted.end_in_totals() else wanted
    columns = Columns(replace(table, sample=wanted) if len(wanted) else table)
    roles, meanings = find_meanings(columns, choose_roles(columns, chosen), chosen)
    serial = columns[roles.time[0]].serial
    zoned = replace(chosen, time_zone=chosen.time_zone or _own_zone(table, roles))
    times = time_reader(columns.table.sample.joined(roles.time), serial, table, roles.time, zoned)
    return Sieve(table, roles, times, meanings, conditions, chosen)


def _own_zone(table: Table, roles: Roles) -> str | None:
    zone = table.source.zones.get(roles.time[0])
    return None if zone == "UTC" else zone


def _with_sides(
    ends: Endpoints, sieve: Sieve, chosen: Choices
) -> tuple[Endpoints, dict[str, Any], Notice | None]:
    """With the ids of two kinds of node kept apart; the report's facts; and any doubt."""
    table, counts = sieve.table, sieve.counts
    names = [shown(table.names[k]) for k in (sieve.roles.source, sieve.roles.target[0])]
    konect = re.match(r"%\s*(bip|sym)\b", "".join(table.top.comments[:1]))
    kind, directed, said = konect and konect[1], chosen.directed, chosen.bipartite
    if directed is None and counts["undirected"] and counts["directed"]:
        ways = [choice("directed events", directed=True), choice("undirected ones", directed=False)]
        question = f"{counts['undirected']:,} rows are undirected, and the others directed."
        raise undecided("ambiguous_direction", question, ways)
    if directed is None:
        directed = not counts["undirected"] and kind != "sym"
    if said is None and (kind == "bip" or names_two_kinds(*names)):
        said = True
    hinted = [name.casefold() for name in names] == ["u", "i"]  # as often of one kind as of two
    sides = find_sides(ends.labels, ends.source, ends.target, said, hinted, directed)
    prefixes = chosen.prefixes or (
        id_prefixes(*names) if sides.two_mode and sides.overlap else ["", ""]
    )
    if any(prefixes):
        labels = np.concatenate([prefix + ends.labels for prefix in prefixes])
        ends = replace(ends, labels=labels, target=ends.target + np.int32(len(ends.labels)))
    facts = {"directed": directed or sides.two_mode, "bipartite": sides.two_mode}
    return ends, facts | {"id_prefixes": list(prefixes)}, sides.question


def _check_any_event(ends: Endpoints, sieve: Sieve) -> None:
    if (ends.source != ends.target).any():
        return
    counts = sieve.counts
    if counts["rows_filtered"] == counts["rows"] and sieve.conditions:
        column = min(sieve.conditions, key=lambda each: each.met(sieve.table.sample).any()).column
        values = [shown(value) for value in column.values[:8].to_pylist()]
        message = f"No row meets `where`. The column has values such as {values}."
    else:
        message = (
            f"There is no event between two different nodes. Of {counts['rows']:,} rows, "
            f"{len(ends.source):,} are self-loops, {counts['skipped_rows']:,} are unreadable, and "
            "the others lack an endpoint or are not counted. Check source, target and time."
        )
    raise InputError("no_events", message, skipped_rows=counts["skipped_rows"])


def _describe_roles(table: Table, roles: Roles, has_sessions: bool) -> dict[str, Any]:
    return {
        role: table.describe_column(columns[0])
        | {"option": shown(table.option_for(columns)), "found_by": roles.by[role]}
        for role, columns in roles.columns.items()
        if role != "session" or has_sessions
    }


def _describe_times(reader: TimeReader, written: Instants, chosen: Choices) -> dict[str, Any]:
    unit = "seconds" if reader.gives_dates else chosen.time_unit
    unit = unit or (unix_unit(written.whole) if reader.format == "number" else None)
    point = reader.decimal == "." or (reader.format == "number" and written.fraction.any())
    return {
        "time_format": reader.format,
        "time_unit": None if unit == "none" else unit,
        "time_zone": reader.zone or ("UTC" if reader.gives_dates else None),
        "decimal": "comma" if reader.decimal == "," else "point" if point else None,
    }


def _first_rows(
    found: Scan, ends: Endpoints, times: Instants, clock: Clock
) -> list[dict[str, Any]]:
    rows = range(len(ends.source)) if ends.rows is None else ends.rows
    return [
        {
            "line": int(found.lines[row]) if row < len(found.lines) else None,
            "source": shown(ends.labels[ends.source[k]]),
            "target": shown(ends.labels[ends.target[k]]),
            "time": replace(clock, origin=str(exact(times.whole[k], times.fraction[k]))).instant(
                0.0
            ),
        }
        for k, row in enumerate(rows[:_FIRST_ROWS])
    ]


def _counts(sieve: Sieve, ends: Endpoints, events: Events) -> dict[str, Any]:
    """A tie has the time of the event before it, and a duplicate has its nodes too."""
    tied = np.flatnonzero(events.time[1:] == events.time[:-1])
    same = [nodes[tied] == nodes[tied + 1] for nodes in (events.source, events.target)]
    counts = sieve.counts
    return {
        **{key: counts[key] for key in ("rows", "skipped_rows", "rows_filtered", "rows_reversed")},
        "rows_without_endpoint": counts["rows_without_endpoint"]
        + ends.facts["rows_without_endpoint"],
        "events": len(events),
        "self_loops": len(ends.source) - len(events),
        "duplicates": int((same[0] & same[1]).sum()),
        "ties": len(tied),
        "start": events.clock.instant(0.0),
        "end": events.clock.instant(events.span),
    }
