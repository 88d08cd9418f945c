"""Reach: the share of ordered pairs that a path of strictly increasing times joins."""

import math

import numpy as np

from entempo_engine.events.sample import Sample
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.jit import kernel
from entempo_engine.progress import SILENT, Progress

_WORDS = 8  # of a node's set of origins, which fills one cache line
ORIGINS_AT_ONCE = 64 * _WORDS
EXACT_NODES = 4096
_EVENTS_SWEPT = 2**22  # in all the passes of an estimate, unless one pass is longer


def choose_origins(sample: Sample) -> Ids:
    """Every node that can send or, among very many, some evenly spaced by how much they do."""
    able = np.flatnonzero(sample.possible.receivers).astype(np.int32)
    if len(able) <= EXACT_NODES:
        return able
    activity = np.bincount(sample.source, minlength=sample.n_nodes)
    if not sample.directed:
        activity += np.bincount(sample.target, minlength=sample.n_nodes)
    passes = max(_EVENTS_SWEPT // max(len(sample), 1), 1)
    count = min(passes * ORIGINS_AT_ONCE, EXACT_NODES)
    ranks = (np.arange(count) + 0.5) * (len(able) / count)
    return able[np.argsort(activity[able], kind="stable")[ranks.astype(int)]]


def reach(sample: Sample, duration: float, origins: Ids, progress: Progress = SILENT) -> float:
    """The mean over consecutive spells of that duration, each of which must hold the whole path.

    What is left after the last whole spell does not count, nor does a spell that nobody watched.
    """
    length = sample.end - sample.start
    duration = min(duration, length) or math.inf

    def since(times: Floats) -> Floats:
        return sample.clock.since(sample.start, times, duration) + sample.slack

    spells = max(math.floor(since(np.array(sample.end)) / duration), 1)
    place = since(sample.time)
    stop = (
        len(place)
        if duration >= length
        else np.count_nonzero(place <= spells * duration + 2 * sample.slack)
    )
    events = sample.time[:stop], sample.source[:stop], sample.target[:stop], place[:stop]
    joined = 0
    for some in np.split(origins, range(ORIGINS_AT_ONCE, len(origins), ORIGINS_AT_ONCE)):
        progress.check()
        bit = np.full(sample.n_nodes, -1, np.int32)
        bit[some] = np.arange(len(some))
        sets = np.zeros((2, sample.n_nodes, _WORDS), np.int64)
        changed = np.full(sample.n_nodes, -1, np.int32)
        joined += _spread(*events, sample.directed, duration, spells, bit, sets, changed)
    pauses = np.array([sample.periods.stops, sample.periods.resumes])
    stops, resumes = np.clip(since(pauses) / duration, 0, spells)
    unwatched = np.maximum(np.floor(resumes) - np.ceil(stops), 0).sum()
    return joined / max(spells - unwatched, 1) / int(sample.possible.receivers[origins].sum())


@kernel
def _spread(
    time: Floats,
    source: Ids,
    target: Ids,
    place: Floats,
    directed: bool,
    duration: float,
    spells: int,
    bit: Ids,
    sets: Counts,
    changed: Ids,
) -> int:
    """The (origin, other node) pairs joined, summed over spells: R_j |= R_i at each i -> j.

    `sets[0, node]` holds the origins that have reached the node, and `sets[1, node]` those that
    had before the instant at which it `changed`. An instant is named by its first event.
    `place` is the time since the first spell began.
    """
    joined, instant, spell, spell_start = 0, 0, 0, 0
    for k in range(len(time)):
        if time[k] > time[instant]:
            instant = k
        now = min(int(place[k] / duration), spells - 1)
        if now > spell:
            spell, spell_start = now, k
        i, j = np.uint32(source[k]), np.uint32(target[k])
        for _ in range(1 if directed else 2):
            if changed[j] < spell_start:
                joined += _start_afresh(sets, j, bit[j])
            if changed[j] < instant:
                changed[j] = instant
                for word in range(_WORDS):
                    sets[1, j, word] = sets[0, j, word]
            if changed[i] >= spell_start:
                known = np.uint32(changed[i] == instant)
                for word in range(_WORDS):
                    sets[0, j, word] |= sets[known, i, word]
            elif bit[i] >= 0:
                sets[0, j, bit[i] >> 6] |= 1 << (bit[i] & 63)
            i, j = j, i
    for node in range(len(bit)):
        joined += _start_afresh(sets, np.uint32(node), bit[node])
    return joined


@kernel(lean=True)
def _start_afresh(sets: Counts, node: np.uint32, own: int) -> int:
    """Leave the node reached by itself alone, and return how many others had reached it."""
    count = 0
    if own >= 0:
        sets[0, node, own >> 6] &= ~(1 << (own & 63))
    for word in range(_WORDS):
        bits = sets[0, node, word]
        while bits:  # LLVM makes one instruction of this loop
            bits &= bits - 1
            count += 1
        sets[0, node, word] = 0
    if own >= 0:
        sets[0, node, own >> 6] = 1 << (own & 63)
    return count
