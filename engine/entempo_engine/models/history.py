"""The excitation terms of models/choice.py at each event's pair: one by one, or weighted."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.motif_names import BROADCAST, CHAIN, REPETITION, REVERSE_CHAIN
from entempo_engine.mark_layers.marks import Marks
from entempo_engine.models.choice import FIRST_MOTIF, MARKS, NONE, UNIFORM, Choice, terms
from entempo_engine.models.decay_grid import decayed_sums
from entempo_engine.models.walk import State, ThirdNodes, Visits, WalkOut, walk
from entempo_engine.numerics.arrays import Flags, Floats, Ids, Singles
from entempo_engine.numerics.columns import Columns, empty_columns, store
from entempo_engine.numerics.grouping import group_by
from entempo_engine.numerics.lanes import padded
from entempo_engine.progress import SILENT, Progress

_MOST_VALUES = 2**25  # from one walk, as they are held twice while they are stored
_FEWEST_COLUMNS = 32
_NO_SUMS = np.empty((0, 2))
_PIECE = 2**19  # visits between two checks for cancellation


class ChoiceParts(NamedTuple):
    """The components of pi = (marks p + uniform / S + motifs) / total, among S possible pairs."""

    marks: Floats
    uniform: Floats
    motifs: Floats
    total: Floats


@dataclass(frozen=True, eq=False)
class ChoiceHistory:
    """Evaluates the terms at `rows`, which are ascending positions among the events."""

    events: Events
    progress: Progress = SILENT

    def probabilities(
        self, choice: Choice, marks: Marks, p: Floats, rows: Ids, per_sender: bool
    ) -> Floats:
        """pi of each event's pair, or of its receiver given its sender. `p` is by the marks."""
        parts, possible = self.parts(choice, rows), self.events.possible
        chance = parts.marks * p + parts.uniform / possible.count + parts.motifs
        if not per_sender:
            return chance / parts.total
        source = self.events.source[rows]
        total = parts.marks * marks.sender_shares[source] + self._sent(choice, rows)
        return chance / (total + parts.uniform * possible.receivers[source] / possible.count)

    def parts(self, choice: Choice, rows: Ids) -> ChoiceParts:
        time, beta, weights = self.events.time, choice.beta, choice.weights
        fading, weighted = weights * (beta > 0), np.zeros((len(rows), 2))
        no_columns = np.empty((0, 0), np.int32), np.empty((0, 0), np.float32)
        self._walk(beta, choice.popularity, rows, weights, *no_columns, weighted)
        motifs = weighted[:, 0] / self._earlier(rows) + weighted[:, 1]
        del weighted
        (by_any, _), *by_some = self._parents
        heights = np.array([fading[MARKS], fading[UNIFORM], weights[by_any].sum(axis=0)])
        marks, uniform, total = decayed_sums(time, beta, heights, rows)
        for chosen, barren in by_some:
            total += decayed_sums(time, beta, weights[chosen].sum(axis=0)[None], rows, barren)[0]
        marks += weights[MARKS, 0]
        uniform += weights[UNIFORM, 0]
        total += marks + uniform
        return ChoiceParts(marks, uniform, motifs, total)

    def excitations(self, beta: Floats, popularity: Floats, rows: Ids, wanted: Flags) -> Columns:
        """The design matrix [column, row] of the `wanted` [term, decay]. Background terms are 0."""
        listed = np.flatnonzero(wanted)
        design, earlier = empty_columns(len(listed), len(rows)), self._earlier(rows)
        at_once = max(_MOST_VALUES // max(len(rows), 1), _FEWEST_COLUMNS)
        for done in range(0, len(listed), at_once):
            some = listed[done : done + at_once]
            column = np.full(wanted.shape, NONE, np.int32)
            column.flat[some] = np.arange(len(some))
            found = np.zeros((len(rows), len(some)), np.float32)
            self._walk(beta, popularity, rows, 1.0 * (column != NONE), column, found, _NO_SUMS)
            for mean in np.flatnonzero(some % len(beta) == 0):
                found[:, mean] /= earlier
            store(found, design[done : done + at_once])
            del found
        return design

    def totals(self, beta: Floats, rows: Ids) -> tuple[Singles, Ids]:
        """The normalisers: terms summed over all pairs, and the index of each [term, decay]."""
        decays, totals = np.arange(len(beta)), [np.ones((1, len(rows)), np.float32)]
        which = np.tile(1 + decays, (len(terms(self.events.directed).motif), 1))
        for number, (chosen, barren) in enumerate(self._parents):
            sums = decayed_sums(self.events.time, beta, np.eye(len(beta)), rows, barren)
            totals.append(sums.astype(np.float32))
            which[chosen] += number * len(beta)
        which[:FIRST_MOTIF, 0] = 0
        return np.concatenate(totals), which.astype(np.int32)

    @cached_property
    def _parents(self) -> list[tuple[Flags, Ids | None]]:
        """Motif terms grouped by eligible parents: all events, then those not flagged by a 1."""
        events = self.events
        (motif, rule), lonely = terms(events.directed), self._candidates <= 1
        keeps_source = np.isin(motif, [BROADCAST, REVERSE_CHAIN]) | (not events.directed)
        by_any, by_some = motif != NONE, []
        for keeps, kept in (keeps_source, events.source), (~keeps_source, events.target):
            if (barren := lonely[kept]).any():
                by_some.append((keeps & (rule != NONE), barren.astype(np.int32)))
                by_any = by_any & ~by_some[-1][0]
        return [(by_any, None), *by_some]

    def _sent(self, choice: Choice, rows: Ids) -> Floats:
        """The total excitation of the follow-ups that each event's sender would send."""
        events, motif = self.events, terms(True).motif
        total, has_third = np.zeros(len(rows)), self._candidates[events.source[rows]] > 1
        for side, third in (events.source, BROADCAST), (events.target, CHAIN):
            own = choice.weights[FIRST_MOTIF + REPETITION + (third == CHAIN)]
            heights = np.array([own, choice.weights[motif == third].sum(axis=0)])
            sums = decayed_sums(events.time, choice.beta, heights, rows, side, events.source)
            total += sums[0] + has_third * sums[1]
        return total

    def _earlier(self, rows: Ids) -> Floats:
        return np.maximum(np.searchsorted(self.events.time, self.events.time[rows]), 1.0)

    @cached_property
    def _candidates(self) -> Floats:
        return self.events.possible.sum_over_partners(np.ones(self.events.n_nodes))

    @cached_property
    def _visits(self) -> Visits:
        events = self.events
        ends = np.column_stack([events.source, events.target]).ravel()
        code, starts = group_by(ends, events.n_nodes)
        sides = 1 + int(events.directed)
        return Visits(starts, code, events.time.take(code >> 1), ends.take(code ^ 1), sides)

    def _walk(
        self,
        beta: Floats,
        popularity: Floats,
        rows: Ids,
        weights: Floats,
        column: Ids,
        design: Singles,
        weighted: Floats,
    ) -> None:
        row = np.full(len(self.events), NONE, np.int32)
        row[rows] = np.arange(len(rows), dtype=np.int32)
        out = WalkOut(row, weights.sum(axis=1) > 0, column, design, padded(weights), weighted)
        visits, possible = self._visits, self.events.possible
        total = np.array([possible.sum_over_partners(row) for row in popularity])
        third = ThirdNodes(self._candidates, total, popularity)
        most_met = min(np.diff(visits.starts).max(), possible.n_nodes)
        state = State.blank(beta, possible.n_nodes, most_met)
        cuts = np.searchsorted(visits.starts, np.arange(0, len(visits.code), _PIECE))
        for first, last in pairwise(np.union1d(cuts, [possible.n_nodes]).tolist()):
            self.progress.check()
            walk(visits, first, last, third, state, out)
