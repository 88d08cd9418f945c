"""The kernels that draw from a choice: a term by its total, a parent by its age, then a pair."""

from typing import NamedTuple

import numpy as np

from entempo_engine.events.motif_names import BROADCAST, CHAIN, REPETITION, REVERSE_CHAIN
from entempo_engine.mark_layers.draws import MarkSampler, draw_marks
from entempo_engine.models.choice import FIRST_MOTIF, MARKS, NONE, PARTNER, STRENGTH, UNIFORM
from entempo_engine.models.decay_grid import age, dot
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.lanes import LANES, add_product, set_product
from entempo_engine.numerics.vector_math import decay

OUT, IN, TURNS = range(3)  # a node's lists of events: list `kind` of node u is 3 u + kind
EVERYONE, _STEADY = 2, 3  # with OUT and IN, the rows of decayed counts that a term may use

_SAME_TERM = 40
_PATIENCE = 120  # draws that hit a pair already in the instant, before the marks take over
_MOST_TRIES = 10_000
_BATCH = 256


class PartialLog(NamedTuple):
    """The first `known` events have their pairs. The others are to get theirs, or their targets."""

    time: Floats
    source: Ids
    target: Ids
    duplicate: Flags
    known: int
    senders_given: bool


class Law(NamedTuple):
    """By term. Given the sender, a term has `share[sender]` of the excitation of its `parents`."""

    weights: Floats
    beta: Floats
    motif: Ids
    rule: Ids
    parents: Counts
    share: Floats
    directed: bool


class Nodes(NamedTuple):
    """Group g is members[starts[g]:starts[g + 1]]. `reach` has the running sums along `members`
    of ones, and of the popularity for each part. `candidates` counts whom a node can meet."""

    group: Ids
    members: Ids
    position: Ids
    starts: Counts
    reach: Floats
    candidates: Floats


class ParentLists(NamedTuple):
    """List l is entries[lists[l, 0]:][:lists[l, 1]], and the last row of `lists` has the room used.

    `sums[2 u + side]` is a decayed count as of `when`, and the last one is everyone's. `sole[u]`
    has u's only partner at its previous instant and at its latest, and where that one began.
    `taken` is a hash table of the events in the current instant.
    """

    lists: Counts
    entries: Ids
    sums: Floats
    when: Floats
    sole: Ids
    taken: Ids
    scratch: Floats

    @classmethod
    def blank(cls, log: PartialLog, n_nodes: int) -> "ParentLists":
        counted = 1 + 2 * n_nodes * log.senders_given
        instants = np.flatnonzero(np.diff(log.time, prepend=-np.inf, append=np.inf))
        return cls(
            np.zeros((3 * n_nodes + 1, 2), np.int64),
            np.empty(8 * (1 + log.senders_given) * len(log.time), np.int32),
            np.zeros((counted, LANES)),
            np.zeros(counted),
            np.full((n_nodes, 3), NONE, np.int32),
            np.full(2 * np.diff(instants).max(initial=0) + 1, NONE, np.int32),
            np.zeros((7, 2 * LANES)),
        )


@kernel
def choose(
    log: PartialLog,
    first: int,
    stop: int,
    law: Law,
    nodes: Nodes,
    samplers: tuple[MarkSampler, MarkSampler],
    memory: ParentLists,
    rng: np.random.Generator,
) -> int:
    """Whole instants, from event `first` to about `stop`. Gives the next event."""
    time, source, target = log.time, log.source, log.target
    fresh, left = np.empty((2, 2, _BATCH), np.int32), np.zeros(2, np.int64)
    while first < min(stop, len(time)):
        end = first + 1
        while end < len(time) and time[end] == time[first]:
            end += 1
        for k in range(max(first, log.known), end):
            if log.duplicate[k]:
                source[k], target[k] = source[k - 1], target[k - 1]
                continue
            if log.senders_given or k == max(first, log.known):
                _weigh(log, k, first, law, memory)
            refusals, term = 0, NONE
            for tries in range(_MOST_TRIES):
                # A pair that is taken gives way to another of its term, so terms keep their shares.
                if term == NONE or refusals % _SAME_TERM == 0:
                    term = _pick(memory.scratch[4], len(law.motif), rng.random())
                if term == NONE or refusals > 2 * _PATIENCE or 2 * tries > _MOST_TRIES:
                    term = UNIFORM
                elif refusals > _PATIENCE and memory.scratch[4, MARKS] > 0:
                    term = MARKS
                if term < FIRST_MOTIF:
                    if not left[term]:
                        left[term] = size = 1 if log.senders_given else _BATCH
                        ends = fresh[term, 0, :size], fresh[term, 1, :size]
                        ends[0][0] = source[k]
                        draw_marks(samplers[term], rng, ends[0], ends[1], not log.senders_given)
                    left[term] -= 1
                    source[k], target[k] = fresh[term, 0, left[term]], fresh[term, 1, left[term]]
                elif not _follow(log, k, first, term, law, nodes, memory, rng):
                    term = NONE
                    continue
                if end == first + 1 or _take(log, k, first, law.directed, memory.taken):
                    break
                refusals += 1
        for k in range(first, end):
            _remember(log, k, first, law, memory)
        first = end
    return first


