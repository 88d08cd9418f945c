"""The shuffle that permutes the start times of bursts, and moves each burst whole.

A burst is a run of events on one unordered pair with gaps of at most delta. Bursts that share an
act are one. A trade is refused if a burst would leave its observation period, or join another by
that definition. Every copy thus has the data's own bursts, and since each step is its own inverse,
the uniform distribution over such copies is kept (Metropolis et al., 1953).

Bursts trade only with others of about their size and length. Long conversations favour certain
hours, and moving them to any hour would change how often unrelated events meet by chance. So
would breaking ties: a burst that ties with another after its start trades at its exact length.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from entempo_engine.events import Events
from entempo_engine.events.sample import Sample
from entempo_engine.events.ticks import Ticks
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids
from entempo_engine.numerics.grouping import Pairs, group_by
from entempo_engine.numerics.jit import kernel
from entempo_engine.progress import SILENT, Progress
from entempo_engine.surrogates import replicate_rng
from entempo_engine.surrogates.shuffles.acts import strata_of

# A slot is a start time. Its row also has the last tick of its period, and the burst now in it.
_START, _LAST, _BURST, _LENGTH, _FIRST_CLAIM, _STOP_CLAIM = range(6)
# A claim keeps other bursts off a pair or a sender, around one tick. Claims form a chained hash.
_KEY, _OFFSET, _TICK, _NEXT = range(4)
_NONE = -1
_CELL_BITS = 3  # a hash cell is about 2^3 times as long as a claim reaches, so most lie in one
_MOST_SWEEPS = 12
_LEAST_NEWS = 0.02  # the share of events that a further sweep must be the first to move
_FEW_BURSTS = 100  # which a trial says too little about, so they get all sweeps
_MANY_TIES = 0.01
_LEAST_ALIKE = 16


class _Claims(NamedTuple):
    """Pairs have keys from 0 and reach `delta` ticks. Senders have negative keys and reach none."""

    rows: Counts
    buckets: Ids
    delta: int
    cell_bits: int


class BurstShuffle:
    """Bursts trade places within a group of possible pairs, and within one value of `strata`.

    `moved` is the share of events that a draw takes further than delta from their place.
    """

    def __init__(self, events: Events, end: float, delta: float, strata: Counts | None) -> None:
        self._sample, self.expected = Sample.between(events, 0.0, end), float(len(events))
        ticks = Ticks.of(events.time, events.clock)
        self._watched = ticks.watched(events.periods, end)
        tick, period = ticks.nearest(events.time), events.periods.number(events.time)
        reach = int(min((delta + self._sample.slack) / ticks.length, tick[-1]))
        runs = _Runs(events, tick, period, reach)
        self._burst = burst = runs.joined_by_acts()
        members, starts = group_by(burst, int(burst.max()) + 1)
        first, last = members[starts[:-1]], members[starts[1:] - 1]
        self._offset, self._size = tick - tick[first][burst], np.diff(starts)

        claimant, key = runs.claims()
        by_burst, bounds = group_by(burst[claimant], len(first))
        claimant, key = claimant[by_burst], key[by_burst]
        rows = np.column_stack([key, self._offset[claimant], tick[claimant], np.zeros_like(key)])
        buckets = np.full(2 << len(rows).bit_length(), _NONE, np.int32)
        self._claims = _Claims(rows, buckets, reach, reach.bit_length() + _CELL_BITS)
        _link(self._claims, 0, len(rows))

        length = np.where(_tie_later(burst, tick, self._offset), self._offset[last], -1)
        keys: list[np.ndarray] = [events.possible.group[events.source[first]], length]
        order, stops = strata_of(keys + ([] if strata is None else [strata[first]]))
        for trait in self._size, self._offset[last]:
            order = order[np.lexsort((trait[order], np.repeat(stops, np.diff(stops, prepend=0))))]
            stops = _classes(trait[order], stops, _LEAST_ALIKE)
        self._stops = stops
        place = tick[first], self._watched.last[period[first]]
        content = np.arange(len(first)), self._offset[last], bounds[:-1], bounds[1:]
        self._slots, self._period = np.column_stack(place + content)[order], period[first][order]
        self._sweeps, self.moved = self._trial()

    def _trial(self) -> tuple[int, float]:
        """The sweeps after which another would move few more events, and the share moved."""
        slots, claims, rng = *self._state(), replicate_rng(0, 0)
        touched, moved = np.zeros(len(slots), bool), [0.0]
        home = np.empty(len(slots), np.int64)
        home[slots[:, _BURST]] = slots[:, _START]
        while len(moved) <= _MOST_SWEEPS:
            refused = _sweep(slots, claims, self._stops, rng.random(len(slots)))
            burst = slots[:, _BURST]
            touched[burst] |= np.abs(slots[:, _START] - home[burst]) > claims.delta
            moved.append(self._size[touched].sum() / self.expected)
            news = min(moved[-1] - moved[-2], 1 - moved[-1], refused / len(slots))
            if news < _LEAST_NEWS and len(slots) > _FEW_BURSTS:
                break
        return len(moved) - 1, moved[-1]

    def _state(self) -> tuple[Counts, _Claims]:
        rows, buckets, *settings = self._claims
        return self._slots.copy(), _Claims(rows.copy(), buckets.copy(), *settings)

    def draw(self, seed: int, replicate: int = 0, progress: Progress = SILENT) -> Sample:
        rng, sample = replicate_rng(seed, replicate), self._sample
        slots, claims = self._state()
        for _ in range(self._sweeps):
            progress.check()
            _sweep(slots, claims, self._stops, rng.random(len(slots)))
        start, period = np.empty((2, len(slots)), np.int64)
        start[slots[:, _BURST]], period[slots[:, _BURST]] = slots[:, _START], self._period
        moved = self._watched.time(start[self._burst] + self._offset, period[self._burst])
        return sample.moved(moved, sample.source, sample.target)


def _tie_later(burst: Ids, tick: Counts, offset: Counts) -> Flags:
    """The bursts that share an instant with another after their start."""
    instant = np.cumsum(np.diff(tick, prepend=0) > 0)
    shared = np.zeros(instant[-1] + 1, bool)
    shared[instant[1:][(np.diff(tick) == 0) & (np.diff(burst) != 0)]] = True
    return np.bincount(burst, shared[instant] & (offset > 0)) > 0


class _Runs:
    """The runs of events on single unordered pairs. Arrays of flags are in the pairs' order."""

    def __init__(self, events: Events, tick: Counts, period: Counts, delta: int) -> None:
        ends = np.minimum(events.source, events.target), np.maximum(events.source, events.target)
        self._events, self._pairs = events, Pairs.of(*ends, events.n_nodes)
        order = self._pairs.order
        self._tick, self._delta = tick[order], delta
        self._opens = np.diff(self._tick, prepend=0) > delta
        self._opens[1:] |= np.diff(period[order]) != 0
        self._opens[self._pairs.starts[:-1]] = True
        self._tied = np.diff(tick) == 0
        self._same_act = self._tied & (np.diff(events.source) == 0) & events.directed

    def joined_by_acts(self) -> Ids:
        """Each event's burst."""
        run = np.empty(len(self._opens), np.int32)
        run[self._pairs.order] = np.cumsum(self._opens) - 1
        ends, n_runs = (run[:-1][self._same_act], run[1:][self._same_act]), int(self._opens.sum())
        links = coo_array((np.ones(len(ends[0]), bool), ends), (n_runs, n_runs))
        return connected_components(links, directed=False)[1][run]

    def claims(self) -> tuple[Ids, Counts]:
        """The events that make a claim, and their keys."""
        events, pairs = self._events, self._pairs
        claimants = pairs.order[self._outline() & self._has_rival()]
        keys = pairs.of_event[claimants].astype(np.int64)
        # Where acts hardly ever share an instant, moved ones will not either.
        if events.directed and np.mean(self._tied & ~self._same_act) > _MANY_TIES:
            acts = np.flatnonzero(np.append(True, ~self._same_act))
            return np.append(claimants, acts), np.append(keys, -1 - events.source[acts])
        return claimants, keys

    def _outline(self) -> Flags:
        """Each run's ends, and enough events between them to leave no gap above delta."""
        cell = self._tick // (self._delta + 1)
        first = self._opens | (np.diff(cell, prepend=-1) != 0)
        return first | np.append(first[1:], True)

    def _has_rival(self) -> Flags:
        runs = np.add.reduceat(self._opens, self._pairs.starts[:-1], dtype=np.int64)
        return np.repeat(runs > 1, self._pairs.count)


