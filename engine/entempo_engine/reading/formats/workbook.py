"""Excel workbooks, row by row, so that a sparse sheet takes no more memory than a dense one."""

import math
import warnings
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import IO, Any

from entempo_engine.errors import InputError
from entempo_engine.reading.formats.unpacking import damage_reported
from entempo_engine.reading.names import count_roles
from entempo_engine.reading.options import ReadLimits, TableOptions, choice, too_large, undecided
from entempo_engine.reading.rows import Rows, RowSource, in_blocks, shown
from entempo_engine.reading.times.instants import EXACT_FLOATS

_EXCEL_ROWS = 2**20
_DIGITS_KEPT = 10**15  # a spreadsheet turns later ones into 0
_ANY_ERROR = (Exception,)  # openpyxl passes on whatever its XML and zip readers raise


def open_workbook(file: IO[bytes], options: TableOptions, limits: ReadLimits) -> RowSource:
    import openpyxl

    with damage_reported("xlsx", _ANY_ERROR), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    sheet = _chosen(book.worksheets, options.sheet, limits)

    def blocks() -> Iterator[Rows]:
        return in_blocks(islice(_rows(sheet, limits), options.skip_lines, None), limits)

    return RowSource("xlsx", blocks, facts={"sheet": sheet.title})


def _chosen(sheets: list[Any], wanted: str | None, limits: ReadLimits) -> Any:
    for number, sheet in enumerate(sheets, 1):
        if wanted == sheet.title or (wanted == str(number) and wanted not in sheet.parent):
            return sheet
    tops = {sheet: [row for _, row in islice(_rows(sheet, limits), 50)] for sheet in sheets[:100]}
    filled = [sheet for sheet, top in tops.items() if any(map(any, top))]
    tables = [sheet for sheet in filled if max(map(len, tops[sheet])) > 1] or filled
    named = [sheet for sheet in tables if 3 in map(count_roles, tops[sheet])]
    if not tables:
        raise InputError("empty_file", "The workbook is empty.")
    if wanted is None and (len(named) == 1 or len(tables) == 1):
        return (named or tables)[0]
    question = "The workbook has several tables." if wanted is None else "There is no such sheet."
    ways = [choice(f"the sheet {shown(sheet.title)}", sheet=sheet.title) for sheet in tables[:10]]
    raise undecided("ambiguous_sheet", question, ways)


def _rows(sheet: Any, limits: ReadLimits) -> Iterator[tuple[int, list[str]]]:
    with damage_reported("xlsx", _ANY_ERROR):
        sheet.reset_dimensions()  # some programs state them wrongly, which would cut rows off
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            if number > _EXCEL_ROWS:
                raise too_large("The sheet", _EXCEL_ROWS, "rows")
            if any(value is not None for value in values[limits.max_columns :]):
                raise too_large(f"Row {number:,}", limits.max_columns, "columns")
            yield number, [_text(value) for value in values[: limits.max_columns]]


def _text(value: Any) -> str:
    if isinstance(value, date | time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    long = isinstance(value, int | float) and _DIGITS_KEPT <= abs(value) < math.inf
    if long and (abs(value) >= EXACT_FLOATS or value % 10 == 0):
        return f"{Decimal(str(value)).normalize():E}"  # which shows that an id was rounded
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip(" \t")
