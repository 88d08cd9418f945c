"""What the past says of each pair and node, as counts that fade with every later event.

Age is counted in events, not in time. Nights, pauses and growth then need no care: they change
how many events come, which the volume rule forecasts, and not who is behind them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.events import Events
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids
from entempo_engine.numerics.jit import kernel

PAIR_HALF_LIVES = np.array([1 / 16, 1 / 4, 1, 4, 32])  # in strides
NODE_HALF_LIVES = np.array([1 / 4, 1, 32])

_SPELLS_IN_STRIDE = 4
_FORGOTTEN = 1e-100  # far enough above the subnormal numbers, which are slow


@dataclass(frozen=True, eq=False)
class DecayedCounts:
    """`stride` is about as many events as are to be forecast.

    A pair's events within one quarter of a stride are one *spell*, so that a long conversation
    can be told from a habit. Each method yields its counts after the first `cuts[k]` events, for
    ascending cuts. The next step may overwrite them.
    """

    past: Events
    stride: int

    def of_pairs(self, cuts: Counts) -> Iterator[Floats]:
        """[events and then spells at each half-life, pair]."""
        return self.of_groups(self.past.pairs.of_event, len(self.past.pairs), cuts)

    def of_groups(self, group: Ids, n_groups: int, cuts: Counts) -> Iterator[Floats]:
        """As `of_pairs`, for any grouping of the events."""
        return (counts.reshape(n_groups, -1).T for counts in self._fade(group, n_groups, cuts))

    def of_nodes(self, cuts: Counts) -> Iterator[Floats]:
        """[spells sent and received, half-life, node]."""
        past = self.past
        ends = (
            self._fade(end, past.n_nodes, cuts, NODE_HALF_LIVES)
            for end in (past.source, past.target)
        )
        return (
            np.array([sent[:, 1].T, received[:, 1].T]) for sent, received in zip(*ends, strict=True)
        )

    def _fade(
        self, group: Ids, n_groups: int, cuts: Counts, half_lives: Floats = PAIR_HALF_LIVES
    ) -> Iterator[Floats]:
        """[group, events and spells, half-life]."""
        counts, rates = np.zeros((n_groups, 2, len(half_lives))), 1 / (half_lives * self.stride)
        for done, cut in zip(np.append(0, cuts[:-1]), cuts, strict=True):
            _advance(counts, group, self._place, self._opens_spell, rates, done, cut)
            yield counts

    @cached_property
    def _place(self) -> Counts:
        """The events up to and with each one's instant, so that simultaneous ones age alike."""
        ends = np.flatnonzero(np.diff(self.past.time, append=np.inf)) + 1
        return np.repeat(ends, np.diff(ends, prepend=0))

    @cached_property
    def _opens_spell(self) -> Flags:
        pairs = self.past.pairs
        quarter = ((len(self.past) - self._place) * _SPELLS_IN_STRIDE // self.stride).astype(
            np.int32
        )
        in_order = np.diff(quarter[pairs.order], prepend=np.int32(-1)) != 0
        in_order[pairs.starts[:-1]] = True
        opens = np.empty(len(quarter), bool)
        opens[pairs.order] = in_order
        return opens


@kernel
def _advance(
    counts: Floats, group: Ids, place: Counts, opens: Flags, rates: Floats, done: int, cut: int
) -> None:
    """Ages the counts from `done` events to `cut`, and adds 2^(-rate x age) for those between."""
    weights = np.exp2(-rates * (cut - done))
    for g in range(len(counts) if done else 0):
        for h in range(len(rates)):
            counts[g, 0, h] *= weights[h]
            counts[g, 1, h] *= weights[h]
    step, reached = np.exp2(-rates), cut
    weights[:] = 1.0
    for k in range(cut - 1, done - 1, -1):
        for _ in range(reached - place[k]):
            for h in range(len(rates)):
                weights[h] = weights[h] * step[h] if weights[h] > _FORGOTTEN else 0.0
        reached = place[k]
        for h in range(len(rates)):
            counts[group[k], 0, h] += weights[h]
            counts[group[k], 1, h] += weights[h] * opens[k]
