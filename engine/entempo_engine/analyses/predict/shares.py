"""Each pair's share of the coming events, as a finite mixture.

An event repeats a pair, or answers one, in proportion to its decayed events or spells at some half-
life. Or it joins any two nodes that can meet, by their decayed activity. Or it brings in one or two
newcomers. Every term is a distribution, so the weights sum to 1, and so do the shares.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from entempo_engine.analyses.predict.memory import NODE_HALF_LIVES, PAIR_HALF_LIVES
from entempo_engine.events import Events
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.numerics.arrays import Flags, Floats, Ids
from entempo_engine.numerics.grouping import NOBODY

_OF_PAIR = 2 * len(PAIR_HALF_LIVES)
_OF_NODES = len(NODE_HALF_LIVES) + 1
REPEATS, ANSWERS = slice(0, _OF_PAIR), slice(_OF_PAIR, 2 * _OF_PAIR)
CHANCE = slice(2 * _OF_PAIR, 2 * _OF_PAIR + _OF_NODES)
ONE_NEWCOMER, TWO_NEWCOMERS, N_TERMS = range(CHANCE.stop, CHANCE.stop + 3)

_EM_STEPS = 60
_PSEUDOCOUNT = 2.0  # spread over the terms, which keeps every weight above 0


class ListedPairs(NamedTuple):
    """Pairs, and where the past's pairs list each of them and its reverse, or NOBODY."""

    source: Ids
    target: Ids
    own: Ids
    reverse: Ids

    @classmethod
    def among(cls, past: Events, source: Ids, target: Ids) -> "ListedPairs":
        own = past.pairs.find(source, target)
        reverse = past.pairs.find(target, source) if has_replies(past) else own
        return cls(source, target, own, reverse)


def has_replies(events: Events) -> bool:
    """Without direction a pair is its own reverse, and in two-mode data nobody can answer."""
    return events.directed and not events.possible.bipartite


@dataclass(frozen=True, eq=False)
class Activity:
    """The terms that need no pair's own past, from `Memory.of_nodes`."""

    counts: Floats
    possible: PossiblePairs

    @cached_property
    def either(self) -> Floats:
        """[half-life, node]."""
        return self.counts.sum(axis=0)

    @cached_property
    def sides(self) -> tuple[Floats, Floats]:
        """[term, node] for sources and for targets. The last term lets any known node be either."""
        ends = self.counts if self.possible.directed else (self.either, self.either)
        return np.vstack([ends[0], self.either[-1]]), np.vstack([ends[1], self.either[-1]])

    @cached_property
    def known(self) -> Flags:
        return self.either[-1] > 0

    @cached_property
    def hosts(self) -> Floats:
        """The distribution of a newcomer's partner."""
        return self.either[1] / self.either[1].sum()

    @cached_property
    def totals(self) -> Floats:
        return np.maximum(self.sent().sum(axis=1), np.finfo(float).tiny)

    def sent(self, among: Flags | bool = True) -> Floats:
        """[term, node]: x_i y_j, summed over the j that i can reach, with both `among` these."""
        x, y = (side * among for side in self.sides)
        possible = self.possible
        reached = possible.reach[possible.group]
        by_group = np.array([np.bincount(possible.group, row, possible.n_groups) for row in y])
        others = by_group[:, reached] - (0.0 if possible.bipartite else y)
        return x * np.maximum(others, 0.0) * (reached != NOBODY)

    def received(self) -> Floats:
        (x, y), possible = self.sides, self.possible
        reached = possible.reach[possible.group] + 1
        by_group = np.array([np.bincount(reached, row, possible.n_groups + 1) for row in x])
        return y * np.maximum(by_group[:, possible.group + 1] - (0 if possible.bipartite else x), 0)

    def chance(self, source: Ids, target: Ids) -> Floats:
        """[term, pair]."""
        x, y = self.sides
        ways = 1 if self.possible.directed else 2
        return ways * x[:, source] * y[:, target] / self.totals[:, None]

    def share_of(self, wanted: Flags, of_wanted: Floats, weights: Floats) -> float:
        """Of the events that involve a wanted node. `of_wanted` is their part of each pair term."""
        chance = 1 - self.sent(~wanted).sum(axis=1) / self.totals
        share = (weights[REPEATS] + weights[ANSWERS]) @ of_wanted + weights[CHANCE] @ chance
        return max(float(share + weights[ONE_NEWCOMER] * self.hosts[wanted].sum()), 0.0)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The decayed counts of pairs and nodes at one cut."""

    pairs: Floats
    nodes: Activity

    @cached_property
    def totals(self) -> Floats:
        return self.pairs @ np.ones(self.pairs.shape[1])

    def counts(self, listed: ListedPairs) -> Floats:
        """[the pair's own and then its reverse's faded counts, pair]."""
        return np.vstack([self.pairs[:, at] * (at != NOBODY) for at in listed[2:]])

    def terms(self, listed: ListedPairs) -> Floats:
        """[term, pair]: each term's probability of an event on the pair."""
        nodes, source, target = self.nodes, listed.source, listed.target
        newcomers = 2 - nodes.known[source].astype(int) - nodes.known[target]
        return np.vstack(
            [
                self.counts(listed) / np.tile(self.totals, 2)[:, None],
                nodes.chance(source, target),
                (nodes.hosts[source] + nodes.hosts[target]) * (newcomers == 1),
                newcomers == 2,
            ]
        )

    def of_past_pairs(self, weights: Floats) -> Floats:
        """The share that each pair of the past gives to itself and to its reverse."""
        return (weights[REPEATS] + weights[ANSWERS]) / self.totals @ self.pairs

    def of_nodes(self, past: Events, weights: Floats) -> Floats:
        """The share of events that involve each node."""
        nodes, by_pair = self.nodes, self.of_past_pairs(weights)
        shares = weights[CHANCE] / nodes.totals @ (nodes.sent() + nodes.received())
        for end in past.pairs.source, past.pairs.target:
            shares += np.bincount(end, by_pair, past.n_nodes)
        return shares + weights[ONE_NEWCOMER] * nodes.hosts


def fit_weights(terms: Floats, sample_weight: Floats) -> Floats:
    """Mixture weights by EM from uniform ones, given [term, event] probabilities.

    It stops early, since neighbouring half-lives are nearly collinear.
    """
    weights = np.full(N_TERMS, 1 / N_TERMS)
    for _ in range(_EM_STEPS):
        explained = weights * (terms @ (sample_weight / np.maximum(weights @ terms, 1e-100)))
        weights = (explained + _PSEUDOCOUNT / N_TERMS) / (explained.sum() + _PSEUDOCOUNT)
    return weights
