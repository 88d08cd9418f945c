"""The counting-process rows: each pair gets a new one only when its statistics can change."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from entempo_engine.models.relational.candidates import (
    BATCH_ROWS,
    Candidates,
    batches,
    offsets,
    partner_groups,
)
from entempo_engine.models.relational.moments import Moments
from entempo_engine.models.relational.names import (
    AB,
    BA,
    EVERY,
    FROM_A,
    FROM_B,
    SHIFTS,
    TO_A,
    TO_B,
    Factor,
)
from entempo_engine.models.relational.study import Study
from entempo_engine.numerics.arrays import Counts, Flags, Ids
from entempo_engine.numerics.jit import kernel

# Each block starts by listing all pairs, which also clears the rounding that updates gather.
_UPDATES_PER_LISTING = 20


class _Risk(NamedTuple):
    """Pair i -> j has the cell first_cell[i] + place[j]. There, `first_met` has the first event
    between the two in either direction, if the model has triads. Each stage's groups, and each
    group's members, are runs that begin at their `starts`."""

    stage_starts: Counts
    stage_groups: Ids
    group_starts: Counts
    members: Ids
    first_member: Counts
    n_members: Counts
    first_cell: Counts
    place: Counts
    first_met: Ids
    directed: bool


@dataclass(frozen=True, eq=False)
class Updates:
    """Which candidates get a new row at each moment, for a model with these factors."""

    study: Study
    moments: Moments
    factors: set[Factor]
    fades: bool

    @cached_property
    def afresh(self) -> bool:
        """Whether every event, or time itself, changes the statistics of all pairs."""
        return self.fades or bool(self._changes[0] & EVERY)

    @cached_property
    def sizes(self) -> Counts:
        """An upper bound on the number of new rows at each moment."""
        events, seen = self.study.events, self.moments.seen
        count = self.study.at_risk.sizes(self.moments.time)
        n_members = partner_groups(events.possible)[1]
        at_a, at_b = n_members[events.source], n_members[events.target]
        rows: dict[int, Counts | int] = {AB: 1, BA: 1}
        rows |= {FROM_A: at_a, TO_A: at_a, FROM_B: at_b, TO_B: at_b}
        none = np.zeros(len(events), np.int64)
        new, old = (
            offsets(none + sum(size for bit, size in rows.items() if changes & bit))
            for changes in (self._changes[0] | self._changes[2], self._changes[1])
        )
        before = np.append(seen[:1], seen[:-1])
        previous = np.where(before < seen, self.study.earlier[np.maximum(before - 1, 0)], before)
        updated = new[seen] - new[before] + old[before] - old[previous]
        return np.where(self._listed, count, np.minimum(updated, count))

    def blocks(self) -> Iterator[tuple[slice, Candidates, Counts, Ids]]:
        """Some moments, their rows, where each moment's start, and the moment that ends each."""
        events, risk = self.study.events, self._risk
        listing = int(self.study.at_risk.sizes(self.moments.time).max())
        for some in batches(self.sizes, max(BATCH_ROWS, _UPDATES_PER_LISTING * listing)):
            seen, listed = self.moments.seen[some], self._listed[some].copy()
            listed[0] = True
            rows = np.empty((3, self.sizes[some].sum() + listing), np.int32)
            starts, latest = np.empty(len(seen) + 1, np.int64), np.full(risk.first_cell[-1], -1)
            history = events.source, events.target, self.study.earlier
            stage = self.study.at_risk.stage(self.moments.time[some])
            list_spells(risk, *history, *self._changes, seen, stage, listed, latest, rows, starts)
            source, target, stops = rows[:, : starts[-1]]
            sizes = np.diff(starts)
            when = self.moments.time[some].repeat(sizes), seen.repeat(sizes)
            stage_stops = np.searchsorted(stage, stage, "right").astype(np.int32).repeat(sizes)
            yield some, Candidates(*when, source, target), starts, np.minimum(stops, stage_stops)

    @cached_property
    def _changes(self) -> tuple[int, int, int]:
        """By an event; again when it stops being the previous one; and only through triads."""

        def joined(wanted: Callable[[Factor], bool]) -> int:
            changes = reduce(or_, (factor.changes for factor in filter(wanted, self.factors)), 0)
            if self.study.events.directed or not changes & ~AB:
                return changes
            return changes & EVERY | FROM_A | FROM_B

        shifts, triads = joined(lambda f: f.name in SHIFTS), joined(lambda f: f.is_triad)
        return joined(lambda f: not f.is_triad), shifts, triads

    @cached_property
    def _listed(self) -> Flags:
        seen, at_risk = self.moments.seen, self.study.at_risk
        # A cohort's first event switches ab_xy on for all its pairs.
        cohort = np.where(seen > 0, at_risk.cohort[self.study.events.source[seen - 1]], -1)
        listed = self.moments.new_on_calendar | self.afresh
        listed[1:] |= (np.diff(cohort) != 0) | (np.diff(at_risk.stage(self.moments.time)) != 0)
        listed[:1] = True
        return listed

    @property
    def _risk(self) -> _Risk:
        possible = self.study.events.possible
        members, starts = possible.members
        first_member, n_members = partner_groups(possible)
        place = np.empty(len(members), np.int64)
        place[members] = np.arange(len(members)) - starts[possible.group[members]]
        cells = offsets(n_members * (possible.receivers > 0))
        watched = self.study.at_risk.watched
        stages = watched.indptr.astype(np.int64), watched.indices.astype(np.int32)
        groups = *stages, starts, members, first_member, n_members
        events, first_met = self.study.events, np.zeros(0, np.int32)
        if self._changes[2]:
            first_met, positions = np.full(cells[-1], len(events), np.int32), np.arange(len(events))
            for i, j in ((events.source, events.target), (events.target, events.source)):
                np.minimum.at(first_met, cells[i] + place[j], positions.astype(np.int32))
        return _Risk(*groups, cells, place, first_met, possible.directed)