@kernel
def _classes(values: Counts, stops: Counts, least: int) -> Counts:
    """Cuts each stratum's ascending values, between unequal ones, into runs of `least` or more."""
    cuts, found, opening = np.empty(len(values), np.int64), 0, 0
    for stop in stops:
        for k in range(opening + 1, stop + 1):
            if k == stop or (min(k - opening, stop - k) >= least and values[k] > values[k - 1]):
                cuts[found], found, opening = k, found + 1, k
    return cuts[:found]


@kernel
def _sweep(slots: Counts, claims: _Claims, stops: Counts, chance: Floats) -> int:
    """Fisher-Yates in each stratum, but for the trades that are refused, which are counted."""
    k, refused = 0, 0
    for stop in stops:
        while k < stop:
            j = k + int(chance[k] * (stop - k))
            if j != k:
                fits = _fits(slots, k, j) and _fits(slots, j, k)
                refused += not (fits and _trade(slots, claims, k, j))
            k += 1
    return refused


@kernel(lean=True)
def _fits(slots: Counts, burst_at: int, slot: int) -> bool:
    return slots[slot, _START] + slots[burst_at, _LENGTH] <= slots[slot, _LAST]


@kernel(lean=True)
def _trade(slots: Counts, claims: _Claims, k: int, j: int) -> bool:
    one = slots[k, _FIRST_CLAIM], slots[k, _STOP_CLAIM]
    other = slots[j, _FIRST_CLAIM], slots[j, _STOP_CLAIM]
    _unlink(claims, *one)
    _unlink(claims, *other)
    if _place(claims, one[0], one[1], slots[j, _START]):
        if _place(claims, other[0], other[1], slots[k, _START]):
            for column in range(_BURST, slots.shape[1]):
                slots[k, column], slots[j, column] = slots[j, column], slots[k, column]
            return True
        _unlink(claims, *one)
    _put(claims, one[0], one[1], slots[k, _START])
    _put(claims, other[0], other[1], slots[j, _START])
    return False


