"""Times for a simulated forecast: as many as the volume rule expects, spaced as the latest were."""

import numpy as np

from entempo_engine.numerics.arrays import Floats
from entempo_engine.volume.rule import Volume

_RECENT_HORIZONS = 4
_LEAST_GAPS = 1000


class ForecastTimes:
    """Draws a count, then a run of so many gaps from the recent past, and stretches it to fit.

    Gaps are measured on the likeliest rhythm's clock, so the draws keep the data's bursts and its
    simultaneous events, and fall in the hours and periods that lie ahead. Threads may share it.
    """

    def __init__(self, volume: Volume) -> None:
        self.count, self._series = volume.count, volume.series
        self._clock = volume.clocks[int(volume.rhythm_weights.argmax())]
        self._stretch = self._series.on_grid([volume.start, volume.end])
        recent = max(int(_RECENT_HORIZONS * self.count.expected), _LEAST_GAPS)
        self._gaps = np.diff(self._clock.tau(self._series.time[-recent:]))

    def __call__(self, rng: np.random.Generator) -> Floats:
        """Ascending, and in (start, end]."""
        count, (start, end) = self.count.draw(rng), self._stretch
        first = rng.integers(max(len(self._gaps), 1))
        gaps = self._gaps if self._gaps.any() else np.ones(1)
        run = gaps.take(first + np.arange(count), mode="wrap")
        run = run if run.any() else np.ones(count)
        # The run is a ring that is cut at a random point, so no part of the horizon is favoured.
        shares = np.sort(1 - (rng.random() - np.cumsum(run) / run.sum()) % 1)
        low, high = self._clock.tau(self._stretch)
        times = self._clock.time(low + shares * (high - low))
        if tick := self._series.tick:
            recorded = np.ceil(times / tick) * tick
            times = np.where(self._series.periods.hold(recorded), recorded, times)
        return np.clip(times, np.nextafter(start, np.inf), end)
