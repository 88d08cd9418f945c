"""What the recommender derives from a history once, for all its sweeps."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from entempo_engine.models.relational.history import History
from entempo_engine.models.relational.pair_slots import PairSlots
from entempo_engine.models.relational.tallies import Tally
from entempo_engine.numerics.arrays import Flags, Floats, Ids

_SCALES = 4


@dataclass(frozen=True, eq=False)
class Indexes:
    """Indexes of a history. Time scales come from the first `n_train` events. n_nodes is nobody."""

    history: History
    n_train: int

    @cached_property
    def scales(self) -> Floats:
        """From the usual wait between events to a tenth of the span."""
        waits = np.diff(self.history.time[: self.n_train * self.history.copies])
        if not (waits > 0).any():
            return np.ones(_SCALES)
        shortest = np.median(waits[waits > 0])
        return np.geomspace(shortest, max(waits.sum() / 10, 10 * shortest), _SCALES)

    @cached_property
    def numbered(self) -> History:
        """With each entry's position, from 1, as its time."""
        return replace(self.history, time=np.arange(1.0, len(self.history.time) + 1))

    @cached_property
    def opens_pair(self) -> Flags:
        """Whether an entry is the first from its sender to its receiver."""
        first = np.zeros(len(self.history.time), bool)
        first[np.unique(self.history.pairs.of_event, return_index=True)[1]] = True
        return first

    @cached_property
    def previous_receiver(self) -> Ids:
        """Of each entry's sender."""
        return LastEnd(self, received=False).read(self.history.earlier, self.history.source)

    @cached_property
    def paths(self) -> PairSlots:
        """Each entry as a step from its sender's previous receiver to its own."""
        return PairSlots.of(self.previous_receiver, self.history.target, self.history.n_nodes + 1)

    @cached_property
    def followings(self) -> PairSlots:
        """Each entry's sender, with whoever sent to the same receiver last before."""
        history = self.history
        before = LastEnd(self, received=True).read(history.earlier, history.target)
        return PairSlots.of(history.source, before, history.n_nodes + 1)

    def tally(self, keys: Ids, counted: Flags, n_keys: int, rate: float | None = None) -> Tally:
        """Of only some entries. The others fall on a key that is never asked for."""
        return Tally(self.history, np.where(counted, keys, np.int32(n_keys)), n_keys + 1, rate)


class LastEnd:
    """The other end of the latest entry that a node sent, or received."""

    def __init__(self, memory: Indexes, received: bool) -> None:
        history = memory.history
        own, other = (history.source, history.target)[:: -1 if received else 1]
        self._tally = Tally(memory.numbered, own, history.n_nodes, 0.0)
        self._other = np.append(np.int32(history.n_nodes), other)

    def read(self, seen: Ids, nodes: Ids) -> Ids:
        return self._other.take(self._tally.read(seen, nodes)[1].astype(np.intp))
