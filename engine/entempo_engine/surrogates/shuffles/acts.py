"""Shuffles that deal the acts anew to the instants at which acts happened.

An act is all events of one *owner* at one instant: a sender or, without direction, a pair. Acts
trade places only with acts of their own size, and never join another of their owner's. All such
arrangements are equally likely when pairs are independent of times, so the test is exact on tied
data too. A free permutation is not: it moves the ties, and merges acts.
"""

import math
from dataclasses import replace

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.sample import Sample
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.jit import kernel
from entempo_engine.progress import SILENT, Progress
from entempo_engine.surrogates import replicate_rng

# A place's row: the first event and owner of the act now in it, and its instant's hash buckets.
_ACT, _OWNER, _FIRST_BUCKET, _BUCKETS = range(4)
_NONE = -1
_LEFT_IN_PLACE = 0.01  # the share of acts that refused swaps may leave where they were
_MOST_SWEEPS = 12
_UNSEEN_REFUSALS = 5  # that a trial on few acts may have missed by luck


class ActShuffle:
    """Acts trade places within a group of possible pairs, and within one value of `strata`."""

    def __init__(self, events: Events, end: float, strata: Counts | Ids | None = None) -> None:
        self._sample, self.expected = Sample.between(events, 0.0, end), float(len(events))
        self._ends = np.column_stack([events.source, events.target])
        owner = events.source if events.directed else events.pairs.of_event
        first, size, places = _find_acts(events.time, owner)
        keys: list[np.ndarray] = [size, events.possible.group[events.source[first]]]
        keys += [] if strata is None else [strata[first]]
        order, self._stops = strata_of(keys)
        self._first, self._size, self._places = first[order], size[order], places[order]
        self._chains = np.full((2, len(first)), _NONE, np.int32)
        self._sweeps = 1
        self._by_owner: tuple[Counts, Counts] | None = None
        if places[:, _BUCKETS].max() > 1:
            _link_all(self._places, self._chains)
            self._plan_sweeps()

    def _plan_sweeps(self) -> None:
        """The number of sweeps, from a trial's rejection rate. If high, owners are shuffled too."""
        chance = replicate_rng(0, 0).random(len(self._places))
        count = _sweep(self._places.copy(), self._chains.copy(), self._stops, chance)
        refused = (count + _UNSEEN_REFUSALS) / (len(chance) + _UNSEEN_REFUSALS)
        if refused**_MOST_SWEEPS > _LEFT_IN_PLACE:
            stratum = np.repeat(self._stops, np.diff(self._stops, prepend=0))
            self._sweeps, self._by_owner = (
                _MOST_SWEEPS,
                strata_of([self._places[:, _OWNER], stratum]),
            )
        else:
            self._sweeps = math.ceil(math.log(_LEFT_IN_PLACE, refused))

    def draw(self, seed: int, replicate: int = 0, progress: Progress = SILENT) -> Sample:
        rng = replicate_rng(seed, replicate)
        places, chains = self._places.copy(), self._chains.copy()
        if self._by_owner is not None:
            order, stops = self._by_owner
            own = places[order]
            _sweep(own, chains, stops, rng.random(len(own)))
            places[order] = own
        for _ in range(self._sweeps):
            progress.check()
            _sweep(places, chains, self._stops, rng.random(len(places)))
        source, target = np.empty((2, len(self._sample)), np.int32)
        _deal(places, self._first, self._size, self._ends, source, target)
        if details := self._sample.details:
            old, own = np.empty((2, len(source)), np.int32), np.arange(len(source), dtype=np.int32)
            _deal(places, self._first, self._size, np.column_stack([own, own]), *old)
            details = details[old[0]]
        return replace(self._sample, source=source, target=target, details=details)


def strata_of(keys: list[np.ndarray]) -> tuple[Counts, Counts]:
    """An order that brings equal keys together, and where each run of them stops."""
    order = np.lexsort(keys)
    changes = np.logical_or.reduce([np.diff(key[order]) != 0 for key in keys])
    return order, np.append(np.flatnonzero(changes) + 1, len(order))


