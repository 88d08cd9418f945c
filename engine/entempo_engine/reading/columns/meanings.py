"""Finds the columns that say more of a row than who, whom and when.

Each meaning is found the same way. An option names its column or says none. Otherwise the best
named of the unused columns are asked whether they suit, and one that only might is put to the user.
"""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.errors import InputError
from entempo_engine.numerics.arrays import Counts
from entempo_engine.reading import names
from entempo_engine.reading.columns.details import (
    Category,
    Duration,
    End,
    EventType,
    Status,
    Watch,
    Weight,
)
from entempo_engine.reading.columns.direction import Direction
from entempo_engine.reading.columns.evidence import Columns, FileColumn, Pair
from entempo_engine.reading.columns.meaning import UNREADABLE, Meaning, Verdict
from entempo_engine.reading.columns.roles import Roles
from entempo_engine.reading.columns.traits import find_traits
from entempo_engine.reading.options import Decisions, choice, too_large, undecided
from entempo_engine.reading.rows import Rows, each_distinct, matching, shown
from entempo_engine.reading.times.formats import TimeReader
from entempo_engine.reading.times.instants import Times

MAX_SESSIONS = 10_000


class RowCount(Meaning):
    """A row of a summary stands for several events."""

    option = "count"
    reading = "so many events in each row"
    advice = "A count is a whole number from 0. Mend it, or set count=none or"

    def suits(self) -> Verdict:
        column, time = self.column, self.time
        named = names.names_count(column.name)
        if not named and not names.may_name_count(column.name):
            return False
        counts = self._counts(column.cells)
        if (counts != UNREADABLE).mean() < 0.5 or (column.counts_rows and len(column) > 3):
            return False
        doubt = "may say how many events each row stands for"
        periodic = time.days_only or names.time_rank(time.name) == 2
        if not named:
            return periodic and 0 < counts.min() < counts.max() and self._is_summary and doubt
        numbers_rows = column.counts_rows or (len(column) > 3 and (np.diff(counts) > 0).all())
        flag_or_sum = counts.max() <= 1 or names.words(column.name) == ("total",)
        unsure = numbers_rows or (flag_or_sum and not names.surely_names_count(column.name))
        tied = time.distinct <= 0.8 * len(time)
        small = counts.max() <= 1 or ((periodic or tied) and np.median(counts) <= 50)
        return bool((counts == 1).all() or (small and not unsure)) or doubt

    @property
    def _is_summary(self) -> bool:
        """Whether no pair has two rows at one time."""
        keys = [column.codes for column in (self.ends.source, self.ends.target, self.time)]
        return np.unique(keys, axis=1).shape[1] == len(self.time)

    def read(self, rows: Rows, times: Times) -> Counts:
        return self._counts(self.cells(rows))

    def _counts(self, cells: pa.StringArray) -> Counts:
        numbers = Times.of_numbers(pc.replace_substring_regex(cells, r",00?$", ""))
        whole = numbers.readable & (numbers.fraction == 0) & (numbers.whole >= 0)
        unclear = matching(cells, r"^[1-9]\d{0,2}\.000$")  # which may be thousands
        return np.where(whole & ~unclear, np.minimum(numbers.whole, 2**31 - 1), UNREADABLE)


@dataclass
class Session(Meaning):
    """Rows were recorded in sessions. Their times decide what follows: see times/sessions.py."""

    option = "session"
    reading = "one session after another"
    joins = shares = True

    numbers: dict[str, int] = field(default_factory=dict)
    _latest: int = 0

    @classmethod
    def candidates(
        cls, columns: Columns, unused: list[FileColumn], time: FileColumn
    ) -> list[FileColumn]:
        """Several as one, if it takes them all to explain the restarts, as game and quarter do."""
        if time.absolute or len(time.numbers) != len(time):
            return unused
        falls = np.diff(time.numbers) < 0
        left, parts = falls, list[int]()
        for column in sorted(unused, key=lambda c: (not names.names_session(c.name), c.distinct)):
            changes = np.diff(column.codes) != 0
            fitting = (
                names.may_name_session(column.name) and falls[changes].sum() > changes.sum() / 2
            )
            if names.names_session(column.name) or (fitting and (left & changes).any()):
                left, parts = left & ~changes, [*parts, *column.indices]
        if (
            len(parts) < 2
            or left.any()
            or all(names.names_session(columns.names[k]) for k in parts)
        ):
            return unused
        whole = columns[tuple(sorted(parts))]
        alone = any(c.determines(whole) for c in unused if c.indices[0] in parts)
        return unused if alone else [whole]

    def suits(self) -> Verdict:
        column, time = self.column, self.time
        if (
            not column.distinct
            or Watch(column, self.ends, time, self.table, self.reader, self.options).rank()
            is not None
        ):
            return False
        if names.names_session(column.name) and len(column.indices) == 1:
            return len(column) < 3 or not column.unique
        if (
            time.absolute
            or len(time.numbers) != len(time)
            or not names.may_name_session(column.name)
        ):
            return False
        changes, falls = np.diff(column.codes) != 0, np.diff(time.numbers) < 0
        in_runs = changes.sum() + 1 == column.distinct <= len(column) / 2
        restarts = 2 * falls.sum() > changes.sum() and not (falls & ~changes).any()
        of_a_node = any(
            end.distinct > 1 and column.determines(end)
            for end in (self.ends.source, self.ends.target)
        )
        doubt = "may name sessions, since the clock starts again where it changes"
        return bool(in_runs and restarts and not of_a_node) and doubt

    def read(self, rows: Rows, times: Times) -> Counts:
        """A name that is written once holds for the empty cells below it."""
        if len(self.numbers) > MAX_SESSIONS:
            return np.zeros(len(rows), np.int32)
        found = each_distinct(self.cells(rows), self._number, pa.int32())
        filled = pc.fill_null_forward(found).fill_null(self._latest).to_numpy()
        self._latest = int(filled[-1]) if len(filled) else self._latest
        return filled

    def _number(self, name: str) -> int | None:
        if len(self.numbers) >= MAX_SESSIONS and self.options.session and name not in self.numbers:
            raise too_large("The file", MAX_SESSIONS, "sessions")
        if not name and self.numbers:
            return None
        return self.numbers.setdefault(re.sub(r"^(\d+)\.0$", r"\1", name), len(self.numbers))


