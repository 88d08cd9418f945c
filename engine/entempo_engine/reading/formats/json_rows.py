"""JSON Lines, an array of rows, or an object that holds rows or columns."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import IO, Any

from entempo_engine.errors import InputError
from entempo_engine.reading.formats.text import decoded
from entempo_engine.reading.names import count_roles
from entempo_engine.reading.options import ReadLimits, TableOptions, choice, too_large, undecided
from entempo_engine.reading.rows import LIST_MARK, Rows, Source, in_blocks, shown

_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]]|\[[^\n]*,[^\n]*\] *(\n|$))')
_OUTER_ARRAY = re.compile(r"\s*\[(?=\s*[\[{\]])")
_BETWEEN = re.compile(r"[\s,]*")
# Numbers stay text, so that no digit of an id or a time is lost.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)
_NAMING_ROWS = 5_000
_INNER_KEYS = 10
_OBJECT_SHARE = 16  # of max_bytes, since one object is parsed whole, into many times its size


def is_json(file: IO[bytes], options: TableOptions) -> bool:
    head = next(decoded(file, options.encoding), "")
    head = re.sub(r"^((```|//).*\n)*", "", head[:2_000])  # to be refused as JSON, not read as text
    return options.delimiter is None and bool(_START.match(head))


def open_json(file: IO[bytes], options: TableOptions, limits: ReadLimits) -> Source:
    records: Callable[[], Iterable[Any]] = partial(_values, file, options.encoding, limits)
    head = list(islice(records(), _NAMING_ROWS))
    if len(head) == 1 and isinstance(head[0], dict):
        records = partial(iter, _rows_inside(head[0], options.sheet, limits))
        head = list(islice(records(), _NAMING_ROWS))
    keys = [key for record in head if isinstance(record, dict) for key in _flat(record)]
    names = list(dict.fromkeys(keys))
    if len(names) > limits.max_columns:
        raise too_large("The table", limits.max_columns, "columns")

    def blocks() -> Iterator[Rows]:
        rows = ((k, _cells(record, names, k)) for k, record in enumerate(records(), 1))
        return in_blocks(rows, limits)

    return Source("json", blocks, [_text(name) for name in names] or None)


def _values(file: IO[bytes], encoding: str, limits: ReadLimits) -> Iterator[Any]:
    """The values of the file, or of its outer array, parsed one at a time."""
    pieces = decoded(file, encoding)
    text = next(pieces, "")
    outer = _OUTER_ARRAY.match(text)
    at, count = outer.end() if outer else 0, 0
    while True:
        at = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]
        if outer and text[at : at + 1] == "]":
            outer, at = None, at + 1
            continue
        try:
            value, at = _DECODER.raw_decode(text, at)
        except RecursionError:
            raise InputError("bad_json", "This JSON nests too deeply to be a table.") from None
        except json.JSONDecodeError as error:
            unfinished = error.pos > len(text) - 10 or error.msg.startswith("Unterminated")
            text, at = text[at:], 0
            lone = not outer and not count
            if unfinished and (more := "".join(islice(pieces, 1 + len(text) // 2**21))):
                _check_length(len(text), lone, count, limits)
                text += more
            elif text or outer:
                message = f"Row {count + 1:,} is not valid JSON, or is cut off: {error.msg}."
                raise InputError(
                    "bad_json", message, line=count + 1, value=shown(_text(text[:100]))
                ) from None
            else:
                return
        else:
            count += 1
            yield value


def _check_length(length: int, lone: bool, count: int, limits: ReadLimits) -> None:
    if lone and length > (most := limits.max_bytes // _OBJECT_SHARE):
        raise too_large("One JSON object (unlike JSON Lines or an array of rows)", most, "bytes")
    if not lone and length > limits.max_line_bytes:
        raise too_large(f"Row {count + 1:,}", limits.max_line_bytes, "bytes a row")


def _rows_inside(document: dict[str, Any], sheet: str | None, limits: ReadLimits) -> list[Any]:
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    lists = {
        shown(_text(key)): value
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict | list)
    }
    if sheet in lists:
        return lists[sheet]
    events = [key for key, rows in lists.items() if count_roles(list(map(_text, rows[0]))) == 3]
    if sheet is None and (len(events) == 1 or len(lists) == 1):
        return lists[next(iter(events or lists))]
    if lists:
        ways = [choice(name, sheet=name) for name in list(lists)[:10]]
        raise undecided("ambiguous_sheet", "Choose one of this JSON object's lists.", ways)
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


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """{"from": {"id": 1}, "to": [{"id": 2}]} becomes {"from.id": 1, "to.id": [2]}."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update({f"{shown(key)}.{inner}": cell for inner, cell in value.items()})
        elif value and isinstance(value, list) and all(isinstance(item, dict) for item in value):
            inner_keys = islice(value[0], _INNER_KEYS)
            flat.update({f"{shown(key)}.{k}": [item.get(k) for item in value] for k in inner_keys})
        else:
            flat[key] = value
    return flat


def _cells(record: Any, names: list[str], number: int) -> list[str]:
    if names and isinstance(record, dict):
        return list(map(_text, map(_flat(record).get, names)))
    if not names and isinstance(record, list):
        return list(map(_text, record))
    message = f"Row {number:,} is not like the others: all must be objects, or all arrays."
    raise InputError("bad_json", message, line=number)


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = LIST_MARK.join(item for item in value if isinstance(item, str))
    text = str(value).strip(" \t") if isinstance(value, str | bool) else ""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
