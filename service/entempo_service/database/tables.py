"""A result table as a client asks for it: filtered, sorted, and written as rows or as CSV."""

import io
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from entempo_engine.errors import InputError
from entempo_engine.events import clean_label
from entempo_engine.events.clock import UNITS_PER_SECOND
from entempo_engine.reporting.formulas import escape_formulas
from entempo_service.database.recent_views import PackedTable, RecentViews

_COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
OPERATORS = (*_COMPARISONS, "in", "contains", "null")

# Result tables give these names to instants on the data's clock, and to no other numbers.
_INSTANTS = ("time", "start", "end", "bin_start")
_DATE_SECONDS = (-62_135_596_800, 253_402_300_800)  # the years 1 to 9999
_BATCH_ROWS = 10_000
_PIECE_ROWS = 2**15
# Sorting holds a whole table, so large ones take turns.
_LARGE_ROWS = 500_000
_ONE_LARGE_TABLE = threading.Lock()
RECENT = RecentViews()


class Source(Protocol):
    """Rows that never change. `key` tells them from all others."""

    @property
    def key(self) -> Hashable: ...

    def pieces(self, start: int = 0, stop: int | None = None) -> Iterator[pa.Table]: ...


@dataclass(frozen=True)
class View:
    """Filters are COLUMN:OPERATOR:VALUE. Sort keys are NAME, or -NAME to descend; nulls go last.

    With a `unix_unit`, instants that count it since 1970 become dates before all else.
    """

    filters: Sequence[str] = ()
    sort: Sequence[str] = ()
    columns: Sequence[str] = ()
    unix_unit: str | None = None

    def read(
        self, stored: Source, n_rows: int, start: int, stop: int | None
    ) -> tuple[Iterator[pa.Table], int]:
        """Pieces of the view's rows from `start` to `stop`, and how many rows the view has."""
        if not self.filters and not self.sort:
            pieces = (self._chosen(self._dated(piece)) for piece in stored.pieces(start, stop))
            return chain([next(pieces)], pieces), n_rows  # a mistake must show before the reply
        if n_rows <= _BATCH_ROWS:
            rows, total = self.select(stored.pieces(), start, stop)
            return iter([rows]), total
        key = stored.key, repr(self)
        if not (packed := RECENT.find(key)):
            with _ONE_LARGE_TABLE if n_rows > _LARGE_ROWS else nullcontext():
                packed = RECENT.find(key) or PackedTable.of(self._arranged(stored.pieces()))
                RECENT.keep(key, packed, packed.size)
            pa.default_memory_pool().release_unused()
        return packed.pieces(start, stop), packed.n_rows

    def select(
        self, pieces: Iterable[pa.Table], start: int = 0, stop: int | None = None
    ) -> tuple[pa.Table, int]:
        table = pa.concat_tables(self._arranged(pieces))
        return table[start:stop], len(table)

    def _arranged(self, pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """All the view's rows, in at least one piece."""
        pieces = (self._filtered(self._dated(piece)) for piece in pieces)
        if not self.sort:
            yield from map(self._chosen, pieces)
            return
        sorted_by = [key.removeprefix("-") for key in self.sort]
        needed = replace(self, columns=self.columns and [*self.columns, *sorted_by])
        table = _joined(map(needed._chosen, pieces))
        keys = {key: _column(table, key.removeprefix("-")) for key in self.sort}
        order = [(key, "descending" if key.startswith("-") else "ascending") for key in keys]
        indices, table = pc.sort_indices(pa.table(keys), order), self._chosen(table)
        for first in range(0, max(len(table), 1), _PIECE_ROWS):
            yield table.take(indices[first : first + _PIECE_ROWS])

    def _dated(self, table: pa.Table) -> pa.Table:
        for position, (name, column) in enumerate(zip(table.schema.names, table, strict=True)):
            numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
            if self.unix_unit and name in _INSTANTS and numeric:
                table = table.set_column(position, name, _as_dates(column, self.unix_unit))
        return table

    def _filtered(self, table: pa.Table) -> pa.Table:
        for condition in self.filters:
            table = table.filter(_matches(table, condition))
        return table

    def _chosen(self, table: pa.Table) -> pa.Table:
        names = [_known(table, name) for name in dict.fromkeys(self.columns)]
        return table.select(names) if names else table


def _joined(pieces: Iterable[pa.Table]) -> pa.Table:
    """Each column in one array, or every `take` would join it anew. Holds only one column twice."""
    parts: dict[str, list[pa.Array]] = {}
    for piece in pieces:
        for name, column in zip(piece.schema.names, piece, strict=True):
            kind = pa.large_string() if _is_text(column) else column.type
            # A copy, since the columns of a stored piece share one buffer.
            copy = pa.concat_arrays([pa.array([], kind), *column.cast(kind).chunks])
            parts.setdefault(name, []).append(copy)
    return pa.table({name: pa.concat_arrays(parts.pop(name)) for name in list(parts)})


def _as_dates(column: pa.ChunkedArray, unix_unit: str) -> pa.Array:
    """To the microsecond, as for data that came with dates, or to the nanosecond if so counted."""
    per_second, counts = UNITS_PER_SECOND[unix_unit], column.fill_null(0).to_numpy()
    unit, scale = ("ns", 1) if per_second == 10**9 else ("us", 10**6 // per_second)
    earliest, latest = (min(max(s * per_second, -(2**63)), 2**63 - 1) for s in _DATE_SECONDS)
    known = column.is_valid().to_numpy() & (earliest <= counts) & (counts < latest)
    whole, fraction = np.divmod(np.where(known, counts, 0), 1)
    ticks = whole.astype(np.int64) * scale + np.rint(fraction * scale).astype(np.int64)
    return pa.array(ticks, pa.timestamp(unit, "UTC"), mask=~known)


def to_rows(pieces: Iterable[pa.Table]) -> list[dict[str, Any]]:
    return [row for batch in _batches(pieces) for row in _map(batch, _dates_as_text).to_pylist()]


def to_csv(pieces: Iterable[pa.Table]) -> Iterator[bytes]:
    for number, batch in enumerate(_batches(pieces)):
        text = io.BytesIO()
        options = pyarrow.csv.WriteOptions(include_header=number == 0, quoting_header="none")
        pyarrow.csv.write_csv(_map(_map(batch, _without_formulas), _dates_as_text), text, options)
        yield text.getvalue()


def _batches(pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small enough that their text takes little memory, and other requests get their turn."""
    for piece in pieces:
        for start in range(0, max(len(piece), 1), _BATCH_ROWS):
            yield piece.slice(start, _BATCH_ROWS)


def _map(table: pa.Table, change: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> pa.Table:
    return pa.table([change(column) for column in table], table.schema.names)


def _known(table: pa.Table, name: str) -> str:
    if name not in table.schema.names:
        message = f"There is no column {name!r}. The columns: {', '.join(table.schema.names)}."
        raise InputError("unknown_column", message)
    return name


def _column(table: pa.Table, name: str) -> pa.ChunkedArray:
    column = table[_known(table, name)]
    return column.cast(pa.string()) if pa.types.is_null(column.type) else column


def _is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _matches(table: pa.Table, condition: str) -> pa.ChunkedArray:
    name, operator, text = [*condition.split(":", 2), None, None][:3]
    if name is None or text is None or operator not in OPERATORS:
        raise InputError(
            "bad_filter",
            f"Write the filter {condition!r} as COLUMN:OPERATOR:VALUE, such as events:ge:10. "
            f"The operators: {', '.join(OPERATORS)}.",
        )
    column = _column(table, name)
    try:
        return _compare(column, operator, text)
    except (ValueError, OverflowError, pa.ArrowException):
        message = (
            f"The filter {condition!r} does not suit {name}, which holds {column.type} values."
        )
        raise InputError("bad_filter", message) from None


def _compare(column: pa.ChunkedArray, operator: str, text: str) -> pa.ChunkedArray:
    if operator == "null":
        return pc.equal(pc.is_null(column), pa.scalar(text).cast(pa.bool_()))
    if operator == "contains":
        return pc.match_substring(column, text, ignore_case=True)
    if operator == "in":
        return pc.is_in(column, pa.array([_value(column, part) for part in text.split(",")]))
    matches = pc.call_function(_COMPARISONS[operator], [column, _value(column, text)])
    return matches.fill_null(operator == "ne")


def _value(column: pa.ChunkedArray, text: str) -> pa.Scalar:
    if _is_text(column):
        return pa.scalar(clean_label(text), column.type)
    if pa.types.is_timestamp(column.type):
        moment = datetime.fromisoformat(text)
        return pa.scalar(moment.replace(tzinfo=moment.tzinfo or UTC), column.type)
    whole = text.removeprefix("-").isdigit()
    if pa.types.is_integer(column.type):
        return pa.scalar(int(text) if whole else float(text))
    return pa.scalar(text).cast(column.type)


def _dates_as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_timestamp(column.type):
        return column
    text = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
    return pc.binary_join_element_wise(pc.replace_substring(text, " ", "T"), "Z", "")


def _without_formulas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return escape_formulas(column) if _is_text(column) else column
