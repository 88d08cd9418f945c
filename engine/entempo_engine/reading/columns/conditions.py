"""The option `where`: conditions on a row's cells, written as the filters of result tables are."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.errors import InputError
from entempo_engine.events import clean_label
from entempo_engine.events.details import types_in
from entempo_engine.numerics.arrays import Flags
from entempo_engine.reading.columns.evidence import Columns, FileColumn
from entempo_engine.reading.formats.table import Table
from entempo_engine.reading.names import type_rank
from entempo_engine.reading.options import ReadOptions
from entempo_engine.reading.rows import Rows, each_distinct, flags, shown
from entempo_engine.reading.times.dates import DAY
from entempo_engine.reading.times.formats import TimeReader, time_reader
from entempo_engine.reading.times.shapes import shape_of
from entempo_engine.reporting.filters import Filter

_SIGNS = {"lt": (-1,), "le": (-1, 0), "gt": (1,), "ge": (0, 1)}
_MOST_CONDITIONS = 32


class Condition:
    """`unseen` are the values that it asks for, and that no row has had so far."""

    def __init__(self, text: str, table: Table, options: ReadOptions) -> None:
        name, self._operator, value = Filter.of(text, table.names, "bad_option")
        self._value = clean_label(value)
        self.column = column = Columns(table).whole_date(table.index("where", name), named=False)
        # Cells list several values if some part of one also stands alone, or if they are types.
        cells = [types_in(cell) for cell in column.values[:1000].to_pylist() if not column.shape]
        alone = {parts[0] for parts in cells if len(parts) == 1}
        typed = type_rank(column.name, column.name) is not None or name == options.type
        self._lists = typed or any(len(parts) > 1 and alone & set(parts) for parts in cells)
        listed = self._value.split(",") if self._operator == "in" else [self._value]
        self._wanted = set(map(_plain, listed))
        self.unseen = set(self._wanted) if self._operator in ("eq", "ne", "in") else set()
        if self._operator in _SIGNS:
            self._signs = _comparison(self.column, self._value, table, options)

    def met(self, rows: Rows) -> Flags:
        cells = rows.joined(self.column.indices)
        if self._operator in _SIGNS:
            return np.isin(self._signs(cells), _SIGNS[self._operator])
        if self._operator == "null":
            return flags(pc.equal(cells, "")) == (self._value.lower() in ("true", "1"))
        if self._operator == "contains":
            return flags(pc.match_substring(cells, self._value, ignore_case=True))
        return flags(each_distinct(cells, self._is_wanted, pa.bool_())) != (self._operator == "ne")

    def _is_wanted(self, cell: str) -> bool:
        values = set(map(_plain, [cell, *types_in(cell)] if self._lists else [cell]))
        self.unseen -= values
        return not values.isdisjoint(self._wanted)


def conditions_of(table: Table, options: ReadOptions) -> list[Condition]:
    texts = options.where or []
    if len(texts) > _MOST_CONDITIONS:
        raise InputError("bad_option", f"where takes at most {_MOST_CONDITIONS} conditions.")
    return [Condition(text, table, options) for text in texts if text]


def meet_all(rows: Rows, conditions: list[Condition]) -> Flags:
    return np.all([np.ones(len(rows), bool), *(each.met(rows) for each in conditions)], axis=0)


def _plain(text: str) -> str:
    return re.sub(r"^(-?\d+)\.0+$", r"\1", clean_label(text))


def _comparison(
    column: FileColumn, value: str, table: Table, options: ReadOptions
) -> Callable[[pa.StringArray], np.ndarray]:
    """Gives -1, 0 or 1 for cells below, at or above the value, and NaN for unreadable ones."""
    shape = "date" if column.serial else column.shape
    if shape is None and (column.distinct or not shape_of(value)):
        return lambda cells: np.where(
            flags(pc.equal(cells, "")),
            np.nan,
            1 - flags(pc.less(cells, value)).astype(int) - flags(pc.less_equal(cells, value)),
        )
    shape = shape or shape_of(value)
    if shape == "number" and shape_of(value) == "number":
        written = ReadOptions(time_format="number", decimal=options.decimal)
    else:
        written = replace(options, time_format=None) if options.time_format == "number" else options
    reader = time_reader(column.cells, column.serial, table, column.indices, written)
    own = "date" if reader.gives_dates else reader.format
    bound = TimeReader(own).read(pa.array([value]))
    if not bound.readable[0]:
        example = {"date": "2024-05-31 14:30", "number": "2.5"}.get(own, "14:30:00")
        message = f"The value {shown(value)!r} of where must suit its column, as {example} would."
        raise InputError("bad_option", message)
    whole_day = own == "date" and ":" not in value and len(value) <= 10

    def signs(cells: pa.StringArray) -> np.ndarray:
        found = reader.read(cells)
        whole = found.whole - found.whole % DAY if whole_day else found.whole
        sign = (whole > bound.whole).astype(int) - (whole < bound.whole)
        finer = 0 if whole_day else np.sign(found.fraction - bound.fraction)
        return np.where(found.readable, np.where(sign, sign, finer), np.nan)

    return signs
