"""How close two nodes are through everyone else.

With C the pair counts and s their row sums, D_ab = C_ab / sqrt(s_a s_b) and G = (I - D/2)^-1.
A pair's *closeness* is G_ab, and its *proximity* is G_ab with its own entry of D set to zero.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from entempo_engine.models.ties.histories import Histories
from entempo_engine.models.ties.proximity_kernels import near_strangers, solve_columns, sum_walks
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.grouping import group_by
from entempo_engine.progress import Progress

MOST_SOLVED = 1.5e8  # (nodes + pairs) x 2 x the nodes of the largest component
# A walk is followed until it has fallen to 1 / reach of its first step. Fewer edges reach further.
_LEAST_REACH, _MOST_REACH, _REACH_IN_ALL, _REACH_OF_NODE = 64, 16_384, 3e8, 4e6
_LANES = 32  # columns solved for at once
_PAIRS_AT_ONCE = 200_000

Found = tuple[Ids, Ids, Floats]


class CountMatrix:
    """The counts as a symmetric matrix, with each node's strength and connected component."""

    def __init__(self, histories: Histories) -> None:
        pairs, self.histories = histories.pairs, histories
        shape = (pairs.n_nodes, pairs.n_nodes)
        upper = csr_matrix((pairs.count.astype(np.int32), (pairs.source, pairs.target)), shape)
        counts = upper + upper.T
        self.starts, self.partner = (
            counts.indptr.astype(np.int64),
            counts.indices.astype(np.int32, copy=False),
        )
        self.count, self.degree = counts.data, np.diff(self.starts)
        self.strength = np.maximum(histories.events.strength, 1).astype(float)
        self.component = connected_components(upper, directed=False)[1].astype(np.int32)

    @property
    def work_to_solve(self) -> int:
        largest = int(np.bincount(self.component).max())
        return largest * (len(self.partner) + 2 * len(self.degree))


class Proximity(ABC):
    def __init__(self, graph: CountMatrix) -> None:
        self.graph = graph

    def of(self, lower: Ids, higher: Ids, progress: Progress) -> tuple[Floats, Floats]:
        """The proximity and the closeness of each pair."""
        joined = self.graph.component[lower] == self.graph.component[higher]
        values = np.zeros((2, len(lower)))
        if joined.any():
            values[:, joined] = self._of_joined(lower[joined], higher[joined], progress)
        return values[0], values[1]

    def closest_silent(self, size: int, progress: Progress) -> Counts:
        """Sorted keys of at most so many possible pairs without an event, the closest ones."""
        histories = self.graph.histories
        keys, values, least = np.zeros(0, np.int64), np.zeros(0), np.zeros(1)
        for a, b, value in self._closer_than(least.item, progress):
            wanted = histories.possible.allows(a, b)
            keys = np.append(keys, histories.possible.keys(a, b)[wanted])
            values = np.append(values, value[wanted])
            if len(keys) > 4 * size:  # a pair may be found from both of its ends
                least[0] = np.partition(values, -2 * size)[-2 * size]
                best = np.argpartition(values, -2 * size)[-2 * size :]
                keys, values = keys[best], values[best]
        order = np.argsort(-values, kind="stable")
        keys, rank = np.unique(keys[order], return_index=True)
        return keys[np.sort(np.argsort(rank)[:size])]

    @abstractmethod
    def _of_joined(self, lower: Ids, higher: Ids, progress: Progress) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def _closer_than(self, least: Callable[[], float], progress: Progress) -> Iterator[Found]:
        """Batches of silent pairs, each closer than what `least` gives by then."""


def proximity_in(histories: Histories) -> Proximity:
    graph = CountMatrix(histories)
    return (Solved if graph.work_to_solve <= MOST_SOLVED else Walked)(graph)


