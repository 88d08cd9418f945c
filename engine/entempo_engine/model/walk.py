"""The kernel of a sweep: the pull of all strictly earlier events on each event, in linear time.

    pull[n, m, s] = sum over t_k < t_n of exp(-beta_s (t_n - t_k)) q_m(pair of n | event k)

A follow-up shares a node u with its parent, so each node's events are walked in turn. With
q(k) = f_0 p_k + f_1 b_k + f_2 w_uk + f_3 c_vk, node u keeps decayed sums of its parents' first
three factors. Each node k that u has met keeps what must come off them: the parents on that same
pair, which leave k out. The last term is summed over k's few companions v.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from entempo_engine.events.motif_names import (
    BROADCAST,
    CHAIN,
    CONVERGENCE,
    RECIPROCITY,
    REPETITION,
    REVERSE_CHAIN,
    SHARED_NODE,
)
from entempo_engine.model.third_nodes import Weights, rule_factors
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.lanes import LANES, add_product, fade
from entempo_engine.numerics.vector_math import decay

Singles = NDArray[np.float32]

# By u's side (0 for the source, 1 for the target) in the parent, and then in the follow-up.
# u's side in the follow-up is also the third node's part: k receives when u is the source.
MOTIF_OF_SIDES = ((BROADCAST, REVERSE_CHAIN), (CHAIN, CONVERGENCE))

_NEGLIGIBLE = 1e-30  # smaller pulls would be slow subnormal numbers in single precision
_OWN = 4


class Visits(NamedTuple):
    """Node u's events in time order are at starts[u]:starts[u + 1], as 2 * event + u's side.

    Undirected events have one side, 0.
    """

    starts: Counts
    code: Ids
    time: Floats
    other: Ids
    sides: int


class Ties(NamedTuple):
    """For each visit of the walked nodes: w_uk at first, by part, and C without u.

    Each event adds `same_way` to the partner weight of its pair and `other_way` to the reverse.
    """

    partner: Floats
    companions: Floats
    same_way: float
    other_way: float


class Output(NamedTuple):
    """`excitation[n]` gains sum of pull * `height`; `pulls[row[n]]` gains pull if row[n] >= 0."""

    height: Floats
    excitation: Floats
    row: Ids
    pulls: Singles


class State(NamedTuple):
    """What node u remembers, by decay. A node k with met_by[k] = u is kept in slot_of[k].

    `sums` has row 3 * (2 * side + part) + rule. `off[slot]`, as of `seen_at[slot]`, has row
    2 * side + part for what comes off, and row _OWN + side for the pair's decayed count.
    """

    beta: Floats
    sums: Floats
    partner_total: Floats
    met_by: Ids
    slot_of: Ids
    off: Floats
    seen_at: Floats
    partner: Floats
    companions: Floats
    factor: Floats
    pull: Floats

    @classmethod
    def blank(cls, beta: Floats, n_nodes: int, slots: int) -> "State":
        beta = np.pad(beta, (0, LANES - len(beta)), "edge")
        node = np.empty((12, LANES)), np.empty(2)
        others = np.full(n_nodes, -1, np.int32), np.empty(n_nodes, np.int32)
        met = np.empty((slots, 6, LANES)), np.empty(slots), np.empty((slots, 2)), np.empty(slots)
        return cls(beta, *node, *others, *met, np.empty(LANES), np.empty((2, LANES)))


@kernel(lean=True, reorder=True)
def walk(
    visits: Visits, first: int, last: int, weights: Weights, ties: Ties, state: State, out: Output
) -> None:
    """Walk nodes first to last - 1, each as far as its last wanted event.

    At each instant: read all pulls, add parents, grow weights.
    """
    starts, sides = visits.starts, visits.sides
    for u in range(first, last):
        _clear(state.sums)
        for part in range(2):
            state.partner_total[part] = weights.partner_total[part, u]
        n_met, now, begin = 0, 0.0, starts[u]
        stop = starts[u + 1]
        while stop > begin and not _is_wanted(out, visits.code[stop - 1]):
            stop -= 1
        while begin < stop:
            _fade(state, state.sums, visits.time[begin] - now)
            now, end = visits.time[begin], begin
            while end < starts[u + 1] and visits.time[end] == now:
                k, code = visits.other[end], visits.code[end]
                if state.met_by[k] != u:
                    state.met_by[k], state.slot_of[k], state.seen_at[n_met] = u, n_met, now
                    for part in range(2):
                        state.partner[n_met, part] = ties.partner[part, end - starts[first]]
                    state.companions[n_met] = ties.companions[end - starts[first]]
                    _clear(state.off[n_met])
                    n_met += 1
                _catch_up(state, k, now)
                if _is_wanted(out, code):
                    _read_third_node(state, weights, u, k, code & (sides - 1), sides, now)
                    _credit_all(state, out, k, code, sides)
                end += 1
            for visit in range(begin, end):
                side = visits.code[visit] & (sides - 1)
                _add_parent(state, weights, u, visits.other[visit], side, sides)
            for visit in range(begin, end if ties.same_way else begin):
                _grow(state, ties, visits.other[visit], visits.code[visit] & (sides - 1), sides)
            begin = end


@kernel(lean=True)
def _is_wanted(out: Output, code: int) -> bool:
    return len(out.excitation) > 0 or out.row[code >> 1] >= 0


@kernel(lean=True)
def _clear(sums: Floats) -> None:
    for row in range(sums.shape[0]):
        for s in range(LANES):
            sums[row, s] = 0.0


@kernel(lean=True, reorder=True)
def _fade(state: State, sums: Floats, gap: float) -> None:
    if gap > 0.0:
        for s in range(len(state.beta)):
            state.factor[s] = decay(state.beta[s] * gap)
        for row in range(len(sums)):
            fade(sums[row], state.factor)


@kernel(lean=True)
def _catch_up(state: State, k: int, now: float) -> None:
    slot = state.slot_of[k]
    _fade(state, state.off[slot], now - state.seen_at[slot])
    state.seen_at[slot] = now


@kernel(lean=True)
def _node_weights(weights: Weights, part: int, u: int, k: int) -> tuple[float, float]:
    """p_k, and b_k if k is in u's block."""
    same_block = weights.block[k] == weights.block[u]
    return weights.popularity[part, k], weights.in_block[part, k] if same_block else 0.0