@kernel(lean=True)
def _weigh(log: PartialLog, k: int, first: int, law: Law, memory: ParentLists) -> None:
    """Scratch rows 0 to 3 get the decayed counts at event k, and row 4 each term's total."""
    counts, sender = memory.scratch, log.source[k]
    for row in range(OUT if log.senders_given else EVERYONE, EVERYONE + 1):
        own = len(memory.when) - 1 if row == EVERYONE else 2 * sender + row
        _catch_up(memory, own, log.time[k], law.beta)
        set_product(counts[row], 1.0, memory.sums[own])
        counts[row, 0] /= max(first, 1)
    set_product(counts[_STEADY], 1.0, counts[EVERYONE])
    counts[_STEADY, 0] = 1.0
    for term in range(len(law.motif)):
        share = law.share[sender, term] if log.senders_given else 1.0
        counts[4, term] = share * dot(law.weights[term], counts[_parents(log, law, term)])


@kernel(lean=True)
def _parents(log: PartialLog, law: Law, term: int) -> int:
    if term < FIRST_MOTIF:
        return _STEADY
    return law.parents[term] if log.senders_given else EVERYONE


@kernel(lean=True)
def _catch_up(memory: ParentLists, row: int, now: float, beta: Floats) -> None:
    age(memory.sums[row : row + 1], now - memory.when[row], beta, memory.scratch[6])
    memory.when[row] = now


@kernel(lean=True)
def _pick(weights: Floats, size: int, uniform: float) -> int:
    """An index drawn in proportion to its weight, or NONE if all are 0."""
    total, picked = 0.0, NONE
    for n in range(size):
        total += weights[n]
    point = uniform * total
    for n in range(size):
        if weights[n] > 0:
            picked, point = n, point - weights[n]
            if point < 0:
                break
    return picked


@kernel(lean=True)
def _follow(
    log: PartialLog, k: int, first: int, term: int, law: Law, nodes: Nodes, memory: ParentLists,
    rng: np.random.Generator,
) -> bool:  # fmt: skip
    """Make event k a follow-up by this term, unless the parent that is drawn can have none."""
    row, by_decay, sender = _parents(log, law, term), memory.scratch[5], log.source[k]
    set_product(by_decay, law.weights[term], memory.scratch[row])
    beta = law.beta[_pick(by_decay, len(law.beta), rng.random())]
    start, size = NONE, first
    if row != EVERYONE:
        start, size = memory.lists[3 * sender + row, 0], memory.lists[3 * sender + row, 1]
    parent, motif = _parent(log.time, memory, start, size, beta, rng), law.motif[term]
    u, v = log.source[parent], log.target[parent]
    if motif not in (REPETITION, BROADCAST, REVERSE_CHAIN):
        u, v = v, u
    third_sends = motif >= BROADCAST and motif not in (BROADCAST, CHAIN)
    if motif < BROADCAST:
        other = v
    elif nodes.candidates[u] <= 1:
        return False
    elif third_sends and log.senders_given:
        other = sender
        if sender in (u, v) or nodes.group[other] != nodes.group[v]:
            return False
    else:
        other = NONE
        if law.rule[term] == PARTNER:
            other = _partner(log, memory, parent, u, v, nodes.candidates[u], rng)
        reach = nodes.reach[1 + third_sends if law.rule[term] == STRENGTH else 0]
        while (other == NONE) | (other == u) | (other == v):  # only rounding can give u or v
            other = _stranger(nodes, reach, u, v, rng.random())
    log.source[k], log.target[k] = (other, u) if third_sends else (u, other)
    return True


