"""Pairs that the user names: known ties and non-ties, and pairs that are asked about."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events.attributes import named_nodes
from entempo_engine.models.ties.histories import Histories
from entempo_engine.models.ties.unordered import PairSample, distinct
from entempo_engine.numerics.arrays import Flags, Ids
from entempo_engine.numerics.grouping import pair_ends
from entempo_engine.reading.pair_lists import pairs_in, survey_in
from entempo_engine.reporting.report import Notice
from entempo_engine.values import is_file, text_of

NodePairs = Iterable[Sequence[Any]] | str | os.PathLike[str]  # or a DataFrame

MOST_SCORED = 2 * 10**6  # non-ties without an event that are scored one by one


@dataclass(eq=False)
class Lookup:
    """Finds pairs by their labels, and remembers those that it had to leave out."""

    histories: Histories
    absent: set[str] = field(default_factory=set)
    impossible: int = 0

    @cached_property
    def _index(self) -> dict[str, int]:
        return {label: node for node, label in enumerate(self.histories.events.labels)}

    def nodes(self, pairs: NodePairs) -> Ids:
        """By [end, pair], with -1 for a label that no node has."""
        labels = named_nodes((x for pair in _rows(pairs) for x in pair), self.histories.events)
        self.absent.update(label for label in labels if label not in self._index)
        return np.array([self._index.get(label, -1) for label in labels], np.int32).reshape(-1, 2).T

    def possible(self, nodes: Ids) -> tuple[Ids, Ids]:
        a, b = nodes[:, nodes.min(0) >= 0]
        allowed = self.histories.possible.allows(a, b)
        self.impossible += int(np.count_nonzero(~allowed))
        return a[allowed], b[allowed]

    def notices(self, code: str, what: str, table: str | None = None) -> tuple[Notice, ...]:
        causes = []
        if self.absent:
            causes.append(
                f"where a node has no event here ({len(self.absent):,} of the listed nodes, such "
                f"as {sorted(self.absent)[:5]})"
            )
        if self.impossible:
            causes.append(f"where the two cannot meet, or are one node ({self.impossible:,} pairs)")
        message = f"{what} are left out {' and '.join(causes)}."
        return (Notice(code, message, table),) if causes else ()


def _rows(pairs: Any) -> list[Sequence[Any]]:
    rows: list[Any] = pairs_in(text_of(pairs)) if is_file(pairs) else list(pairs)
    for row in rows:
        if isinstance(row, str) or not hasattr(row, "__len__") or len(row) != 2:
            message = f"A pair is two nodes, as in ['a', 'b'], and not {row!r:.60}."
            raise InputError("bad_pairs", message)
    return rows


@dataclass(frozen=True, eq=False)
class Known:
    """Pairs whose state is known from elsewhere."""

    pairs: PairSample
    tied: Flags
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, histories: Histories, ties: NodePairs, non_ties: NodePairs | None) -> "Known":
        """Non-ties default to all other possible pairs of the nodes that `ties` names."""
        if is_file(ties):
            ties, denied = survey_in(text_of(ties))
            non_ties = denied if non_ties is None else [*_rows(non_ties), *(denied or ())]
        lookup, possible, labels = Lookup(histories), histories.possible, histories.events.labels
        ends = lookup.nodes(ties)
        tied = distinct(possible.keys(*lookup.possible(ends)))
        listed = lookup.nodes(() if non_ties is None else non_ties)
        untied = distinct(possible.keys(*lookup.possible(listed)))
        if len(both := np.intersect1d(tied, untied)):
            a, b = labels[np.concatenate(pair_ends(both[:1]))]
            raise InputError(
                "conflicting_known_ties",
                f"{a!r} and {b!r} are listed both as a tie and as a non-tie. Direction is "
                "ignored, so keep each pair in one list.",
            )
        if not len(tied) + len(untied):
            raise InputError(
                "no_known_pairs",
                "No known pair joins two nodes that can meet in these events, whose ids look like "
                f"{labels[:3].tolist()}. List pairs by those ids.",
            )
        others = PairSample.whole(*pair_ends(untied))
        if non_ties is None:
            named = np.isin(np.arange(len(labels)), ends)
            seen = histories.pairs
            met = seen.keys[named[seen.source] & named[seen.target]]
            taken, rng = distinct(np.append(met, tied)), np.random.default_rng(0)
            others = PairSample.whole(*pair_ends(np.setdiff1d(met, tied, assume_unique=True)))
            others += possible.sample(named, taken, MOST_SCORED, rng)
        pairs = PairSample.whole(*pair_ends(tied)) + others
        order = np.argsort(possible.keys(pairs.lower, pairs.higher))
        notices = lookup.notices("known_pairs_skipped", "Known pairs")
        return cls(pairs[order], order < len(tied), notices)

    @property
    def n_ties(self) -> int:
        return int(self.tied.sum())

    @property
    def n_non_ties(self) -> int:
        return round(self.pairs.weight[~self.tied].sum())
