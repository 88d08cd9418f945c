"""Every pair's expected number of events in a stretch of time, with all generations counted.

Each event belongs to one exchange on its pair, whose expected size is known exactly. An exchange
begins with a baseline event, a Hawkes child, a follow-up that brings in a third node, or a repeat
or reply that a past event still owes. The middle two also have parents that are yet to happen:
those are simulated, and then count with their expected children, not with drawn ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.motif_names import RECIPROCITY, REPETITION, SHARED_NODE
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.mark_layers.weights import Listed, Product, Rows, sums_by
from entempo_engine.model import Process
from entempo_engine.model.follow_ups import FollowUps, own_pair_motifs
from entempo_engine.model.third_nodes import RECEIVES, SENDS, ThirdNodes
from entempo_engine.model.walk import MOTIF_OF_SIDES
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.numerics.grouping import Pairs
from entempo_engine.prediction.exchanges import OTHER_WAY, SAME_WAY, Exchanges
from entempo_engine.prediction.pieces import Flipped, Mixture, Piece, TwoSteps
from entempo_engine.progress import Progress
from entempo_engine.simulation.simulator import Simulator

MOST_REPLICATES = 1000
ENOUGH_EVENTS = 500_000
MOST_PAST_VISITS = 10**8  # every replicate looks at the past again

_QUANTILES = 32
_FORGOTTEN = 50.0
_GOLDEN = (5**0.5 - 1) / 2


class Futures(NamedTuple):
    """The events of all replicates together."""

    time: Floats
    source: Ids
    target: Ids
    replicates: int


def draw_futures(
    process: Process, simulator: Simulator, n_past: int, seed: int, progress: Progress
) -> Futures:
    """As many replicates as a fixed amount of work allows, or none if no parent needs drawing."""
    drawn = [(np.zeros(0), np.zeros(0, np.int32), np.zeros(0, np.int32))]
    needed = process.rate.branching > 0 or _third_nodes(process.follow_ups) is not None
    most, n_events = needed * min(MOST_REPLICATES, 1 + MOST_PAST_VISITS // n_past), 0
    while len(drawn) <= most and n_events < ENOUGH_EVENTS:
        done = max((len(drawn) - 1) / most, n_events / ENOUGH_EVENTS)
        progress.step("Simulating what may come", done)
        sample = simulator.draw(seed, len(drawn) - 1, progress)
        drawn.append((sample.time, sample.source, sample.target))
        n_events += len(sample)
    time, source, target = (np.concatenate(column) for column in zip(*drawn, strict=True))
    return Futures(time, source, target, len(drawn) - 1)


@dataclass(frozen=True, eq=False)
class Expectation:
    """Over (start, end], given `past`. `start` is not before the split of the process."""

    process: Process
    past: Events
    start: float
    end: float
    futures: Futures
    progress: Progress

    def pieces(self) -> list[Piece]:
        """They add up to the expected count of a pair. Undirected pairs have source < target."""
        marks, directed = self.process.marks, self.past.directed
        same, other = (Mixture(marks.rows.times(fresh)) for fresh in self._fresh)
        pieces: list[Piece] = [same, Flipped(other)] if self._fresh[OTHER_WAY].any() else [same]
        if self.process.follow_ups:
            forward, backward = self._of_follow_ups()
            pieces += forward + [Flipped(piece) for piece in (backward if directed else forward)]
        return pieces

    @property
    def total(self) -> float:
        """The expected count of all pairs together."""
        return float(self._fresh.sum() + self._begun.sum())

    @cached_property
    def _follow_ups(self) -> FollowUps:
        return self.process.follow_ups or FollowUps.replies(0.0, 1.0)

    @cached_property
    def _exchanges(self) -> Exchanges:
        return Exchanges.of(self._follow_ups, self.end - self.start)

    @cached_property
    def _fresh(self) -> Floats:
        """[way, group]: the events of exchanges whose first pair comes from the marks."""
        rate, exchanges, futures = self.process.rate, self._exchanges, self.futures
        edges, _, factors = rate.baseline_pieces(self.start, self.end)
        exposure = np.append(0.0, np.cumsum(factors * np.diff(edges)))
        born = np.diff(np.interp(exchanges.times, edges - self.start, exposure))
        fresh = np.outer(exchanges.of_births(born), rate.baseline_after)
        if not rate.branching:
            return fresh
        groups = rate.groups(self.past)
        ages = rate.beta[groups] * (self.start - self.past.time)
        owed = np.bincount(groups, np.exp(-ages), rate.n_groups)
        everyone, length = np.arange(rate.n_groups, dtype=np.int32), self.end - self.start
        for quantile in (np.arange(_QUANTILES) + 0.5) / _QUANTILES:
            fresh += owed / _QUANTILES * self._hawkes_children(everyone, length, quantile)
        groups = futures.source * np.int32(rate.per_sender)
        quantiles = (np.arange(len(groups)) + 0.5) * _GOLDEN % 1
        sizes = self._hawkes_children(groups, self.end - futures.time, quantiles)
        drawn = np.array([np.bincount(groups, way, rate.n_groups) for way in sizes])
        return fresh + drawn / futures.replicates

    def _hawkes_children(
        self, groups: Ids, time_left: Floats | float, quantile: Floats | float
    ) -> Floats:
        """[way, parent]: the exchanges of a parent's children, at a quantile of their delay."""
        rate = self.process.rate
        in_time = -np.expm1(-rate.beta[groups] * time_left)
        delay = -np.log1p(-quantile * in_time) / rate.beta[groups]
        return rate.eta[groups] * in_time * self._exchanges.of_events(time_left - delay)

    @cached_property
    def _begun(self) -> Floats:
        """[motif, way, parent]: the events of exchanges that a follow-up begins.

        The parents are the past's pairs, and then the simulated events.
        """
        follow_ups, past, futures = self._follow_ups, self.past, self.futures
        n_pairs = len(past.pairs)
        begun = np.zeros((len(follow_ups.rho), 2, n_pairs + len(futures.time)))
        for s in np.flatnonzero(follow_ups.rho.any(axis=0)):
            self.progress.check()
            beta = follow_ups.beta[s]
            recent = slice(np.searchsorted(past.time, self.start - _FORGOTTEN / beta), None)
            owing = np.exp(-beta * (self.start - past.time[recent]))
            owed = np.bincount(past.pairs.of_event[recent], owing, n_pairs)
            for motif in np.flatnonzero(follow_ups.rho[:, s]).tolist():
                sizes = follow_ups.rho[motif, s] * self._exchanges.of_owed[:, s]
                begun[motif, :, :n_pairs] += np.outer(sizes, owed)
        for motif in range(own_pair_motifs(past.directed), len(follow_ups.rho)):
            sizes = self._exchanges.of_children(follow_ups.rho[motif], self.end - futures.time)
            begun[motif, :, n_pairs:] = sizes / max(futures.replicates, 1)
        return begun

    def _of_follow_ups(self) -> tuple[list[Piece], list[Piece]]:
        """Pieces on (kept node, other node): those that run that way, and those to be flipped."""
        begun, directed, n_nodes = self._begun, self.past.directed, self.past.n_nodes
        source = np.append(self.past.pairs.source, self.futures.source)
        target = np.append(self.past.pairs.target, self.futures.target)
        pairs = Pairs.of(np.append(source, target), np.append(target, source), n_nodes)

        def by_kept(of_source: Floats, of_target: Floats) -> Floats:
            return sums_by(pairs.of_event, np.append(of_source, of_target), len(pairs))

        own = begun[REPETITION] + (begun[RECIPROCITY, ::-1] if directed else 0.0)
        on_pair = [by_kept(*own), np.zeros(len(pairs))]
        pieces: tuple[list[Piece], list[Piece]] = [], []
        if third := _third_nodes(self._follow_ups):
            for part, way, sides in _third_node_flows(begun, directed):
                self.progress.check()
                found, left_out = _spread(third, part, pairs, by_kept(*sides))
                flipped = int((part == SENDS) != (way == OTHER_WAY))
                pieces[flipped].extend(found)
                on_pair[flipped] -= left_out
        nothing = Product.without_blocks(np.zeros(n_nodes), np.zeros(n_nodes))
        for side, weight in zip(pieces, on_pair, strict=True):
            listed = Listed(pairs.source, pairs.target, weight, n_nodes)
            side.append(
                Mixture(
                    Rows(
                        PossiblePairs.among(n_nodes),
                        np.zeros(n_nodes),
                        nothing,
                        listed,
                        np.ones(n_nodes),
                    )
                )
            )
        return pieces


