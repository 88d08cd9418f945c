"""Dates to seconds since 1970, with no help from the server's zone or locale."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.numerics.arrays import Counts, Flags
from entempo_engine.reading.rows import flags
from entempo_engine.reading.times.decimals import ONE, PLACES
from entempo_engine.reading.times.instants import Times
from entempo_engine.reading.times.shapes import CLOCK, DATES, MONTHS, ZONES

DAY = 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
_YEARS = (1000, 9000)  # 0001-01-01 and 9999-12-31 are placeholders
_CENTURY_PIVOT = 69
_MONTH_KEYS = pa.array([month[:3] for month in MONTHS.split()])


@dataclass(frozen=True)
class Dates:
    """Where not `zoned`, the instants are wall-clock times counted as if in UTC."""

    instants: Times
    zoned: Flags
    off_utc: bool = False

    @classmethod
    def unread(cls, count: int) -> "Dates":
        whole, fraction = np.zeros((2, count), np.int64)
        return cls(Times(whole, fraction, np.zeros(count, bool)), np.zeros(count, bool))


class DateParts:
    """The named groups of a pattern, for the cells that it matches."""

    def __init__(self, cells: pa.StringArray, pattern: str) -> None:
        groups = pc.extract_regex(cells, f"(?i)^{pattern}$")
        self.matched = flags(groups.is_valid())
        self._groups = groups.drop_null()

    def text(self, name: str) -> pa.StringArray:
        if self._groups.type.get_field_index(name) < 0:
            return pa.repeat("", len(self._groups))
        return pc.ascii_lower(self._groups.field(name))

    def has(self, name: str) -> Flags:
        return flags(pc.not_equal(self.text(name), ""))

    def number(self, name: str) -> Counts:
        return pc.ascii_lpad(self.text(name), 1, "0").cast(pa.int64()).to_numpy()


def parse_dates(cells: pa.StringArray, order: str | None, zone: tzinfo | None = None) -> Dates:
    """`order` says how to read 01/02/03: day_first, month_first, year_first or not at all.

    A name such as CST is read only if it is one of the `zone`'s.
    """
    if (iso := _all_iso(cells)) is not None:
        return iso
    coded = cells.dictionary_encode()
    distinct = pc.utf8_trim_whitespace(coded.dictionary)
    found, off_utc = Dates.unread(len(distinct)), False
    left = np.arange(len(distinct))
    # Starting with the first cell's shape spares the other patterns in all but mixed columns.
    first = distinct[0].as_py()[:80] if len(distinct) else ""
    for pattern in sorted(DATES.values(), key=lambda p: not re.fullmatch(p, first, re.I)):
        if not len(left):
            break
        parts = DateParts(distinct.take(left), pattern)
        if not parts.matched.any():
            continue
        at, left = left[parts.matched], left[~parts.matched]
        days, real_day = _days(parts, order)
        clock = _time_of_day(parts, hours=24)
        east, found.zoned[at], real_zone = _zone_offsets(parts, zone)
        found.instants.whole[at] = days * DAY + clock.whole - east
        found.instants.fraction[at] = clock.fraction
        found.instants.readable[at] = real_day & clock.readable & real_zone
        off_utc |= bool(east.any())
    codes = coded.indices.to_numpy()
    return Dates(found.instants[codes], found.zoned[codes], off_utc)


def _all_iso(cells: pa.StringArray) -> Dates | None:
    """Arrow's own reader is ten times as fast as a pattern, but takes all cells or none."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            cells[:1].cast(pa.timestamp("ns", zone))  # failing on many cells is slow
            nanos = cells.cast(pa.timestamp("ns", zone)).cast(pa.int64()).to_numpy()
            whole, rest = np.divmod(nanos, 10**9)
            instants = Times(whole, rest * 10**9, np.ones(len(cells), bool))
            off_utc = bool(zone) and not flags(pc.ends_with(cells, "Z")).all()
            return Dates(instants, np.full(len(cells), bool(zone)), off_utc)
    return None


