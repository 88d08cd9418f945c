"""Columns that describe an event, or that mark the start and stop of one, or of watching."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.errors import InputError
from entempo_engine.events.attributes import MAX_LABEL_LENGTH
from entempo_engine.events.clock import SECONDS_PER_UNIT
from entempo_engine.events.details import types_in
from entempo_engine.events.lengths import seconds_in
from entempo_engine.events.zones import zone_named
from entempo_engine.reading import names
from entempo_engine.reading.columns.direction import GEPHI
from entempo_engine.reading.columns.evidence import Columns, FileColumn
from entempo_engine.reading.columns.meaning import Meaning, Verdict
from entempo_engine.reading.names import START, STOP
from entempo_engine.reading.nodes.ids import node_label
from entempo_engine.reading.options import too_large
from entempo_engine.reading.rows import Rows, each_distinct, matching, shown
from entempo_engine.reading.times.dates import DAY, parse_clocks
from entempo_engine.reading.times.decimals import ONE
from entempo_engine.reading.times.formats import decimal_mark, with_points
from entempo_engine.reading.times.instants import Times, unix_unit
from entempo_engine.reading.times.zones import utc_offsets

_UNKNOWN = r"(?i)^(|-|\?|n/?a|<na>|nan|nat|null|none|\\n)$"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$"
_MOST_TYPES = 1000  # of a column that is only named like types


@dataclass
class Amount(Meaning):
    """A number for each row, and NaN where there is none. Only an option makes a bad cell fatal."""

    unreadable = np.inf
    fatal = False
    advice = "Mend it, leave the cell empty, or set"

    def suits(self) -> Verdict:
        return self.column.shape in ("number", "clock")

    @cached_property
    def _decimal(self) -> str | None:
        return decimal_mark(self.column.cells, self.table.source.delimiter, self.options.decimal)

    def read(self, rows: Rows, times: Times) -> np.ndarray:
        cells = self.cells(rows)
        values = self._numbers(cells, times)
        if (unread := np.isnan(values)).any():
            values[unread] = np.where(matching(cells.filter(unread), _UNKNOWN), np.nan, np.inf)
        return values

    def _numbers(self, cells: pa.StringArray, times: Times) -> np.ndarray:
        cells = with_points(cells, self._decimal)
        try:
            numbers = cells.cast(pa.float64())
        except pa.ArrowInvalid:
            numbers = pc.if_else(matching(cells, _NUMBER), cells, None).cast(pa.float64())
        values = numbers.to_numpy(zero_copy_only=False)
        return values if np.isfinite(values).all() else np.where(np.isinf(values), np.nan, values)


class Weight(Amount):
    option = "weight"

    def rank(self) -> int | None:
        return 0 if names.names_weight(self.column.name, self.ends.source.name) else None


class Duration(Amount):
    """As a number, as a clock shows it, or as text such as 1m30s."""

    option = "duration"

    def rank(self) -> int | None:
        return names.duration_rank(self.column.name)

    def suits(self) -> Verdict:
        """Beside milliseconds, a phone counts seconds and other logs do not."""
        if self.column.shape != "number":
            return bool(np.isfinite(self._numbers(self.column.cells[:100], None)).any())
        fine = self.time.shape == "number" and unix_unit(self.time.numbers) not in (None, "seconds")
        return not fine or bool(self.unit)

    @property
    def unit(self) -> str | None:
        if self.column.shape != "number" and self.column.distinct:
            return "seconds"
        return self.options.duration_unit or names.unit_in(self.column.name)

    def _numbers(self, cells: pa.StringArray, times: Times | None) -> np.ndarray:
        if self.column.shape == "clock":
            return parse_clocks(cells, names.unit_in(self.column.name) != "hours").floats()
        if self.column.shape is None and self.column.distinct:
            return each_distinct(cells, _seconds, pa.float64()).to_numpy(False, writable=True)
        return super()._numbers(cells, times)  # type: ignore[arg-type]


def _seconds(text: str) -> float | None:
    with suppress(InputError):
        return seconds_in(text[:100])
    return None


class End(Amount):
    """Gives the duration. An end may be a time of day alone, and then may be past midnight."""

    option = "end"
    joins = True

    @classmethod
    def candidates(
        cls, columns: Columns, unused: list[FileColumn], time: FileColumn
    ) -> list[FileColumn]:
        """A duration that states its unit says as much, and perhaps more exactly."""
        stated = (names.duration_rank(c.name) == 0 and names.unit_in(c.name) for c in unused)
        return [] if any(stated) else unused

    def rank(self) -> int | None:
        return names.end_rank(self.column.name, self.time.name)

    def suits(self) -> Verdict:
        if (
            self.column.shape not in (self.time.shape, "clock")
            or self.column.days_only != self.time.days_only
        ):
            return False
        sample = self.table.sample[:1000]
        lengths = self.read(sample, self.reader.read(sample.joined(self.time.indices)))
        return bool(2 * (np.isfinite(lengths) & (lengths >= 0)).sum() > (~np.isnan(lengths)).sum())

    def _numbers(self, cells: pa.StringArray, times: Times) -> np.ndarray:
        reader = self.reader
        of_day = self.column.shape == "clock" and reader.format != "minutes"
        alone = of_day and reader.gives_dates
        ends = parse_clocks(cells, False) if alone else reader.read(cells)
        whole = ends.whole - times.whole
        if alone or (of_day and times.whole.max(initial=0) < DAY):
            whole = np.where((whole < -DAY // 2) | alone, whole % DAY, whole)
        elif reader.zone and ends.zoned is not None and times.zoned is not None:
            zone = zone_named(reader.zone)
            began, _ = utc_offsets(times.whole * times.readable, zone)
            first, second = utc_offsets(ends.whole * ends.readable, zone) * ~ends.zoned
            whole += began * ~times.zoned
            whole -= np.where(whole >= first, first, second)
        return np.where(ends.readable, whole + (ends.fraction - times.fraction) / ONE, np.nan)


@dataclass
class Category(Meaning):
    """Text, as positions in `labels`. The empty text is 0."""

    fatal = False

    labels: dict[str, int] = field(default_factory=lambda: {"": 0})

    def read(self, rows: Rows, times: Times) -> np.ndarray:
        return each_distinct(self.cells(rows), self._number, pa.int32()).to_numpy()

    def _number(self, cell: str) -> int:
        if len(label := self.label(cell)) > MAX_LABEL_LENGTH:
            raise too_large(f"The value {shown(label)!r}", MAX_LABEL_LENGTH, "characters")
        return self.labels.setdefault(label, len(self.labels))

    def label(self, cell: str) -> str:
        return (
            ""
            if re.match(r"(NA|N/A|NULL|nan|\\N)$", cell)
            else re.sub(r"^(\d+)\.0$", r"\1", node_label(cell))
        )


class EventType(Category):
    option = "type"

    def rank(self) -> int | None:
        return names.type_rank(self.column.name, self.ends.source.name)

    def suits(self) -> Verdict:
        column = self.column
        return (
            0 < column.distinct <= _MOST_TYPES
            and column.longest <= 200
            and not matching(column.values, GEPHI).any()
        )

    def label(self, cell: str) -> str:
        return ", ".join(types_in(super().label(cell)))


class Status(Meaning):
    """One row starts an event, and a later one stops it."""

    option = "status"
    reading = "pairing each start with its stop"

    def read(self, rows: Rows, times: Times | None = None) -> np.ndarray:
        return each_distinct(self.cells(rows), names.phase_of, pa.int8()).to_numpy() % 3

    @cached_property
    def _phases(self) -> np.ndarray:
        """Of the sample: START or STOP, and 3 more where the word may mean something else."""
        if not 1 < self.column.distinct <= _MOST_TYPES or self.column.shape in ("date", "clock"):
            return np.zeros(len(self.column), np.int8)
        return np.array(list(map(names.phase_of, self.column.values.to_pylist())))[
            self.column.codes
        ]

    def suits(self) -> Verdict:
        column, phases = self.column, self._phases[self.ends.are_events]
        marked = phases > 0
        named = names.names_status(column.name, column.shape == "number")
        if not {START, STOP} <= set(phases % 3) or (marked.mean() < 0.5 and not named):
            return False
        plain = phases.max() <= STOP
        if not plain and marked.mean() < (1 if column.shape == "number" else 0.9):
            return False
        doubt = "may say which rows start an event or a tie, and which stop it"
        return (plain and named) or ((plain or named or self._alternates) and doubt)

    @property
    def _alternates(self) -> bool:
        pair = self.ends.source.codes << 31 | self.ends.target.codes
        order = np.argsort(pair, kind="stable")
        changes = (np.diff(self._phases[order]) != 0)[np.diff(pair[order]) == 0]
        return len(changes) >= 8 and changes.mean() >= 0.95


class Watch(Status):
    """Rows that are no events say when the watching started and stopped."""

    option = "watch"
    shares = True

    def read(self, rows: Rows, times: Times | None = None) -> np.ndarray:
        phases = each_distinct(self.cells(rows), names.phase_of, pa.int8()).to_numpy()
        return phases * (phases <= STOP)

    def rank(self) -> int | None:
        idle = self.column.shape is None and not self.ends.are_events.all()
        return self.column.indices[0] if idle and self.suits() else None

    def suits(self) -> Verdict:
        marks = np.isin(self._phases, (START, STOP))
        points = matching(self.column.values, "(?i)^point$").any()
        both = {START, STOP} <= set(self._phases)
        return bool(both and not points and self.ends.are_events[marks].mean() <= 0.1)


def in_unit(stated: str | None, unit: str | None) -> float:
    """The factor from one unit to another, and 1 unless both are known."""
    return float(SECONDS_PER_UNIT[stated] / SECONDS_PER_UNIT[unit]) if stated and unit else 1.0