class Solved(Proximity):
    """The exact G, by solving for a few columns at a time, in all components at once."""

    def __init__(self, graph: CountMatrix) -> None:
        super().__init__(graph)
        root = np.sqrt(graph.strength)
        self._half_d = graph.count / (2 * np.repeat(root, graph.degree) * root[graph.partner])
        self._members, self._first = group_by(graph.component, len(root))
        self._column = np.empty(len(root), np.int32)
        self._column[self._members] = np.arange(len(root))
        self._column -= self._first[graph.component].astype(np.int32)

    def _solve(self, batch: int, progress: Progress) -> Floats:
        progress.check()
        x = np.empty((len(self._column), _LANES))
        lane = self._column - np.int32(batch * _LANES)
        solve_columns(self.graph.starts, self.graph.partner, self._half_d, lane, x)
        return x

    def _entries(self, a: Ids, b: Ids, progress: Progress) -> Floats:
        batch, lane = np.divmod(self._column[a], np.int32(_LANES))
        (order, starts), values = group_by(batch, len(self._column) // _LANES + 1), np.empty(len(a))
        for number in np.flatnonzero(np.diff(starts)).tolist():
            rows = order[starts[number] : starts[number + 1]]
            values[rows] = self._solve(number, progress)[b[rows], lane[rows]]
        return values

    def _of_joined(self, lower: Ids, higher: Ids, progress: Progress) -> tuple[Floats, Floats]:
        """Without the edge h = D_ab / 2, the pair's 2 x 2 block of G is (block^-1 + h J)^-1."""
        count = self.graph.histories.count_of(lower, higher)
        a, b = lower[count > 0], higher[count > 0]
        entries = self._entries(np.hstack([lower, a, b]), np.hstack([higher, a, b]), progress)
        closeness, diagonals = entries[: len(lower)], entries[len(lower) :].reshape(2, -1).prod(0)
        determinant = diagonals - closeness[count > 0] ** 2
        own = count[count > 0] / (2 * np.sqrt(self.graph.strength[a] * self.graph.strength[b]))
        around = np.maximum(closeness[count > 0] / determinant - own, 0)
        proximity = closeness.copy()
        proximity[count > 0] = around / (diagonals / determinant**2 - around**2)
        return proximity, closeness

    def _closer_than(self, least: Callable[[], float], progress: Progress) -> Iterator[Found]:
        for batch in range(self._column.max() // _LANES + 1):
            x = self._solve(batch, progress)
            b, lane = np.array(np.nonzero(x > least()), np.int32)
            a = self._members[self._first[self.graph.component[b]] + batch * _LANES + lane]
            silent = (a < b) & (self.graph.histories.pairs.find(a, b) < 0)
            yield a[silent], b[silent], x[b, lane][silent]


class Walked(Proximity):
    """An approximate G in linear time: the likelier walks one by one, the rest by their mean."""

    def _walks(self) -> tuple[tuple, tuple]:
        """The kernels' graph, and room for one node's walks. Too large to be worth keeping."""
        graph = self.graph
        row = np.repeat(np.arange(len(graph.degree), dtype=np.int64), graph.degree)
        falling = np.argsort((row << 32) - graph.count, kind="stable")
        count = graph.count[falling]
        step = count / (2 * graph.strength[row])
        strongest = np.append(step, 0.0)[graph.starts[:-1]]
        reach = np.sqrt(count)  # a strong edge carries more, and is followed further
        reach *= np.clip(_REACH_IN_ALL / len(row), _LEAST_REACH, _MOST_REACH) / reach.mean()
        reach = np.maximum(reach / np.maximum(np.bincount(row, reach) / _REACH_OF_NODE, 1)[row], 1)
        # All walks that begin with one step weigh twice that step at most.
        most, widest = int(np.bincount(row, 2 * reach + 1).max()), graph.degree.max() + 1
        room = np.empty(most, np.int32), np.empty(most), np.empty(widest, int), np.empty(widest)
        return (graph.starts, graph.partner[falling], step, strongest, reach), room

    def _of_joined(self, lower: Ids, higher: Ids, progress: Progress) -> tuple[Floats, Floats]:
        """Walks start at the node with more partners, so that their last step is the cheap one."""
        graph = self.graph
        turned = graph.degree[higher] > graph.degree[lower]
        origin, goal = np.where(turned, higher, lower), np.where(turned, lower, higher)
        volume = np.bincount(graph.component, graph.strength)[graph.component]
        order, values = group_by(origin, len(volume))[0], np.empty((2, len(origin)))
        walks = self._walks()
        for start in range(0, len(order), _PAIRS_AT_ONCE):
            progress.check()
            rows = order[start : start + _PAIRS_AT_ONCE]
            sums = sum_walks(origin[rows], goal[rows], *walks, graph.strength, volume)
            values[:, rows] = sums
        return values[0], values[1]

    def _closer_than(self, least: Callable[[], float], progress: Progress) -> Iterator[Found]:
        strength, walks, node = self.graph.strength, self._walks(), 0
        most = len(strength) + _PAIRS_AT_ONCE
        found = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most)
        while node < len(strength):
            progress.check()
            node, size = near_strangers(node, least(), *walks, strength, found)
            yield found[0][:size], found[1][:size], found[2][:size]