@kernel(lean=True)
def list_spells(
    risk: _Risk,
    source: Ids,
    target: Ids,
    earlier: Ids,
    new_changes: int,
    old_changes: int,
    triad_changes: int,
    seen: Ids,
    stage: Counts,
    listed: Flags,
    latest: Counts,
    rows: Ids,
    starts: Counts,
) -> None:
    """Fills `rows` with sources, targets and stops. `latest` is each cell's newest row."""
    starts[0] = listing = 0
    for m in range(len(seen)):
        starts[m + 1] = starts[m]
        if listed[m]:
            listing = starts[m]
            for at in range(risk.stage_starts[stage[m]], risk.stage_starts[stage[m] + 1]):
                group = risk.stage_groups[at]
                for member in range(risk.group_starts[group], risk.group_starts[group + 1]):
                    a = risk.members[member]
                    for place in range(risk.n_members[a]):
                        b = risk.members[risk.first_member[a] + place]
                        _renew(risk, a, b, m, latest, rows, starts)
        elif seen[m] > seen[m - 1]:
            for event in range(earlier[seen[m - 1] - 1], seen[m]):
                if latest[risk.first_cell[source[event]] + risk.place[target[event]]] < listing:
                    continue  # its group is no longer at risk
                is_new = event >= seen[m - 1]
                changes = new_changes if is_new else old_changes
                reaches = changes | triad_changes * is_new
                for a, b, pair, sent, received in (
                    (source[event], target[event], AB, FROM_A, TO_A),
                    (target[event], source[event], BA, FROM_B, TO_B),
                ):
                    if changes & pair:
                        _renew(risk, a, b, m, latest, rows, starts)
                    for line in (sent, received):
                        for place in range(risk.n_members[a] if reaches & line else 0):
                            # Through b, a has a triad only with those whom b has met.
                            if (
                                changes & line
                                or risk.first_met[risk.first_cell[b] + place] < seen[m]
                            ):
                                other = risk.members[risk.first_member[a] + place]
                                i, j = (a, other) if line == sent else (other, a)
                                _renew(risk, i, j, m, latest, rows, starts)


@kernel(lean=True)
def _renew(risk: _Risk, i: int, j: int, m: int, latest: Counts, rows: Ids, starts: Counts) -> None:
    if not risk.directed and i > j:
        i, j = j, i
    cell, row = risk.first_cell[i] + risk.place[j], starts[m + 1]
    if i != j and cell < risk.first_cell[i + 1] and latest[cell] < starts[m]:
        if latest[cell] >= 0:
            rows[2, latest[cell]] = m
        rows[0, row], rows[1, row], rows[2, row] = i, j, len(starts) - 1
        latest[cell], starts[m + 1] = row, row + 1
