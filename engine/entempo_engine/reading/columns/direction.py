"""A column that says which rows came in, or that they have no direction."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.numerics.arrays import Counts
from entempo_engine.reading import names
from entempo_engine.reading.columns.evidence import Pair
from entempo_engine.reading.columns.meaning import UNREADABLE, Meaning, Verdict
from entempo_engine.reading.options import choice
from entempo_engine.reading.rows import Rows, each_distinct, flags, matching, shown
from entempo_engine.reading.times.instants import Times

AS_WRITTEN, REVERSED, BOTH_WAYS = range(3)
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
GEPHI = rf"{_UNDIRECTED}|^\W*directed\W*$"
_OUTCOMES = r"(?i)^(made|missed|placed|rejected|declined|terminated|)$"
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
            sends = names.endpoint_columns([column.name])[0] and "winner" not in self._said
            return bool(sends) or f"repeats now the one end and now the other, and {doubt}"
        if not 0 < column.distinct <= _FEW_WAYS:
            return False
        ways = self._ways(column.cells)
        known, named = ways != UNREADABLE, self._is_named(ways)
        if self._true_if_undirected is not None and known.any():
            return self.options.directed is None
        if matching(column.cells, GEPHI).mean() > 0.3 or (named and (ways == BOTH_WAYS).all()):
            return self.options.directed is None
        if self.options.bipartite or names.names_two_kinds(source.name, target.name):
            return False
        if not named and not self._is_spelled_out(ways):
            return self._in_own_log and self._may_be_coded(ways) and doubt
        licensed = named or (self._in_own_log and not matching(column.values, _OUTCOMES).all())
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
        return (licensed and not (lead < -0.5 and len(column) >= 20)) or doubt

    def readings(self) -> list[dict[str, Any]]:
        if self._names_the_actor or not self._is_coded:
            return [choice("turning the incoming rows round")]
        values = [shown(value) for value in self.column.values.to_pylist() if value]
        others = [",".join(x for x in values if x != value) for value in values if len(values) > 2]
        ways = [*values[:3], *others[:3]]
        return [choice(f"turning round where it is {way}", incoming=way) for way in ways]

    def _ways(self, cells: pa.StringArray) -> Counts:
        return each_distinct(cells, self._way, pa.int8()).to_numpy()

    def read(self, rows: Rows, times: Times) -> Counts:
        actor = self.cells(rows)
        if not self._names_the_actor:
            return self._ways(actor)
        same = [flags(pc.equal(actor, rows.column(k))) for k in self.ends.indices]
        receives = names.endpoint_columns([self.column.name])[1]  # as a loser does
        return np.select(same[::-1] if receives else same, [AS_WRITTEN, REVERSED], UNREADABLE)

    @cached_property
    def _names_the_actor(self) -> bool:
        """As an `initiator` or a `winner` does that holds the id of one of the two."""
        column, ends = self.column, (self.ends.source, self.ends.target)
        named = self.options.direction or names.endpoint_columns([column.name])[0]
        shown_by_rows = (
            len(column) > 5 and self.ends.distinct > 3 and not names.denies_node(column.name)
        )
        either = shown_by_rows and all(Pair(column, end).loops > self.ends.loops for end in ends)
        return (
            bool(named or either)
            and not self.options.incoming
            and self.ends.has_one_named_by(column)
        )

    @cached_property
    def _said(self) -> set[str]:
        return set(names.words(self.column.name)) - {"is", "was"}

    @cached_property
    def _in_own_log(self) -> bool:
        source, target = self.ends.source.name, self.ends.target.name
        return bool(self.options.owner) or names.names_own_log(source, target)

    @property
    def _true_if_undirected(self) -> bool | None:
        flag = {"directed": False, "undirected": True, "symmetric": True}
        return flag.get(" ".join(self._said))

    @property
    def _is_coded(self) -> bool:
        """Whether words that are known tell too little, so that `incoming` has to."""
        values = self.column.values.filter(self.column.counts > 0)
        return bool((self._ways(values) != UNREADABLE).mean() <= 0.5)

    def _is_named(self, ways: Counts) -> bool:
        said = self._said
        flag = self._in_own_log and said <= _OWN_FLAG_NAMES.keys() and (ways != UNREADABLE).all()
        return bool(flag or said & (names.DIRECTION | _FLAG_NAMES.keys()) or {"in", "out"} <= said)

    def _is_spelled_out(self, ways: Counts) -> bool:
        cells, known = self.column.cells, ways != UNREADABLE
        # A request that was declined, or a shot that was missed, did not come in.
        calls = matching(self.column.values, "(?i)outgoing").any()
        both = len(set(ways[known & (calls | ~matching(cells, _OUTCOMES))])) > 1
        long = matching(cells, r"\pL{4}|\p{Han}{2}|^M[OT]C$")[known].all()
        return bool(known.mean() > 0.6 and ((both and long) or self._said & {"type", "kind"}))

    def _may_be_coded(self, ways: Counts) -> bool:
        """As in and out, as Android's types 1 and 2, or as the role that the owner had."""
        values = set(self.column.values.to_pylist()) - {""}
        typed = "type" in self._said and {"1", "2"} <= values <= set("1234567")
        roles = len(values) == 2 and all(map(names.names_role, values))
        worded = matching(self.column.values, "(?i)out|missed").any()
        return bool(typed or roles or (worded and {AS_WRITTEN, REVERSED} == set(ways)))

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
