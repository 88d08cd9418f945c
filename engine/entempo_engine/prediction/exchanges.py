"""An exchange: an event with its repeats and replies, their repeats and replies, and so on."""

from dataclasses import dataclass

import numpy as np

from entempo_engine.events.motif_names import RECIPROCITY, REPETITION
from entempo_engine.model.follow_ups import FollowUps
from entempo_engine.model.growth import Growth
from entempo_engine.numerics.arrays import Floats

SAME_WAY, OTHER_WAY = 0, 1


@dataclass(frozen=True, eq=False)
class Exchanges:
    """Expected sizes by way: on the first event's own pair, and on its reverse.

    The sum of the two ways grows with repetition + reciprocity, and their difference with
    repetition - reciprocity.
    """

    total: Growth
    difference: Growth

    @classmethod
    def of(cls, follow_ups: FollowUps, length: float) -> "Exchanges":
        repeats = follow_ups.rho[REPETITION]
        replies = follow_ups.rho[RECIPROCITY] * follow_ups.directed
        return cls(*(Growth.of(repeats + s * replies, follow_ups.beta, length) for s in (1, -1)))

    @property
    def times(self) -> Floats:
        return self.total.times

    def of_births(self, born: Floats) -> Floats:
        """[way]: the size of the exchanges that begin `born[n]` times in step n."""
        sizes = _by_way(self.total.by_step_of_birth, self.difference.by_step_of_birth)
        return (sizes * born).sum(axis=1)

    def of_events(self, time_left: Floats) -> Floats:
        """[way, event]: the size of an exchange that begins with so much time left."""
        return self._at(time_left, _by_way(self.total.family, self.difference.family))

    def of_children(self, rho: Floats, time_left: Floats) -> Floats:
        """[way, event]: the size of the exchanges that an event's rho[s] children will begin."""
        pending = _by_way(self.total.pending, self.difference.pending)
        return self._at(time_left, np.einsum("s,wsn->wn", rho, pending))

    @property
    def of_owed(self) -> Floats:
        """[way, decay]: the size of the exchange of one child that is still due at the start."""
        return _by_way(self.total.pending[:, -1], self.difference.pending[:, -1])

    def _at(self, time_left: Floats, sizes: Floats) -> Floats:
        return np.array([np.interp(time_left, self.times, way) for way in sizes])


def _by_way(total: Floats, difference: Floats) -> Floats:
    return np.maximum(np.array([total + difference, total - difference]) / 2, 0.0)