_KINDS = (Direction, RowCount, Session, Watch, Status, End, Duration, EventType, Weight)
# Where the second is found or is none, the first is not looked for.
_INSTEAD = {"watch": "session", "end": "duration", "duration": "end"}


def find_meanings(
    columns: Columns, unfiltered: Columns, roles: Roles, reader: TimeReader, options: Decisions
) -> tuple[Roles, dict[str, Meaning]]:
    """The roles with these further ones, and the Meaning of each by its option's name."""
    table, time, found = columns.table, columns[roles.time], dict[str, Meaning]()
    ends = Pair(columns[roles.source], columns[roles.target[0]])
    beside = ends, time, table, reader, options
    every = Pair(*(unfiltered[k] for k in ends.indices)), *beside[1:]
    lasting = [
        x
        for x in ("duration", "end", "status", "slot")
        if getattr(options, x) not in (None, "none")
    ]
    if len(lasting) > 1:
        raise InputError("bad_option", f"Give only one of {lasting[0]} and {lasting[1]}.")

    def unused(kind: type[Meaning]) -> list[FileColumn]:
        taken = roles.time if kind is Watch else roles.used
        return [c for c in columns.judged() if not set(c.indices) & set(taken)]

    for kind in sorted(_KINDS, key=lambda kind: getattr(options, kind.option) is None):
        option, stated = kind.option, getattr(options, kind.option)
        if stated is None:
            other = _INSTEAD.get(option, option)
            if (
                other in found
                or getattr(options, other) == "none"
                or (option in ("status", "end", "duration") and (lasting or "status" in found))
            ):
                continue
            asked = kind.candidates(columns, unused(kind), time)
            if kind is Watch:  # its marks count though `where` leaves them out
                indices = _unaided(columns, [kind(unfiltered[c.indices], *every) for c in asked])
            else:
                indices = _unaided(columns, [kind(column, *beside) for column in asked])
        elif stated == "none":
            continue
        else:
            indices = (
                table.indices(option, stated) if kind.joins else (table.index(option, stated),)
            )
            if kind.fatal and not kind.shares and set(indices) & set(roles.used):
                raise InputError("bad_option", f"{option}={stated} has another role already.")
        if indices:
            found[option] = kind(columns[indices], *beside)
            by = {option: "option" if stated else "header"}
            roles = replace(roles, columns=roles.columns | {option: indices}, by=roles.by | by)
    traits = find_traits(columns, ends, unused(Category), options)
    for name, pair in traits.items():
        labels = {"": 0}
        for side, k in zip(("source", "target"), pair, strict=True):
            found[f"{side}:{name}"] = Category(columns[k], *beside, labels)
    return replace(roles, traits=traits), found


def _unaided(columns: Columns, candidates: list[Meaning]) -> tuple[int, ...]:
    ranked = [(rank, each) for each in candidates if (rank := each.rank()) is not None]
    verdicts = [(rank, each, verdict) for rank, each in ranked if (verdict := each.suits())]
    if not verdicts:
        return ()
    verdicts = [each for each in verdicts if each[0] == min(rank for rank, _, _ in verdicts)]
    sure = [meaning for _, meaning, verdict in verdicts if verdict is True]
    if len(sure) == 1 or (sure and isinstance(sure[0], Session)):
        return tuple(k for meaning in sure for k in meaning.column.indices)
    if sure and not sure[0].fatal:  # the events are the same without it
        return ()
    ways, option = [], verdicts[0][1].option
    for _, meaning, _ in verdicts[:3]:
        name = shown(columns.table.option_for(meaning.column.indices))
        for way in meaning.readings():
            options = {option: name} | way["options"]
            ways.append(choice(f"{way['description']} by the column {name}", **options))
    ways.append(choice("the rows as they are", **{option: "none"}))
    question = f"The column {ways[0]['options'][option]} {verdicts[0][2]}."
    raise undecided(
        f"ambiguous_{option}", f"Several columns may give the {option}." if sure else question, ways
    )
