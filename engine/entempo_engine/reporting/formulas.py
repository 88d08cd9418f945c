"""Text that a spreadsheet would run as a formula, and the apostrophes that keep it text.

A spreadsheet that splits at semicolons or tabs ignores the quotes of comma-separated values, so
a cell can also begin after one of those or a line break. Text that already has apostrophes there
gets one more, which makes the escape reversible.
"""

import re

import pyarrow as pa
import pyarrow.compute as pc

_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = "([ \u00a0\u3000\"']*[-=+@\uff0d\uff1d\uff0b\uff20])"  # full-width signs count too
_DANGER = rf"^([\t\r])|{_CELL_START}{_FORMULA}"
_ESCAPE = re.compile(f"{_CELL_START}'{_FORMULA}")
_NEGATIVE_NUMBER = r"^-([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def escape_formulas(text: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pc.any(pc.match_substring_regex(text, _DANGER)).as_py():
        return text
    escaped = pc.replace_substring_regex(text, _DANGER, r"\2'\1\3")
    return pc.if_else(pc.match_substring_regex(text, _NEGATIVE_NUMBER), text, escaped)


def unescape_formulas(text: str) -> str:
    return _ESCAPE.sub(r"\1\2", text) if "'" in text else text
