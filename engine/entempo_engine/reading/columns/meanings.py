"""What a further column can say of its row: which way it went, how often, and in which session.

Each meaning is found the same way. An option names its column or says none. Otherwise every
unused column is asked whether it suits, and one that only might is put to the user.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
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
from entempo_engine.reading.rows import Rows, each_distinct, flags, matching, shown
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

    @classmethod
    def candidates(cls, columns: Columns, unused: list[Column], time: Column) -> list[Column]:
        return unused

    def suits(self) -> Verdict:
        raise NotImplementedError

    def readings(self) -> list[dict[str, Any]]:
        """The ways to use the column, with any options that they need beside its name."""
        raise NotImplementedError

    def read(self, cells: pa.StringArray) -> Counts:
        """A number for each cell, or UNREADABLE."""
        raise NotImplementedError

    def of_rows(self, rows: Rows) -> Counts:
        return self.read(rows.joined(self.column.indices))


_WAYS = {
    word: way
    for way, text in {
        AS_WRITTEN: "out o outgoing outbound sent send outbox dialed dialled placed made mo moc "
        "originating originated give gives given gave ausgehend abgehend gesendet sortant emis "
        "envoye saliente enviado enviada realizada efetuada uscita inviato uitgaand verzonden "
        "utgaende исходящии исходящее 呼出 発信 directed gerichtet dirige dirigida -> > →",
        REVERSED: "in i incoming inbound received receive receives recv inbox missed rejected "
        "declined mt mtc terminating terminated eingehend ankommend empfangen verpasst entrant "
        "recu manque entrante recibido recibida perdida recebida entrata ricevuto inkomend "
        "ontvangen gemist inkommande входящии входящее пропущенныи 呼入 着信 <- < ←",
        BOTH_WAYS: "mutual both bidirectional <->",
    }.items()
    for word in text.split()
}
_FLAG_NAMES = {
    **dict.fromkeys(("incoming", "inbound"), REVERSED),
    **dict.fromkeys(("outgoing", "outbound", "me"), AS_WRITTEN),
}
# These speak of a direction only in somebody's own log.
_OWN_FLAG_NAMES = {
    **dict.fromkeys(("in", "received"), REVERSED),
    **dict.fromkeys(("out", "sent", "sender", "initiator", "initiated"), AS_WRITTEN),
}
_FLAGS = {
    **dict.fromkeys(("1", "true", "yes", "t", "y"), 0),
    **dict.fromkeys(("0", "false", "no", "f", "n"), 1),
}
_UNDIRECTED = r"(?i)^\W*(un|non?|não)[-_ ]?(directed|gerichtet|dirig\S+|orient\S+)\W*$"
_GEPHI = rf"{_UNDIRECTED}|^\W*directed\W*$"
_FEW_WAYS = 12


class Direction(Meaning):
    """A log of calls has its owner first, whoever called. Gephi's Type says Undirected."""

    option = "direction"
    advice = "Set incoming to the values that mean from target to source, or set direction=none or"

    def suits(self) -> Verdict:
        column, source, target = self.column, self.ends.source, self.ends.target
        if self.options.directed is False:
            return False
        doubt = "may say which rows went from the target to the source"
        if self._names_the_actor and not names.names_ends(source.name, target.name):
            return "winner" not in self._said or doubt  # who need not have begun
        if not 0 < column.distinct <= _FEW_WAYS:
            return False
        ways = self.read(column.cells)
        known, named = ways != UNREADABLE, self._is_named(ways)
        if self._true_if_undirected is not None and known.any():
            return self.options.directed is None
        if matching(column.cells, _GEPHI).mean() > 0.3 or (named and (ways == BOTH_WAYS).all()):
            return self.options.directed is None
        if self.options.bipartite or names.names_two_kinds(source.name, target.name):
            return False
        if not named and not self._is_spelled_out(ways):
            return self._in_own_log and self._may_be_coded(ways) and doubt
        # A log's owners send what goes out. They are in the same column of what comes in, or not.
        owners = source.cells.filter(ways == AS_WRITTEN)
        stay, move = (
            flags(pc.is_in(end.cells, owners))[ways == REVERSED].sum() for end in (source, target)
        )
        lead = (stay - move) / max((ways == REVERSED).sum(), 1)
        if names.names_sending(source.name, target.name):
            return lead >= 0.5 and doubt
        if self._is_coded:
            likely = column.distinct <= 3 or self._in_own_log or bool(known.any())
            return column.distinct > 1 and likely and doubt
        if names.names_ends(source.name, target.name):
            return lead >= -0.5 and bool((ways == REVERSED).any()) and doubt
        return doubt if lead < -0.5 and len(column) >= 20 else True

    def readings(self) -> list[dict[str, Any]]:
        if self._names_the_actor or not self._is_coded:
            return [choice("turning the incoming rows round")]
        values = [shown(value) for value in self.column.values.to_pylist() if value]
        others = [",".join(x for x in values if x != value) for value in values if len(values) > 2]
        ways = [*values[:3], *others[:3]]
        return [choice(f"turning round where it is {way}", incoming=way) for way in ways]

    def read(self, cells: pa.StringArray) -> Counts:
        return each_distinct(cells, self._way, pa.int8()).to_numpy()

    def of_rows(self, rows: Rows) -> Counts:
        if not self._names_the_actor:
            return super().of_rows(rows)
        actor = rows.joined(self.column.indices)
        same = [flags(pc.equal(actor, rows.column(k))) for k in self.ends.indices]
        return np.select(same, [AS_WRITTEN, REVERSED], UNREADABLE)

    @cached_property
    def _names_the_actor(self) -> bool:
        """As an `initiator` or a `winner` does that holds the id of one of the two."""
        named = self.options.direction or names.endpoint_columns([self.column.name])[0]
        return bool(named) and not self.options.incoming and self.ends.has_one_named_by(self.column)

    @cached_property
    def _said(self) -> set[str]:
        return set(names.words(self.column.name)) - {"is", "was"}

    @cached_property
    def _in_own_log(self) -> bool:
        return names.names_own_log(self.ends.source.name, self.ends.target.name)

    @property
    def _true_if_undirected(self) -> bool | None:
        flag = {"directed": False, "undirected": True, "symmetric": True}
        return flag.get(" ".join(self._said))

    @property
    def _is_coded(self) -> bool:
        """Whether words that are known tell too little, so that `incoming` has to."""
        values = self.column.values.filter(self.column.counts > 0)
        return bool((self.read(values) != UNREADABLE).mean() <= 0.5)

    def _is_named(self, ways: Counts) -> bool:
        said = self._said
        flag = self._in_own_log and said <= _OWN_FLAG_NAMES.keys() and (ways != UNREADABLE).all()
        return bool(flag or said & (names.DIRECTION | _FLAG_NAMES.keys()) or {"in", "out"} <= said)

    def _is_spelled_out(self, ways: Counts) -> bool:
        cells, known = self.column.cells, ways != UNREADABLE
        # A request that was declined did not come in.
        calls = matching(self.column.values, "(?i)outgoing").any()
        refusals = matching(cells, "(?i)^(rejected|declined)$") & ~calls
        both = len(set(ways[known & ~refusals])) > 1
        long = matching(cells, r"\pL{4}|\p{Han}{2}|^M[OT]C$")[known].all()
        return bool(known.mean() > 0.6 and ((both and long) or self._said & {"type", "kind"}))

    def _may_be_coded(self, ways: Counts) -> bool:
        """As in and out, as Android's types 1 and 2, or as the role that the owner had."""
        values = set(self.column.values.to_pylist()) - {""}
        typed = "type" in self._said and {"1", "2"} <= values <= set("1234567")
        roles = len(values) == 2 and all(map(names.names_role, values))
        short = {AS_WRITTEN, REVERSED} == set(ways) and matching(
            self.column.values, "(?i)out"
        ).any()
        return bool(typed or roles or short)

    def _way(self, cell: str) -> int:
        text = re.sub(r"(?<=\d)\.0$", "", cell.casefold())
        if self.options.incoming is not None:
            incoming = self.options.incoming.casefold().split(",")
            return REVERSED if text in map(str.strip, incoming) else AS_WRITTEN
        if text in _FLAGS:
            if self._true_if_undirected is not None:
                return BOTH_WAYS if _FLAGS[text] ^ self._true_if_undirected else AS_WRITTEN
            for flags_of in (_FLAG_NAMES, _OWN_FLAG_NAMES):
                if len(said := {flags_of[word] for word in self._said & flags_of.keys()}) == 1:
                    return said.pop() ^ _FLAGS[text]
        if re.match(_UNDIRECTED, text):
            return BOTH_WAYS
        ways = {_WAYS[word] for word in (text, *names.words(cell[:40])) if word in _WAYS}
        if len(ways) > 1 and re.search("outgoing|uscita", text):  # missed or declined; in uscita
            return AS_WRITTEN
        return ways.pop() if len(ways) == 1 else UNREADABLE


class Count(Meaning):
    """A row of a summary stands for several events."""

    option = "count"
    advice = "A count is a whole number from 0. Mend it, or set count=none or"

    def suits(self) -> Verdict:
        column, time = self.column, self.time
        named = names.names_count(column.name)
        if not named and not names.may_name_count(column.name):
            return False
        counts = self.read(column.cells)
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

    @classmethod
    def candidates(cls, columns: Columns, unused: list[Column], time: Column) -> list[Column]:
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
        if not column.distinct:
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
            asked = kind.candidates(columns, unused, columns[roles.time])
            indices = _unaided(columns, [kind(column, *beside) for column in asked])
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
