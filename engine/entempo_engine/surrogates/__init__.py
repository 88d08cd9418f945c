"""What every way of drawing artificial events has in common."""

from typing import Protocol

import numpy as np

from entempo_engine.events.sample import Sample
from entempo_engine.progress import SILENT, Progress


class Surrogate(Protocol):
    """Draws events that stand in for the data. Threads may share one."""

    @property
    def expected(self) -> float:
        """About how many events a replicate has."""

    def draw(self, seed: int, replicate: int = 0, progress: Progress = SILENT) -> Sample:
        """One replicate, which depends on nothing but the seed and its own number."""


def replicate_rng(seed: int, replicate: int) -> np.random.Generator:
    """The replicate's child of the SeedSequence, on NumPy's fastest generator."""
    child = np.random.SeedSequence(seed, spawn_key=(replicate,))
    return np.random.Generator(np.random.SFC64(child))
