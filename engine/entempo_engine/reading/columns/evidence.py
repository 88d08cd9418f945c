"""What the first rows say about each column, whatever its name."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.numerics.arrays import Counts, Flags, Floats
from entempo_engine.reading import names
from entempo_engine.reading.formats.table import Table
from entempo_engine.reading.rows import flags, matching
from entempo_engine.reading.times.dates import DAY, parse_clocks, parse_dates
from entempo_engine.reading.times.formats import are_compact_dates, commonest_shape, read_numbers
from entempo_engine.reading.times.instants import Times, unix_unit
from entempo_engine.reading.times.shapes import date_runs

_ROWS = 50_000
JUDGED_COLUMNS = 40
_SERIAL_DAYS = (29_000, 55_000)  # 1979 to 2050


class FileColumn:
    """One column, or several that make up a date."""

    def __init__(self, table: Table, indices: tuple[int, ...]) -> None:
        self.indices, self.name = indices, table.name(indices[0])
        self.cells = table.sample[:_ROWS].joined(indices)

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def shape(self) -> str | None:
        return commonest_shape(self.cells)

    @cached_property
    def _coded(self) -> pa.DictionaryArray:
        return self.cells.dictionary_encode()

    @property
    def codes(self) -> Counts:
        return self._coded.indices.to_numpy().astype(np.int64)

    @cached_property
    def values(self) -> pa.StringArray:
        """The distinct cells, with 7.0 as 7."""
        return pc.replace_substring_regex(self._coded.dictionary, r"^(\d+)\.0+$", r"\1")

    @cached_property
    def counts(self) -> Counts:
        """How often each value occurs, and 0 for the empty one."""
        return np.bincount(self.codes) * flags(pc.not_equal(self.values, ""))

    @property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.counts))

    @property
    def longest(self) -> int:
        return pc.max(pc.binary_length(self.values)).as_py()

    @property
    def unique(self) -> bool:
        return self.distinct == len(self)

    @cached_property
    def _instants(self) -> Times:
        if self.shape == "date":
            readings = [
                parse_dates(self.cells, order).instants for order in ("day_first", "month_first")
            ]
        elif self.shape == "clock":
            return parse_clocks(self.cells, minutes=False)
        elif (plain := read_numbers(self.cells, None)).readable.all():
            return plain
        else:
            readings = [plain, *(read_numbers(self.cells, mark) for mark in ".,")]
        return max(readings, key=lambda instants: instants.readable.sum())

    @cached_property
    def numbers(self) -> Floats:
        return self._instants.approximately()

    @cached_property
    def fractional(self) -> bool:
        return self.shape == "number" and bool(
            self._instants.fraction[self._instants.readable].any()
        )

    @cached_property
    def like_serial(self) -> bool:
        """Whether the numbers are of the size of a spreadsheet's dates, which count days."""
        inside = (self.numbers > _SERIAL_DAYS[0]) & (self.numbers < _SERIAL_DAYS[1])
        return self.shape == "number" and len(inside) > 0 and inside.mean() >= 0.98

    @cached_property
    def serial(self) -> bool:
        """Whether they are such dates: the header says so, or long decimals are whole seconds."""
        if not self.like_serial or names.names_date(self.name):
            return self.like_serial
        decimals = pc.extract_regex(self._coded.dictionary, r"[.,](?P<digits>\d*[1-9])0*$")
        places = pc.utf8_length(decimals.field("digits")).to_numpy()
        seconds, rounding = (
            self.numbers * DAY,
            max(DAY * 0.1 ** min(places[places > 5], default=5), 1e-3),
        )
        whole = (np.abs(seconds - np.rint(seconds)) <= rounding).all()
        return bool(whole and (places[places > 5] - 5).sum() >= 4)

    @property
    def time_of_day(self) -> bool:
        """As a clock shows it, or as the share of a day that a spreadsheet keeps."""
        return self.shape == "clock" or (
            self.fractional and 0 <= self.numbers.min() <= self.numbers.max() < 1
        )

    @cached_property
    def absolute(self) -> bool:
        """Whether these are dates, or numbers of the size of Unix times."""
        if self.shape != "number":
            return self.shape == "date"
        return bool(unix_unit(self.numbers) or are_compact_dates(self.cells) or self.serial)

    @cached_property
    def days_only(self) -> bool:
        if self.serial:
            return not self.fractional
        if self.shape == "number":
            return bool(matching(self.cells, r"^\d{8}$").all() and are_compact_dates(self.cells))
        return (
            self.shape == "date"
            and not matching(self.cells, r"[1-9]\d?:|:\d?[1-9]|\d[tT]\d{4}").any()
        )

    @cached_property
    def ordered(self) -> bool:
        """Whether the values rise, or fall, with hardly an exception."""
        steps = np.diff(self.numbers)
        rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        return bool(rises > 20 * falls or (falls > 20 * rises and falls > 2))

    @cached_property
    def in_slots(self) -> bool:
        """Whether the values are whole steps apart, as the 20-second slots of a sensor are."""
        steps = np.diff(self._instants.whole[self._instants.readable])
        return self.distinct > 2 and not self.fractional and bool(np.gcd.reduce(steps) >= 5)

    @cached_property
    def counts_rows(self) -> bool:
        numbers = self.numbers
        return len(numbers) > 1 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())

    @property
    def may_hold_ids(self) -> bool:
        return self.distinct > 0 and self.shape not in ("date", "clock") and not self.fractional

    def share_in(self, other: "FileColumn") -> float:
        """The share of this column's cells whose value also occurs in the other."""
        return float(
            self.counts[flags(pc.is_in(self.values, other.values))].sum() / self.counts.sum()
        )

    def determines(self, other: "FileColumn") -> bool:
        """Whether each value goes with one value of the other, as a pupil does with a class."""
        return distinct_pairs(self, other) == len(self.values)


