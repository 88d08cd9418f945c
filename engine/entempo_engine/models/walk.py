"""The kernel that computes every motif's excitation term at every event, in linear time.

A follow-up shares a node u with its parent, so each node's events are visited in turn. A parent
between u and v gives a third node k the probability w_k / (W - w_v), under each rule's weights w.
So u keeps the decayed sum of 1 / (W - w_v) over its parents, and each partner k keeps the part to
subtract: the parents on that same pair, and those from before w_k grew.
"""

from typing import NamedTuple

import numpy as np

from entempo_engine.events.motif_names import BROADCAST, CHAIN, CONVERGENCE, REVERSE_CHAIN
from entempo_engine.models.choice import ANYONE, FIRST_MOTIF, NONE, PARTNER, RULES, STRENGTH
from entempo_engine.models.decay_grid import age
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids, Singles
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.lanes import LANES, add_product, set_product

# By u's side (0 for the source, 1 for the target) in the parent, and then in the follow-up.
# u's side in the follow-up is also the third node's part: it receives when u is the source.
MOTIF_OF_SIDES = ((BROADCAST, REVERSE_CHAIN), (CHAIN, CONVERGENCE))

_N_RULES = len(RULES)
_NEGLIGIBLE = 1e-25  # smaller values would soon be slow subnormal numbers in single precision
_COUNT, _TURNS, _BY_STRENGTH = 0, 2, 4  # the first row of each, by side


class Visits(NamedTuple):
    """Node u's events in time order are at starts[u]:starts[u + 1], as 2 * event + u's side.

    Undirected events have one side, 0.
    """

    starts: Counts
    code: Ids
    time: Floats
    other: Ids
    sides: int


class ThirdNodes(NamedTuple):
    """For each node u: how many nodes it can meet and, by part, their total popularity."""

    size: Floats
    total: Floats
    popularity: Floats


class WalkOut(NamedTuple):
    """An event is wanted if its `row` is not NONE, and a term if it is `used`.

    Terms are added to `design[row, column[term, decay]]`, unless that column is NONE. If
    `weighted` is not empty, it gets their sum with `weights` instead: first decay, and the rest.
    """

    row: Ids
    used: Flags
    column: Ids
    design: Singles
    weights: Floats
    weighted: Floats


class State(NamedTuple):
    """What node u remembers of each node k with met_by[k] = u, and of all together in `node`.

    `pair[slot_of[k]]`, as of `seen_at[k]`, has the rows _COUNT and _TURNS. Slot 0 stays empty: it
    is for pairs with no past, and those whose `last_wanted` visit is over.
    """

    beta: Floats
    node: Floats
    met_by: Ids
    last_wanted: Counts
    slot_of: Ids
    seen_at: Floats
    turns: Floats
    pair: Floats
    scratch: Floats
    total: Floats

    @classmethod
    def blank(cls, beta: Floats, n_nodes: int, slots: int) -> "State":
        return cls(
            np.pad(beta, (0, LANES - len(beta)), "edge"),
            np.empty((8, LANES)),
            np.full(n_nodes, NONE, np.int32),
            np.full(n_nodes, NONE),
            np.empty(n_nodes, np.int32),
            np.empty(n_nodes),
            np.empty(n_nodes),
            np.zeros((slots + 1, 4, LANES)),
            *np.empty((2, LANES)),
        )


