"""A process made ready for drawing replicates over one stretch of time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.events.periods import ALWAYS, Periods
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.events.sample import Sample
from entempo_engine.events.window import Window
from entempo_engine.model import Model, Process
from entempo_engine.model.follow_ups import FollowUps
from entempo_engine.numerics.arrays import Labels
from entempo_engine.progress import SILENT, Progress
from entempo_engine.simulation.background import Background
from entempo_engine.simulation.branching import (
    FRESH,
    Brood,
    Offspring,
    grow,
    pack_keys,
    unpack_sorted,
)
from entempo_engine.surrogates import replicate_rng

EXPLOSIVE = "explosive_model"

_LEAST_LIMIT = 10_000
_LIMIT_FACTOR = 50
_MOST_EVENTS = 2**30  # positions are 32-bit
_LAST_DAY = "9999-12-31"
_PIECE = 2**18  # parents between two checks for cancellation
_FORGOTTEN = 50.0  # after so many mean delays an event owes under 1e-21 of its children


class Simulator:
    """Draws a process from the end of `past` until `end`. Threads may share it.

    The process runs in observed time, so nothing is drawn in a pause. `expected` is roughly
    how many events there should be, and tells when a replicate has exploded.
    """

    def __init__(self, process: Process, past: Sample, end: float, expected: float) -> None:
        follow_ups = process.follow_ups or FollowUps.replies(0.0, 1.0)
        self.start, self.end = past.end, end
        self.expected = expected
        self._limit = int(min(max(_LEAST_LIMIT, _LIMIT_FACTOR * expected), _MOST_EVENTS))
        self._watched = past.periods.exposure(0.0, self.start), past.periods.exposure(0.0, end)
        self._background = Background(process.rate, *self._watched)
        self._offspring = _offspring(process, follow_ups)
        self._marks, self._follow_ups = process.marks.sampler(), follow_ups.sampler()
        self._past = _still_owing(past, self._offspring)

    @classmethod
    def training(cls, model: Model | Process, window: Window) -> "Simulator":
        """Over the training window, from an empty history."""
        events = window.events
        process = model.process if isinstance(model, Model) else model
        past = _no_past(events.labels, events.clock, events.possible, events.periods)
        return cls(process, past, window.split, window.n_train)

    @classmethod
    def forecast(
        cls, model: Model | Process, window: Window, horizon: float | None = None
    ) -> "Simulator":
        """Over the test window or a horizon, given the training events.

        A model's marks are mixed with its kappa. A bare process is taken as it is.
        """
        end, clock = forecast_end(window.split, window.end, horizon), window.events.clock
        # A prediction may start later than the split that the model's rate was fitted up to.
        events, watched = window.events.in_observed_time, window.events.periods.exposure
        fitted = model.process.rate.split if isinstance(model, Model) else watched(0, window.split)
        expected = events.count_until(fitted) * watched(window.split, end) / fitted
        if expected > _MOST_EVENTS or (horizon and clock.dates and end > clock.offset(_LAST_DAY)):
            raise InputError(
                "bad_horizon",
                f"A forecast over {end - window.split:g} {clock.unit} is too long to simulate. "
                "Give a shorter horizon, or fit with a later split.",
            )
        if isinstance(model, Model):
            model = model.after_split
        return cls(model, Sample.training(window), end, expected)

    def draw(self, seed: int, replicate: int = 0, progress: Progress = SILENT) -> Sample:
        """One replicate, from that child of the seed."""
        rng = replicate_rng(seed, replicate)
        n_past = len(self._past)
        brood, count = self._roots(rng)
        parent, state = 0, (0, n_past, count, rng.standard_exponential())
        rules = self._offspring, self._marks, self._follow_ups
        while parent < count:
            progress.check()
            self._check_size(count - n_past)
            if count == len(brood.time):
                brood = brood.enlarged(min(2 * count, n_past + self._limit + 1))
            state = grow(brood, *rules, rng, *self._watched, state, parent + _PIECE)
            parent, _, count, _ = state
        self._check_size(count - n_past)
        return self._sorted(brood.part(slice(n_past, count)), progress)

    def _roots(self, rng: np.random.Generator) -> tuple[Brood, int]:
        """The past, whose children count only if they come after it, and then the background."""
        past, counts = self._past, self._background.draw_counts(rng)
        self._check_size(int(counts.sum()))
        count = len(past) + int(counts.sum())
        history = Brood(past.time, past.source, past.target, np.zeros(len(past), np.int8))
        brood = history.enlarged(max(count, len(past) + int(1.25 * self.expected)) + 64)
        roots = slice(len(past), count)
        self._background.place(counts, rng, brood.time[roots], brood.source[roots])
        brood.cause[roots] = FRESH
        return brood, count

    def _sorted(self, brood: Brood, progress: Progress) -> Sample:
        keys, bits = np.empty(len(brood.time), np.int64), len(brood.time).bit_length()
        start, end = self._watched
        pack_keys(brood.time, start, end - start, bits, keys)
        keys.sort()
        progress.check()
        time = np.empty_like(brood.time)
        source, target = np.empty_like(brood.source), np.empty_like(brood.target)
        unpack_sorted(brood, keys, bits, time, source, target)
        time = self._past.periods.elapsed(time)
        return replace(
            self._past, time=time, source=source, target=target, start=self.start, end=self.end
        )

    def _check_size(self, count: int) -> None:
        if count > self._limit:
            raise InputError(
                EXPLOSIVE,
                f"The model explodes: a replicate passed {self._limit:,} events where about "
                f"{self.expected:,.0f} were expected. Choose a model whose `branching` is "
                "well below 1, or leave out any stray far-off time with a subset.",
            )


def generate(
    process: Process,
    labels: Sequence[str],
    *,
    clock: Clock = Clock(),  # noqa: B008
    seed: int = 0,
) -> Events:
    """A dataset from a hand-built process, over [0, process.rate.split] among these nodes."""
    rate = process.rate
    expected = Background(rate, 0.0, rate.split).mean / max(1 - process.branching, 0.1)
    past = _no_past(np.array(labels, object), clock, process.marks.possible, ALWAYS)
    return Simulator(process, past, float(rate.split), expected).draw(seed).to_events()


def forecast_end(split: float, end: float, horizon: float | None) -> float:
    """Where a forecast stops: so far after the split, or else at the end of the test window."""
    if horizon is None and end == split:
        raise InputError(
            "no_test_window",
            "This fit trained on all events, so it has no test window to forecast. "
            "Give a `horizon`: how far to go beyond the last event.",
        )
    if horizon is not None and not split + horizon > split:
        raise InputError("bad_horizon", f"A horizon of {horizon:g} has no length. Lengthen it.")
    return end if horizon is None else split + horizon


def _no_past(labels: Labels, clock: Clock, possible: PossiblePairs, periods: Periods) -> Sample:
    nobody = np.empty(0, np.int32)
    return Sample(np.empty(0), nobody, nobody, labels, clock, possible, periods, 0.0, 0.0)


def _offspring(process: Process, follow_ups: FollowUps) -> Offspring:
    rho, rate = follow_ups.rho, process.rate
    likeliest_first = np.argsort(-rho.ravel(), kind="stable")[: np.count_nonzero(rho)]
    motif, decay = np.unravel_index(likeliest_first, rho.shape)
    reach = np.concatenate([[0.0], np.cumsum(rho[motif, decay])])
    eta, beta, decays = (np.array(a, float) for a in (rate.eta, rate.beta, follow_ups.beta[decay]))
    per_sender, width = bool(rate.per_sender), float(reach[-1] + eta.max())
    return Offspring(per_sender, width, eta, beta, reach, motif.astype(np.int32), decays)


def _still_owing(past: Sample, offspring: Offspring) -> Sample:
    """The part of the past that can still have children, in observed time."""
    decays = np.concatenate([offspring.beta[offspring.eta > 0], offspring.decay])
    time, end = past.periods.observed(past.time), past.periods.observed(past.end)
    first = np.searchsorted(time, end - _FORGOTTEN / decays.min(initial=np.inf))
    return replace(past, time=time[first:], source=past.source[first:], target=past.target[first:])
