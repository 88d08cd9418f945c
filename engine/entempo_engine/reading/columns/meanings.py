"""What a further column can say of its row: which way it went, how often, and in which session.

Each meaning is found the same way. An option names its column or says none. Otherwise every
unused column is asked whether it suits, and one that only might is put to the user.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.errors import InputError
from entempo_engine.numerics.arrays import Counts
from entempo_engine.reading import names
from entempo_engine.reading.columns.evidence import Column, Columns, Pair
from entempo_engine.reading.columns.roles import Roles
from entempo_engine.reading.options import ReadOptions, choice, too_large, undecided
from entempo_engine.reading.rows import each_distinct, flags, matching, shown
from entempo_engine.reading.times.instants import Instants

UNREADABLE = -1
AS_WRITTEN, REVERSED, BOTH_WAYS = range(3)
MAX_SESSIONS = 10_000

# True if a column has a meaning, False if not, and the reason for doubt if it may.
Verdict = bool | str


@dataclass
class Meaning:
    """`column` is the sample of the cells in question, beside that of the `ends` and the `time`."""

    option: ClassVar[str]
    advice: ClassVar[str] = ""
    joins: ClassVar[bool] = False

    column: Column
    ends: Pair
    time: Column
    options: ReadOptions

    def suits(self) -> Verdict:
        raise NotImplementedError

    def readings(self) -> list[dict[str, Any]]:
        """The ways to use the column, with any options that they need beside its name."""
        raise NotImplementedError

    def read(self, cells: pa.StringArray) -> Counts:
        """A number for each cell, or UNREADABLE."""
        raise NotImplementedError


_WAYS = {
    word: way
    for way, text in {
        AS_WRITTEN: "out o outgoing outbound sent send outbox dialed dialled placed made mo "
        "originating originated given gave forward ausgehend gesendet sortant envoye saliente "
        "enviado directed -> > →",
        REVERSED: "in i incoming inbound received receive recv inbox missed rejected declined mt "
        "terminating terminated reverse backward eingehend empfangen verpasst entrant recu manque "
        "entrante recibido <- < ←",
        BOTH_WAYS: "undirected mutual both bidirectional <->",
    }.items()
    for word in text.split()
}
_FLAG_NAMES = {
    "incoming": REVERSED,
    "inbound": REVERSED,
} | dict.fromkeys(("outgoing", "outbound", "me"), AS_WRITTEN)
_FLAGS = dict.fromkeys(("1", "true", "yes", "t", "y"), 0) | dict.fromkeys(
    ("0", "false", "no", "f", "n"), 1
)
_GEPHI = r"(?i)^\W*(un)?directed\W*$"
_FEW_WAYS = 12


class Direction(Meaning):
    """A log of calls has its owner first, whoever called. Gephi's Type says Undirected."""

    option = "direction"
    advice = "Set incoming to the values that mean from target to source, or set direction=none or"

    def suits(self) -> Verdict:
        column, said = self.column, set(names.words(self.column.name))
        if not 0 < column.distinct <= _FEW_WAYS or self.options.directed is False:
            return False
        if self._flags_direction or matching(column.cells, _GEPHI).mean() > 0.3:
            return self.options.directed is None
        ways = self.read(column.cells)
        named = bool(said & (names.DIRECTION | _FLAG_NAMES.keys())) or {"in", "out"} <= said
        known = ways != UNREADABLE
        spelled = matching(column.cells, r"\pL{4}")[known].all() and len(set(ways[known])) > 1
        if not named and not (known.mean() > 0.6 and (spelled or said & {"type", "kind"})):
            return False
        source, target = self.ends.source, self.ends.target
        if self.options.bipartite or names.names_two_kinds(source.name, target.name):
            return False
        # A log's owners send what goes out. They are in the same column of what comes in, or not.
        owners = source.cells.filter(ways == AS_WRITTEN)
        stay, move = (
            flags(pc.is_in(end.cells, owners))[ways == REVERSED].sum() for end in (source, target)
        )
        lead = (stay - move) / max((ways == REVERSED).sum(), 1)
        doubt = "may say which rows went from the target to the source"
        if names.names_sending(source.name, target.name):
            return lead >= 0.5 and doubt
        if not known.any():
            return 1 < column.distinct <= 3 and doubt
        if names.names_ends(source.name, target.name):
            return lead >= -0.5 and bool((ways == REVERSED).any()) and doubt
        return doubt if lead < -0.5 and len(column) >= 20 else True

    def readings(self) -> list[dict[str, Any]]:
        if (self.read(self.column.cells) != UNREADABLE).any():
            return [choice("turning the incoming rows round")]
        values = filter(None, self.column.values.to_pylist()[:4])
        return [choice(f"turning round where it is {shown(v)}", incoming=shown(v)) for v in values]

    def read(self, cells: pa.StringArray) -> Counts:
        return each_distinct(cells, self._way, pa.int8()).to_numpy()

    @property
    def _flags_direction(self) -> bool:
        return set(names.words(self.column.name)) - {"is"} == {"directed"}

    def _way(self, cell: str) -> int:
        text = re.sub(r"(?<=\d)\.0$", "", cell.casefold())
        if self.options.incoming is not None:
            incoming = self.options.incoming.casefold().split(",")
            return REVERSED if text in map(str.strip, incoming) else AS_WRITTEN
        if self._flags_direction and text in _FLAGS:
            return BOTH_WAYS if _FLAGS[text] else AS_WRITTEN
        said = [_FLAG_NAMES[word] for word in names.words(self.column.name) if word in _FLAG_NAMES]
        if len(said) == 1 and text in _FLAGS:
            return said[0] ^ _FLAGS[text]
        ways = {_WAYS[word] for word in (text, *names.words(cell[:40])) if word in _WAYS}
        if len(ways) > 1 and "outgoing" in text:  # one that was missed or declined
            return AS_WRITTEN
        return ways.pop() if len(ways) == 1 else UNREADABLE


