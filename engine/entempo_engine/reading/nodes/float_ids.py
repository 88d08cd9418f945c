"""Whole-number ids that a program has rewritten as floats."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal

from entempo_engine.errors import InputError
from entempo_engine.reading.times.instants import EXACT_FLOATS

_FLOAT = re.compile(r"-?(0|[1-9]\d{0,19})\.\d{1,20}([eE]\+\d\d)?")
_WHOLE = re.compile(r"-?\d+")
_SHORTENED_FROM = 10**11  # by spreadsheets, in a column of any width
_SHORTENED_TO = 6  # digits, by spreadsheets and by printf's %g


def whole_ids(column: Collection[str], beside: Iterable[str] = ()) -> dict[str, str]:
    """Each cell as an integer, if a column is all like 7.0 or 7.000e+00 and the other is numeric.

    pandas writes the first throughout a column that has a gap, and numpy.savetxt the second.
    Empty if the column is anything else, or if two of its ids would become one.
    """
    if not all(_is_whole_float(cell) for cell in column if cell):
        return {}
    if not all(_WHOLE.fullmatch(cell) or _is_whole_float(cell) for cell in beside if cell):
        return {}
    whole = {cell: str(int(Decimal(cell))) for cell in column if cell}
    return whole if len(set(whole.values())) == len(whole) else {}


def refuse_rounded(ids: Iterable[str]) -> None:
    """Ids that have lost digits, as 4.47701E+11 has, would join different nodes into one."""
    for cell in filter(_is_whole_float, ids):
        number = Decimal(cell)
        digits, size = len(number.as_tuple().digits), abs(number)
        cut = digits <= number.adjusted() and (size >= _SHORTENED_FROM or digits >= _SHORTENED_TO)
        if cut or size > EXACT_FLOATS:
            raise InputError(
                "rounded_ids",
                f"The id {cell} is a long number that was rounded, probably by a spreadsheet, so "
                "different nodes may share it. Export the ids again as text, with all their "
                "digits. To leave out a few such ids, list them in missing_ids.",
                value=cell,
            )


def _is_whole_float(cell: str) -> bool:
    return bool(_FLOAT.fullmatch(cell)) and (number := Decimal(cell)) == int(number)
