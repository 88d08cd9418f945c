"""A file as one table: its column names, a sample of its rows, and all of them on demand."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import IO, Any

import numpy as np
import pyarrow as pa

from entempo_engine.errors import InputError
from entempo_engine.events import clean_label
from entempo_engine.progress import Progress
from entempo_engine.reading.formats.json_rows import is_json, open_json
from entempo_engine.reading.formats.mailbox import open_mailbox
from entempo_engine.reading.formats.text import open_text
from entempo_engine.reading.formats.top import Top
from entempo_engine.reading.formats.typed import open_frame, open_parquet
from entempo_engine.reading.formats.unpacking import unpacked
from entempo_engine.reading.formats.workbook import open_workbook
from entempo_engine.reading.options import ReadLimits, TableOptions, too_large
from entempo_engine.reading.rows import OWNER, Rows, RowSource, shown

_SHOWN_ROWS = 5
_SHOWN_COLUMNS = 50


@dataclass(frozen=True)
class Table:
    """`parts` are the lines on which the files of an archive start, where several were joined."""

    source: RowSource
    top: Top
    sample: Rows
    compression: list[str]
    limits: ReadLimits
    progress: Progress
    parts: list[int] = field(default_factory=list)

    @property
    def width(self) -> int:
        return self.top.width

    @property
    def names(self) -> list[str]:
        """One for each column, empty where the file has none."""
        return [*(self.top.names or ()), *[""] * self.width][: self.width]

    def name(self, index: int) -> str:
        return "owner" if index == OWNER else self.names[index]

    def blocks(self) -> Iterator[Rows]:
        for rows in _checked(self.source.blocks(), self.limits):
            if rows.lines[0] < self.top.first_line:
                rows = rows[rows.lines >= self.top.first_line]
            if len(rows):
                yield replace(rows, owner=self.sample.owner)

    def whole_column(self, indices: tuple[int, ...]) -> Iterator[pa.StringArray]:
        for rows in self.blocks():
            self.progress.check()
            yield rows[~rows.marked | rows.marked.all()].joined(indices)

    def index(self, option: str, value: str | int) -> int:
        """The column that an option names. A header name comes before a number."""
        wanted = clean_label(value)
        for spell in (str, str.casefold):
            found = [k for k, name in enumerate(self.names) if spell(name) == spell(wanted)]
            if wanted and len(found) == 1:
                return found[0]
        if wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        names = ", ".join(shown(name) for name in self.names[:_SHOWN_COLUMNS] if name)
        raise InputError(
            "unknown_column",
            f"{option}={shown(wanted)!r} names no single column. Give a number from 1 to "
            f"{self.width}" + (f", or one of: {names}." if names else "."),
        )

    def indices(self, option: str, value: str | int) -> tuple[int, ...]:
        """One column, or several written as a,b or a+b. A URL turns the + into a space."""
        try:
            return (self.index(option, value),)
        except InputError:
            parts = str(value).split(next((mark for mark in ",+" if mark in str(value)), " "))
            if not 1 < len(parts) <= 10:
                raise
            return tuple(self.index(option, part) for part in parts)

    def option_for(self, columns: tuple[int, ...]) -> str:
        """The value of an option that selects these columns."""
        names = [self.name(k) for k in columns]
        usable = all(name and self.names.count(name) == 1 and "," not in name for name in names)
        return ",".join(names if usable else [str(k + 1) for k in columns])

    def describe_column(self, index: int) -> dict[str, Any]:
        return {"number": index + 1, "name": shown(self.name(index)) or None}

    def describe(self) -> dict[str, Any]:
        rows = self.sample[:_SHOWN_ROWS].lists()
        return {
            "format": self.source.format,
            "compression": "+".join(self.compression) or None,
            "delimiter": self.source.delimiter,
            **self.source.facts,
            "header": self.top.names is not None,
            "title_lines": len(self.top.titles),
            "all_columns": [self.describe_column(k) for k in range(self.width)],
            "sample_rows": [[shown(cell) for cell in row[:_SHOWN_COLUMNS]] for row in rows],
        }


@contextmanager
def open_table(
    data: Any,
    options: TableOptions,
    find_top: Callable[[Rows, RowSource], Top],
    limits: ReadLimits,
    progress: Progress,
) -> Iterator[Table]:
    """An InputError raised while the table is open gains its columns and first rows."""
    if (options.skip_lines or 0) < 0:
        raise InputError("bad_option", "skip_lines cannot be negative.")
    with ExitStack() as stack:
        parts: list[int] = []
        if isinstance(data, str | PathLike):
            opened = unpacked(data, options.member, limits, progress, parts)
            file, kind, compression = stack.enter_context(opened)
            source = _open(file, kind, options, limits)
        else:
            source, compression = open_frame(data, limits), []
        head = next(_checked(source.blocks(), limits), None)
        if head is None:
            raise InputError("empty_file", "The file is empty: it has no rows.")
        if source.names is None:
            top = find_top(head, source)
        else:
            names = [clean_label(name.replace("\0", "")) for name in source.names]
            top = Top(names if any(names) else None, len(names), 1)
        sample = head[head.lines >= top.first_line]
        sample = sample if sample.marked.all() else sample[~sample.marked]
        if not len(sample):
            message = "The file has a header or comments, but no rows."
            raise InputError("no_events", message, header=[shown(name) for name in top.names or ()])
        sample = replace(sample, owner=clean_label(getattr(options, "owner", None) or ""))
        table = Table(source, top, sample, compression, limits, progress, parts)
        try:
            yield table
        except InputError as error:
            described = table.describe()
            error.details |= {key: described[key] for key in ("all_columns", "sample_rows")}
            raise


def _open(file: IO[bytes], kind: str, options: TableOptions, limits: ReadLimits) -> RowSource:
    if kind == "parquet":
        return open_parquet(file, limits)
    if kind == "mbox":
        return open_mailbox(file, limits)
    if kind == "xlsx":
        return open_workbook(file, options, limits)
    return (open_json if is_json(file, options) else open_text)(file, options, limits)


def _checked(blocks: Iterator[Rows], limits: ReadLimits) -> Iterator[Rows]:
    for rows in filter(len, blocks):
        wide = (rows.widths > limits.max_columns) & ~rows.marked
        if wide.any():
            raise too_large(f"Line {rows.lines[np.argmax(wide)]:,}", limits.max_columns, "columns")
        yield rows.without_errors()