@kernel(lean=True)
def walk(
    visits: Visits, first: int, last: int, third: ThirdNodes, state: State, out: WalkOut
) -> None:
    """Visit nodes first to last - 1. At each instant: read terms, add parents, count turns."""
    sides = visits.sides
    for u in range(first, last):
        begin = stop = visits.starts[u]
        for visit in range(begin, visits.starts[u + 1]):
            row = out.row[visits.code[visit] >> 1]
            if row != NONE:
                state.last_wanted[visits.other[visit]], stop = visit, visit + 1
                if len(out.weighted):
                    out.weighted[row, 0] += 0.0  # in this short loop, the cache misses overlap
                for column in range(0, out.design.shape[1], 16):
                    out.design[row, column] += np.float32(0.0)
        _clear(state.node)
        slots, now, sole, turns = 0, 0.0, NONE, 0.0
        while begin < stop:
            age(state.node, visits.time[begin] - now, state.beta, state.scratch)
            now, end, only = visits.time[begin], begin, visits.other[begin]
            while end < stop and visits.time[end] == now:
                k, code = visits.other[end], visits.code[end]
                if state.met_by[k] != u:
                    state.met_by[k], state.slot_of[k], state.turns[k] = u, 0, 0.0
                elif state.slot_of[k] and state.last_wanted[k] >= end:
                    gap = now - state.seen_at[k]
                    age(state.pair[state.slot_of[k]], gap, state.beta, state.scratch)
                state.seen_at[k], only = now, only if k == only else NONE
                if out.row[code >> 1] != NONE:
                    _read(state, third, out, u, k, code, sides)
                end += 1
            for visit in range(begin, end):
                k = visits.other[visit]
                if state.last_wanted[k] < end:
                    state.slot_of[k] = 0
                elif not state.slot_of[k]:
                    state.slot_of[k] = slots = slots + 1
                    _clear(state.pair[slots])
                _add_parent(state, third, u, k, visits.code[visit] & (sides - 1), turns)
            for visit in range(begin, end):
                k = visits.other[visit]
                if k != sole:
                    state.turns[k] += 1.0
                    turns += 1.0
                    for row in range(_TURNS, _TURNS + (sides if state.slot_of[k] else 0)):
                        add_product(state.pair[state.slot_of[k], row], 1.0, state.node[row])
            begin, sole = end, only


@kernel(lean=True)
def _clear(sums: Floats) -> None:
    for row in range(len(sums)):
        set_product(sums[row], 0.0, 0.0)


@kernel(lean=True)
def _add_parent(state: State, third: ThirdNodes, u: int, v: int, side: int, turns: float) -> None:
    node, slot = state.node, state.slot_of[v]
    add_product(node[_COUNT + side], 1.0, 1.0)
    if slot:
        add_product(state.pair[slot, _COUNT + side], 1.0, 1.0)
    if third.size[u] > 1:
        own = state.turns[v] + 1 / third.size[u]
        add_product(node[_TURNS + side], 1 / (turns + 1 - own), 1.0)
        if slot:
            add_product(state.pair[slot, _TURNS + side], own / (turns + 1 - own), 1.0)
        for part in range(2):
            others = third.total[part, u] - third.popularity[part, v]
            add_product(node[_BY_STRENGTH + 2 * side + part], 1 / others, 1.0)


@kernel(lean=True, reorder=True)
def _read(
    state: State, third: ThirdNodes, out: WalkOut, u: int, k: int, code: int, sides: int
) -> None:
    """Add an event's third-node terms at both its ends, and its own pair's at its source."""
    node, pair, value, total = state.node, state.pair[state.slot_of[k]], state.scratch, state.total
    row, part, chance = out.row[code >> 1], code & (sides - 1), sides / 2
    set_product(total, 0.0, 0.0)
    for side in range(sides):
        own, popularity = pair[_COUNT + side], third.popularity[part, k]
        if state.slot_of[k] and not code & 1:
            _record(out, row, FIRST_MOTIF + side, own, total)
        if third.size[u] <= 1:
            continue
        motif = MOTIF_OF_SIDES[side][part] - BROADCAST if sides == 2 else 0
        term = FIRST_MOTIF + sides + _N_RULES * motif
        if out.used[term + ANYONE]:
            each = chance / (third.size[u] - 1)
            set_product(value, each, node[_COUNT + side])
            add_product(value, -each, own)
            _record(out, row, term + ANYONE, value, total)
        if out.used[term + STRENGTH]:
            set_product(value, chance * popularity, node[_BY_STRENGTH + 2 * side + part])
            add_product(value, -chance * popularity / (third.total[part, u] - popularity), own)
            _record(out, row, term + STRENGTH, value, total)
        if out.used[term + PARTNER]:
            set_product(value, chance * (state.turns[k] + 1 / third.size[u]), node[_TURNS + side])
            add_product(value, -chance, pair[_TURNS + side])
            _record(out, row, term + PARTNER, value, total)
    if len(out.weighted):  # rounding can leave a term just below 0
        fading = 0.0
        for s in range(1, LANES):
            fading += total[s]
        out.weighted[row, 0] += max(total[0], 0.0)
        out.weighted[row, 1] += max(fading, 0.0)


@kernel(lean=True, reorder=True)
def _record(out: WalkOut, row: int, term: int, value: Floats, total: Floats) -> None:
    if len(out.weighted):
        add_product(total, out.weights[term], value)
    else:
        for s in range(out.column.shape[1]):
            if out.column[term, s] != NONE:
                out.design[row, out.column[term, s]] += value[s] if value[s] > _NEGLIGIBLE else 0.0