@kernel(lean=True)
def _place(claims: _Claims, first: int, stop: int, start: int) -> bool:
    """Put a burst's claims at this start, unless one of them meets another burst's."""
    rows = claims.rows
    for claim in range(first, stop):
        key, tick = rows[claim, _KEY], start + rows[claim, _OFFSET]
        reach = claims.delta if key >= 0 else 0
        for cell in range(_cell(claims, key, tick - reach), _cell(claims, key, tick + reach) + 1):
            rival = claims.buckets[_bucket(claims, key, cell)]
            while rival != _NONE:
                if rows[rival, _KEY] == key and abs(rows[rival, _TICK] - tick) <= reach:
                    return False
                rival = rows[rival, _NEXT]
    _put(claims, first, stop, start)
    return True


@kernel(lean=True)
def _put(claims: _Claims, first: int, stop: int, start: int) -> None:
    for claim in range(first, stop):
        claims.rows[claim, _TICK] = start + claims.rows[claim, _OFFSET]
    _push(claims, first, stop)


@kernel
def _link(claims: _Claims, first: int, stop: int) -> None:
    _push(claims, first, stop)


@kernel(lean=True)
def _push(claims: _Claims, first: int, stop: int) -> None:
    for claim in range(first, stop):
        bucket = _bucket_of(claims, claim)
        claims.rows[claim, _NEXT], claims.buckets[bucket] = claims.buckets[bucket], claim


@kernel(lean=True)
def _unlink(claims: _Claims, first: int, stop: int) -> None:
    rows = claims.rows
    for claim in range(first, stop):
        bucket = _bucket_of(claims, claim)
        before = claims.buckets[bucket]
        if before == claim:
            claims.buckets[bucket] = rows[claim, _NEXT]
            continue
        while rows[before, _NEXT] != claim:
            before = rows[before, _NEXT]
        rows[before, _NEXT] = rows[claim, _NEXT]


@kernel(lean=True)
def _cell(claims: _Claims, key: int, tick: int) -> int:
    return tick >> claims.cell_bits if key >= 0 else tick


@kernel(lean=True)
def _bucket(claims: _Claims, key: int, cell: int) -> int:
    mixed = (key * 0x2545F4914F6CDD1D + cell) * 0x1B03738712FAD5C9
    return (mixed >> 31) & (len(claims.buckets) - 1)


@kernel(lean=True)
def _bucket_of(claims: _Claims, claim: int) -> int:
    key = claims.rows[claim, _KEY]
    return _bucket(claims, key, _cell(claims, key, claims.rows[claim, _TICK]))
