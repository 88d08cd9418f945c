"""Delimited text: its decoding, its delimiter and its rows."""

import io
import re
import threading
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

import numpy as np
import pyarrow as pa

from entempo_engine.errors import InputError
from entempo_engine.reading.formats.splitting import split_cells
from entempo_engine.reading.names import count_roles
from entempo_engine.reading.options import ReadLimits, TableOptions, choice, too_large, undecided
from entempo_engine.reading.rows import Rows, RowSource
from entempo_engine.reading.times.shapes import shape_of

# In the order in which they are believed: a tab is rarely part of a value, and a space often.
DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_CHUNK = 2**21
_TRIAL_ROWS = 200
_WORD = re.compile(rb"[A-Za-z]{2}|(?<![\d.])[A-Za-z]")
_QUOTED_OR_CONSTANT = re.compile(rb'^[#%].*|"[^"]*"|\b(NA|NaN|Inf|TRUE|FALSE)\b')
_BADLY_SPLIT = re.compile(r'[^\t]*\t.*|[^"]*"|"[^"]*|[\d.]+( +[\d.]+)* +(\d{1,2}|\d{4,})')
_CHAT = re.compile(
    rb"(?m)^\W{0,4}(\d[-\d/. ]{5,11},? )?\d\d?[:.]\d\d[^\t;,\n\]<]{0,14}"
    rb"(\] ?| - | (?=<)|(?<=[\dM]) (?=[A-Za-z][\w.]*: ))(<[^>\n]{1,40}>|[^:\t\n]{1,60}:) "
)


class _OwnPosition(io.RawIOBase):
    """Lets several passes over one open file run at once."""

    _seeking = threading.Lock()

    def __init__(self, file: Any) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._seeking:
            self._file.seek(self._position)
            count = self._file.readinto(buffer)
        self._position += count
        return count


def decoded(file: IO[bytes], encoding: str) -> Iterator[str]:
    """The file's text in pieces, with every kind of line end as a newline."""
    try:
        reader = io.TextIOWrapper(io.BufferedReader(_OwnPosition(file)), encoding)
    except (LookupError, ValueError):
        message = f"encoding={encoding!r} is unknown. Try utf-8, cp1252 or utf-16."
        raise InputError("bad_option", message) from None
    try:
        text = reader.read(_CHUNK).removeprefix("\ufeff")
        while text:
            if "\0" in text:
                raise _undecodable(encoding, "it holds NUL bytes")
            yield text
            text = reader.read(_CHUNK)
    except UnicodeError as error:
        raise _undecodable(encoding, getattr(error, "reason", str(error))) from None


def _undecodable(encoding: str, reason: str) -> InputError:
    ways = [
        choice("Western European text from Windows or Excel", encoding="cp1252"),
        choice('what Excel calls "Unicode text"', encoding="utf-16"),
    ]
    question = f"This file is not {encoding} text ({reason}). Name its encoding."
    return undecided("bad_encoding", question, ways)


def open_text(file: IO[bytes], options: TableOptions, limits: ReadLimits) -> RowSource:
    delimiter = _stated_delimiter(options.delimiter)
    head, final = next(whole_lines(file, options, limits), (b"", True))
    if not delimiter and 3 * len(_CHAT.findall(head[:20_000])) > head[:20_000].count(b"\n"):
        raise InputError(
            "unsupported_format",
            "This is the export of a chat, which says who wrote and not to whom. Make a table of "
            "sender, recipient and time: take whoever wrote before as the recipient, or everybody.",
        )
    delimiter, quoted = delimiter or _likely_delimiter(head, final), _quotes_all_text(head)
    blocks = partial(_blocks, file, delimiter, quoted, options, limits)
    name = next((name for name, mark in DELIMITERS.items() if mark == delimiter), delimiter)
    return RowSource("text", blocks, None, name, {"encoding": options.encoding}, quoted)


def _quotes_all_text(head: bytes) -> bool:
    """R does, so its bare NA is a missing value and its "NA" is text."""
    lines = head[:20_000].split(b"\n")[:-1]
    bare = [_WORD.search(_QUOTED_OR_CONSTANT.sub(b"", line)) is not None for line in lines]
    body = bare[next((k for k, line in enumerate(lines) if line.count(b'"') > 1), 0) :]
    return bool(re.search(rb'"[^",;\s]+"', head[:20_000])) and sum(body) <= len(body) / 20


def _stated_delimiter(stated: str | None) -> str | None:
    mark = {**DELIMITERS, "whitespace": " ", "\\t": "\t"}.get(stated or "", stated)
    if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
        message = f"delimiter must be one ASCII character, or one of: {', '.join(DELIMITERS)}."
        raise InputError("bad_option", message)
    return mark