def _days(parts: DateParts, order: str | None) -> tuple[Counts, Flags]:
    year, month, day = parts.number("year"), parts.number("month"), parts.number("day")
    short_year = pc.binary_length(parts.text("year")).to_numpy() == 2
    if parts.has("name").any():
        keys = pc.utf8_slice_codeunits(parts.text("name"), 0, 3)
        month = pc.index_in(keys, _MONTH_KEYS).fill_null(-1).to_numpy() + 1
    elif parts.has("one").any():
        one, two = parts.number("one"), parts.number("two")
        if order == "year_first":
            year, month, day = one, two * short_year, year
        elif order == "month_first":
            month, day = one, two
        else:
            month, day = two * ((one == two) | (order is not None)), one
    elif not parts.has("day").any():
        day = np.ones_like(day)
    year = year + short_year * np.where(year < _CENTURY_PIVOT, 2000, 1900)
    months = (year - 1970) * 12 + month - 1
    first, following = (
        m.astype("M8[M]").astype("M8[D]").astype(np.int64) for m in (months, months + 1)
    )
    real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return first + day - 1, real & (year >= _YEARS[0]) & (year <= _YEARS[1])


def _time_of_day(parts: DateParts, hours: int) -> Times:
    hour, minute, second = map(parts.number, ("hour", "minute", "second"))
    halved, afternoon = parts.has("half"), flags(pc.equal(parts.text("half"), "p"))
    real = (minute < 60) & (second <= 60) & (~halved | (hour <= 12))
    whole = (np.where(halved, hour % 12 + 12 * afternoon, hour) * 60 + minute) * 60 + second
    digits = pc.utf8_slice_codeunits(parts.text("fraction"), 0, PLACES)
    fraction = pc.ascii_rpad(digits, PLACES, "0").cast(pa.int64()).to_numpy()
    return Times(whole, fraction, real & (whole <= hours * 3600))


def _zone_offsets(parts: DateParts, zone: tzinfo | None) -> tuple[Counts, Flags, Flags]:
    """Seconds east of UTC, whether a zone is stated, and whether it is a known one."""
    known = {name: 3600 * hours for name, hours in ZONES.items()}
    for moment in (datetime(2024, month, 1, tzinfo=zone) for month in (1, 7) if zone):
        known[(moment.tzname() or "").lower()] = (moment.utcoffset() or timedelta()) // _SECOND
    named = pc.index_in(parts.text("zone"), pa.array(list(known))).fill_null(-1).to_numpy()
    hour, minute, numeric = (
        parts.number("zone_hour"),
        parts.number("zone_minute"),
        parts.has("sign"),
    )
    sign = np.where(flags(pc.equal(parts.text("sign"), "-")), -1, 1)
    east = np.where(
        numeric, sign * (hour * 60 + minute) * 60, np.array([*known.values(), 0])[named]
    )
    clear = numeric | (named >= 0) | ~parts.has("zone")
    return east, numeric | (named >= 0), clear & (hour <= 14) & (minute < 60)


def parse_clocks(cells: pa.StringArray, minutes: bool) -> Times:
    """Seconds since 0:00 of day 0. 12:30 may be in `minutes` and seconds; 12:30.5 always is."""
    parts, found = DateParts(cells, CLOCK), Dates.unread(len(cells)).instants
    clock = _time_of_day(parts, hours=10**6)
    short = ~parts.has("second") & ~parts.has("half") & (minutes | parts.has("fraction"))
    days = DAY * parts.number("days")
    found.whole[parts.matched] = np.where(short, clock.whole // 60, clock.whole) + days
    found.fraction[parts.matched], found.readable[parts.matched] = clock.fraction, clock.readable
    return found


def parse_by_pattern(cells: pa.StringArray, pattern: str) -> Dates:
    coded = cells.dictionary_encode()
    found = Dates.unread(len(coded.dictionary))
    for k, cell in enumerate(coded.dictionary.to_pylist()):
        with suppress(ValueError):
            moment = datetime.strptime(cell, pattern)
            elapsed = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
            found.instants.whole[k] = elapsed // _SECOND
            found.instants.fraction[k] = elapsed.microseconds * (ONE // 10**6)
            found.instants.readable[k] = _YEARS[0] <= moment.year <= _YEARS[1]
            found.zoned[k] = moment.tzinfo is not None
    codes = coded.indices.to_numpy()
    return Dates(found.instants[codes], found.zoned[codes])


def from_spreadsheet(days: Times) -> Dates:
    """Days since 1899-12-30, to the millisecond, which is all that a spreadsheet keeps."""
    readable = days.readable & (days.whole >= 0) & (days.whole < 2_000_000)
    millis = (days.whole * readable - 25_569) * DAY * 1000
    whole, rest = np.divmod(millis + np.rint(days.fraction / ONE * DAY * 1000).astype(int), 1000)
    return Dates(Times(whole, rest * (ONE // 1000), readable), np.zeros(len(whole), bool))
