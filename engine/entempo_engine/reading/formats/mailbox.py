"""A mailbox in the mbox format, as one row for each message."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from email.parser import HeaderParser
from email.utils import getaddresses, parsedate_to_datetime
from functools import partial
from typing import IO

from entempo_engine.reading.formats.text import whole_lines
from entempo_engine.reading.options import ReadLimits, TableOptions
from entempo_engine.reading.rows import LIST_MARK, RowSource, in_blocks

_ADDRESSED = ["From", "To", "Cc", "Bcc"]
_FIELD = re.compile(rb"[!-9;-~]+:|[ \t]")


def open_mailbox(file: IO[bytes], limits: ReadLimits) -> RowSource:
    messages = partial(_messages, file, limits)
    return RowSource(
        "mbox", lambda: in_blocks(enumerate(messages(), 1), limits), [*_ADDRESSED, "Date"]
    )


def _messages(file: IO[bytes], limits: ReadLimits) -> Iterator[list[str]]:
    """Only the headers are kept. Each message has its own encoding, and Latin-1 takes any byte."""
    header: list[bytes] = []
    size, blank = 0, True
    for data, _ in whole_lines(file, TableOptions(encoding="latin-1"), limits):
        for line in data.split(b"\n")[:-1]:
            if header and _FIELD.match(line) and (size := size + len(line)) < limits.max_line_bytes:
                header.append(line)
                continue
            if len(header) > 1:  # or else a paragraph began with "From "
                yield _row(b"\n".join(header).decode().encode("latin-1").decode(errors="replace"))
            opens = line.startswith(b"From ") and (blank or line[-4:].isdigit())
            header, size, blank = [line] * opens, 0, not line
    if len(header) > 1:
        yield _row(b"\n".join(header).decode())


def _row(header: str) -> list[str]:
    message = HeaderParser().parsestr(header)
    date = message.get("Date") or header.partition("\n")[0].split(None, 2)[-1]
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(date)
        date = moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()
    lists = (getaddresses(message.get_all(name, [])) for name in _ADDRESSED)
    return [*(LIST_MARK.join(x for _, x in found if x) for found in lists), date]