def whole_lines(
    file: IO[bytes], options: TableOptions, limits: ReadLimits
) -> Iterator[tuple[bytes, bool]]:
    """Runs of whole lines in UTF-8, and whether each is the last."""
    pieces = decoded(file, options.encoding)
    rest, line = b"", 1
    piece = next(pieces, None)
    while piece is not None:
        data, piece = rest + piece.encode(errors="replace"), next(pieces, None)
        if piece is None:
            data += b"\n"
        _check_lengths(data, line, limits.max_line_bytes)
        end = data.rfind(b"\n") + 1
        data, rest = data[:end], data[end:]
        to_skip = min((options.skip_lines or 0) - line + 1, len(data))
        line += _count_lines(data)
        if data := data.split(b"\n", to_skip)[-1] if to_skip > 0 else data:
            yield data, piece is None


def _count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _check_lengths(data: bytes, line: int, longest: int) -> None:
    start = 0
    while len(data) - start > longest:
        end = data.rfind(b"\n", start, start + longest + 1)
        if end < 0:
            raise too_large(f"Line {line + _count_lines(data[:start]):,}", longest, "bytes a line")
        start = end + 1


def _blocks(
    file: IO[bytes], delimiter: str, quoted: bool, options: TableOptions, limits: ReadLimits
) -> Iterator[Rows]:
    open_row, line = b"", 1 + (options.skip_lines or 0)
    for data, final in whole_lines(file, options, limits):
        if len(open_row) > limits.max_line_bytes:
            what = f"The quoted cell that opens on line {line:,}"
            raise too_large(what, limits.max_line_bytes, "bytes a line")
        rows, open_row, line = _split(open_row + data, delimiter, final, line, quoted)
        if options.comments is False:
            rows.marked[:] = False
        yield rows


def _split(
    data: bytes, delimiter: str, final: bool, line: int, quoted: bool = False
) -> tuple[Rows, bytes, int]:
    """The complete rows, the rest of the data, and the line on which that starts."""
    text, offsets, starts, lines, marked, used, lines_used = split_cells(
        np.frombuffer(data, np.uint8), ord(delimiter), final, _count_lines(data), quoted
    )
    cells = pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))
    count = len(starts) - 1
    rows = Rows(cells, starts[:-1], np.diff(starts), lines[:count] + line, marked[:count])
    return rows, data[used:], line + lines_used


def _likely_delimiter(head: bytes, final: bool) -> str:
    """The most believable of the delimiters that give about the most rows of one width."""
    trials = {}
    for mark in DELIMITERS.values():
        if mark == " " or mark.encode() in head:
            rows = _split(head, mark, final, 1)[0]
            rows = rows if rows.marked.all() else rows[~rows.marked]
            trials[mark] = [row[:100] for row in rows[:_TRIAL_ROWS].lists()]
    if _aligned_by_tabs(trials):
        return " "
    for least in (3, 2):
        fits = {mark: _fitting_rows(rows, least) for mark, rows in trials.items()}
        named = [m for m, rows in trials.items() if fits[m] and _has_header(rows, fits[m])]
        well_split = [mark for mark, rows in fits.items() if not _badly_split(rows)]
        counts = {mark: _support(mark, fits[mark], least) for mark in named or well_split}
        if best := max(counts.values(), default=0):
            return next(mark for mark, count in counts.items() if count >= 0.9 * best)
    return " "


def _fitting_rows(rows: list[list[str]], least: int) -> list[list[str]]:
    """The rows of the commonest width, among those that hold a time if any does."""
    rows = [row for row in rows if len(row) >= least]
    rows = [row for row in rows if least > 2 and any(map(shape_of, row))] or rows
    widths = Counter(map(len, rows))
    return [row for row in rows if len(row) == widths.most_common(1)[0][0]]


def _support(mark: str, rows: list[list[str]], least: int) -> float:
    """Dates and names split evenly at their spaces, so those count less than rows with no time."""
    timed = least < 3 or any(map(shape_of, rows[0] if rows else ()))
    return len(rows) * (0.5 * timed if mark == " " else 1 if timed else 0.7)


def _badly_split(rows: list[list[str]]) -> bool:
    """Whether nearly every row has a cell with a tab, half a quotation or several numbers."""
    odd = (any(len(c) < 200 and _BADLY_SPLIT.fullmatch(c) for c in row[:3]) for row in rows)
    return sum(odd) >= 0.9 * len(rows)


def _has_header(rows: list[list[str]], fitting: list[list[str]]) -> bool:
    return any(count_roles(row) == 3 and len(row) <= len(fitting[0]) for row in rows[:20])


def _aligned_by_tabs(trials: dict[str, list[list[str]]]) -> bool:
    """Whether tabs only pad the columns: dropping the empty cells leaves rows of one width."""
    by_tabs = trials.get("\t", [])
    if [[cell for cell in row if cell] for row in by_tabs] != trials[" "]:
        return False
    patterns = {tuple(map(bool, row)) for row in by_tabs}
    return len(patterns) > 1 and len(set(map(len, trials[" "]))) == 1
