"""Tables in pieces of a bounded number of bytes, however wide their rows are."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

PIECE_BYTES = 2**21
_MOST_ROWS = 2**16
_CELL_BYTES = 8  # a number, or where a text begins


def cut(table: pa.Table, size: int = PIECE_BYTES) -> Iterator[pa.Table]:
    """At least one piece, each of about `size` at most, with its dictionaries spelt out."""
    plain = pa.schema(
        field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field
        for field in table.schema
    )
    for first in range(0, max(len(table), 1), _MOST_ROWS):
        rows = table.slice(first, _MOST_ROWS)
        ends = np.cumsum(_row_bytes(rows))
        total = int(ends[-1]) if len(rows) else 0
        even = np.linspace(0, total, total // size + 2)[1:-1]
        for start, stop in pairwise([0, *np.searchsorted(ends, even).tolist(), len(rows)]):
            if stop > start or not len(rows):
                piece = rows[start:stop]
                yield piece if plain == table.schema else piece.cast(plain)


def gathered(pieces: Iterable[pa.Table], size: int) -> Iterator[list[pa.Table]]:
    """Runs of pieces that just reach `size` together. The last may be smaller."""
    run, held = [], 0
    for piece in pieces:
        run.append(piece)
        if (held := held + piece.nbytes) >= size:
            full, run, held = [run], [], 0
            yield full.pop()  # so that this generator does not hold it meanwhile
    if run:
        yield run


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def _row_bytes(rows: pa.Table) -> np.ndarray:
    sizes = np.full(len(rows), _CELL_BYTES * rows.num_columns)
    for column in rows.columns if len(rows) else ():
        if is_text(getattr(column.type, "value_type", column.type)):
            lengths = pa.chunked_array(map(_lengths, column.chunks))
            sizes += lengths.fill_null(0).to_numpy()
    return sizes


def _lengths(text: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(text.type):
        return pc.binary_length(text.dictionary).take(text.indices)
    return pc.binary_length(text)
