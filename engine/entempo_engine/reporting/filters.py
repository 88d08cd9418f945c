"""The grammar COLUMN:OPERATOR:VALUE, of a file's `where` and of a result table's `filter`."""

import re
from collections.abc import Collection
from typing import NamedTuple

from entempo_engine.errors import InputError

OPERATORS = ("eq", "ne", "lt", "le", "gt", "ge", "in", "contains", "null")
_OPERATOR = re.compile(rf":(?=({'|'.join(OPERATORS)}):)")


class Filter(NamedTuple):
    column: str
    operator: str
    value: str

    @classmethod
    def of(cls, text: str, columns: Collection[str], code: str) -> "Filter":
        """A name or a value may hold colons, so the longest known column comes first."""
        ways = [
            (text[: at.start()], at[1], at.end(1) + 1) for at in _OPERATOR.finditer(text, 0, 2000)
        ]
        if ways:
            column, operator, start = next(
                (way for way in ways[::-1] if way[0] in columns), ways[0]
            )
            if operator != "null" or text[start:].lower() in ("true", "false", "1", "0"):
                return cls(column, operator, text[start:])
        raise InputError(
            code,
            f"Write {text[:80]!r} as COLUMN:OPERATOR:VALUE, such as type:in:call,sms or "
            f"note:null:true. The operators are {', '.join(OPERATORS)}.",
        )
