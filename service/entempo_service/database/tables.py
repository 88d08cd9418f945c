"""A result table as a client asks for it: filtered, sorted, and written as rows or as CSV."""

import io
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from entempo_engine.errors import InputError
from entempo_engine.events import clean_label
from entempo_service.database.storage import StoredTable

_COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
OPERATORS = (*_COMPARISONS, "in", "contains", "null")

# Cells that already begin with apostrophes get one more, so that a reader can undo the escape.
_FORMULA = r"^('*[=+\-@\t\r])"
_NEGATIVE_NUMBER = r"^-([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_BATCH_ROWS = 10_000
# Sorting holds a whole table, so large ones take turns.
_LARGE_ROWS = 500_000
_ONE_LARGE_TABLE = threading.Lock()


@dataclass(frozen=True)
class View:
    """Filters are COLUMN:OPERATOR:VALUE. Sort keys are NAME, or -NAME to descend; nulls go last."""

    filters: Sequence[str] = ()
    sort: Sequence[str] = ()
    columns: Sequence[str] = ()

    def read(
        self, stored: StoredTable, n_rows: int, start: int, stop: int | None
    ) -> tuple[Iterator[pa.Table], int]:
        """Pieces of the view's rows from `start` to `stop`, and how many rows the view has."""
        if not self.filters and not self.sort:
            pieces = stored.pieces(start, stop)
            first = self._chosen(next(pieces))  # a mistake must show before the reply starts
            return chain([first], map(self._chosen, pieces)), n_rows
        with _ONE_LARGE_TABLE if n_rows > _LARGE_ROWS else nullcontext():
            rows, total = self.select(stored.pieces(), start, stop)
        return iter([rows]), total

    def select(
        self, pieces: Iterable[pa.Table], start: int = 0, stop: int | None = None
    ) -> tuple[pa.Table, int]:
        table = pa.concat_tables(map(self._filtered, pieces))
        if not self.sort:
            return self._chosen(table)[start:stop], len(table)
        keys = {key: _column(table, key.removeprefix("-")) for key in self.sort}
        order = [(key, "descending" if key.startswith("-") else "ascending") for key in keys]
        indices = pc.sort_indices(pa.table(keys), order)
        return self._chosen(table).take(indices[start:stop]), len(table)

    def _filtered(self, table: pa.Table) -> pa.Table:
        for condition in self.filters:
            table = table.filter(_matches(table, condition))
        return table

    def _chosen(self, table: pa.Table) -> pa.Table:
        names = [_known(table, name) for name in dict.fromkeys(self.columns)]
        return table.select(names) if names else table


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
    """Put an apostrophe before text that a spreadsheet would run."""
    if not _is_text(column) or not pc.any(pc.match_substring_regex(column, _FORMULA)).as_py():
        return column
    escaped = pc.replace_substring_regex(column, _FORMULA, r"'\1", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(column, _NEGATIVE_NUMBER), column, escaped)
