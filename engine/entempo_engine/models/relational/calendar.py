"""The hours or the days of the dataset's calendar, as steps at which a statistic changes."""

from dataclasses import dataclass

import numpy as np

from entempo_engine.events.calendar import SECONDS_IN_DAY
from entempo_engine.events.clock import Clock
from entempo_engine.numerics.arrays import Counts, Floats

HOUR, DAY = 3600, SECONDS_IN_DAY


@dataclass(frozen=True)
class Calendar:
    """Numbers the hours, or the days, from the start of a Monday."""

    clock: Clock
    seconds: int

    def number(self, time: Floats) -> Counts:
        assert self.clock.calendar is not None
        return self.clock.calendar.count(time, self.step)

    @property
    def step(self) -> float:
        return self.clock.length(f"{self.seconds}s")

    def edges(self, start: float, end: float) -> Floats:
        assert self.clock.calendar is not None
        return self.clock.calendar.edges(self.step, np.array([start]), np.array([end]))[1:-1]
