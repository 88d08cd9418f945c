"""What a list of events says about likely third nodes: six rules, and their mixtures."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from entempo_engine.events import Events
from entempo_engine.mark_layers.weights import Listed, sums_by
from entempo_engine.model.sweep import Sweep
from entempo_engine.model.third_nodes import ThirdNodes
from entempo_engine.model.walk import Singles
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.numerics.grouping import Pairs, group_by

RULES = ("anyone", "strength", "recent", "block", "partner", "companion")
BY_STRENGTH = np.array([rule == "strength" for rule in RULES], float)

_OTHER_WAY = 0.1  # the partner weight that an event gives to its reverse pair
_MOST_COMPANIONS = 32  # for each node, which bounds the work per event
_RECENCY = 12.0  # recent activity fades by a factor e in this many parts of the span


@dataclass(frozen=True, eq=False)
class Evidence:
    """Shares of RULES give the third node's rule. The first three make up its popularity."""

    events: Events
    block: Ids

    @property
    def growth(self) -> tuple[float, float]:
        """The partner weight that an event gives to its own pair, and to the reverse."""
        return 1.0, _OTHER_WAY if self.events.directed else 1.0

    def third_nodes(self, shares: Floats) -> ThirdNodes:
        """With all that these events say, for predicting later ones."""
        third = self._without_lists(shares)
        third = replace(third, partners=self._partners) if third.partner_share else third
        return replace(third, companions=self._companions) if third.companion_share else third

    def own_pulls(self, sweep: Sweep, shares: Floats) -> Singles:
        """The pulls on these same events, where none of them vouches for its own third node.

        A parent knows only the partners from before it, and each half of the events has the
        companions of the other half. Otherwise chance meetings would pass for follow-ups.
        Two spare columns are left for the background.
        """
        events, third = self.events, self._without_lists(shares)
        pulls, rows = (
            sweep.blank(len(events), spare_columns=2),
            np.arange(len(events), dtype=np.int32),
        )
        if not third.companion_share:
            sweep.add_pulls(pulls, rows, third, self.growth)
            return pulls
        middle = events.count_until(events.time[len(events) // 2])
        halves = slice(middle), slice(middle, None)
        for half, other in (halves, halves[::-1]):
            crossed = replace(third, companions=_companions(events, other))
            sweep.add_pulls(pulls[half], rows[half], crossed, self.growth)
        return pulls

    def n_params(self, shares: Floats) -> int:
        """Free shares, a weight for each active node in each rule used, and each listed weight."""
        used = dict(zip(RULES, (shares > 0).tolist(), strict=True))
        events = self.events
        ends = [events.in_strength, events.out_strength] if events.directed else [events.strength]
        active = sum(int(np.count_nonzero(strength)) for strength in ends)
        by_node = used["strength"] + used["recent"] + used["block"]
        by_pair = used["partner"] * len(events.pairs)
        by_pair += len(self._companions.weight) // 2 if used["companion"] else 0
        return sum(used.values()) - 1 + by_node * active + by_pair

    def _without_lists(self, shares: Floats) -> ThirdNodes:
        shares = shares if self.events.n_nodes > 2 else BY_STRENGTH  # with no third node, q is 0
        popular = shares[:3] if shares[:3].any() else BY_STRENGTH[:3]
        popularity = np.einsum("r,rpn->pn", popular / popular.sum(), self._popularities)
        in_block = self._by_node(np.ones(len(self.events.pairs))) + 1
        nobody = Listed.empty(self.events.n_nodes)
        return ThirdNodes(popularity, self.block, in_block, nobody, nobody, *shares[3:].tolist())

    @cached_property
    def _popularities(self) -> Floats:
        events, pairs = self.events, self.events.pairs
        freshness = np.exp(_RECENCY * (events.time / (events.span or 1.0) - 1))
        # The root keeps one long exchange from counting as much as many partners.
        recent = self._by_node(np.sqrt(sums_by(pairs.of_event, freshness, len(pairs)))) + 0.01
        strength = self._by_node(pairs.count.astype(float)) + 1
        rules = np.array([np.ones_like(strength), strength, recent])
        return rules / rules.mean(axis=2, keepdims=True)

    @cached_property
    def _partners(self) -> Listed:
        counts, (same_way, other_way) = Listed.counts(self.events.pairs), self.growth
        either = counts.both_ways()
        own = counts.at(either.source, either.target)
        return replace(either, weight=same_way * own + other_way * (either.weight - own))

    @cached_property
    def _companions(self) -> Listed:
        return _companions(self.events, slice(None))

    def _by_node(self, of_pair: Floats) -> Floats:
        """Sums over the pairs in which a node receives, and those in which it sends."""
        pairs = self.events.pairs
        ends = (pairs.target, pairs.source)
        sums = np.array([sums_by(end, of_pair, pairs.n_nodes) for end in ends])
        return sums if self.events.directed else sums + sums[::-1]


def _companions(events: Events, part: slice) -> Listed:
    """How often two nodes came one after the other as some node's targets, or as its sources.

    A pair is kept if each of the two has the other among its most frequent.
    """
    pairs = Pairs.of(*_successive_others(events, part), events.n_nodes)
    counts = Listed.counts(pairs).both_ways()
    ranked = counts.weight[np.lexsort((-counts.weight, counts.source))]
    crowded = np.diff(counts.starts) > _MOST_COMPANIONS
    bar = np.zeros(events.n_nodes)
    bar[crowded] = ranked[counts.starts[:-1][crowded] + _MOST_COMPANIONS]
    kept = counts.weight > np.maximum(bar[counts.source], bar[counts.target])
    return counts.select(np.flatnonzero(kept))


def _successive_others(events: Events, part: slice) -> tuple[Ids, Ids]:
    """The other ends of two events in a row of one node. Simultaneous events have no order."""
    ends = np.column_stack([events.source[part], events.target[part]]).ravel()
    code, _ = group_by(ends, events.n_nodes)
    other, same_node = ends[code ^ 1], np.diff(ends[code]) == 0
    tied = same_node & (np.diff(events.time[part][code >> 1]) == 0)
    alone = ~(np.append(tied, False) | np.append(False, tied))
    follows = same_node & alone[:-1] & alone[1:] & (other[:-1] != other[1:])
    if events.directed:
        follows &= np.diff(code & 1) == 0
    return other[:-1][follows], other[1:][follows]
