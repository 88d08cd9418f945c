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
from entempo_engine.events.contacts import STARTS, STOPS, pair_keys
from entempo_engine.events.details import Details
from entempo_engine.events.direction import direction_notices
from entempo_engine.events.gaps import gap_notices, with_silences_paused
from entempo_engine.events.lengths import plain_number
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reading import notices
from entempo_engine.reading.columns.conditions import conditions_of, meet_all
from entempo_engine.reading.columns.details import in_unit
from entempo_engine.reading.columns.evidence import Columns
from entempo_engine.reading.columns.meanings import find_meanings
from entempo_engine.reading.columns.roles import choose_roles
from entempo_engine.reading.formats.table import Table, open_table
from entempo_engine.reading.formats.top import find_event_top
from entempo_engine.reading.keywords import with_options
from entempo_engine.reading.log import Log, clock_of, events_of, with_parts_joined
from entempo_engine.reading.names import names_sending, names_two_kinds
from entempo_engine.reading.nodes.endpoints import Endpoints, find_endpoints
from entempo_engine.reading.nodes.traits import node_traits
from entempo_engine.reading.nodes.two_mode import find_sides
from entempo_engine.reading.options import (
    USUAL_LIMITS,
    Decisions,
    ReadLimits,
    ReadOptions,
    choice,
    undecided,
)
from entempo_engine.reading.precedent import id_prefixes
from entempo_engine.reading.report import count_rows, describe_roles, describe_times, first_rows
from entempo_engine.reading.row_filter import RowFilter
from entempo_engine.reading.rows import shown
from entempo_engine.reading.scan import Scan, scan
from entempo_engine.reading.times.formats import check_options, time_reader
from entempo_engine.reading.times.slots import sensor_slot
from entempo_engine.reading.times.timeline import timeline_of
from entempo_engine.reading.times.zones import RepeatedHour
from entempo_engine.reporting.report import Notice
from entempo_engine.reporting.text import printable

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False, repr=False)
class Reading(Events):
    """Events that know how they were read. `report` is ready for JSON.

    `attributes[name][node]` is a value that the file gives a node, such as its role.
    """

    report: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    log: Log = field(kw_only=True)
    options: dict[str, Any] = field(default_factory=dict)
    settled_hours: tuple[RepeatedHour, ...] = ()

    @classmethod
    def of(cls, events: Events, **more: Any) -> "Reading":
        reading = cls(**{part.name: getattr(events, part.name) for part in fields(Events)}, **more)
        vars(reading).update(vars(events))  # the pairs are numbered already
        return reading

    def __repr__(self) -> str:
        return printable("\n".join([super().__repr__(), *map(str, self.notices)]))


@with_options(ReadOptions)
def read_events(
    data: "str | Path | pandas.DataFrame | pa.Table",
    *,
    progress: Progress = SILENT,
    limits: ReadLimits = USUAL_LIMITS,
    **choices: Any,
) -> Reading:
    """Read a file, a DataFrame or an Arrow table. The options are those of an upload.

    What cannot be read with confidence raises an InputError.

    >>> _ = Path("calls.csv").write_text("from,to,when\\nann,bo,2024-05-01\\nbo,cy,2024-05-03\\n")
    >>> read_events("calls.csv", directed=False)
    <Events: 2 undirected events among 3 nodes, from 2024-05-01T00:00:00Z to 2024-05-03T00:00:00Z>
    """
    return read_as(data, Decisions(**choices), progress, limits)


