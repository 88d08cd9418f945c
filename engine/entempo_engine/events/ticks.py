"""The resolution of a log's times, so that moved events tie as recorded ones do."""

from dataclasses import dataclass

import numpy as np

from entempo_engine.events.sample import Sample
from entempo_engine.numerics.arrays import Counts, Floats

_MOST_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Ticks:
    """Times as whole numbers of the longest step, `units` / `per`, that divides them all.

    Period p, which runs from `starts[p]` to `ends[p]`, holds the ticks `first[p]` to `last[p]`.
    """

    units: float
    per: float
    starts: Floats
    ends: Floats
    first: Counts
    last: Counts

    @classmethod
    def of(cls, sample: Sample) -> "Ticks":
        units, per = _step(sample)
        starts, ends = sample.periods.until(sample.end)
        first = np.ceil((starts - sample.slack) * per / units).astype(np.int64).clip(0)
        last = np.floor((ends + sample.slack) * per / units).astype(np.int64)
        return cls(units, per, starts, ends, first, last)

    def number(self, time: Floats) -> Counts:
        return np.rint(time * (self.per / self.units)).astype(np.int64)

    def within(self, length: float) -> int:
        """The whole ticks in a length of time."""
        return int(min(length * self.per / self.units, self.last[-1]))

    def time(self, number: Counts, period: Counts) -> Floats:
        return np.clip(number * self.units / self.per, self.starts[period], self.ends[period])


def _step(sample: Sample) -> tuple[float, float]:
    for decimals in range(_MOST_DECIMALS + 1):
        per = 10.0**decimals
        whole = np.rint(sample.time * per)
        if 0 < whole[-1] < 2**53 and np.abs(whole / per - sample.time).max() <= sample.slack:
            return float(np.gcd.reduce(whole.astype(np.int64))), per
    return float(np.spacing(sample.end)), 1.0
