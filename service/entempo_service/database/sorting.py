"""A stable sort of any number of rows in bounded memory: sorted runs on disk, and their merge."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_service.database.pieces import cut, gathered, is_text
from entempo_service.database.recent_views import PackedTable

_RUN_BYTES = 2**25
_BLOCK_BYTES = 2**18  # the merge holds up to one block of each run
_PLACE = "\0place"  # no name of a column has a NUL

Keys = Sequence[tuple[str, str]]


def sort(pieces: Iterable[pa.Table], keys: Keys) -> Iterator[pa.Table]:
    """In at least one piece. Keys are a column, and "ascending" or "descending"."""
    runs = (_sorted(run, keys) for run in gathered(pieces, _RUN_BYTES))
    first = next(runs)
    if (second := next(runs, None)) is None:
        yield from cut(first)
        return
    both = [second, first]
    del first, second
    blocks, openings = _stored(chain((both.pop() for _ in range(2)), runs), keys)
    yield from _merged(blocks, openings, [*keys, (_PLACE, "ascending")])


def _stored(runs: Iterable[pa.Table], keys: Keys) -> tuple[PackedTable, pa.Table]:
    """The runs' blocks, and the keys of each block's first row. Places will break the ties."""
    blocks, openings = PackedTable(), []
    names = [*dict(keys), _PLACE]
    for run in filter(len, runs):
        places = np.arange(blocks.n_rows, blocks.n_rows + len(run))
        run, firsts = run.append_column(_PLACE, pa.array(places)), []
        for block in cut(run, _BLOCK_BYTES):
            firsts.append(blocks.n_rows - places[0])
            blocks.add(block)
        openings.append(run.select(names).take(firsts))
    return blocks, pa.concat_tables(openings)


def _merged(blocks: PackedTable, openings: pa.Table, keys: Keys) -> Iterator[pa.Table]:
    """Blocks are read in the order of their first rows, so no unread row precedes such a row."""
    left: list[pa.Table] = []
    in_order = map(blocks.piece, _order(openings, keys).to_pylist())
    for group in gathered(in_order, _RUN_BYTES):
        bound = group[-1][_PLACE][0]
        group += left
        rows = _sorted(group, keys)
        done = pc.index(rows[_PLACE], bound).as_py()
        left = [rows.take(np.arange(done, len(rows)))]  # a slice would keep all the rows
        yield from cut(rows[:done].drop_columns(_PLACE))
        del rows
    yield from cut(left[0].drop_columns(_PLACE))


def _sorted(pieces: list[pa.Table], keys: Keys) -> pa.Table:
    """Empties the list, so that the rows are held twice at most."""
    rows = pa.concat_tables(pieces).combine_chunks()
    pieces.clear()
    return rows.take(_order(rows, keys))


def _order(rows: pa.Table, keys: Keys) -> pa.Array:
    columns = [_comparable(rows[name]) for name, _ in keys]
    numbered = [(str(number), direction) for number, (_, direction) in enumerate(keys)]
    return pc.sort_indices(pa.table(columns, [name for name, _ in numbered]), numbered)


def _comparable(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """Text as ranks: it has few distinct values as a rule, and numbers compare much faster."""
    if pa.types.is_null(column.type):
        return column.cast(pa.int8())
    if not is_text(column.type):
        return column
    whole = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    coded = whole.dictionary_encode()
    return pc.rank(coded.dictionary).take(coded.indices)
