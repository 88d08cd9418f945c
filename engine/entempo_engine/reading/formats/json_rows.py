"""JSON Lines, an array of rows, or an object that holds rows or columns."""

import json
import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.errors import InputError
from entempo_engine.reading.formats.json_cells import after_blanks, copy_cells, cut_rows, value_end
from entempo_engine.reading.formats.text import decoded
from entempo_engine.reading.names import count_roles
from entempo_engine.reading.options import ReadLimits, TableOptions, choice, too_large, undecided
from entempo_engine.reading.rows import (
    LIST_MARK,
    Rows,
    RowSource,
    each_distinct,
    shown,
    text_buffers,
)

_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]]|\[[^\n]*,[^\n]*\] *(\n|$))')
_ROWS = re.compile(rb"\[\s*[\[{\]]")
_KEY = re.compile(rb'("(?:[^"\\]|\\.)*")\s*:\s*')
# Numbers stay text, so that no digit of an id or a time is lost.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)
_NAMING_ROWS = 5_000
_INNER_KEYS = 10
_BLOCK_CELLS, _BLOCK_BYTES = 200_000, 2**22
_OBJECT_SHARE = 16  # of max_bytes, for an object that is parsed whole, into many times its size


def is_json(file: IO[bytes], options: TableOptions) -> bool:
    head = next(decoded(file, options.encoding), "")
    head = re.sub(r"^((```|//).*\n)*", "", head[:2_000])  # to be refused as JSON, not read as text
    return options.delimiter is None and bool(_START.match(head))


@dataclass(frozen=True)
class _Document:
    """JSON in UTF-8, whose rows lie one after another between `start` and `stop`."""

    text: mmap.mmap
    start: int
    stop: int

    @classmethod
    def of(cls, pieces: Iterator[str]) -> "_Document":
        with TemporaryFile() as file:
            file.writelines(piece.encode(errors="backslashreplace") for piece in pieces)
            file.write(b"\n")
            file.flush()
            text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        return cls(text, 0, len(text))

    @property
    def data(self) -> np.ndarray:
        return np.frombuffer(self.text, np.uint8)

    def inside(self, start: int, end: int) -> "_Document":
        return replace(self, start=start + 1, stop=end - 1)

    def spans(self) -> Iterator[tuple[int, int]]:
        data, end, count = self.data, self.start, 0
        while (at := after_blanks(data, end, True)) < self.stop:
            if (end := value_end(data, at)) < 0:
                raise _invalid(count + 1, self.text[at : at + 100], "It has no end")
            count += 1
            yield at, end

    def members(self) -> Iterator[tuple[str, int, int]]:
        """Of an object's inside: each key as it is written, and where its value lies."""
        end = self.start
        while (at := after_blanks(self.data, end, True)) < self.stop:
            key = _KEY.match(self.text, at)
            if not key or (end := value_end(self.data, key.end())) < 0:
                raise _invalid(1, self.text[at : at + 100], "Expecting a name and a value")
            yield key[1].decode(), key.end(), end


def open_json(file: IO[bytes], options: TableOptions, limits: ReadLimits) -> RowSource:
    rows = _Document.of(decoded(file, options.encoding))
    (start, end), *others = islice(rows.spans(), 2)
    header = None
    if not others and _ROWS.match(rows.text, start):
        rows = rows.inside(start, end)
    elif not others and rows.text[start] == ord("{"):
        rows, header = _rows_inside(rows.inside(start, end), options.sheet, limits)
    # Each column is a key as it is written, and perhaps a key inside its value.
    columns: dict[str, tuple[str, str | None]] = {}
    spellings: dict[str, str] = {}
    for number, (start, end) in enumerate(islice(rows.spans(), _NAMING_ROWS), 1):
        if end - start > limits.max_line_bytes:
            raise too_large(f"Row {number:,}", limits.max_line_bytes, "bytes a row")
        record = _parsed(rows.text[start:end], number)
        if isinstance(record, dict):
            if not record.keys() <= spellings.keys():
                spellings |= {_parsed(k, number): k for k, *_ in rows.inside(start, end).members()}
            columns |= {name: (spellings[key], inner) for name, key, inner in _flat(record)}
        if len(columns) > limits.max_columns:
            raise too_large("The table", limits.max_columns, "columns")
        if end - rows.start > _BLOCK_BYTES:
            break
    blocks = partial(_blocks, rows, list(columns.values()), limits)
    return RowSource(
        "json", blocks, list(map(_text, header or columns)) or None, marks_missing=True
    )