def read_as(data: Any, chosen: Decisions, progress: Progress, limits: ReadLimits) -> Reading:
    check_options(chosen)
    find_top = partial(find_event_top, options=chosen)
    with (
        open_table(data, chosen, find_top, limits, progress.part(0.0, 0.1)) as table,
        ThreadPoolExecutor(1) as beside,
    ):
        row_filter = _row_filter(table, chosen)
        found = scan(row_filter, progress.part(0.1, 0.8))
        progress.step("Naming the nodes", 0.8)
        ends = find_endpoints(found, row_filter.roles, chosen)
        ends, sides, question = _with_sides(ends, row_filter, chosen)
        _check_any_event(int((ends.source != ends.target).sum()), ends, row_filter)
        line = timeline_of(found, row_filter, ends, chosen)
        progress.step("Sorting the events", 0.9)
        times = ends.of_events(line.times)
        report = {
            **table.describe(),
            "columns": describe_roles(table, row_filter.roles, bool(line.sessions)),
            "node_attributes": [
                ":".join(
                    [
                        name,
                        *(
                            str(k + 1) if ":" in table.names[k] else table.option_for((k,))
                            for k in pair
                        ),
                    ]
                )
                for name, pair in row_filter.roles.traits.items()
            ],
            **describe_times(row_filter.times, found.times, chosen),
            "overnight": line.overnight,
            **({} if line.way is None else {"row_order": line.way}),
            "sessions": line.sessions,
            **sides,
            **ends.facts,
        }
        # Self-loops go first, so that the exact origin is the first event's time.
        keep = slice(None) if (apart := ends.source != ends.target).all() else apart
        kept, details = times[keep], _details(found, row_filter, line.unit, report)
        columns = ends.source[keep], ends.target[keep], kept.whole, kept.fraction
        log = Log(ends.labels, *columns, ends.of_events(details)[keep])
        if table.parts and chosen.member is None:
            _check_parts(log, ends.of_events(found.values["part"])[keep], report)
        report |= _slot(log, row_filter, line.unit, report)
        # A piece is joined with its log, since it may continue an event or only stop one.
        whole, first = (log, slice(None)) if chosen.earlier else with_parts_joined(log, report)
        _check_any_event(len(whole.source), ends, row_filter)
        events = events_of(whole, report, is_joined=True)
        progress.check()
        direction = beside.submit(direction_notices, events)  # slow, since it numbers the pairs
        rows = ends.of_events(np.arange(len(found.source), dtype=np.int32))
        report["first_rows"] = first_rows(found, whole, rows[keep][first], events.clock)
        report |= count_rows(row_filter, ends, events, rows, rows[keep], rows[keep][first])
        attributes, of_traits = node_traits(found, ends, row_filter)
        said = (
            *([question] if question else notices.side_notices(report)),
            *notices.row_notices(row_filter, ends.nobody, report),
            *line.notices(report["columns"]),
            *of_traits,
            *notices.precision_notices(whole, kept[first].residue, events),
            *notices.column_notices(table, row_filter.roles, row_filter.times, report),
            *notices.tie_list_notices(table, row_filter.roles, events),
            *notices.label_notices(events, ends.nobody),
            *gap_notices(with_silences_paused(events)),
            *(() if question else direction.result()),
        )
    how = {"log": log, "options": vars(chosen), "settled_hours": tuple(line.settled)}
    return Reading.of(events, report=report, notices=said, attributes=attributes, **how)


def _row_filter(table: Table, chosen: Decisions) -> RowFilter:
    """Settles what each column means. Only the rows that are wanted show the ids and the times."""
    conditions = conditions_of(table, chosen)
    wanted = table.sample[meet_all(table.sample, conditions)]
    wanted = wanted[:-1] if wanted.end_in_totals() else wanted
    columns = Columns(replace(table, sample=wanted) if len(wanted) else table)
    roles = choose_roles(columns, chosen)
    own_zone = table.source.zones.get(roles.time[0])
    zoned = replace(chosen, time_zone=chosen.time_zone or (None if own_zone == "UTC" else own_zone))
    cells, serial = columns.table.sample.joined(roles.time), columns[roles.time[0]].serial
    times = time_reader(cells, serial, table, roles.time, zoned)
    roles, meanings = find_meanings(
        columns, Columns(table) if conditions else columns, roles, times, chosen
    )
    return RowFilter(table, roles, times, meanings, conditions, chosen)