class Columns:
    """The table's columns, each examined only when it comes into question."""

    def __init__(self, table: Table) -> None:
        self.table, self.names = table, table.names
        self._examined: dict[tuple[int, ...], FileColumn] = {}
        runs = date_runs(table.sample[:20].lists(), table.source.delimiter == "space")
        # A named neighbour, such as a duration, is no part of the date unless its name says so.
        self._runs = [
            run
            for run in runs
            if run[-1] < table.width and not any(names.denies_time(self.names[k]) for k in run)
        ]

    def __getitem__(self, indices: int | tuple[int, ...]) -> FileColumn:
        key = (indices,) if isinstance(indices, int) else indices
        if key not in self._examined:
            self._examined[key] = FileColumn(self.table, key)
        return self._examined[key]

    def whole_date(self, index: int, named: bool = True) -> FileColumn:
        """With the neighbours that hold the rest of a date. Unless `named`, only a split cell's."""
        run = next((run for run in self._runs if index in run), (index,))
        split_cell = self.table.source.delimiter == "space" or any(self.names)
        unnamed_rest = split_cell and not any(self.names[k] for k in run[1:])
        return self[run if named or unnamed_rest else index]

    def judged(self) -> list[FileColumn]:
        indices = range(min(self.table.width, JUDGED_COLUMNS))
        return list(dict.fromkeys(map(self.whole_date, indices)))


def distinct_pairs(a: FileColumn, b: FileColumn) -> int:
    return len(pc.unique(a.codes * len(b.values) + b.codes))


@dataclass(frozen=True, eq=False)
class Pair:
    """Two columns, as the possible endpoints."""

    source: FileColumn
    target: FileColumn

    @property
    def indices(self) -> tuple[int, int]:
        return self.source.indices[0], self.target.indices[0]

    @cached_property
    def shared(self) -> float:
        """How far the two draw on one vocabulary, from 0 to 1."""
        if not (self.source.distinct and self.target.distinct):
            return 0.0
        return float(np.sqrt(self.source.share_in(self.target) * self.target.share_in(self.source)))

    @cached_property
    def common_range(self) -> float:
        """How far the ranges of numeric ids overlap, from 0 to 1. A few rows show this sooner."""
        if self.source.shape != "number" or self.target.shape != "number":
            return 0.0
        sides = self.source.numbers, self.target.numbers
        if not all(map(len, sides)):
            return 0.0
        lows, highs = sorted(map(np.min, sides)), sorted(map(np.max, sides))
        return float(max(highs[0] - lows[1], 0) / (highs[1] - lows[0] + 1))

    @cached_property
    def distinct(self) -> int:
        values = pa.concat_arrays([self.source.values, self.target.values]).unique()
        return pc.sum(pc.not_equal(values, "")).as_py()

    @property
    def named_apart(self) -> bool:
        return names.names_two_kinds(self.source.name, self.target.name)

    @cached_property
    def loops(self) -> int:
        return int(flags(pc.equal(self.source.cells, self.target.cells)).sum())

    @cached_property
    def are_events(self) -> Flags:
        """For each row, whether it has two different ends."""
        ends = self.source.cells, self.target.cells
        nobody = [flags(pc.is_in(cells, pa.array(["", "NA", "N/A", "-"]))) for cells in ends]
        return flags(pc.not_equal(*ends)) & ~nobody[0] & ~nobody[1]

    def has_one_named_by(self, column: FileColumn) -> bool:
        """Whether a third column repeats one of the two, as an `initiator` does but for a draw."""
        ends = self.source, self.target
        same = np.any([flags(pc.equal(column.cells, end.cells)) for end in ends], axis=0)
        known = np.any([flags(pc.is_in(column.values, end.values)) for end in ends], axis=0)
        nodes = (known & (column.counts > 0))[column.codes]
        return bool(2 * nodes.sum() > column.counts.sum() and same[nodes].mean() >= 0.9)

    @cached_property
    def loops_by_chance(self) -> float:
        """How many rows would hold one value twice if the columns were independent."""
        at = pc.index_in(self.source.values, self.target.values).fill_null(-1).to_numpy()
        both = self.source.counts * self.target.counts[at] * (at >= 0)
        return float(both.sum() / len(self.source))

    @cached_property
    def repeats(self) -> bool:
        return distinct_pairs(self.source, self.target) < len(self.source)
