"""Exact draws of pairs in constant time, from alias tables. The kernels suit other kernels."""

from typing import NamedTuple

import numpy as np

from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.jit import kernel


class MarkSampler(NamedTuple):
    """Alias tables laid end to end, with table t at starts[t]:starts[t + 1].

    Among N nodes, table i < N holds node i's listed targets and table N the senders. Block b has
    three, from N + 1 + 3b: its members, its members but `heaviest[b]`, and the other blocks.
    `cuts[i]` splits [0, 1) among node i's listed targets, own block, other blocks and anyone.
    `receivers[i]` says where in `grouped` its possible receivers start, and how many they are.
    """

    directed: bool
    bipartite: bool
    cuts: Floats
    block: Ids
    heaviest: Ids
    starts: Counts
    keep: Floats
    choices: Ids
    grouped: Ids
    receivers: Ids


@kernel
def alias_tables(starts: Counts, values: Ids, weights: Floats) -> tuple[Floats, Ids]:
    """Vose's method. Slot s gives choices[s, 0] with probability keep[s], else choices[s, 1]."""
    keep = np.zeros(len(values))
    choices = np.empty((len(values), 2), np.int32)
    waiting = np.empty(len(values), np.int32)
    for table in range(len(starts) - 1):
        first, end = starts[table], starts[table + 1]
        total = 0.0
        for slot in range(first, end):
            total += weights[slot]
        # Underfull slots stack up from the table's start, and the rest down from its end.
        low, high = first, end
        for slot in range(first, end):
            keep[slot] = weights[slot] / total * (end - first)
            choices[slot, 0] = choices[slot, 1] = values[slot]
            if keep[slot] < 1.0:
                waiting[low] = slot
                low += 1
            else:
                high -= 1
                waiting[high] = slot
        while low > first and high < end:
            light, heavy = waiting[low - 1], waiting[high]
            choices[light, 1] = values[heavy]
            keep[heavy] -= 1.0 - keep[light]
            if keep[heavy] < 1.0:
                waiting[low - 1] = heavy
                high += 1
            else:
                low -= 1
    return keep, choices


@kernel
def draw_marks(
    sampler: MarkSampler, rng: np.random.Generator, source: Ids, target: Ids, joint: bool
) -> None:
    """Fill in each target with probability p_j|source, after drawing the sources too if `joint`.

    Each step runs over the whole batch (about a thousand suits the cache), so that its memory
    reads overlap. Undirected pairs come out with source < target.
    """
    n_nodes, size = len(sampler.block), len(source)
    table, uniform = np.empty(size, np.int32), np.empty(size)
    waiting, leaving = np.empty(size, np.int32), np.empty(size, np.int32)
    n_waiting = n_leaving = np.int64(0)
    if joint:
        for k in range(size):
            table[k], waiting[k] = n_nodes, k
        _draw(sampler, rng, table, waiting[:size], uniform, source)

    for k in range(size):
        uniform[k] = rng.random()
    for k in range(size):
        i, part = np.uint32(source[k]), uniform[k]
        if part >= sampler.cuts[i, 2]:
            slot = sampler.receivers[i, 0] + int(rng.random() * sampler.receivers[i, 1])
            passes_itself = not sampler.bipartite and sampler.grouped[slot] >= i
            target[k] = sampler.grouped[slot + passes_itself]
            continue
        block, leaves = np.uint32(sampler.block[i]), part >= sampler.cuts[i, 1]
        of_block = n_nodes + 1 + 3 * block + max(2 * leaves, i == sampler.heaviest[block])
        table[k] = i if part < sampler.cuts[i, 0] else of_block
        waiting[n_waiting] = leaving[n_leaving] = k
        n_waiting += 1
        n_leaving += leaves
    _draw(sampler, rng, table, leaving[:n_leaving], uniform, target)
    for k in leaving[:n_leaving]:
        table[k] = n_nodes + 1 + 3 * target[k]

    # The source holds at most half of any table that it is in, so each round settles half or more.
    while n_waiting:
        tried, n_waiting = waiting[:n_waiting], np.int64(0)
        _draw(sampler, rng, table, tried, uniform, target)
        for k in tried:
            waiting[n_waiting] = k
            n_waiting += target[k] == source[k]
    if not sampler.directed:
        for k in range(size):
            source[k], target[k] = min(source[k], target[k]), max(source[k], target[k])


@kernel(lean=True)
def _draw(
    sampler: MarkSampler,
    rng: np.random.Generator,
    table: Ids,
    which: Ids,
    uniform: Floats,
    drawn: Ids,
) -> None:
    """For each k in `which`, set drawn[k] to a draw from table[k]."""
    starts, keep, choices = sampler.starts, sampler.keep, sampler.choices
    for row in range(len(which)):
        own = np.uint32(table[np.uint32(which[row])])
        spot = rng.random() * (starts[own + 1] - starts[own])
        slot = starts[own] + int(spot)
        drawn[np.uint32(which[row])], uniform[row] = slot, spot - int(spot)
    for row in range(len(which)):
        k = np.uint32(which[row])
        slot = np.uint32(drawn[k])
        drawn[k] = choices[slot, np.uint8(uniform[row] >= keep[slot])]