def _details(
    found: Scan, row_filter: RowFilter, unit: str | None, report: dict[str, Any]
) -> Details:
    """Of each row, with durations in the clock's unit. `unit` is that of the file's times."""
    values, meanings = found.values, row_filter.meanings
    duration = values.get("duration", values.get("end"))
    if duration is not None:
        written = unit if report["time_origin"] else report["time_unit"] or unit
        stated = getattr(meanings.get("duration"), "unit", None) or written
        scale = in_unit(stated, report["time_unit"] or unit)
        duration[duration < 0] = np.nan
        duration *= scale
    elif "status" in values:
        duration = np.array([0.0, STARTS, STOPS])[values["status"]]
    labels = np.array(list(getattr(meanings.get("type"), "labels", [""])), object)
    details = Details(duration, values.get("type"), values.get("weight"), labels)
    return details.coded_by(np.sort(labels))


def _slot(
    log: Log, row_filter: RowFilter, unit: str | None, report: dict[str, Any]
) -> dict[str, Any]:
    """The length of a sensor's slot, if any. Its contacts have no sender, unless one is named."""
    chosen, roles, clock = row_filter.options, row_filter.roles, clock_of(report)
    ends = map(row_filter.table.name, (roles.source, roles.target[0]))
    sent = chosen.directed or report["bipartite"] or "direction" in roles.columns
    sent = chosen.directed is not False and (sent or names_sending(*ends))
    slot: float | None = None
    if chosen.slot not in (None, "none"):
        scale = (
            in_unit(unit, report["time_unit"])
            if report["time_origin"] and plain_number(chosen.slot or 0)
            else 1
        )
        if not 0 < (slot := clock.length(chosen.slot or 0) * scale) < np.inf:
            raise InputError("bad_option", "slot is a length above 0, such as 20 or 20s, or none.")
    elif (
        chosen.slot is None
        and not sent
        and not roles.columns.keys() & {"duration", "end", "status", "count"}
    ):
        per_second = in_unit("seconds", clock.unit) if report["time_unit"] else None
        slot = sensor_slot(log, per_second, not report["directed"])
    undirected = {"directed": False} if slot and not sent and not report["bipartite"] else {}
    return {"slot": slot} | undirected


def _check_parts(log: Log, part: np.ndarray, report: dict[str, Any]) -> None:
    """An archive's files are one log if they share a clock and do not repeat each other."""
    pair = pair_keys(log.source, log.target, report["directed"])
    order = np.lexsort((part, pair, log.fraction, log.whole))
    same = np.all([np.diff(x[order]) == 0 for x in (pair, log.fraction, log.whole)], axis=0)
    changes = np.diff(part[order]) != 0
    mixed = changes.sum() >= len(np.unique(part)) and not (report["calendar"] or report["sessions"])
    if mixed or (same & changes).any():
        cause = "overlap in time, so each may have its own clock" if mixed else "repeat some events"
        advice = "To count each event once, upload one and append the others."
        question = f"The archive's files {cause}. {advice}"
        raise undecided(
            "ambiguous_member", question, [choice("all their rows on one clock", member="*")]
        )


def _with_sides(
    ends: Endpoints, row_filter: RowFilter, chosen: Decisions
) -> tuple[Endpoints, dict[str, Any], Notice | None]:
    """With the ids of two kinds of node kept apart; the report's facts; and any doubt."""
    table, counts = row_filter.table, row_filter.counts
    names = [shown(table.name(k)) for k in (row_filter.roles.source, row_filter.roles.target[0])]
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


def _check_any_event(count: int, ends: Endpoints, row_filter: RowFilter) -> None:
    if count:
        return
    counts = row_filter.counts
    if counts["rows_filtered"] == counts["rows"] and row_filter.conditions:
        column = min(
            row_filter.conditions, key=lambda each: each.met(row_filter.table.sample).any()
        ).column
        values = ", ".join(repr(shown(value)) for value in column.values[:8].to_pylist())
        message = f"No row meets `where`. The column has values such as {values}."
    else:
        message = (
            f"There is no event between two different nodes. Of {counts['rows']:,} rows, "
            f"{len(ends.source):,} are self-loops, {counts['skipped_rows']:,} are unreadable, and "
            "the others lack an endpoint or are not counted. Check source, target and time."
        )
    raise InputError("no_events", message, skipped_rows=counts["skipped_rows"])
