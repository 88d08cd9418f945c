"""Rows written as JSON or CSV, a little at a time."""

import io
import threading
from collections.abc import Callable, Iterable, Iterator

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from entempo_engine.reporting.formulas import escape_formulas
from entempo_service.database.pieces import cut, is_text

_JSON_BYTES = 2**18  # as Python's objects they are twenty times that
# Only one could run anyway, and each would stand before all other requests in line for the GIL.
_MAKING_OBJECTS = threading.Lock()
_MARKS = ',;\t\r\n"'


def to_json(pieces: Iterable[pa.Table]) -> Iterator[bytes]:
    """The rows as objects with commas between them, without the brackets around all."""
    comma = b""
    for piece in pieces:
        for batch in filter(len, cut(_map(piece, _dates_as_text), _JSON_BYTES)):
            with _MAKING_OBJECTS:
                text = _objects(batch)
            yield comma + text[1:-1]
            comma = b","


def to_csv(pieces: Iterable[pa.Table]) -> Iterator[bytes]:
    options = pyarrow.csv.WriteOptions(include_header=False)
    for number, batch in enumerate(batch for piece in pieces for batch in cut(piece)):
        text = io.BytesIO()
        if number == 0:
            text.write(_header(batch.schema.names))
        pyarrow.csv.write_csv(_map(_map(batch, _without_formulas), _dates_as_text), text, options)
        yield text.getvalue()


def _objects(rows: pa.Table) -> bytes:
    names, columns = rows.schema.names, [column.to_pylist() for column in rows.columns]
    cells = zip(*columns, strict=True)
    return msgspec.json.encode([dict(zip(names, row, strict=True)) for row in cells])


def _header(names: list[str]) -> bytes:
    """Names can hold a user's text. Plain ones go without quotes."""
    safe = escape_formulas(pa.chunked_array([names], pa.string())).to_pylist()
    return (",".join(map(_quoted, safe)) + "\n").encode()


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if set(name) & set(_MARKS) else name


def _map(table: pa.Table, change: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> pa.Table:
    return pa.table([change(column) for column in table], table.schema.names)


def _dates_as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_timestamp(column.type):
        return column
    text = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
    return pc.binary_join_element_wise(pc.replace_substring(text, " ", "T"), "Z", "")


def _without_formulas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return escape_formulas(column) if is_text(column.type) else column
