"""Who joins in: the third node k of a follow-up that keeps node u and leaves out node v.

Four rules are mixed. k is drawn from everyone by popularity, from u's block, from u's partners or
from v's companions, always without u and v. Each of the last three holds one more unit of weight
that falls back on popularity, so it also works where it has nobody to offer:

    q(k) = rest p_k / P + block_share b_k / (B + 1) + partner_share w_uk / (W + 1)
           + companion_share c_vk / (C + 1)

P, B, W and C sum each rule's weights without u and v, and `rest` makes q sum to one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from entempo_engine.mark_layers.weights import Listed
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.grouping import group_by
from entempo_engine.numerics.jit import kernel

RECEIVES, SENDS = 0, 1  # the third node's part in the follow-up


class Weights(NamedTuple):
    """`ThirdNodes` for kernels. Arrays of two dimensions have one row for each part."""

    popularity: Floats
    popularity_total: Floats
    block: Ids
    in_block: Floats
    block_total: Floats
    partner_total: Floats
    companion_starts: Counts
    companion: Ids
    companion_weight: Floats
    block_share: float
    partner_share: float
    companion_share: float


class ThirdNodeSampler(NamedTuple):
    """Tables laid end to end, each sorted by node. Entry e spans reach[e]:reach[e + 1].

    A part's tables are everyone, each node's partners, its companions, and each block's members.
    """

    block_share: float
    partner_share: float
    companion_share: float
    block: Ids
    starts: Counts
    nodes: Ids
    reach: Floats


@dataclass(frozen=True, eq=False)
class ThirdNodes:
    """`popularity` (positive) and `in_block` are indexed by [part, node].

    `partners` weighs a -> b for both parts. `companions` is symmetric, as is everything for
    undirected events.
    """

    popularity: Floats
    block: Ids
    in_block: Floats
    partners: Listed
    companions: Listed
    block_share: float = 0.0
    partner_share: float = 0.0
    companion_share: float = 0.0

    @classmethod
    def by_weight(cls, receiving: ArrayLike, sending: ArrayLike) -> "ThirdNodes":
        """By popularity alone."""
        popularity = np.array([receiving, sending], float)
        n_nodes = popularity.shape[1]
        nobody = Listed.empty(n_nodes)
        return cls(popularity, np.zeros(n_nodes, np.int32), popularity, nobody, nobody)

    @classmethod
    def uniform(cls, n_nodes: int) -> "ThirdNodes":
        return cls.by_weight(np.ones(n_nodes), np.ones(n_nodes))

    @cached_property
    def weights(self) -> Weights:
        return Weights(
            self.popularity,
            self.popularity.sum(axis=1),
            self.block,
            self.in_block,
            np.array([np.bincount(self.block, row) for row in self.in_block]),
            np.array([self.partners.row_sums, self.partners.column_sums], float),
            self.companions.starts,
            self.companions.target,
            self.companions.weight,
            *self._shares,
        )

    @property
    def _shares(self) -> tuple[float, float, float]:
        return float(self.block_share), float(self.partner_share), float(self.companion_share)

    def partner_weight(self, part: int, kept: Ids, third: Ids) -> Floats:
        return self.partners.at(kept, third) if part == RECEIVES else self.partners.at(third, kept)

    def other_companions(self, kept: Ids, left_out: Ids) -> Floats:
        """C for each parent."""
        return self.companions.row_sums[left_out] - self.companions.at(kept, left_out)

    def factors(self, part: int, kept: Ids, left_out: Ids) -> Floats:
        """For each parent, what multiplies p_k, b_k, w_uk and c_vk in q(k): four rows."""
        partners = self.weights.partner_total[part, kept] - self.partner_weight(
            part, kept, left_out
        )
        companions = self.other_companions(kept, left_out)
        return _all_factors(self.weights, part, kept, left_out, partners, companions)

    @cached_property
    def sampler(self) -> ThirdNodeSampler:
        n_nodes, partners, companions = len(self.block), self.partners, self.companions
        everyone = np.arange(n_nodes, dtype=np.int32)
        per_part = 1 + 2 * n_nodes + int(self.block.max()) + 1
        entries = []
        for part in (RECEIVES, SENDS):
            ends = (partners.source, partners.target)
            kept, third = ends if part == RECEIVES else ends[::-1]
            first = part * per_part
            popularity = self.popularity[part]
            entries += [
                (np.full(n_nodes, first), everyone, popularity / popularity.mean()),
                (first + 1 + kept, third, partners.weight),
                (first + 1 + n_nodes + companions.source, companions.target, companions.weight),
                (first + 1 + 2 * n_nodes + self.block, everyone, self.in_block[part]),
            ]
        table, nodes, weight = (np.concatenate(column) for column in zip(*entries, strict=True))
        order, starts = group_by(table.astype(np.int32), 2 * per_part)
        reach = np.concatenate([[0.0], np.cumsum(weight[order])])
        return ThirdNodeSampler(*self._shares, self.block, starts, nodes[order], reach)


@kernel(lean=True)
def rule_factors(
    weights: Weights, part: int, u: int, v: int, partners: float, companions: float
) -> tuple[float, float, float, float]:
    """What multiplies p_k, b_k, w_uk and c_vk in q(k), with W = `partners`, C = `companions`."""
    block = weights.block[u]
    members = weights.block_total[part, block] - weights.in_block[part, u]
    if weights.block[v] == block:
        members -= weights.in_block[part, v]
    by_block = weights.block_share / (members + 1.0)
    by_partner = weights.partner_share / (partners + 1.0)
    by_companion = weights.companion_share / (companions + 1.0)
    rest = 1.0 - by_block * members - by_partner * partners - by_companion * companions
    others = weights.popularity_total[part] - weights.popularity[part, u]
    others -= weights.popularity[part, v]
    return rest / others if len(weights.block) > 2 else 0.0, by_block, by_partner, by_companion


@kernel
def _all_factors(
    weights: Weights, part: int, kept: Ids, left_out: Ids, partners: Floats, companions: Floats
) -> Floats:
    factors = np.empty((4, len(kept)))
    for n in range(len(kept)):
        found = rule_factors(weights, part, kept[n], left_out[n], partners[n], companions[n])
        factors[0, n], factors[1, n], factors[2, n], factors[3, n] = found
    return factors


@kernel(lean=True)
def draw_third_node(
    sampler: ThirdNodeSampler, rng: np.random.Generator, part: int, u: int, v: int
) -> int:
    """A node k with probability q(k)."""
    everyone, n_nodes = part * ((len(sampler.starts) - 1) // 2), len(sampler.block)
    rule, table, spare = rng.random(), everyone, 1.0
    if rule < sampler.partner_share:
        table += 1 + u
    elif rule < sampler.partner_share + sampler.companion_share:
        table += 1 + n_nodes + v
    elif rule < sampler.partner_share + sampler.companion_share + sampler.block_share:
        table += 1 + 2 * n_nodes + sampler.block[u]
    else:
        spare = 0.0
    while True:
        # A plain draw that misses u and v already has the right distribution, and is much cheaper.
        k = _draw_from(sampler, table, spare, rng.random())
        if k in (u, v):
            k = _draw_without(sampler, table, min(u, v), max(u, v), spare, rng.random())
        if k >= 0 and k != u and k != v:  # rounding alone could give u or v
            return k
        table, spare = everyone, 0.0


@kernel(lean=True)
def _draw_from(sampler: ThirdNodeSampler, table: int, spare: float, uniform: float) -> int:
    """A table's node by weight. -1 for the spare weight at its end."""
    first, end, reach = sampler.starts[table], sampler.starts[table + 1], sampler.reach
    point = reach[first] + uniform * (reach[end] - reach[first] + spare)
    return _node_at(sampler, first, end, point)


