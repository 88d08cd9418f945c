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

PAIR_HALF_LIVES = np.array([1 / 16, 1 / 4, 1, 4, 32])  # in strides
NODE_HALF_LIVES = np.array([1 / 4, 1, 32])

_SPELLS_IN_STRIDE = 4
_FORGOTTEN = 60  # half-lives


@dataclass(frozen=True, eq=False)
class Memory:
    """`stride` is about as many events as are to be forecast.

    A pair's events within one quarter of a stride are one *spell*, so that a long conversation
    can be told from a habit. Each method yields its counts after the first `cuts[k]` events, for
    ascending cuts, in one array that the next step overwrites.
    """

    past: Events
    stride: int

    def of_pairs(self, cuts: Counts) -> Iterator[Floats]:
        """[events and then spells at each half-life, pair]."""
        return self.of_groups(self.past.pairs.of_event, len(self.past.pairs), cuts)

    def of_groups(self, group: Ids, n_groups: int, cuts: Counts) -> Iterator[Floats]:
        """As `of_pairs`, for any grouping of the events."""
        counts = np.zeros((2, len(PAIR_HALF_LIVES), n_groups))
        for row, part, weights in self._fade(counts.swapaxes(0, 1), PAIR_HALF_LIVES, cuts):
            np.add.at(counts[0, row], group[part], weights)
            np.add.at(counts[1, row], group[part], weights * self._opens_spell[part])
            if row == len(PAIR_HALF_LIVES) - 1:
                yield counts.reshape(-1, n_groups)

    def of_nodes(self, cuts: Counts) -> Iterator[Floats]:
        """[spells sent and received, half-life, node]."""
        past = self.past
        counts = np.zeros((2, len(NODE_HALF_LIVES), past.n_nodes))
        for row, part, weights in self._fade(counts.swapaxes(0, 1), NODE_HALF_LIVES, cuts):
            weights *= self._opens_spell[part]
            np.add.at(counts[0, row], past.source[part], weights)
            np.add.at(counts[1, row], past.target[part], weights)
            if row == len(NODE_HALF_LIVES) - 1:
                yield counts

    def _fade(
        self, counts: Floats, half_lives: Floats, cuts: Counts
    ) -> Iterator[tuple[int, slice, Floats]]:
        """Ages each row of counts from cut to cut, and gives the weights of the events between."""
        for done, cut in zip(np.append(0, cuts[:-1]), cuts, strict=True):
            for row, half_life in enumerate(half_lives * self.stride):
                if done:
                    counts[row] *= 2 ** (-(cut - done) / half_life)
                first = np.searchsorted(self._place, int(cut - _FORGOTTEN * half_life))
                part = slice(max(done, min(first, cut)), cut)
                yield row, part, np.exp2((self._place[part] - cut) / half_life)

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
