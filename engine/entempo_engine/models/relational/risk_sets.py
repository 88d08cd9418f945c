"""Which pairs were at risk of an event at each time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from entempo_engine.events import Events
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.grouping import NOBODY


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Time is cut into stages at `changes`. Row s of `watched` has the groups at risk in stage s.

    The groups are those of `possible`, so two-mode data has one for each side.
    """

    possible: PossiblePairs
    changes: Floats
    watched: csr_array

    @classmethod
    def of(cls, events: Events, sessions: Floats) -> "RiskSets":
        """A group is at risk in the sessions in which it has an event.

        Sessions start at the given times, and wherever all groups so far have had their last
        event. One without any event goes with the one before.
        """
        possible = events.possible
        if (possible.reach != NOBODY).sum() == 1:
            return cls(possible, np.zeros(0), csr_array(np.ones((1, possible.n_groups), bool)))
        starts = np.union1d(sessions, _handovers(events, sessions))
        used, session = np.unique(
            np.searchsorted(starts, events.time, "right"), return_inverse=True
        )
        groups = possible.group[np.append(events.source, events.target)]
        cells = np.ones(len(groups), bool), (np.tile(session, 2), groups)
        watched = csr_array(cells, shape=(len(used), possible.n_groups))
        differs = np.flatnonzero(np.diff((watched[1:] != watched[:-1]).indptr)) + 1
        return cls(possible, starts[used[differs] - 1], watched[np.append(0, differs)])

    def stage(self, time: Floats) -> Counts:
        return np.searchsorted(self.changes, time, "right")

    def runs(self, time: Floats) -> Iterator[tuple[int, slice]]:
        """Each run of these times in one stage."""
        if not len(self.changes):
            yield 0, slice(0, len(time))
            return
        stage = self.stage(time)
        for start, stop in pairwise([*np.flatnonzero(np.diff(stage, prepend=-1)), len(time)]):
            yield int(stage[start]), slice(start, stop)

    def nodes(self, stage: int) -> Ids:
        """The nodes at risk in a stage, ascending."""
        (members, starts), bounds = self.possible.members, self.watched.indptr
        groups = self.watched.indices[bounds[stage] : bounds[stage + 1]]
        return np.sort(np.concatenate([members[starts[g] : starts[g + 1]] for g in groups]))

    def pairs(self, stage: int) -> tuple[Ids, PossiblePairs]:
        """A stage's nodes, and the possible pairs of positions among them."""
        present = np.zeros(self.possible.n_nodes, bool)
        present[nodes := self.nodes(stage)] = True
        return nodes, self.possible.select(present)

    def sizes(self, time: Floats) -> Counts:
        """The number of pairs at risk at each time."""
        return self._sizes[self.stage(time)]

    @cached_property
    def cohort(self) -> Ids:
        """Each node's connected component, where groups ever watched together are joined."""
        n_stages, n_groups = self.watched.shape
        bounds = np.append(np.zeros(n_groups, int), self.watched.indptr)
        links = csr_array(
            (self.watched.data, self.watched.indices, bounds), shape=(n_groups + n_stages,) * 2
        )
        return connected_components(links, directed=False)[1][self.possible.group]

    @cached_property
    def _sizes(self) -> Counts:
        possible = self.possible
        ordered = np.bincount(possible.group, possible.receivers).astype(np.int64)
        return self.watched @ ordered // (1 if possible.directed else 2)


def _handovers(events: Events, sessions: Floats) -> Floats:
    """The times of events before which every earlier group has ended, unless a session starts."""
    group, time = events.possible.group[events.source], events.time
    last = np.zeros(events.possible.n_groups)
    np.maximum.at(last, group, time)
    ended = np.flatnonzero(np.maximum.accumulate(last[group])[:-1] < time[1:])
    before, after = (np.searchsorted(sessions, time[k], "right") for k in (ended, ended + 1))
    return time[ended + 1][before == after]