@kernel(lean=True)
def _draw_without(
    sampler: ThirdNodeSampler, table: int, low: int, high: int, spare: float, uniform: float
) -> int:
    """The same, stepping over two nodes."""
    first, end, reach = sampler.starts[table], sampler.starts[table + 1], sampler.reach
    low_start, low_weight = _span(sampler, first, end, low)
    high_start, high_weight = _span(sampler, first, end, high)
    point = reach[first] + uniform * (reach[end] - reach[first] - low_weight - high_weight + spare)
    if point >= low_start:
        point += low_weight
    if point >= high_start:
        point += high_weight
    return _node_at(sampler, first, end, point)


@kernel(lean=True)
def _node_at(sampler: ThirdNodeSampler, first: int, end: int, point: float) -> int:
    if point >= sampler.reach[end] or first == end:
        return -1
    size = end - first
    while size > 1:  # bisection with no branch to mispredict
        half = size >> 1
        first += half * (sampler.reach[np.uint64(first + half)] <= point)
        size -= half
    return sampler.nodes[first]


@kernel(lean=True)
def _span(sampler: ThirdNodeSampler, first: int, end: int, node: int) -> tuple[float, float]:
    """Where a node's weight starts in a table, and that weight: 0 if it is absent."""
    while first < end:
        middle = (first + end) >> 1
        if sampler.nodes[middle] == node:
            return sampler.reach[middle], sampler.reach[middle + 1] - sampler.reach[middle]
        first, end = (middle + 1, end) if sampler.nodes[middle] < node else (first, middle)
    return 0.0, 0.0
