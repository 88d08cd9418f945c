"""The possible pairs with direction ignored, and weighted samples of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids
from entempo_engine.numerics.grouping import NOBODY, pair_ends, pair_keys, ranges


@dataclass(frozen=True, eq=False)
class PairSample:
    """Pairs, the lower node first. Each stands for `weight` pairs."""

    lower: Ids
    higher: Ids
    weight: Floats

    @classmethod
    def whole(cls, lower: Ids, higher: Ids) -> "PairSample":
        return cls(lower, higher, np.ones(len(lower)))

    def __len__(self) -> int:
        return len(self.lower)

    def __getitem__(self, rows: Flags | Counts | Ids) -> "PairSample":
        return PairSample(self.lower[rows], self.higher[rows], self.weight[rows])

    def __add__(self, other: "PairSample") -> "PairSample":
        return PairSample(
            np.concatenate([self.lower, other.lower]),
            np.concatenate([self.higher, other.higher]),
            np.concatenate([self.weight, other.weight]),
        )

    def thinned(self, size: int, interest: Floats, rng: np.random.Generator) -> "PairSample":
        weight = thinned_weights(self.weight, size, interest, rng)
        return PairSample(self.lower, self.higher, weight)[weight > 0]


def thinned_weights(
    weight: Floats, size: int, interest: Floats, rng: np.random.Generator
) -> Floats:
    """Weights with the same expectation, of which about `size` at most are above 0.

    Half of the sample follows the weights, and half the weights times `interest`.
    """
    if len(weight) <= size:
        return weight
    keen = weight * interest + 1e-300
    chance = np.minimum(size / 2 * (weight / weight.sum() + keen / keen.sum()), 1)
    kept = np.diff(np.floor(np.cumsum(chance) + rng.random()), prepend=0) > 0
    return np.divide(weight, chance, out=np.zeros(len(weight)), where=kept)


@dataclass(frozen=True, eq=False)
class UnorderedPairs:
    """Two nodes can be tied when either could have sent to the other."""

    possible: PossiblePairs

    @cached_property
    def facing(self) -> Ids:
        """For each group, the one whose nodes its own can be tied to, or NOBODY."""
        facing, reach = self.possible.reach.copy(), self.possible.reach
        facing[reach[reach != NOBODY]] = np.flatnonzero(reach != NOBODY)
        return facing

    @cached_property
    def partners(self) -> Counts:
        """How many nodes each node can be tied to."""
        group, sizes = self.possible.group, self.possible.sizes
        faced = self.facing[group]
        return np.where(faced == NOBODY, 0, sizes[faced] - (faced == group))

    @cached_property
    def count(self) -> int:
        return int(self.partners.sum()) // 2

    def allows(self, a: Ids, b: Ids) -> Flags:
        return self.possible.allows(a, b) | self.possible.allows(b, a)

    def oriented(self, a: Ids, b: Ids) -> tuple[Ids, Ids]:
        """As given, but in two-mode data with the source first."""
        if not self.possible.bipartite:
            return a, b
        forward = self.possible.allows(a, b)
        return np.where(forward, a, b), np.where(forward, b, a)

    def keys(self, a: Ids, b: Ids) -> Counts:
        """One number for each pair, whichever node comes first."""
        return pair_keys(np.minimum(a, b), np.maximum(a, b))

    def between(self, left: Ids, right: Ids, enough: float = np.inf) -> Counts:
        """Sorted keys of the pairs with a node in each list: all, or at least `enough`."""
        group = self.possible.group
        right = right[np.argsort(group[right], kind="stable")]
        first, last = (
            np.searchsorted(group[right], self.facing[group[left]], side)
            for side in ("left", "right")
        )
        # A pair may come up twice, and each node with itself.
        needed = np.cumsum(last - first) - (last - first) < 2 * enough + len(left)
        left, first, size = left[needed], first[needed], (last - first)[needed]
        a, b = np.repeat(left, size), right[ranges(first, size)]
        return distinct(self.keys(a, b)[a != b])

    def sample(
        self, nodes: Flags, without: Counts, size: int, rng: np.random.Generator
    ) -> PairSample:
        """The pairs of these nodes but for the distinct keys `without`, which are among them.

        Where they are more than `size`, an even sample of about so many stands for them.
        """
        among, listed = self.possible.select(nodes), np.flatnonzero(nodes).astype(np.int32)
        count = UnorderedPairs(among).count
        wanted = count - len(without)
        if wanted <= max(size, len(without)):
            keys = self.between(listed, listed)
        else:
            a, b = among.draw(size * count // wanted, rng)
            keys = distinct(self.keys(listed[a], listed[b]))
        keys = keys[~np.isin(keys, without, assume_unique=True, kind="sort")]
        return PairSample(*pair_ends(keys), np.full(len(keys), wanted / max(len(keys), 1)))


def distinct(keys: Counts) -> Counts:
    """Sorted. np.unique hashes, which takes many times as long."""
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) > 0]
