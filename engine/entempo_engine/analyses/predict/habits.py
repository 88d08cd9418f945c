"""Fits the pairs' shares and meeting probabilities on the last few training windows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from entempo_engine.analyses.predict.meeting import EARLY, Meeting, describe
from entempo_engine.analyses.predict.memory import DecayedCounts
from entempo_engine.analyses.predict.question import LikelyPairs
from entempo_engine.analyses.predict.shares import (
    ANSWERS,
    N_TERMS,
    REPEATS,
    Activity,
    ListedPairs,
    Snapshot,
    fit_weights,
    has_replies,
)
from entempo_engine.events import Events
from entempo_engine.mark_layers.ranking import largest
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids
from entempo_engine.numerics.grouping import pair_ends, pair_keys
from entempo_engine.progress import Progress

_WINDOWS = 6
_DISCOUNT = 0.8  # a training window's sample weight, relative to the next one's
_LEAST_STRIDE = 100
_EVENTS_IN_WINDOW = 3000
_PAIRS_IN_WINDOW = 2000
_SHORTLIST = 2000  # pairs beyond twice those asked for, whose probability is worked out


class _Window(NamedTuple):
    """One stride: its events' mixture terms, and some pairs' features at its start and outcomes."""

    event_terms: Floats
    event_weight: Floats
    pair_terms: Floats
    features: Floats
    met: Flags
    met_early: Flags
    pair_weight: Floats


@dataclass(frozen=True, eq=False)
class Habits:
    """The fitted mixture `weights` and `meeting` regression, and the decayed counts `now`."""

    memory: DecayedCounts
    now: Snapshot
    weights: Floats
    meeting: Meeting

    @classmethod
    def learn(cls, past: Events, volume: float, progress: Progress) -> "Habits":
        """A stride is the expected `volume`, if that leaves both it and the past enough events."""
        stride = max(1, int(min(max(volume, _LEAST_STRIDE), len(past) / (_WINDOWS + 2))))
        marks = np.maximum(len(past) - stride * np.arange(_WINDOWS + 1), 1)
        cuts = np.unique(np.searchsorted(past.time, past.time[marks - 1], "right"))
        memory, windows = DecayedCounts(past, stride), []
        steps = zip(memory.of_pairs(cuts), memory.of_nodes(cuts), strict=True)
        for k, (pairs, nodes) in enumerate(steps):
            progress.step("Learning who meets whom", k / len(cuts))
            now = Snapshot(pairs, Activity(nodes, past.possible))
            coming = slice(cuts[k], cuts[min(k + 1, len(cuts) - 1)])
            windows.append(_window(past, now, coming, _DISCOUNT ** (len(cuts) - k - 2)))
        seen = _Window(*(np.concatenate(parts, axis=-1) for parts in zip(*windows, strict=True)))
        weights = fit_weights(seen.event_terms, seen.event_weight)
        if not has_replies(past):
            weights[REPEATS] += weights[ANSWERS]
            weights[ANSWERS] = 0.0
        meeting = Meeting.fit(stride * weights @ seen.pair_terms, *seen[3:])
        return cls(memory, now, weights, meeting)

    def likely_pairs(self, wanted: Flags, top: int, volume: float, volumes: Floats) -> LikelyPairs:
        """The `top` pairs likeliest to meet. `volumes` are equally likely, with mean `volume`."""
        past, stride = self.memory.past, self.memory.stride
        ends = _shortlist(past, self.now, self.weights, wanted, 2 * top + _SHORTLIST)
        listed = ListedPairs.among(past, *ends)
        shares = self.weights @ self.now.terms(listed)
        features = describe(self.now, listed)
        chance = self.meeting.probability(stride * shares, features, volumes / stride)
        chance = np.minimum(chance, volume * shares)
        best = largest(chance, top)
        best = best[chance[best] > 0]
        return LikelyPairs(ends[0][best], ends[1][best], volume * shares[best], chance[best])

    def shares_of(self, wanted: Flags, cuts: Counts) -> Floats:
        """The share that the wanted nodes' events would have been given after so many events."""
        memory, past = self.memory, self.memory.past
        involved = (wanted[past.source] | wanted[past.target]).astype(np.int32)
        ascending, back = np.unique(cuts, return_inverse=True)
        steps = zip(
            memory.of_groups(involved, 2, ascending), memory.of_nodes(ascending), strict=True
        )
        shares = [
            Activity(nodes, past.possible).share_of(wanted, two[:, 1] / two.sum(1), self.weights)
            for two, nodes in steps
        ]
        return np.array(shares)[back]


def _window(past: Events, now: Snapshot, coming: slice, sample_weight: float) -> _Window:
    size = coming.stop - coming.start
    events = coming.start + _spaced(size, _EVENTS_IN_WINDOW)
    sample = ListedPairs.among(past, past.source[events], past.target[events])
    source, target = past.source[:0], past.target[:0]
    if size:
        even = np.full(N_TERMS, 1 / N_TERMS)
        source, target = _shortlist(past, now, even, np.ones(past.n_nodes, bool), _PAIRS_IN_WINDOW)
    listed = ListedPairs.among(past, source, target)

    def met(stop: int) -> Flags:
        meets = np.zeros(len(past.pairs) + 1, bool)  # the last place is NOBODY's
        meets[past.pairs.of_event[coming.start : stop]] = True
        return meets[listed.own]

    return _Window(
        now.terms(sample),
        np.full(len(events), sample_weight),
        now.terms(listed),
        describe(now, listed),
        met(coming.stop),
        met(coming.start + round(EARLY * size)),
        np.full(len(source), sample_weight),
    )


def _spaced(size: int, most: int) -> Counts:
    count = min(size, most)
    return np.arange(count) * size // max(count, 1)


def _shortlist(
    past: Events, now: Snapshot, weights: Floats, wanted: Flags, count: int
) -> tuple[Ids, Ids]:
    """Possible pairs with a wanted node: the strongest of the past, a spread of its others, the
    reverses of the strongest, and those between the busiest nodes."""
    pairs, possible = past.pairs, past.possible
    strength = now.of_past_pairs(weights)
    if not wanted.all():
        strength *= wanted[pairs.source] | wanted[pairs.target]
    seen = np.flatnonzero(strength)
    strongest = seen[largest(strength[seen], count)]
    chosen = np.append(strongest, seen[_spaced(len(seen), count // 4)])

    busy = now.nodes.either[1] + 1e-9 * now.nodes.either[-1]
    sides = [
        busy * (possible.receivers > 0),
        busy * ((possible.receivers == 0) | (not possible.bipartite)),
    ]
    ends = [(pairs.source[chosen], pairs.target[chosen])]
    ends.append((pairs.target[strongest], pairs.source[strongest]))
    for side in (0, 1):
        own = largest(sides[side] * wanted, min(int(count**0.5 / 2), int(wanted.sum())))
        others = largest(sides[1 - side], count // 2 // len(own))
        grid = np.repeat(own, len(others)), np.tile(others, len(own))
        ends.append((grid[side], grid[1 - side]))
    source, target = (np.concatenate(end).astype(np.int32) for end in zip(*ends, strict=True))
    source, target = possible.canonical(source, target)
    kept = possible.allows(source, target) & now.nodes.known[source] & now.nodes.known[target]
    kept &= wanted[source] | wanted[target]
    return pair_ends(np.unique(pair_keys(source[kept], target[kept])))
