"""Times for a simulated forecast: as many as the volume rule expects, spaced as the latest were."""

import numpy as np

from entempo_engine.models.volume.rule import Volume
from entempo_engine.numerics.arrays import Flags, Floats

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
        events = self._series.events
        self._gaps = np.diff(self._clock.tau(events.time[-recent:]))
        moved = (np.diff(column[-recent:]) != 0 for column in (events.source, events.target))
        self._duplicate = ~np.logical_or(*moved) & (self._gaps == 0)
        if not self._gaps.any():
            self._gaps, self._duplicate = np.ones(1), np.zeros(1, bool)

    def __call__(self, rng: np.random.Generator) -> tuple[Floats, Flags]:
        """Ascending times in (start, end], and which of them duplicate the event before."""
        count, (start, end) = self.count.draw(rng), self._stretch
        taken = (rng.integers(len(self._gaps)) + np.arange(count)) % len(self._gaps)
        run = self._gaps[taken] if self._gaps[taken].any() else np.ones(count)
        # The run is a ring that is cut at a random point, so no part of the horizon is favoured.
        shares = 1 - (rng.random() - np.cumsum(run) / run.sum()) % 1
        order = np.argsort(shares, kind="stable")
        low, high = self._clock.tau(self._stretch)
        times = self._clock.time(low + shares[order] * (high - low))
        if ticks := self._series.ticks:
            recorded = ticks.time(ticks.ceil(times))
            times = np.where(self._series.periods.hold(recorded), recorded, times)
        times = np.maximum.accumulate(np.clip(times, np.nextafter(start, np.inf), end))
        return times, self._duplicate[taken[order]] & (np.diff(times, prepend=-np.inf) == 0)
