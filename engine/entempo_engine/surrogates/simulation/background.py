"""The immigrants of the branching construction: a Poisson process at the baseline rate."""

import numpy as np

from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.time_layers.rate import TimeRate


class Immigrants:
    def __init__(self, rate: TimeRate, start: float, end: float) -> None:
        self._edges, columns = rate.baseline_pieces(start, end)
        self._means = rate.levels[:, columns].T * np.diff(self._edges)[:, None]

    @property
    def mean(self) -> float:
        return float(self._means.sum())

    def draw_counts(self, rng: np.random.Generator) -> Counts:
        """`counts[level, group]`."""
        return rng.poisson(self._means)

    def place(self, counts: Counts, rng: np.random.Generator, time: Floats, group: Ids) -> None:
        """Write the times and groups of so many events."""
        n_levels, n_groups = counts.shape
        rng.random(out=time)
        levels = np.split(time, np.cumsum(counts.sum(axis=1))[:-1])
        for part, low, high in zip(levels, self._edges[:-1], self._edges[1:], strict=True):
            part *= low - high  # from the top, so that no event falls on the start itself
            part += high
        if n_groups == 1:
            time.sort()  # not needed, but it keeps later memory reads close together
        group[:] = np.repeat(np.tile(np.arange(n_groups, dtype=np.int32), n_levels), counts.ravel())