@kernel(lean=True)
def _read_third_node(
    state: State, weights: Weights, u: int, k: int, part: int, sides: int, now: float
) -> None:
    """Set pull[side]: how u's parents of that side pull k in as their third node."""
    sums, off, pull, slot = state.sums, state.off, state.pull, state.slot_of[k]
    p, b = _node_weights(weights, part, u, k)
    _clear(pull)
    for side in range(sides):
        row = 2 * side + part
        add_product(pull[side], p, sums[3 * row])
        add_product(pull[side], b, sums[3 * row + 1])
        add_product(pull[side], state.partner[slot, part], sums[3 * row + 2])
        add_product(pull[side], -1.0, off[slot, row])
    for entry in range(weights.companion_starts[k], weights.companion_starts[k + 1]):
        v = weights.companion[entry]
        if state.met_by[v] == u:
            _catch_up(state, v, now)
            slot = state.slot_of[v]
            q = weights.companion_share * weights.companion_weight[entry]
            q /= state.companions[slot] + 1.0
            for side in range(sides):
                add_product(pull[side], q, off[slot, _OWN + side])


@kernel(lean=True)
def _credit_all(state: State, out: Output, k: int, code: int, sides: int) -> None:
    """An event gets the pulls through both its ends, and its own pair's through its source."""
    for side in range(sides):
        if sides == 2:
            _credit(out, code >> 1, MOTIF_OF_SIDES[side][code & 1], 1.0, state.pull[side])
        else:  # either end of the parent is kept with probability 1/2
            _credit(out, code >> 1, SHARED_NODE, 0.5, state.pull[side])
        if not code & 1:
            own = state.off[state.slot_of[k], _OWN + side]
            _credit(out, code >> 1, RECIPROCITY if side else REPETITION, 1.0, own)


@kernel(lean=True)
def _credit(out: Output, event: int, motif: int, chance: float, pull: Floats) -> None:
    row, decays = out.row[event], out.height.shape[1]
    if row >= 0:
        pulls = out.pulls[row, motif * decays :]
        for s in range(decays):
            pulls[s] += chance * pull[s] if pull[s] > _NEGLIGIBLE else 0.0
    if len(out.excitation):
        total = 0.0
        for s in range(decays):
            total += (pull[s] if pull[s] > _NEGLIGIBLE else 0.0) * out.height[motif, s]
        out.excitation[event] += chance * total


@kernel(lean=True)
def _add_parent(state: State, weights: Weights, u: int, v: int, side: int, sides: int) -> None:
    sums, off, slot = state.sums, state.off, state.slot_of[v]
    for part in range(sides):
        row, w = 2 * side + part, state.partner[slot, part]
        f = rule_factors(weights, part, u, v, state.partner_total[part] - w, state.companions[slot])
        p, b = _node_weights(weights, part, u, v)
        for rule in range(3):
            add_product(sums[3 * row + rule], f[rule], 1.0)
        add_product(off[slot, row], f[0] * p + f[1] * b + f[2] * w, 1.0)
    add_product(off[slot, _OWN + side], 1.0, 1.0)


@kernel(lean=True)
def _grow(state: State, ties: Ties, k: int, side: int, sides: int) -> None:
    """Raise w_uk. The parents so far chose with the old weight, so for them the gain comes off."""
    slot = state.slot_of[k]
    for part in range(sides):
        gain = ties.same_way if part == side else ties.other_way
        state.partner[slot, part] += gain
        state.partner_total[part] += gain
        for row in (part, 2 + part):
            add_product(state.off[slot, row], gain, state.sums[3 * row + 2])