@kernel(lean=True)
def _parent(
    time: Floats, memory: ParentLists, start: int, size: int, beta: float, rng: np.random.Generator
) -> int:
    """One of a list's events, or of all if `start` is NONE, by exp(-beta age).

    By rejection: going back from the latest, the events fall in runs of 1, 2, 4, ..., and the
    latest of each bounds its run. By Cauchy's condensation, half or more of the tries succeed.
    """
    entries, bounds, runs = memory.entries, memory.scratch[5], 0
    latest = time[_entry(entries, start, size - 1)]
    while 1 << runs <= size:
        length = 1 << runs
        height = decay(beta * (latest - time[_entry(entries, start, size - length)]))
        bounds[runs], runs = height * min(length, size + 1 - length), runs + 1
        if height * size < 1e-12:
            break
    while True:
        run = _pick(bounds, runs, rng.random())
        length = min(1 << run, size + 1 - (1 << run))
        event = _entry(entries, start, size - (1 << run) - int(rng.random() * length))
        if run == 0 or rng.random() * bounds[run] < length * decay(beta * (latest - time[event])):
            return event


@kernel(lean=True)
def _entry(entries: Ids, start: int, position: int) -> int:
    return position if start == NONE else entries[start + position]


@kernel(lean=True)
def _partner(
    log: PartialLog, memory: ParentLists, parent: int, u: int, v: int, candidates: float,
    rng: np.random.Generator,
) -> int:  # fmt: skip
    """A node other than v to which u turned before the parent, or NONE for the one spare turn."""
    start, low, high = memory.lists[3 * u + TURNS, 0], 0, memory.lists[3 * u + TURNS, 1]
    while low < high:
        middle = (low + high) >> 1
        earlier = log.time[memory.entries[start + middle]] < log.time[parent]
        low, high = (middle + 1, high) if earlier else (low, middle)
    while True:
        point = rng.random() * (low + 1 - 1 / candidates)
        if point >= low:
            return NONE
        event = memory.entries[start + int(point)]
        other = log.source[event] + log.target[event] - u
        if other != v:
            return other


@kernel(lean=True)
def _stranger(nodes: Nodes, reach: Floats, u: int, v: int, uniform: float) -> int:
    """A node of v's group by its weight in `reach`, stepping over u and v."""
    low, end = nodes.starts[nodes.group[v]], nodes.starts[nodes.group[v] + 1]
    a, b = nodes.position[v], nodes.position[u if nodes.group[u] == nodes.group[v] else v]
    a, b = min(a, b), max(a, b)
    weight_a, weight_b = reach[a + 1] - reach[a], (a != b) * (reach[b + 1] - reach[b])
    point = reach[low] + uniform * (reach[end] - reach[low] - weight_a - weight_b)
    point += weight_a * (point >= reach[a])
    point += weight_b * (point >= reach[b])
    while end - low > 1:
        middle = (low + end) >> 1
        low, end = (middle, end) if reach[middle] <= point else (low, middle)
    return nodes.members[low]


@kernel(lean=True)
def _take(log: PartialLog, k: int, first: int, directed: bool, taken: Ids) -> bool:
    """Enter event k's pair among those of its instant, unless it is there."""
    i, j = log.source[k], log.target[k]
    slot = (min(i, j) * 2654435761 + max(i, j) * 40503) % len(taken)
    while taken[slot] >= first:
        a, b = log.source[taken[slot]], log.target[taken[slot]]
        if (a == i and b == j) or (not directed and a == j and b == i):
            return False
        slot = (slot + 1) % len(taken)
    taken[slot] = k
    return True


@kernel(lean=True)
def _remember(log: PartialLog, k: int, first: int, law: Law, memory: ParentLists) -> None:
    everyone, sole = len(memory.when) - 1, memory.sole
    _catch_up(memory, everyone, log.time[k], law.beta)
    add_product(memory.sums[everyone], 1.0, 1.0)
    for side in range(2):
        u, v = (log.target[k], log.source[k]) if side else (log.source[k], log.target[k])
        if sole[u, 2] != first:
            sole[u, 0], sole[u, 1], sole[u, 2] = sole[u, 1], v, first
        elif sole[u, 1] != v:
            sole[u, 1] = NONE
        if sole[u, 0] != v:
            _append(memory, 3 * u + TURNS, k)
        if log.senders_given:
            _append(memory, 3 * u + side, k)
            _catch_up(memory, 2 * u + side, log.time[k], law.beta)
            add_product(memory.sums[2 * u + side], 1.0, 1.0)


@kernel(lean=True)
def _append(memory: ParentLists, which: int, event: int) -> None:
    """Append to a list, doubling its capacity when its size is a power of two."""
    lists, entries = memory.lists, memory.entries
    start, size, free = lists[which, 0], lists[which, 1], lists[-1, 0]
    if not size & (size - 1):
        for n in range(size):
            entries[free + n] = entries[start + n]
        lists[which, 0], lists[-1, 0] = free, free + max(2 * size, 1)
    entries[lists[which, 0] + size], lists[which, 1] = event, size + 1