def _third_nodes(follow_ups: FollowUps | None) -> ThirdNodes | None:
    """The rule for third nodes, if any follow-up uses it."""
    if follow_ups and follow_ups.rho[own_pair_motifs(follow_ups.directed) :].any():
        return follow_ups.third
    return None


def _third_node_flows(begun: Floats, directed: bool) -> Iterator[tuple[int, int, list[Floats]]]:
    """The third node's part, the way, and the events that keep a parent's source and its target."""
    if not directed:
        yield RECEIVES, SAME_WAY, [begun[SHARED_NODE, SAME_WAY] / 2] * 2
        return
    for part in (RECEIVES, SENDS):
        for way in (SAME_WAY, OTHER_WAY):
            yield part, way, [begun[motifs[part], way] for motifs in MOTIF_OF_SIDES]


def _spread(third: ThirdNodes, part: int, pairs: Pairs, mass: Floats) -> tuple[list[Piece], Floats]:
    """Spread each parent pair's mass over third nodes. The pieces also reach the node that is
    left out, so what they give to each parent pair comes with them, to be taken off again."""
    kept, left_out, n_nodes = pairs.source, pairs.target, pairs.n_nodes
    *by_rule, by_companion = mass * third.factors(part, kept, left_out)
    popular, in_block, partner = (sums_by(kept, rule, n_nodes) for rule in by_rule)
    zeros, blocks = np.zeros(n_nodes), np.arange(third.block.max() + 1, dtype=np.int32)
    partners = third.partners if part == RECEIVES else third.partners.transposed()
    anyone = Product.without_blocks(popular, third.popularity[part])
    pieces: list[Piece] = [
        Mixture(Rows(PossiblePairs.among(n_nodes), zeros, anyone, partners, partner))
    ]
    if third.block_share:
        within = Listed(blocks, blocks, np.ones(len(blocks)), len(blocks))
        members = Product(in_block, third.in_block[part], third.block, within)
        pieces.append(
            Mixture(
                Rows(PossiblePairs.among(n_nodes), zeros, members, Listed.empty(n_nodes), zeros)
            )
        )
    if len(third.companions.weight):
        parents = replace(Listed.counts(pairs), weight=by_companion)
        pieces.append(TwoSteps(parents, third.companions))
    same_block = third.block[kept] == third.block[left_out]
    own = by_rule[0] * third.popularity[part, left_out] + by_rule[2] * partners.at(kept, left_out)
    return pieces, own + by_rule[1] * third.in_block[part, left_out] * same_block
