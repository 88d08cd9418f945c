"""What a researcher should know about a file before fitting it."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from entempo_engine.events import Events
from entempo_engine.reading.columns.by_content import like_weights
from entempo_engine.reading.columns.evidence import Column
from entempo_engine.reading.columns.roles import Roles
from entempo_engine.reading.formats.table import Table
from entempo_engine.reading.names import words
from entempo_engine.reading.rows import matching, shown
from entempo_engine.reading.times.formats import TimeReader
from entempo_engine.reporting.report import Notice

_PLACEHOLDER = re.compile(r"(?i)n/?a|nan|null|none|unknown|undefined|#n/a|\\n|[-?]")
_NUMBER = re.compile(r"\+?\d+(\.0*|(\.\d*)?[eE]\+?\d\d?)?")


def label_notices(events: Events) -> Iterator[Notice]:
    labels = events.labels.tolist()
    negative = [label for label in labels if label[0] == "-" and label[1:].isdigit()]
    odd = [label for label in labels if len(label) < 10 and _PLACEHOLDER.fullmatch(label)]
    if odd := odd + (negative if len(negative) <= 2 < len(labels) - len(negative) else []):
        yield Notice(
            "placeholder_ids",
            f"These ids count as nodes, but may stand for nobody: {', '.join(odd[:10])}. If so, "
            f"read the file again with missing_ids={','.join(odd[:10])}.",
        )
    seen: dict[str | Decimal, str] = {}
    twins = [(twin, x) for x in labels if (twin := seen.setdefault(_plain_form(x), x)) != x]
    if twins:
        yield Notice(
            "similar_ids",
            f"{len(twins):,} of the ids differ from another only in case, punctuation or spelling, "
            f"such as {shown(twins[0][0])!r} and {shown(twins[0][1])!r}. They are separate nodes.",
        )


def numbering_notices(events: Events) -> Iterator[Notice]:
    """One side's ids being just the lowest of the other's suggests two separate numberings."""
    if not events.directed or not all(x.isdecimal() and len(x) < 10 for x in events.labels):
        return
    numbers = events.labels.astype(np.int64)
    sides = numbers[events.out_strength > 0], numbers[events.in_strength > 0]
    fewer, more = sorted(sides, key=len)
    if len(more) > 2 * len(fewer) >= 20 and more.min() == fewer.min() > fewer.max() - len(fewer):
        yield Notice(
            "two_numberings",
            f"One side has the ids {fewer.min()} to {fewer.max()}, and the other runs to "
            f"{more.max()}. If they number different things, such as users and items, read the "
            "file again with bipartite=true.",
        )


def _plain_form(label: str) -> str | Decimal:
    if len(label) < 40 and _NUMBER.fullmatch(label):
        return Decimal(label)
    if label.endswith(">"):
        label = label[:-1].rpartition("<")[2]
    return " ".join(unicodedata.normalize("NFKC", label).casefold().strip(".'\"").split())


def tie_list_notices(table: Table, roles: Roles, events: Events) -> Iterator[Notice]:
    if roles.time_by != "content":
        return
    time, once_each = Column(table.sample, roles.time), len(events.pairs) == len(events) >= 20
    if like_weights(time) or (once_each and not (time.absolute or time.ordered)):
        sign = "no pair occurs twice" if once_each else "its numbers are small"
        yield Notice(
            "maybe_weights",
            f"Column {roles.time[0] + 1} is read as the time, but it does not rise, and {sign}. "
            "If it holds weights, this is a list of ties and not of events.",
        )


def column_notices(table: Table, roles: Roles, times: TimeReader) -> Iterator[Notice]:
    if table.top.titles and table.top.names is None:
        yield Notice(
            "title_lines",
            f"{len(table.top.titles):,} of the first lines were left out as titles, "
            f"starting with {shown(table.top.titles[0])!r}. To change that, set skip_lines.",
        )
    unused = {k: words(name) for k, name in enumerate(table.names[:100]) if k not in roles.used}
    for k, said in unused.items():
        if said in (("cc",), ("bcc",)) and Column(table.sample, (k,)).distinct:
            both = table.option_for((*roles.target, k))
            message = (
                f"Recipients under {table.names[k]} are left out; target={both} includes them."
            )
            yield Notice("unused_recipients", message)
        if said == ("replicate",):
            values = (v for rows in table.blocks() for v in rows.column(k).unique().to_pylist())
            first = next(values)
            if any(value != first for value in values):
                message = "The file holds several replicates. They are read as one list of events."
                yield Notice("several_replicates", message)
    yield from _time_notices(Column(table.sample[:5_000], roles.time), table, times)


def _time_notices(column: Column, table: Table, times: TimeReader) -> Iterator[Notice]:
    if times.format == "clock":
        yield Notice(
            "no_dates",
            "The times have no date, and count as seconds after 0:00 (h:mm:ss or h:mm). If they "
            "cover several days, add the date and join the columns, as in time=date,clock.",
        )
    elif times.gives_dates and column.shape == "date":
        clocked = matching(column.cells, r":|^$")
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
        serial = ((column.numbers > 29_000) & (column.numbers < 55_000)).all()
        if serial and (column.fractional or "date" in words(table.names[column.indices[0]])):
            yield Notice(
                "spreadsheet_dates",
                "The times are read as plain numbers, but may be a spreadsheet's dates, which "
                "count days. If so, read the file again with time_format=spreadsheet.",
            )