def _blocks(
    rows: _Document, columns: list[tuple[str, str | None]], limits: ReadLimits
) -> Iterator[Rows]:
    keys = list(dict.fromkeys(key for key, _ in columns))
    bounds, spelled = (part.copy() for part in text_buffers(pa.array(keys, pa.string())))
    data, line = rows.data, 1
    at = after_blanks(data, rows.start, True)
    while at < rows.stop:
        spans, widths, end = cut_rows(
            data, at, rows.stop, spelled, bounds, _BLOCK_CELLS, _BLOCK_BYTES
        )
        if not len(widths):
            _parsed(rows.text[at : max(value_end(data, at), at)][: limits.max_line_bytes], line)
            message = f"Row {line:,} is not like the others: all must be objects, or all arrays."
            raise InputError("bad_json", message, line=line)
        if end - at > _BLOCK_BYTES + limits.max_line_bytes:
            raise too_large(f"Row {line + len(widths) - 1:,}", limits.max_line_bytes, "bytes a row")
        text, offsets, raw = copy_cells(data, spans)
        if hasattr(mmap, "MADV_DONTNEED"):  # Windows has no such advice
            rows.text.madvise(mmap.MADV_DONTNEED)  # or the whole file would stay in memory
        cells = pa.StringArray.from_buffers(len(raw), pa.py_buffer(offsets), pa.py_buffer(text))
        lines = line + np.arange(len(widths))
        block = Rows(cells, 1 + np.cumsum(widths) - widths, widths, lines, lines < 0)
        if len(columns) > len(keys) or any(inner for _, inner in columns):
            places = [(keys.index(key), inner) for key, inner in columns]
            flat = [
                _plain(block.column(k), raw[block.starts + k], line, inner) for k, inner in places
            ]
            block = Rows.of_columns(flat, len(widths), line)
        elif raw.any():
            block = replace(block, cells=_plain(cells, raw, line, None))
        yield block[block.filled_beyond(0)]
        at, line = end, line + len(widths)


def _plain(cells: pa.StringArray, raw: np.ndarray, line: int, inner: str | None) -> pa.StringArray:
    """The `raw` cells decoded. With `inner`, only what they hold under that key."""

    def text(cell: str) -> str:
        value = _parsed(cell, line, "or one soon after it ")
        if inner is not None:
            items = value if isinstance(value, list) else [value]
            found = [item.get(inner) for item in items if isinstance(item, dict)]
            value = found[0] if isinstance(value, dict) else found
        return _text(value)

    rest = cells if inner is None else pa.repeat("", len(cells))
    return pc.replace_with_mask(rest, pa.array(raw), each_distinct(cells.filter(raw), text))


def _parsed(text: bytes | str, row: int, nearby: str = "") -> Any:
    try:
        return _DECODER.decode(text if isinstance(text, str) else text.decode(errors="replace"))
    except RecursionError:
        raise InputError("bad_json", "This JSON nests too deeply to be a table.") from None
    except json.JSONDecodeError as error:
        raise _invalid(row, error.doc[:100].encode(), error.msg, nearby) from None


def _invalid(row: int, text: bytes, reason: str, nearby: str = "") -> InputError:
    message = f"Row {row:,} {nearby}is not valid JSON, or is cut off: {reason}."
    return InputError("bad_json", message, line=row, value=shown(text.decode(errors="replace")))


def _rows_inside(
    inside: _Document, sheet: str | None, limits: ReadLimits
) -> tuple[_Document, list[Any] | None]:
    """The rows of a lone object, and their names if those stand apart."""
    members = {_parsed(key, 1): span for key, *span in islice(inside.members(), limits.max_columns)}
    lists = {
        shown(_text(key)): inside.inside(*span)
        for key, span in members.items()
        if (opening := _ROWS.match(inside.text, span[0])) and not opening[0].endswith(b"]")
    }

    def parsed(start: int, end: int) -> Any:
        return _parsed(inside.text[start : min(end, start + limits.max_line_bytes)], 1)

    if (
        "data" in lists
        and "columns" in members
        and isinstance(names := parsed(*members["columns"]), list)
    ):
        return lists["data"], names
    if sheet in lists:
        return lists[sheet], None
    firsts = {key: parsed(*next(rows.spans())) for key, rows in lists.items()}
    events = [key for key, row in firsts.items() if count_roles(list(map(_text, row))) == 3]
    if sheet is None and (len(events) == 1 or len(lists) == 1):
        return lists[next(iter(events or lists))], None
    if lists:
        ways = [choice(name, sheet=name) for name in list(lists)[:10]]
        raise undecided("ambiguous_sheet", "Choose one of this JSON object's lists.", ways)
    if inside.stop > (most := limits.max_bytes // _OBJECT_SHARE):
        raise too_large("A JSON object that holds no list of rows", most, "bytes")
    rows = _as_rows(_parsed(inside.text[inside.start - 1 : inside.stop + 1], 1), limits)
    return _Document.of(map(json.dumps, rows)), None


def _as_rows(document: dict[str, Any], limits: ReadLimits) -> list[Any]:
    """Of an object whose values are rows, or are columns, or are the cells of its one row."""
    values = list(document.values())
    nested = bool(values) and all(isinstance(value, dict) for value in values)
    if nested and count_roles(list(values[0])) > count_roles(list(document)):
        return values
    if len(document) > limits.max_columns:
        raise too_large("The table", limits.max_columns, "columns")
    if nested:
        values = [list(map(column.get, values[0])) for column in values] if _even(values) else []
    if values and all(isinstance(value, list) for value in values) and _even(values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _even(columns: list[Any]) -> bool:
    return len(set(map(len, columns))) == 1


def _flat(record: dict[str, Any]) -> Iterator[tuple[str, str, str | None]]:
    """{"from": {"id": 1}, "to": [{"id": 2}]} has the columns from.id and to.id."""
    for key, value in record.items():
        if value and isinstance(value, list) and all(isinstance(item, dict) for item in value):
            value = dict.fromkeys(islice(value[0], _INNER_KEYS))
        if isinstance(value, dict):
            yield from ((f"{shown(key)}.{inner}", key, inner) for inner in value)
        else:
            yield key, key, None


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = LIST_MARK.join(item for item in value if isinstance(item, str))
    text = str(value).strip(" \t") if isinstance(value, str | bool) else ""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
