"""What a researcher should know about a file before fitting it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from entempo_engine.events import Events
from entempo_engine.numerics.arrays import Ids
from entempo_engine.reading.columns.by_content import like_weights
from entempo_engine.reading.columns.evidence import FileColumn
from entempo_engine.reading.columns.roles import Roles
from entempo_engine.reading.formats.table import Table
from entempo_engine.reading.log import Log, clock_of
from entempo_engine.reading.names import duration_rank, words
from entempo_engine.reading.row_filter import RowFilter
from entempo_engine.reading.rows import matching, shown
from entempo_engine.reading.times.decimals import ONE, PLACES
from entempo_engine.reading.times.formats import TimeReader
from entempo_engine.reading.times.instants import EXACT_FLOATS
from entempo_engine.reporting.report import Notice

_PLACEHOLDER = re.compile(r"(?i)n/?a|nan|null|none|unknown|undefined|#n/a|\\n|[-?]")
_NUMBER = re.compile(r"\+?\d+(\.0*|(\.\d*)?[eE]\+?\d\d?)?")


def row_notices(
    row_filter: RowFilter, nobody: list[str], report: dict[str, Any]
) -> Iterator[Notice]:
    def some(key: str) -> str:
        return f"{report[key]:,} of {report['rows']:,} rows"

    def column(role: str) -> str:
        return report["columns"][role]["option"]

    if report["skipped_rows"]:
        message = f"Left out as unreadable: {some('skipped_rows')}. {row_filter.first_skipped}"
        yield Notice("skipped_rows", message)
    if report["rows_without_endpoint"]:
        message = f"Left out for lack of a source or a target: {some('rows_without_endpoint')}."
        if nobody and row_filter.options.missing_ids is None:
            message += f" {', '.join(nobody)} stands for nobody; missing_ids=none makes it a node."
        yield Notice("rows_without_endpoint", message)
    if count := row_filter.counts["commented_events"]:
        message = f"Left out as comments, though like events: {count:,} lines. See comments=false."
        yield Notice("commented_events", message)
    if row_filter.counts["totals_rows"]:
        yield Notice("totals_row", "Rows that hold totals are left out.")
    if unseen := [
        repr(shown(value)) for each in row_filter.conditions for value in sorted(each.unseen)
    ]:
        yield Notice(
            "unmatched_values", f"No row has these values of `where`: {', '.join(unseen[:10])}."
        )
    uses = report["rows_by_use"]
    if 4 * (loops := uses.get("self_loops", 0)) > report["rows"]:
        message = (
            f"Left out for having one node at both ends: {loops:,} of {report['rows']:,} rows."
        )
        yield Notice("self_loops", f"{message} Check source and target.")
    if slot := report["slot"]:
        yield Notice(
            "sensor_slots",
            f"The rows are read as a sensor's slots of {slot:g} {clock_of(report).unit}. Those of "
            f"a pair that follow each other are one {'' if report['directed'] else 'undirected '}"
            "contact with a duration. Set slot=none to keep each row as an event.",
        )
    if "status" in report["columns"]:
        yield Notice(
            "paired_rows",
            f"Each stop under {column('status')} ends the event that an earlier row starts, and "
            "gives its duration. Set status=none to keep each row as an event.",
        )
    for option, cell in row_filter.unknown.items():
        message = f"Some values of the {option}, such as {cell!r}, cannot be read."
        yield Notice("unknown_values", f"{message} They count as unknown.")
    for who in ("senders", "recipients"):
        if report[key := f"rows_with_several_{who}"]:
            yield Notice(f"several_{who}", f"{some(key)} give one event for each of their {who}.")
    if report["rows_reversed"]:
        yield Notice(
            "reversed_rows",
            f"{some('rows_reversed')} go from the target to the source, as {column('direction')} "
            "says. Set direction=none to take them as written.",
        )
    if row_filter.roles.by.get("count") == "header" and report["events"] != report["rows"]:
        yield Notice(
            "counted_rows",
            f"Each row gives as many events as {column('count')} says. count=none gives one.",
        )


def side_notices(report: dict[str, Any]) -> Iterator[Notice]:
    if report["bipartite"]:
        apart = " Each id has its column's name in front." if any(report["id_prefixes"]) else ""
        yield Notice(
            "two_kinds_of_node",
            "Sources and targets are taken to be two kinds of node, so events only go from one "
            f"kind to the other.{apart} Set bipartite=false if they are of one kind.",
        )


def precision_notices(log: Log, residue: Ids | None, events: Events) -> Iterator[Notice]:
    """Times that differ in the file and are equal as floats."""
    step = 10 ** min(len(str(int(np.spacing(events.span) * ONE))), PLACES)
    residue = np.zeros(len(events), np.int32) if residue is None else residue
    fine = log.fraction.any() and (log.fraction % step).any()
    if not (events.span > EXACT_FLOATS or fine or residue.any()) or np.diff(events.time).all():
        return
    exact = np.array([residue, log.fraction, log.whole])
    distinct = np.diff(exact[:, np.lexsort(exact)]).any(axis=0).sum()
    if (merged := distinct - np.count_nonzero(np.diff(events.time))) > 0:
        yield Notice(
            "rounded_times",
            f"Times are kept to {max(np.spacing(events.span), 1 / ONE):.2g} {events.clock.unit} "
            f"here, which makes {merged:,} of them equal to a neighbour.",
        )


def label_notices(events: Events, nobody: list[str]) -> Iterator[Notice]:
    labels = events.labels.tolist()
    negative = [label for label in labels if label[0] == "-" and label[1:].isdigit()]
    odd = [label for label in labels if len(label) < 10 and _PLACEHOLDER.fullmatch(label)]
    if odd := odd + (negative if len(negative) <= 2 < len(labels) - len(negative) else []):
        yield Notice(
            "placeholder_ids",
            f"These ids count as nodes, but may stand for nobody: {', '.join(odd[:10])}. If so, "
            f"read the file again with missing_ids={','.join(nobody + odd[:10])}.",
        )
    seen: dict[str | Decimal, str] = {}
    phones = any(label[0] == "+" for label in labels)
    twins = [(twin, x) for x in labels if (twin := seen.setdefault(_plain_form(x, phones), x)) != x]
    if twins:
        yield Notice(
            "similar_ids",
            f"{len(twins):,} of the ids differ from another only in case, punctuation or spelling, "
            f"such as {shown(twins[0][0])!r} and {shown(twins[0][1])!r}. They are separate nodes.",
        )


def _plain_form(label: str, phones: bool) -> str | Decimal:
    if len(label) > 9 and re.fullmatch(r"\+?\d{9,15}" if phones else r"[+0]\d{9,}", label):
        return f"tel:{label[-9:]}"  # with a country's code or without
    if len(label) < 40 and _NUMBER.fullmatch(label):
        return Decimal(label)
    if label.endswith(">"):
        label = label[:-1].rpartition("<")[2]
    return " ".join(unicodedata.normalize("NFKC", label).casefold().strip(".'\"").split())


def tie_list_notices(table: Table, roles: Roles, events: Events) -> Iterator[Notice]:
    if roles.by["time"] != "content":
        return
    time, once_each = FileColumn(table, roles.time), len(events.pairs) == len(events) >= 20
    if like_weights(time) or (once_each and not (time.absolute or time.ordered)):
        sign = "no pair occurs twice" if once_each else "its numbers are small"
        yield Notice(
            "maybe_weights",
            f"Column {roles.time[0] + 1} is read as the time, but it does not rise, and {sign}. "
            "If it holds weights, this is a list of ties and not of events.",
        )


def column_notices(
    table: Table, roles: Roles, times: TimeReader, report: dict[str, Any]
) -> Iterator[Notice]:
    if table.top.titles and table.top.names is None:
        yield Notice(
            "title_lines",
            f"{len(table.top.titles):,} of the first lines were left out as titles, "
            f"starting with {shown(table.top.titles[0])!r}. To change that, set skip_lines.",
        )
    if len(table.parts) > 1:
        yield Notice(
            "joined_files",
            f"{len(table.parts):,} files are read as one. Set member to read one alone.",
        )
    if (
        "weight" in roles.columns
        and "count" not in roles.columns
        and FileColumn(table, roles.time).days_only
    ):
        weights, name = (
            FileColumn(table, roles.columns["weight"]),
            report["columns"]["weight"]["option"],
        )
        if weights.shape == "number" and not weights.fractional and weights.numbers.max() > 1:
            message = f"Each row is one event. If {name} counts a day's events, set count={name}."
            yield Notice("unused_weights", message)
    unused = {k: words(name) for k, name in enumerate(table.names[:100]) if k not in roles.used}
    for k, said in unused.items():
        if said in (("cc",), ("bcc",)) and FileColumn(table, (k,)).distinct:
            both = table.option_for((*roles.target, k))
            message = (
                f"Recipients under {table.names[k]} are left out; target={both} includes them."
            )
            yield Notice("unused_recipients", message)
        fine = report["time_unit"] not in (None, "seconds") and "end" not in roles.columns
        if fine and duration_rank(table.names[k]) == 0:
            name = table.option_for((k,))
            yield Notice(
                "unused_durations",
                f"The column {name} is not read, since its unit is not clear. To read it, set "
                f"duration={name} with duration_unit=seconds or {report['time_unit']}.",
            )
        if said == ("replicate",):
            values = (v for rows in table.blocks() for v in rows.column(k).unique().to_pylist())
            first = next(values)
            if any(value != first for value in values):
                message = "The file holds several replicates. They are read as one list of events."
                yield Notice("several_replicates", message)
    if not report["time_origin"]:
        sample = replace(table, sample=table.sample[:5_000])
        yield from _time_notices(FileColumn(sample, roles.time), table, times)


def _time_notices(column: FileColumn, table: Table, times: TimeReader) -> Iterator[Notice]:
    if times.format in ("clock", "minutes") and len(column.indices) == 1:
        form, other = ("h:mm", "minutes") if times.format == "clock" else ("m:ss", "clock")
        yield Notice(
            "no_dates",
            f"The times have no date, and count as seconds after 0:00 (h:mm:ss or {form}; see "
            f"time_format={other}). If they cover several days, add the date and join the "
            "columns, as in time=date,clock.",
        )
    elif times.gives_dates and column.shape == "date":
        clocked = matching(column.cells, r":|^\D*$")
        if clocked.any() and not clocked.all() and table.source.format != "xlsx":
            example = shown(column.cells[int(clocked.argmin())].as_py())
            message = f"Some dates, such as {example!r}, have no clock time and count as midnight."
            yield Notice("dates_without_clock", message)
    elif times.format == "number":
        if matching(column.cells, r"^\d(\.\d{1,5})?E\+(09|1\d)$").all():
            yield Notice(
                "rounded_times",
                f"Times such as {column.cells[0]} were probably rounded by a spreadsheet, which "
                "destroys their gaps. Export them again with all their digits.",
            )
        if column.like_serial and column.fractional:
            yield Notice(
                "spreadsheet_dates",
                "The times are read as plain numbers, but may be a spreadsheet's dates, which "
                "count days. If so, read the file again with time_format=spreadsheet.",
            )
