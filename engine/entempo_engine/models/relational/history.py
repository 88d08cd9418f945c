"""The events as statistics see them, with the indexes that every sweep over them shares."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.models.relational.pair_slots import PairSlots
from entempo_engine.models.relational.study import Study
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.grouping import group_by


@dataclass(frozen=True, eq=False)
class History:
    """Each of the study's events as one entry or, with `copies` 2, as one in each direction.

    `time` is on the clock of `Study.aged`, and `earlier` counts the entries strictly before each.
    """

    study: Study
    time: Floats
    earlier: Ids
    source: Ids
    target: Ids
    copies: int = 1

    @classmethod
    def of(cls, study: Study) -> "History":
        events = study.events
        history = cls(study, study.aged(events.time), study.earlier, events.source, events.target)
        return history if events.directed else history.both_ways

    @property
    def n_nodes(self) -> int:
        return self.study.events.n_nodes

    @property
    def both_ways(self) -> "History":
        return self if self.copies == 2 else self._doubled

    @cached_property
    def _doubled(self) -> "History":
        ends = np.column_stack([self.source, self.target])
        time, earlier = np.repeat(self.time, 2), np.repeat(2 * self.earlier, 2)
        return History(self.study, time, earlier, ends.ravel(), ends[:, ::-1].ravel(), 2)

    @property
    def reverse(self) -> "History":
        return self if self.copies == 2 else self._reversed

    @cached_property
    def _reversed(self) -> "History":
        return History(self.study, self.time, self.earlier, self.target, self.source)

    @cached_property
    def pairs(self) -> PairSlots:
        return PairSlots.of(self.source, self.target, self.n_nodes)

    @cached_property
    def by_source(self) -> tuple[Ids, Counts]:
        return group_by(self.source, self.n_nodes)

    @cached_property
    def log1p(self) -> Floats:
        """A table of log(1 + count) for whole counts, several times as fast as computing it."""
        return np.log1p(np.arange(len(self.time) + 1))
