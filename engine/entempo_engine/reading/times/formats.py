"""Decides how a column's times are written, and reads them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.errors import InputError
from entempo_engine.events.clock import UNITS_PER_SECOND
from entempo_engine.reading.options import ReadOptions, choice, undecided
from entempo_engine.reading.rows import matching, shown
from entempo_engine.reading.times import dates
from entempo_engine.reading.times.instants import Instants
from entempo_engine.reading.times.shapes import DATES, DAY_AND_MONTH, SPACES, shape_of

_ORDERS = ("day_first", "month_first", "year_first")
_FORMATS = ("number", "date", "clock", *_ORDERS, "spreadsheet")
_TWO_NUMBERS = r"^\D*\d\d?[-/.] ?\d"
_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


@dataclass
class TimeReader:
    """`format` is a value of the time_format option. `decimal` is None for plain numbers."""

    format: str
    decimal: str | None = None
    zone: str | None = None
    _zoneless: str | None = None
    _off_utc: bool = False

    @property
    def gives_dates(self) -> bool:
        return self.format not in ("number", "clock")

    def read(self, cells: pa.StringArray) -> Instants:
        if self.format == "number":
            return read_numbers(cells, self.decimal)
        if self.format == "clock":
            return dates.parse_clocks(cells)
        if self.format == "spreadsheet":
            found = dates.from_spreadsheet(read_numbers(cells, self.decimal))
        elif "%" in self.format:
            found = dates.parse_by_pattern(cells, self.format)
        else:
            found = dates.parse_dates(cells, self.format if self.format in _ORDERS else None)
        if self.zone:
            return dates.in_zone(found, self.zone)
        zoneless = found.instants.readable & ~found.zoned
        if zoneless.any() and self._zoneless is None:
            self._zoneless = cells[int(zoneless.argmax())].as_py()
        self._off_utc |= found.off_utc
        return found.instants

    def check_zones(self) -> None:
        if self._off_utc and self._zoneless is not None:
            question = (
                f"Some times state a zone, but others such as {shown(self._zoneless)!r} do not. "
                "Name their zone, as in time_zone=Europe/Paris."
            )
            raise undecided("ambiguous_time", question, [choice("UTC", time_zone="UTC")])


def read_numbers(cells: pa.StringArray, decimal: str | None) -> Instants:
    if decimal is not None:
        grouping = f"[{',' if decimal == '.' else '.'}'{SPACES}]"
        grouped = matching(cells, rf"^[-+]?[1-9]\d{{0,2}}({grouping}\d{{3}})+([{decimal}]\d*)?$")
        ungrouped = pc.if_else(grouped, pc.replace_substring_regex(cells, grouping, ""), cells)
        unclear = matching(ungrouped, grouping)
        cells = pc.if_else(unclear, "", pc.replace_substring(ungrouped, decimal, "."))
    return Instants.of_numbers(cells)


def commonest_shape(cells: pa.StringArray) -> str | None:
    some = cells.take(np.arange(0, len(cells), len(cells) // 100 + 1)).to_pylist()
    shapes = Counter(shape_of(cell) for cell in some if cell)
    shape, count = max(shapes.items(), key=lambda s: (s[1], s[0] is not None), default=(None, 0))
    return shape if 2 * count >= shapes.total() else None


def check_time_options(options: ReadOptions) -> None:
    allowed = {"time_unit": [*UNITS_PER_SECOND, "none"], "decimal": list(_MARKS)}
    for name, values in allowed.items():
        if getattr(options, name) not in (None, *values):
            raise InputError("bad_option", f"{name} must be one of: {' '.join(values)}")
    if options.time_format not in (None, *_FORMATS) and not _is_pattern(options.time_format or ""):
        raise InputError(
            "bad_option",
            f"time_format must be one of {', '.join(_FORMATS)}, or a strptime pattern such as "
            "%d/%m/%Y %H:%M, with %z for a zone.",
        )
    if options.time_zone is not None:
        try:
            dates.in_zone(dates.Dates.unread(1), options.time_zone)
        except (pa.ArrowInvalid, ValueError):
            message = f"time_zone={options.time_zone!r} is unknown. Write it as Europe/Paris."
            raise InputError("bad_option", message) from None


def _is_pattern(pattern: str) -> bool:
    # strptime ignores the zone that %Z matches, and which names it knows depends on the server.
    if "%" in pattern and "%Z" not in pattern and len(pattern) < 100:
        with suppress(re.error):
            try:
                datetime.strptime("", pattern)
            except ValueError as error:
                return "does not match" in str(error)
    return False


def time_reader(
    sample: pa.StringArray,
    whole_column: Callable[[], Iterator[pa.StringArray]],
    options: ReadOptions,
    delimiter: str | None,
) -> TimeReader:
    shape = options.time_format or commonest_shape(sample) or "number"
    stated = options.time_format or options.time_unit
    if shape == "number" and not stated and are_compact_dates(sample):
        shape = "date"
    if shape == "date":
        in_question = matching(sample, _TWO_NUMBERS).any()
        order = _day_month_order(whole_column()) if in_question else None
        return TimeReader(order or shape, zone=options.time_zone)
    decimal = _MARKS.get(options.decimal or "")
    if shape in ("number", "spreadsheet") and decimal is None:
        decimal = _decimal_mark(sample, delimiter)
    return TimeReader(shape, decimal, options.time_zone)


def are_compact_dates(cells: pa.StringArray) -> bool:
    """Whether the numbers are like 20240131 or 20240131093000, whose gaps are not differences."""
    pattern, cells = f"^{DATES['compact']}$", cells.filter(pc.not_equal(cells, ""))
    return bool(matching(cells[:20], pattern).any() and matching(cells, pattern).mean() >= 0.98)


def _decimal_mark(cells: pa.StringArray, delimiter: str | None) -> str | None:
    plain = Instants.of_numbers(cells).readable
    if plain.all() and delimiter != "semicolon":
        return None
    point, comma = (read_numbers(cells, mark) for mark in ".,")
    counts = point.readable.sum(), comma.readable.sum()
    if counts[0] != counts[1]:
        return "," if counts[1] > counts[0] else "." if counts[0] > plain.sum() else None
    differ = point.readable & comma.readable & (point.whole != comma.whole)
    if not differ.any():
        return "." if counts[0] > plain.sum() else None
    example = cells[int(differ.argmax())].as_py()
    if delimiter != "semicolon" and "," not in example:
        return None
    if delimiter == "semicolon" and differ[point.readable].all():
        return "." if "." in example else ","  # a fixed three decimals
    ways = [choice(f"a decimal {name}", decimal=name) for name in ("point", "comma")]
    question = f"The time {example!r} has either three decimals or a thousands separator."
    raise undecided("ambiguous_time", question, ways, value=example)


def _day_month_order(column: Iterator[pa.StringArray]) -> str | None:
    """Reads on until a number above 12 shows which is the day. None if it makes no difference."""
    example = None
    for cells in column:
        cells = pc.utf8_trim_whitespace(cells.filter(matching(cells, _TWO_NUMBERS)).unique())
        parts = dates.Parts(cells, DAY_AND_MONTH)
        cells, one, two = cells.filter(parts.matched), parts.number("one"), parts.number("two")
        day_first, month_first = ((one > 12) & (two <= 12)).sum(), ((two > 12) & (one <= 12)).sum()
        if day_first or month_first:
            order = "day_first" if day_first >= month_first else "month_first"
            _check_year_last(cells, order)
            return order
        if example is None and (one != two).any():
            example = cells[int((one != two).argmax())].as_py()
    if example is None:
        return None
    question = f"No date shows whether the day or the month comes first in {shown(example)!r}."
    raise undecided("ambiguous_time", question, _order_choices(_ORDERS[:2]), value=shown(example))


def _check_year_last(cells: pa.StringArray, order: str) -> None:
    """24-01-31 may start with its year, which is likely if that brings the dates closer."""
    usual, other = (dates.parse_dates(cells, way).instants for way in (order, "year_first"))
    if other.readable.sum() < max(usual.readable.sum(), 1):
        return
    if not usual.readable.any() or np.ptp(other.approximately()) < np.ptp(usual.approximately()):
        example = shown(cells[0].as_py())
        question = f"The two-digit year may come first or last in {example!r}."
        ways = _order_choices((order, "year_first"))
        raise undecided("ambiguous_time", question, ways, value=example)


def _order_choices(orders: tuple[str, ...]) -> list[dict[str, object]]:
    return [choice(f"the {order.replace('_', ' ')}", time_format=order) for order in orders]
