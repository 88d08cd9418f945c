"""The children that an event begets: the one generative form of replies and motif excitation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from entempo_engine.events.motif_names import (
    BROADCAST,
    CHAIN,
    DIRECTED,
    RECIPROCITY,
    REPETITION,
    REVERSE_CHAIN,
)
from entempo_engine.model.third_nodes import (
    RECEIVES,
    SENDS,
    ThirdNodes,
    ThirdNodeSampler,
    draw_third_node,
)
from entempo_engine.numerics.arrays import Floats
from entempo_engine.numerics.jit import kernel

_UNUSED = ThirdNodes.uniform(1)


def own_pair_motifs(directed: bool) -> int:
    """How many motifs, the first ones, stay on their parent's pair and need no third node."""
    return 2 if directed else 1


class FollowUpSampler(NamedTuple):
    directed: bool
    third: ThirdNodeSampler


@dataclass(frozen=True, eq=False)
class FollowUps:
    """Every event has Poisson(rho[motif, decay]) children, each after an Exp(beta[decay]) delay.

    `third` is needed by the motifs that bring in a third node.
    """

    rho: Floats
    beta: Floats
    third: ThirdNodes | None = None
    directed: bool = True

    def __post_init__(self) -> None:
        possible = self.third is not None and len(self.third.block) > 2
        if not possible and self.rho[own_pair_motifs(self.directed) :].any():
            raise ValueError("These motifs need a rule for third nodes, and three nodes or more.")

    @classmethod
    def replies(cls, rho: float, beta_rho: float) -> "FollowUps":
        weights = np.zeros((len(DIRECTED), 1))
        weights[RECIPROCITY] = rho
        return cls(weights, np.array([beta_rho], float))

    @property
    def branching(self) -> float:
        """The mean number of children of an event."""
        return float(self.rho.sum())

    def sampler(self) -> FollowUpSampler:
        return FollowUpSampler(bool(self.directed), (self.third or _UNUSED).sampler)


@kernel(lean=True)
def draw_follow_up(
    sampler: FollowUpSampler, rng: np.random.Generator, motif: int, i: int, j: int
) -> tuple[int, int]:
    """The pair of a child of i -> j. Undirected pairs come back in ascending order."""
    if motif == REPETITION:
        return i, j
    if sampler.directed and motif == RECIPROCITY:
        return j, i
    if not sampler.directed:
        motif = BROADCAST if rng.random() < 0.5 else CHAIN
    kept, left_out = (i, j) if motif in (BROADCAST, REVERSE_CHAIN) else (j, i)
    part = RECEIVES if motif in (BROADCAST, CHAIN) else SENDS
    k = draw_third_node(sampler.third, rng, part, kept, left_out)
    if not sampler.directed:
        return min(kept, k), max(kept, k)
    return (kept, k) if part == RECEIVES else (k, kept)