class Count(Meaning):
    """A row of a summary stands for several events."""

    option = "count"
    advice = "A count is a whole number from 0. Mend it, or set count=none or"

    def suits(self) -> Verdict:
        column, time = self.column, self.time
        if not names.names_count(column.name):
            return False
        counts = self.read(column.cells)
        if (counts != UNREADABLE).mean() < 0.5 or (column.counts_rows and len(column) > 3):
            return False
        coarse = time.days_only or not time.unique or names.time_rank(time.name) == 2
        clear = counts.max() <= 1 or (coarse and np.median(counts) <= 50)
        return bool(clear) or "may say how many events each row stands for"

    def readings(self) -> list[dict[str, Any]]:
        return [choice("so many events in each row")]

    def read(self, cells: pa.StringArray) -> Counts:
        numbers = Instants.of_numbers(pc.replace_substring_regex(cells, r",00?$", ""))
        whole = numbers.readable & (numbers.fraction == 0) & (numbers.whole >= 0)
        unclear = matching(cells, r"^[1-9]\d{0,2}\.000$")  # which may be thousands
        return np.where(whole & ~unclear, np.minimum(numbers.whole, 2**31 - 1), UNREADABLE)


@dataclass
class Session(Meaning):
    """Rows were recorded in sessions. Their times decide what follows: see times/sessions.py."""

    option = "session"
    joins = True

    numbers: dict[str, int] = field(default_factory=dict)
    _latest: int = 0

    def suits(self) -> Verdict:
        column, time = self.column, self.time
        if not column.distinct:
            return False
        if names.names_session(column.name):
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

    def readings(self) -> list[dict[str, Any]]:
        return [choice("one session after another")]

    def read(self, cells: pa.StringArray) -> Counts:
        """A name that is written once holds for the empty cells below it."""
        if len(self.numbers) > MAX_SESSIONS:
            return np.zeros(len(cells), np.int32)
        found = each_distinct(cells, self._number, pa.int32())
        filled = pc.fill_null_forward(found).fill_null(self._latest).to_numpy()
        self._latest = int(filled[-1]) if len(filled) else self._latest
        return filled

    def _number(self, name: str) -> int | None:
        if len(self.numbers) >= MAX_SESSIONS and self.options.session and name not in self.numbers:
            raise too_large("The file", MAX_SESSIONS, "sessions")
        if not name and self.numbers:
            return None
        return self.numbers.setdefault(re.sub(r"^(\d+)\.0$", r"\1", name), len(self.numbers))


def find_meanings(
    columns: Columns, roles: Roles, options: ReadOptions
) -> tuple[Roles, dict[str, Any]]:
    """The roles with these further ones, and the Meaning of each by its option's name."""
    table, found = columns.table, {}
    beside = Pair(columns[roles.source], columns[roles.target[0]]), columns[roles.time], options
    kinds: list[type[Meaning]] = [Direction, Count, Session]
    for kind in sorted(kinds, key=lambda kind: getattr(options, kind.option) is None):
        option, stated = kind.option, getattr(options, kind.option)
        if stated is None:
            unused = [c for c in columns.judged() if not set(c.indices) & set(roles.used)]
            indices = _unaided(columns, [kind(column, *beside) for column in unused])
        elif stated == "none":
            indices = ()
        else:
            indices = (
                table.indices(option, stated) if kind.joins else (table.index(option, stated),)
            )
            if not kind.joins and set(indices) & set(roles.used):
                raise InputError("bad_option", f"{option}={stated} has another role already.")
        if indices:
            found[option] = kind(columns[indices], *beside)
            by = "option" if stated else "header"
            roles = replace(
                roles, columns=roles.columns | {option: indices}, by=roles.by | {option: by}
            )
    return roles, found


def _unaided(columns: Columns, candidates: list[Meaning]) -> tuple[int, ...]:
    verdicts = [(meaning, verdict) for meaning in candidates if (verdict := meaning.suits())]
    sure = [meaning for meaning, verdict in verdicts if verdict is True]
    if len(sure) == 1 or (sure and sure[0].joins):
        return tuple(k for meaning in sure for k in meaning.column.indices)
    if not verdicts:
        return ()
    ways, option = [], verdicts[0][0].option
    for meaning, _ in verdicts[:3]:
        name = shown(columns.table.option_for(meaning.column.indices))
        for way in meaning.readings():
            ways.append(
                choice(f"{way['description']} by {name}", **{option: name}, **way["options"])
            )
    ways.append(choice("the rows as they are", **{option: "none"}))
    question = f"The column {ways[0]['options'][option]} {verdicts[0][1]}."
    raise undecided(
        f"ambiguous_{option}", f"Several columns may give the {option}." if sure else question, ways
    )
