"""The kernel that finds every motif's pull on every event, in linear time.

A follow-up shares a node u with its parent, so each node's events are walked in turn. A parent
between u and v gives a third node k the chance w_k / (W - w_v), under each rule's weights w. So
u keeps the decayed sum of 1 / (W - w_v) over its parents, and each node k that u has met keeps
what must come off it: the parents on that same pair, and those from before w_k grew.
"""

from typing import NamedTuple

import numpy as np

from entempo_engine.events.motif_names import BROADCAST, CHAIN, CONVERGENCE, REVERSE_CHAIN
from entempo_engine.model.choice import ANYONE, FIRST_MOTIF, NONE, PARTNER, RULES, STRENGTH
from entempo_engine.model.ladder import age, dot
from entempo_engine.numerics.arrays import Counts, Floats, Ids, Singles
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.lanes import LANES, add_product, set_product

# By u's side (0 for the source, 1 for the target) in the parent, and then in the follow-up.
# u's side in the follow-up is also the third node's part: it receives when u is the source.
MOTIF_OF_SIDES = ((BROADCAST, REVERSE_CHAIN), (CHAIN, CONVERGENCE))

_N_RULES = len(RULES)
_NEGLIGIBLE = 1e-25  # smaller pulls would soon be slow subnormal numbers in single precision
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


class Candidates(NamedTuple):
    """For each node u: how many nodes it can meet and, by part, their total popularity."""

    size: Floats
    total: Floats
    popularity: Floats


class Output(NamedTuple):
    """An event is wanted if its `row` is not NONE.

    `pulls[row, term]` gains the pulls if it has room. If not, `weighted[row]` gains two sums of
    them: of the first decay's times `lasting`, and of all times `weights`.
    """

    row: Ids
    pulls: Singles
    lasting: Floats
    weights: Floats
    weighted: Floats


class State(NamedTuple):
    """What node u remembers. A node k with met_by[k] = u is kept in slot_of[k].

    `pair[slot]`, as of `seen_at[slot]`, has the rows _COUNT and _TURNS. `node` has all three.
    """

    beta: Floats
    node: Floats
    met_by: Ids
    slot_of: Ids
    pair: Floats
    seen_at: Floats
    turns: Floats
    scratch: Floats

    @classmethod
    def blank(cls, beta: Floats, n_nodes: int, slots: int) -> "State":
        beta = np.pad(beta, (0, LANES - len(beta)), "edge")
        others = np.full(n_nodes, NONE, np.int32), np.empty(n_nodes, np.int32)
        met = np.empty((slots, 4, LANES)), np.empty(slots), np.empty(slots)
        return cls(beta, np.empty((8, LANES)), *others, *met, np.empty(LANES))


@kernel(lean=True, reorder=True)
def walk(
    visits: Visits, first: int, last: int, third: Candidates, state: State, out: Output
) -> None:
    """Walk nodes first to last - 1. At each instant: read all pulls, add parents, count turns."""
    sides = visits.sides
    for u in range(first, last):
        _clear(state.node)
        n_met, now, sole, turns = 0, 0.0, NONE, 0.0
        begin, stop = visits.starts[u], visits.starts[u + 1]
        while begin < stop:
            age(state.node, visits.time[begin] - now, state.beta, state.scratch)
            now, end, only = visits.time[begin], begin, visits.other[begin]
            while end < stop and visits.time[end] == now:
                k, code = visits.other[end], visits.code[end]
                if state.met_by[k] != u:
                    state.met_by[k], state.slot_of[k] = u, n_met
                    state.seen_at[n_met], state.turns[n_met] = now, 0.0
                    _clear(state.pair[n_met])
                    n_met += 1
                slot = state.slot_of[k]
                age(state.pair[slot], now - state.seen_at[slot], state.beta, state.scratch)
                state.seen_at[slot], only = now, only if k == only else NONE
                if out.row[code >> 1] != NONE:
                    _read(state, third, out, u, k, code, sides)
                end += 1
            for visit in range(begin, end):
                side = visits.code[visit] & (sides - 1)
                _add_parent(state, third, u, visits.other[visit], side, turns)
            for visit in range(begin, end):
                if visits.other[visit] != sole:
                    slot = state.slot_of[visits.other[visit]]
                    state.turns[slot] += 1.0
                    turns += 1.0
                    for side in range(sides):
                        add_product(state.pair[slot, _TURNS + side], 1.0, state.node[_TURNS + side])
            begin, sole = end, only


@kernel(lean=True)
def _clear(sums: Floats) -> None:
    for row in range(len(sums)):
        set_product(sums[row], 0.0, 0.0)


@kernel(lean=True)
def _add_parent(state: State, third: Candidates, u: int, v: int, side: int, turns: float) -> None:
    node, pair = state.node, state.pair[state.slot_of[v]]
    add_product(node[_COUNT + side], 1.0, 1.0)
    add_product(pair[_COUNT + side], 1.0, 1.0)
    if third.size[u] > 1:
        own = state.turns[state.slot_of[v]] + 1 / third.size[u]
        add_product(node[_TURNS + side], 1 / (turns + 1 - own), 1.0)
        add_product(pair[_TURNS + side], own / (turns + 1 - own), 1.0)
        for part in range(2):
            others = third.total[part, u] - third.popularity[part, v]
            add_product(node[_BY_STRENGTH + 2 * side + part], 1 / others, 1.0)


@kernel(lean=True)
def _read(
    state: State, third: Candidates, out: Output, u: int, k: int, code: int, sides: int
) -> None:
    """An event gets the pulls through both its ends, and its own pair's through its source."""
    node, pair, pull = state.node, state.pair[state.slot_of[k]], state.scratch
    row, part, chance = out.row[code >> 1], code & (sides - 1), sides / 2
    for side in range(sides):
        if not code & 1:
            _credit(out, row, FIRST_MOTIF + side, 1.0, pair[_COUNT + side])
        if third.size[u] <= 1:
            continue
        motif = MOTIF_OF_SIDES[side][part] - BROADCAST if sides == 2 else 0
        term, popularity = FIRST_MOTIF + sides + _N_RULES * motif, third.popularity[part, k]
        set_product(pull, 1.0, node[_COUNT + side])
        add_product(pull, -1.0, pair[_COUNT + side])
        _credit(out, row, term + ANYONE, chance / (third.size[u] - 1), pull)
        set_product(pull, 1.0, node[_BY_STRENGTH + 2 * side + part])
        add_product(pull, -1 / (third.total[part, u] - popularity), pair[_COUNT + side])
        _credit(out, row, term + STRENGTH, chance * popularity, pull)
        set_product(pull, state.turns[state.slot_of[k]] + 1 / third.size[u], node[_TURNS + side])
        add_product(pull, -1.0, pair[_TURNS + side])
        _credit(out, row, term + PARTNER, chance, pull)


@kernel(lean=True, reorder=True)
def _credit(out: Output, row: int, term: int, chance: float, pull: Floats) -> None:
    """Rounding can leave a pull just below 0."""
    if len(out.pulls):
        for s in range(out.pulls.shape[2]):
            out.pulls[row, term, s] += chance * pull[s] if pull[s] > _NEGLIGIBLE else 0.0
    else:
        out.weighted[row, 0] += chance * max(out.lasting[term] * pull[0], 0.0)
        out.weighted[row, 1] += chance * max(dot(out.weights[term], pull), 0.0)
