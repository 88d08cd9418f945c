"""The paper's processes, drawn by branching: background events, and then their descendants."""

from dataclasses import replace

import numpy as np

from entempo_engine.events.sample import Sample
from entempo_engine.models import Process, Replies
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.progress import Progress
from entempo_engine.surrogates.simulation.background import Immigrants
from entempo_engine.surrogates.simulation.branching import (
    FRESH,
    Brood,
    Offspring,
    grow,
    pack_keys,
    unpack_sorted,
)
from entempo_engine.surrogates.simulation.limit import Limit

_PIECE = 2**18  # parents between two checks for cancellation
_FORGOTTEN = 50.0  # after so many mean delays an event owes under 1e-21 of its children


class Families:
    """From the end of `past` until `end`, in observed time, so nothing is drawn in a pause."""

    def __init__(self, process: Process, past: Sample, end: float, limit: Limit) -> None:
        rate, replies = process.rate, process.replies or Replies(0.0, np.inf)
        self._limit, self._marks = limit, process.marks.sampler()
        self._watched = past.periods.exposure(0.0, past.end), past.periods.exposure(0.0, end)
        self._background = Immigrants(rate, *self._watched)
        eta, beta = np.array(rate.eta, float), np.array(rate.beta, float)
        rho, beta_rho = float(replies.rho), float(replies.beta)
        self._offspring = Offspring(
            bool(rate.per_sender), process.branching, eta, beta, rho, beta_rho
        )
        time, memory = past.periods.observed(past.time), 1 / beta[eta > 0].min(initial=beta_rho)
        owing = slice(np.searchsorted(time, self._watched[0] - _FORGOTTEN * memory), None)
        source, target = past.source[owing], past.target[owing]
        self._past = replace(past, time=time[owing], source=source, target=target)

    def draw(self, rng: np.random.Generator, progress: Progress) -> tuple[Floats, Ids, Ids]:
        n_past, rules = len(self._past), (self._offspring, self._marks)
        brood, count = self._roots(rng)
        parent, state = 0, (0, n_past, count, rng.standard_exponential())
        while parent < count:
            progress.check()
            self._limit.check(count - n_past)
            if count == len(brood.time):
                brood = brood.enlarged(min(2 * count, n_past + self._limit.most + 1))
            state = grow(brood, *rules, rng, *self._watched, state, parent + _PIECE)
            parent, _, count, _ = state
        self._limit.check(count - n_past)
        return self._sorted(brood.part(slice(n_past, count)), progress)

    def _roots(self, rng: np.random.Generator) -> tuple[Brood, int]:
        """The past, whose children count only if they come after it, and then the background."""
        past, counts = self._past, self._background.draw_counts(rng)
        self._limit.check(int(counts.sum()))
        count = len(past) + int(counts.sum())
        history = Brood(past.time, past.source, past.target, np.zeros(len(past), np.int8))
        brood = history.enlarged(max(count, len(past) + int(1.25 * self._limit.expected)) + 64)
        roots = slice(len(past), count)
        self._background.place(counts, rng, brood.time[roots], brood.source[roots])
        brood.cause[roots] = FRESH
        return brood, count

    def _sorted(self, brood: Brood, progress: Progress) -> tuple[Floats, Ids, Ids]:
        keys, bits = np.empty(len(brood.time), np.int64), len(brood.time).bit_length()
        start, end = self._watched
        pack_keys(brood.time, start, end - start, bits, keys)
        keys.sort()
        progress.check()
        time = np.empty_like(brood.time)
        source, target = np.empty_like(brood.source), np.empty_like(brood.target)
        unpack_sorted(brood, keys, bits, time, source, target)
        return self._past.periods.elapsed(time), source, target
