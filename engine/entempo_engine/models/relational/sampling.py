"""Draws the non-events that an event is compared with, and knows each one's chance.

Among many nodes, a uniform draw is almost never a repeat or a reply, so it cannot tell how rare
those are among non-events, and their effects come out infinite. These draws favour what events
are like. Dividing by their chance keeps the likelihood exact (McFadden, 1978).

A draw takes a node, and then a partner for it. The node is an end of an earlier event, of a recent
one, of one at the previous instant, or anyone at risk. The partner is drawn in one of those four
ways too, or is one of the node's earlier partners, its latest, or one of those just before. Earlier
events are those since the groups at risk last changed.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from entempo_engine.models.relational.candidates import Candidates, partner_groups
from entempo_engine.models.relational.history import History
from entempo_engine.models.relational.pair_slots import slot_of
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids
from entempo_engine.numerics.jit import kernel

_EVER, _RECENT, _PREVIOUS, _ANYONE, _MET, _LATEST, _LATELY = range(7)
# How often each way to the node goes with each way to its partner. Estimates are nearest to the
# exact ones where the draws resemble the model, so every kind of effect has a way of its own.
_MIX = np.array(
    [
        [3, 0, 1, 2, 4, 3, 1],
        [0, 1, 0, 1, 0, 2, 1],
        [0, 0, 0, 1, 0, 2, 1],
        [0, 0, 0, 7, 0, 1, 1],
    ]
)
_NODE_WAY, _PARTNER_WAY = np.divmod(np.repeat(np.arange(_MIX.size), _MIX.ravel()), _MIX.shape[1])
_SHARES = _MIX / _MIX.sum()
_LAGS = np.array([1, 1, 2, 2, 3, 4, 5, 7])  # equally likely steps back among a node's own events

_ByWay = tuple[float, float, float, float]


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
    degree: Ids
    active: Ids  # by node and window: ever, recently, at the previous instant
    window: Counts  # where each window starts, and last where all end


class Sampler:
    """One sweep, so it must be given candidates in their order in time."""

    def __init__(self, history: History, per_sender: bool, rng: np.random.Generator) -> None:
        both, self._possible = history.both_ways, history.study.events.possible
        self._per_sender, self._rng = per_sender, rng
        self._at_risk = at_risk = history.study.at_risk
        self._nodes = lru_cache(1)(at_risk.nodes)
        self._since = 2 * np.append(0, np.searchsorted(history.study.events.time, at_risk.changes))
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
            np.zeros(history.n_nodes, np.int32),
            np.zeros((history.n_nodes, 3), np.int32),
            np.zeros(4, np.int64),
        )

    def redraw(self, rows: Candidates, drawn: Flags) -> Floats:
        """Replace the pairs of the `drawn` rows, and give every row's chance of being drawn.

        A draw can miss the pairs at risk. Its chance is given as 0, and it must be left out.
        """
        possible, source, target = self._possible, rows.source, rows.target
        chance, random = np.empty(len(rows)), self._rng.random((len(rows), 2))
        for stage, run in self._at_risk.runs(rows.time):
            nodes = self._nodes(stage)
            asked = rows.seen[run], drawn[run], random[run]
            found = source[run], target[run], chance[run]
            draw_pairs(self._past, nodes, self._since[stage], self._per_sender, *asked, *found)
            if len(nodes) < possible.n_nodes:
                chance[run] *= np.isin(source[run], nodes)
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
    nodes: Ids,
    since: int,
    per_sender: bool,
    seen: Ids,
    drawn: Flags,
    random: Floats,
    source: Ids,
    target: Ids,
    chance: Floats,
) -> None:
    """Without `per_sender`, the chance is that of the two nodes in either order.

    `nodes` have been those at risk from the entry `since` on.
    """
    window = past.window
    for r in range(len(seen)):
        while window[3] < 2 * seen[r]:
            entry = window[3]
            past.met[past.slot[entry]] += 1
            past.degree[past.source[entry]] += 1
            window[3] += 1
            for w, start in enumerate((0, entry + 1 - past.recent, np.int64(past.earlier[entry]))):
                past.active[past.source[entry], w] += 1
                while window[w] < start:
                    past.active[past.source[window[w]], w] -= 1
                    window[w] += 1
        while window[_EVER] < min(since, window[3]):
            past.active[past.source[window[_EVER]], _EVER] -= 1
            window[_EVER] += 1
        if drawn[r]:
            mix = int(random[r, 0] * len(_NODE_WAY))
            if not per_sender:
                u = random[r, 0] * len(_NODE_WAY) - mix
                source[r] = _draw_node(past, nodes, _NODE_WAY[mix], u)
            target[r] = _draw_partner(past, nodes, source[r], _PARTNER_WAY[mix], random[r, 1])
        i, j = source[r], target[r]
        met = past.met[slot_of(past.table_starts, past.table, i, j)]
        of_i, of_j = _node_chances(past, len(nodes), i), _node_chances(past, len(nodes), j)
        if per_sender:
            chance[r] = _pair_chance(past, i, j, met, (1.0, 1.0, 1.0, 1.0), of_j)
        else:
            chance[r] = _pair_chance(past, i, j, met, of_i, of_j)
            chance[r] += _pair_chance(past, j, i, met, of_j, of_i)


@kernel(lean=True)
def _draw_node(past: _Past, nodes: Ids, way: int, u: float) -> int:
    end = past.window[3]
    if way == _ANYONE or end == past.window[_EVER]:
        return nodes[int(u * len(nodes))]
    return past.source[past.window[way] + int(u * (end - past.window[way]))]


@kernel(lean=True)
def _draw_partner(past: _Past, nodes: Ids, node: int, way: int, u: float) -> int:
    degree = past.degree[node]
    if way < _ANYONE:
        return _draw_node(past, nodes, way, u)
    if way == _ANYONE or degree == 0:
        size = past.n_members[node]
        return past.members[past.first_member[node] + int(u * size)] if size else node
    lag = int(u * degree) if way == _MET else 0 if way == _LATEST else _LAGS[int(u * len(_LAGS))]
    return _partner_before(past, node, lag)


@kernel(lean=True)
def _partner_before(past: _Past, node: int, lag: int) -> int:
    return past.own_partners[past.own_starts[node] + max(past.degree[node] - 1 - lag, 0)]


@kernel(lean=True)
def _node_chances(past: _Past, n_nodes: int, node: int) -> _ByWay:
    anyone, end, count = 1 / n_nodes, past.window[3], past.active[node]
    ever = end - past.window[_EVER]
    if ever == 0:
        return anyone, anyone, anyone, anyone
    recent, previous = end - past.window[_RECENT], end - past.window[_PREVIOUS]
    return count[_EVER] / ever, count[_RECENT] / recent, count[_PREVIOUS] / previous, anyone


@kernel(lean=True)
def _pair_chance(
    past: _Past, node: int, partner: int, met: int, of_node: _ByWay, of_partner: _ByWay
) -> float:
    degree, anyone = past.degree[node], 1 / max(past.n_members[node], 1)
    earlier = latest = lately = 0.0 if degree else anyone
    if met:
        earlier, latest = met / degree, 1.0 * (_partner_before(past, node, 0) == partner)
        for step in range(len(_LAGS)):
            lately += (_partner_before(past, node, _LAGS[step]) == partner) / len(_LAGS)
    given, total = (
        (of_partner[0], of_partner[1], of_partner[2], anyone, earlier, latest, lately),
        0.0,
    )
    for way in range(len(of_node)):
        for other in range(len(given)):
            total += _SHARES[way, other] * of_node[way] * given[other]
    return total
