"""Tells events from comments, repeated headers, damaged rows and those that are not wanted."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.errors import InputError
from entempo_engine.numerics.arrays import Counts, Flags
from entempo_engine.reading.columns.conditions import Condition, meet_all
from entempo_engine.reading.columns.direction import AS_WRITTEN, BOTH_WAYS, REVERSED
from entempo_engine.reading.columns.evidence import FileColumn
from entempo_engine.reading.columns.meaning import Meaning
from entempo_engine.reading.columns.roles import Roles
from entempo_engine.reading.formats.table import Table
from entempo_engine.reading.formats.top import MAYBE_ID
from entempo_engine.reading.options import Decisions, choice, undecided
from entempo_engine.reading.rows import LIST_MARK, TOTAL, Rows, flags, matching, shown
from entempo_engine.reading.times.formats import TimeReader
from entempo_engine.reading.times.instants import Times

_MORE_TIME = r"(?i)^([ap]\.? ?(m\.?)?|[-+]\d\d:?\d\d|\d\d?:\d\d.*)$"


@dataclass(frozen=True)
class Batch:
    """The rows that have a time. `values` are what each meaning's column says of them."""

    lines: Counts
    source: pa.StringArray
    target: pa.StringArray
    times: Times
    values: dict[str, np.ndarray]


