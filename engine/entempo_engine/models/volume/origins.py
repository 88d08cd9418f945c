"""The interval to be forecast, and the earlier ones of a rolling-origin evaluation."""

from dataclasses import dataclass

import numpy as np

from entempo_engine.events import Events
from entempo_engine.numerics.arrays import Counts, Floats

MOST_TRIALS = 20

_STEPS = 2  # origins to a horizon
_NEWS = 2 / 3  # of an error, as it correlates by 1/2 with each neighbour: 1 / (1 + 2 / 4)
_JUDGED = 16  # horizons of earlier forecasts that one forecast learns from
_MEMORY = 8.0  # horizons after which an earlier forecast counts half


@dataclass(frozen=True, eq=False)
class Origins:
    """Stretches (start, end] of one observed `length`: the real one first, then back in time.

    `watched` is the observed time before each. `befores` are a length before the starts.
    """

    starts: Floats
    ends: Floats
    befores: Floats
    watched: Floats
    length: float
    slack: float

    @classmethod
    def before(cls, events: Events, start: float, end: float) -> "Origins":
        periods = events.periods
        length, now = periods.exposure(start, end), periods.exposure(0.0, start)
        earlier = now - length * np.arange(1, _STEPS * (MOST_TRIALS + _JUDGED) + 1) / _STEPS
        watched = np.append(now, earlier[(earlier > 1e-9 * length) & (earlier < now)])
        starts, ends, befores = (periods.elapsed(watched + k * length) for k in (0, 1, -1))
        starts[0], ends[0] = start, end
        ends[_STEPS:] = starts[:-_STEPS]
        return cls(starts, ends, befores, watched, length, events.clock.slack(start))

    @property
    def tried(self) -> range:
        """The backtest's stretches, oldest first: those with a whole length before them."""
        whole = int((self.watched >= self.length).sum())
        return range(_STEPS, min(whole, _STEPS * MOST_TRIALS + 1), _STEPS)[::-1]

    def counts(self, time: Floats) -> Counts:
        """Of these ascending times, in each stretch."""
        return self._between(time, self.starts, self.ends)

    def last_periods(self, time: Floats) -> Counts:
        """The same for the length before each stretch."""
        return self._between(time, self.befores, self.starts)

    def weights(self, index: int) -> Floats:
        """The sample weight of each stretch in a forecast: 0 unless it had ended by its origin."""
        age = (np.arange(len(self.starts)) - index) / _STEPS - 1
        return np.where((age >= 0) & (age < _JUDGED), _NEWS * np.exp2(-age / _MEMORY), 0.0)

    def reach(self, index: int) -> float:
        """A forecast's horizon divided by the observed time before its origin."""
        return self.length / float(self.watched[index])

    def _between(self, time: Floats, starts: Floats, ends: Floats) -> Counts:
        first, last = np.searchsorted(time, np.array([starts, ends]) + self.slack, "right")
        return last - first
