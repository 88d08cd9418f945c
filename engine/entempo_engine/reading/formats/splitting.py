"""Splits text into cells.

Arrow's CSV reader cannot take runs of blanks, ragged rows or comments, and knows no line numbers.
"""

import numpy as np

from entempo_engine.numerics.arrays import Counts, Flags, Ids
from entempo_engine.numerics.jit import kernel

_TAB, _NEWLINE, _SPACE, _QUOTE, _HASH, _PERCENT, _N, _A = b'\t\n "#%NA'
_PLAIN, _UNCLOSED = -1, -2


@kernel
def split_cells(
    data: np.ndarray, delimiter: int, final: bool, max_rows: int, blank_na: bool
) -> tuple[np.ndarray, Ids, Counts, Counts, Flags, int, int]:
    """Cells of UTF-8 lines that all end in a newline, trimmed and unquoted, without empty rows.

    A space as the delimiter stands for any run of spaces and tabs. Returns the cells' bytes and
    offsets; each row's first cell, line (from 0) and comment mark; and the bytes and lines used.
    Unless `final`, a row whose quote is still open at the end is left for the next call.
    With `blank_na`, an NA without quotes is an empty cell.
    """
    text = np.empty(len(data), np.uint8)
    offsets = np.empty(len(data) + 2, np.int32)
    starts = np.empty(max_rows + 1, np.int64)
    lines = np.empty(max_rows, np.int64)
    marked = np.empty(max_rows, np.bool_)
    other_delimiter = _TAB if delimiter == _SPACE else delimiter
    offsets[0] = offsets[1] = 0
    at, size, n_cells, n_rows, line = 0, 0, 1, 0, 0
    while at < len(data):
        row_at, row_size, row_cell, row_line = at, size, n_cells, line
        while _is_padding(data[at], delimiter):
            at += 1
        mark = data[at] == _HASH or data[at] == _PERCENT
        while True:
            end = _PLAIN
            if data[at] == _QUOTE:
                end = _closing_quote(data, at, delimiter, mark or delimiter == _SPACE)
            if end == _UNCLOSED and not final:
                break
            cell_size = size
            if end >= 0:
                at += 1
                while at < end and data[at] == _SPACE:
                    at += 1
                while at < end:
                    text[size] = data[at]
                    size += 1
                    line += data[at] == _NEWLINE
                    at += 2 if data[at] == _QUOTE else 1
                at += 1
            byte = data[at]
            while byte != delimiter and byte != other_delimiter and byte != _NEWLINE:
                text[np.uint64(size)] = byte
                size += 1
                at += 1
                byte = data[np.uint64(at)]
            while size > cell_size and (text[size - 1] == _SPACE or text[size - 1] == _TAB):
                size -= 1
            if blank_na and end < 0 and size == cell_size + 2:
                size -= 2 * (text[cell_size] == _N and text[cell_size + 1] == _A)
            n_cells += 1
            offsets[n_cells] = size
            if byte == _NEWLINE:
                break
            at += 1
            while _is_padding(data[at], delimiter):
                at += 1
            if delimiter == _SPACE and data[at] == _NEWLINE:
                break
        if end == _UNCLOSED and not final:
            at, size, n_cells, line = row_at, row_size, row_cell, row_line
            break
        at += 1
        line += 1
        if size == row_size:
            n_cells = row_cell
        else:
            starts[n_rows], lines[n_rows], marked[n_rows] = row_cell, row_line, mark
            n_rows += 1
    starts[n_rows] = n_cells
    return text[:size], offsets[: n_cells + 1], starts[: n_rows + 1], lines, marked, at, line


@kernel(inline=True)
def _is_padding(byte: int, delimiter: int) -> bool:
    return byte == _SPACE or (byte == _TAB and delimiter != _TAB)


@kernel
def _closing_quote(data: np.ndarray, at: int, delimiter: int, one_line: bool) -> int:
    """A quote that does not close at the end of a cell is plain text, and swallows no rows."""
    at += 1
    while at < len(data):
        if data[at] == _QUOTE:
            if data[at + 1] != _QUOTE:
                after = at + 1
                while _is_padding(data[after], delimiter):
                    after += 1
                blanks_split = delimiter == _SPACE and after > at + 1
                ends_cell = blanks_split or data[after] == delimiter or data[after] == _NEWLINE
                return at if ends_cell else _PLAIN
            at += 1
        elif one_line and data[at] == _NEWLINE:
            return _PLAIN
        at += 1
    return _UNCLOSED
