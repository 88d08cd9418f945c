"""Draws the non-events that an event is compared with, and knows each one's chance.

Among many nodes, a uniform draw is almost never a repeat or a reply, so it cannot tell how rare
those are among non-events, and their effects come out infinite. These draws favour what events
are like. Dividing by their chance keeps the likelihood exact (McFadden, 1978).

A draw takes a node, and then a partner for it. The node is, with equal chances, anyone, or an end
of an earlier event, a recent one, or one at the previous instant. The partner is anyone possible,
a node drawn as before, one of the node's earlier partners, or one of its latest.
"""

import math
from typing import NamedTuple

import numpy as np

from entempo_engine.effects.candidates import Candidates, partner_groups
from entempo_engine.effects.history import History
from entempo_engine.effects.pair_index import slot_of
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids
from entempo_engine.numerics.jit import kernel

# Equally likely numbers of steps back among a node's own events.
_LAGS = np.array([0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 6, 7])


class _Past(NamedTuple):
    """The history both ways, so that `source` has each event's two ends."""

    source: Ids
    earlier: Ids
    slot: Ids
    table_starts: Counts
    table: Ids
    own_starts: Counts
    own_partners: Ids
    members: Ids
    first_member: Counts
    n_members: Counts
    recent: int
    met: Ids  # by slot
    active: Ids  # by node and window: ever, recently, at the previous instant
    window: Counts  # where each window starts, and last where all end


class Sampler:
    """One sweep, so it must be given candidates in their order in time."""

    def __init__(self, history: History, per_sender: bool, rng: np.random.Generator) -> None:
        both, self._possible = history.both_ways, history.study.events.possible
        self._per_sender, self._rng = per_sender, rng
        order, own_starts = both.by_source
        self._past = _Past(
            both.source,
            both.earlier,
            both.pairs.of_event,
            both.pairs.starts,
            both.pairs.partners,
            own_starts,
            both.target[order],
            self._possible.members[0],
            *partner_groups(self._possible),
            2 * math.isqrt(len(history.study.events)),
            np.zeros(both.pairs.n_slots, np.int32),
            np.zeros((history.n_nodes, 3), np.int32),
            np.zeros(4, np.int64),
        )

    def redraw(self, rows: Candidates, drawn: Flags) -> Floats:
        """Replace the pairs of the `drawn` rows, and give every row's chance of being drawn.

        A draw can miss the possible pairs. Its chance is given as 0, and it must be left out.
        """
        possible, source, target = self._possible, rows.source, rows.target
        chance, random = np.empty(len(rows)), self._rng.random((len(rows), 2))
        draw_pairs(self._past, self._per_sender, rows.seen, drawn, random, source, target, chance)
        if not self._per_sender:
            if not possible.directed:
                turn = source > target
            elif possible.bipartite:
                turn = possible.receivers[source] == 0
            else:
                turn, chance = drawn & (self._rng.random(len(rows)) < 0.5), chance / 2
            source[:], target[:] = np.where(turn, target, source), np.where(turn, source, target)
        return chance * possible.allows(source, target)

    def around(self, events: Candidates, controls: int) -> tuple[Candidates, Counts, Floats]:
        """Each event followed by its draws, where each such set starts, and each row's chance."""
        rows, drawn = events.repeat(controls + 1), np.ones((len(events), controls + 1), bool)
        drawn[:, 0] = False
        chance = self.redraw(rows, drawn.ravel())
        kept = np.flatnonzero(chance)
        starts = np.append(np.flatnonzero(~drawn.ravel()[kept]), len(kept))
        return rows[kept], starts, chance[kept]


@kernel(lean=True)
def draw_pairs(
    past: _Past,
    per_sender: bool,
    seen: Ids,
    drawn: Flags,
    random: Floats,
    source: Ids,
    target: Ids,
    chance: Floats,
) -> None:
    """Without `per_sender`, the chance is that of the two nodes in either order."""
    window = past.window
    for r in range(len(seen)):
        while window[3] < 2 * seen[r]:
            entry = window[3]
            past.met[past.slot[entry]] += 1
            window[3] += 1
            for w, start in enumerate((0, entry + 1 - past.recent, np.int64(past.earlier[entry]))):
                past.active[past.source[entry], w] += 1
                while window[w] < start:
                    past.active[past.source[window[w]], w] -= 1
                    window[w] += 1
        if drawn[r]:
            if not per_sender:
                source[r] = _draw_node(past, random[r, 0])
            target[r] = _draw_partner(past, source[r], random[r, 1])
        i, j = source[r], target[r]
        met = past.met[slot_of(past.table_starts, past.table, i, j)]
        of_i, of_j = _node_chance(past, i), _node_chance(past, j)
        chance[r] = _partner_chance(past, i, j, met, of_j)
        if not per_sender:
            chance[r] = of_i * chance[r] + of_j * _partner_chance(past, j, i, met, of_i)


@kernel(lean=True)
def _draw_node(past: _Past, u: float) -> int:
    way, end = int(4 * u), past.window[3]
    if way == 3 or end == 0:
        return int((4 * u - way) * len(past.active))
    return past.source[past.window[way] + int((4 * u - way) * (end - past.window[way]))]


@kernel(lean=True)
def _node_chance(past: _Past, node: int) -> float:
    total, end = 1 / len(past.active), past.window[3]
    if end == 0:
        return total
    for way in range(3):
        total += past.active[node, way] / (end - past.window[way])
    return total / 4


@kernel(lean=True)
def _draw_partner(past: _Past, node: int, u: float) -> int:
    way, degree = int(4 * u), past.active[node, 0]
    u = 4 * u - way
    if way == 0:
        return _draw_node(past, u)
    if way == 1 or degree == 0:
        size = past.n_members[node]
        return past.members[past.first_member[node] + int(u * size)] if size else node
    lag = int(u * degree) if way == 2 else _LAGS[int(u * len(_LAGS))]
    return past.own_partners[past.own_starts[node] + max(degree - 1 - lag, 0)]


@kernel(lean=True)
def _partner_chance(past: _Past, node: int, partner: int, met: int, as_node: float) -> float:
    degree, anyone = past.active[node, 0], 1 / max(past.n_members[node], 1)
    if degree == 0:
        return (as_node + 3 * anyone) / 4
    latest = 0
    for step in range(len(_LAGS) if met else 0):
        place = past.own_starts[node] + max(degree - 1 - _LAGS[step], 0)
        latest += past.own_partners[place] == partner
    return (as_node + anyone + met / degree + latest / len(_LAGS)) / 4