@dataclass
class RowFilter:
    """A row that `where` leaves out counts 0 times, but still shows when somebody was watching."""

    table: Table
    roles: Roles
    times: TimeReader
    meanings: dict[str, Meaning]
    conditions: list[Condition]
    options: Decisions
    counts: Counter[str] = field(default_factory=Counter)
    first_skipped: str | None = None
    unknown: dict[str, str] = field(default_factory=dict)  # the first bad cell of each detail
    ends_in_totals: bool = False
    _ids_are_marked: bool = False

    def __post_init__(self) -> None:
        session, time = self.meanings.get("session"), set(self.roles.time)
        # A condition on the time, or on whole sessions, leaves out the watching too.
        self._on_events = [
            each
            for each in self.conditions
            if (session or "watch" in self.meanings)
            and not time & set(each.column.indices)
            and not (
                session and FileColumn(self.table, session.column.indices).determines(each.column)
            )
        ]
        self._may_drop = self.options.skip_bad_rows or any(m.fatal for m in self.meanings.values())
        self._may_drop |= any(
            self.roles.by.get(x) == "option" for x in ("duration", "end", "weight")
        )
        self._on_rows = [each for each in self.conditions if each not in self._on_events]

    def events(self, rows: Rows) -> Batch:
        if rows.marked.any():
            rows = self._without_comments(rows)
        self.counts["rows"] += len(rows)
        if (rows.widths != self.table.width).any():
            rows = self._without_misfits(rows)
        self.counts["rows_filtered"] += len(rows)
        rows = rows[meet_all(rows, self._on_rows)] if self._on_rows else rows
        wanted = meet_all(rows, self._on_events)
        self.counts["rows_filtered"] -= int(wanted.sum())
        times = self.times.read(rows.joined(self.roles.time))
        if not (timed := times.readable).all():
            self._account_for_untimed(rows[~timed & wanted])
            rows, times, wanted = rows[timed], times[timed], wanted[timed]
        source, target = self._ends(rows)
        self.ends_in_totals = rows.end_in_totals() if len(rows) else self.ends_in_totals
        if not self.meanings:
            return Batch(rows.lines, source, target, times, {})
        values = {
            name: self._read(each, rows, times, wanted) for name, each in self.meanings.items()
        }
        if "watch" in values:
            self.counts["watch_marks"] += int((values["watch"] > 0)[wanted].sum())
            wanted &= values["watch"] == 0
        if self._may_drop:
            self.counts["zero_counts"] += int((wanted & (values.get("count", 1) == 0)).sum())
            values["count"] = np.where(wanted, values.get("count", 1), 0).astype(np.int32)
        if (ways := values.pop("direction", None)) is not None:
            self.counts["rows_reversed"] += int((ways == REVERSED)[wanted].sum())
            self.counts["undirected"] += int((ways == BOTH_WAYS)[wanted].sum())
            self.counts["directed"] += int(np.isin(ways, (AS_WRITTEN, REVERSED))[wanted].sum())
            turned = ways == REVERSED
            source, target = pc.if_else(turned, target, source), pc.if_else(turned, source, target)
            for name in self.roles.traits:
                own, other = values[f"source:{name}"], values[f"target:{name}"]
                values[f"source:{name}"], values[f"target:{name}"] = np.where(
                    turned, [other, own], [own, other]
                )
        if not wanted.all():
            source, target = (pc.if_else(wanted, cells, "") for cells in (source, target))
        return Batch(rows.lines, source, target, times, values)

    def _ends(self, rows: Rows) -> tuple[pa.StringArray, pa.StringArray]:
        return rows.column(self.roles.source), rows.joined(self.roles.target, LIST_MARK)

    def _lack_an_end(self, rows: Rows) -> Flags:
        return flags(pc.or_(*(pc.equal(cells, "") for cells in self._ends(rows))))

    def _read(self, meaning: Meaning, rows: Rows, times: Times, wanted: Flags) -> np.ndarray:
        """Takes the rows that it cannot read out of `wanted`."""
        values = meaning.read(rows, times)
        if not (unread := (values == meaning.unreadable) & wanted).any():
            return values
        stated = self.roles.by[meaning.option] == "option"
        if not meaning.fatal and (not stated or meaning.option in self.options.unaided):
            self.unknown.setdefault(meaning.option, shown(meaning.cells(rows[unread])[0].as_py()))
            values[unread] = np.nan
        else:
            endless = unread & self._lack_an_end(rows)
            self.counts["rows_without_endpoint"] += int(endless.sum())
            if (bad := unread & ~endless).any():
                value = meaning.cells(rows[bad])[0].as_py()
                problem = f"has no readable {meaning.option}"
                self._reject(f"bad_{meaning.option}", rows[bad], problem, value, meaning.advice)
            wanted &= ~unread
        return values

    def _without_comments(self, rows: Rows) -> Rows:
        """A marked row that would be an event is one if other ids are marked too."""
        marked = rows[rows.marked]
        shaped = matching(marked.column(0), MAYBE_ID) & (marked.widths == self.table.width)
        eventful = shaped & self.times.read(marked.joined(self.roles.time)).readable
        keep = ~rows.marked
        if self.options.comments is None and eventful.any():
            ends = [rows.column(k) for k in sorted((self.roles.source, self.roles.target[0]))]
            bare = pc.utf8_ltrim(marked.column(0), "#%")
            switched_off = flags(pc.is_in(bare, pa.concat_arrays(ends))) | matching(bare, r"^\d+$")
            self._ids_are_marked |= bool(matching(ends[1], MAYBE_ID).any()) or not keep.any()
            if not self._ids_are_marked and (eventful & ~switched_off).any():
                raise self._comment_or_event(marked[eventful & ~switched_off])
        if self._ids_are_marked:
            keep[rows.marked] = shaped
        elif self.options.comments is None:
            self.counts["commented_events"] += int(eventful.sum())
        return rows[keep]

    def _comment_or_event(self, rows: Rows) -> InputError:
        line, value = int(rows.lines[0]), shown(rows.column(0)[0].as_py())
        question = f"Line {line:,} starts with {value!r}, which may be a node or a comment."
        ways = [choice("a node", comments=False), choice("a comment", comments=True)]
        return undecided("ambiguous_comment", question, ways, line=line, value=value)

    def _without_misfits(self, rows: Rows) -> Rows:
        """Leaves the rows whose extra or missing cells cannot have moved the ones in use."""
        tested = [k for each in self.conditions for k in each.column.indices]
        needed = [k for each in self.meanings.values() if each.fatal for k in each.column.indices]
        ends = self.roles.source, *self.roles.target
        width, last = self.table.width, max(*ends, *self.roles.time, *needed, *tested)
        long, short = rows.filled_beyond(width), rows.widths < width
        if last in self.roles.time:
            # A shifted row would put some other cell in the time's place. Only a number could pass.
            after = rows.column(last + 1)
            anchored = self.times.gives_dates | ~matching(after, r"^[-+.,\d]+$")
            if self.times.format != "number":  # then the cell after it may be the rest of the time
                spaced = self.table.source.delimiter == "space" and last + 1 == width
                anchored &= ~matching(after, _MORE_TIME) & (not spaced)
            long &= ~anchored
            short &= (last + 1 < width) and self._numbers_follow(last)
        if self.table.source.delimiter != "space":
            short[:] = False
        misfits = rows[long | short]
        misfits = misfits[~self._repeat_header(misfits)]
        if len(misfits):
            cells = misfits[:1].lists()[0]
            problem = f"has {len(cells)} cells where the table has {width}"
            advice = "Mend it, put quotes around values that hold the delimiter, or set"
            self._reject("bad_row", misfits, problem, " ".join(cells), advice)
        self.counts["rows"] -= int((long | short).sum()) - len(misfits)
        return rows[~(long | short)]

    def _numbers_follow(self, index: int) -> bool:
        after = self.table.sample[:100].column(index + 1)
        return not self.times.gives_dates and bool(matching(after, r"^[-+.,\d]+$").any())

    def _repeat_header(self, rows: Rows) -> Flags:
        """Files that were joined end to end repeat their header."""
        names = {name for name in self.table.names if name}
        repeats = np.zeros(len(rows), bool)
        if names:
            first = pc.utf8_trim(rows.column(self.roles.target[0]), '\ufeff"')
            for k in np.flatnonzero(flags(pc.is_in(first, pa.array(names)))):
                cells = rows[k : k + 1].lists()[0]
                repeats[k] = {cell.strip('\ufeff"') for cell in cells if cell} == names
        return repeats

    def _account_for_untimed(self, rows: Rows) -> None:
        repeats = self._repeat_header(rows)
        self.counts["rows"] -= int(repeats.sum())
        totals = np.any([matching(rows.column(k), TOTAL) for k in (0, self.roles.time[0])], axis=0)
        self.counts["totals_rows"] += int(totals.sum())
        rows = rows[~repeats & ~totals]
        endless = self._lack_an_end(rows)
        endless &= rows.widths > min(self.roles.time)  # a shorter row may be split wrongly
        self.counts["rows_without_endpoint"] += int(endless.sum())
        rows = rows[~endless]
        if not len(rows):
            return
        if rows.widths[0] <= min(self.roles.time):
            cells = rows[:1].lists()[0]
            problem = f"ends before the time, after {len(cells)} of {self.table.width} cells"
            self._reject("bad_row", rows, problem, " ".join(cells), "Mend it, or set")
        else:
            value = rows[:1].joined(self.roles.time)[0].as_py()
            problem, advice = self.times.fault(value)
            self._reject("bad_time", rows, problem, value, advice)

    def _reject(self, code: str, rows: Rows, problem: str, value: str, advice: str) -> None:
        line, value = int(rows.lines[0]), shown(value)
        fault = f"{self.table.source.place(line)} {problem}: {value!r}."
        if not self.options.skip_bad_rows:
            ways = [choice("leaving such rows out", skip_bad_rows=True)]
            message = f"{fault} {advice} skip_bad_rows=true to leave such rows out."
            raise InputError(code, message, line=line, value=value, readings=ways)
        self.counts["skipped_rows"] += len(rows)
        self.first_skipped = self.first_skipped or fault