@kernel
def _find_acts(time: Floats, owner: Ids) -> tuple[Ids, Ids, Ids]:
    """Each act's first event, size and place. An instant has a bucket for each of its acts."""
    size, places = np.zeros(len(time), np.int32), np.empty((len(time), 4), np.int32)
    first = np.empty(len(time), np.int32)
    acts, opening = 0, 0
    for k in range(len(time)):
        later = k == 0 or time[k] > time[k - 1]
        if later:
            opening = acts
        if later or owner[k] != owner[k - 1]:
            first[acts] = places[acts, _ACT] = k
            places[acts, _OWNER], places[acts, _FIRST_BUCKET] = owner[k], opening
            acts += 1
            places[opening, _BUCKETS] = acts - opening
        size[acts - 1] += 1
    for act in range(acts):
        places[act, _BUCKETS] = places[places[act, _FIRST_BUCKET], _BUCKETS]
    return first[:acts], size[:acts], places[:acts]


@kernel
def _sweep(places: Ids, chains: Ids, stops: Counts, chance: Floats) -> int:
    """Fisher-Yates in each stratum, but for swaps that would merge two acts, which are counted.

    Every step is its own inverse, so the uniform distribution is kept (Metropolis et al., 1953).
    """
    refused, k = 0, 0
    for stop in stops:
        while k < stop:
            j = k + int(chance[k] * (stop - k))
            one, other = places[k, _OWNER], places[j, _OWNER]
            if places[k, _BUCKETS] + places[j, _BUCKETS] == 2 or one == other:
                _trade(places, k, j)
            elif places[k, _FIRST_BUCKET] != places[j, _FIRST_BUCKET] and (
                _holds(places, chains, k, other) or _holds(places, chains, j, one)
            ):
                refused += 1
            else:
                _unlink(places, chains, k)
                _unlink(places, chains, j)
                _trade(places, k, j)
                _link(places, chains, k)
                _link(places, chains, j)
            k += 1
    return refused


@kernel(lean=True)
def _trade(places: Ids, k: int, j: int) -> None:
    places[k, _ACT], places[j, _ACT] = places[j, _ACT], places[k, _ACT]
    places[k, _OWNER], places[j, _OWNER] = places[j, _OWNER], places[k, _OWNER]


# Who acts in an instant is a chained hash set, so that a crowded instant costs no more than others.
# chains[0, bucket] is a bucket's first place, and chains[1, place] the next. Lone acts stay out.


@kernel(lean=True)
def _bucket(places: Ids, place: int, owner: int) -> int:
    scattered = (np.int64(owner) * 2654435761) & 0xFFFFFFFF
    return places[place, _FIRST_BUCKET] + ((scattered * places[place, _BUCKETS]) >> 32)


@kernel(lean=True)
def _holds(places: Ids, chains: Ids, place: int, owner: int) -> bool:
    if places[place, _BUCKETS] == 1:
        return False
    other = chains[0, _bucket(places, place, owner)]
    while other != _NONE and places[other, _OWNER] != owner:
        other = chains[1, other]
    return other != _NONE


@kernel(lean=True)
def _link(places: Ids, chains: Ids, place: int) -> None:
    if places[place, _BUCKETS] > 1:
        bucket = _bucket(places, place, places[place, _OWNER])
        chains[1, place], chains[0, bucket] = chains[0, bucket], place


@kernel(lean=True)
def _unlink(places: Ids, chains: Ids, place: int) -> None:
    if places[place, _BUCKETS] > 1:
        row, cell = 0, _bucket(places, place, places[place, _OWNER])
        while chains[row, cell] != place:
            row, cell = 1, chains[row, cell]
        chains[row, cell] = chains[1, place]


@kernel
def _link_all(places: Ids, chains: Ids) -> None:
    for place in range(len(places)):
        _link(places, chains, place)


@kernel
def _deal(places: Ids, first: Ids, size: Ids, ends: Ids, source: Ids, target: Ids) -> None:
    for place in range(len(places)):
        for k in range(size[place]):
            old, new = np.uint32(places[place, _ACT] + k), np.uint32(first[place] + k)
            source[new], target[new] = ends[old, 0], ends[old, 1]
