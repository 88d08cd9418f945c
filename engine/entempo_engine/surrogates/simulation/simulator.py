"""A process made ready for drawing replicates over one stretch of time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.events.details import NO_DETAILS
from entempo_engine.events.periods import ALWAYS, Periods
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.events.sample import Sample
from entempo_engine.events.window import Window
from entempo_engine.models import AnyProcess, ChoiceProcess, Model, Process
from entempo_engine.numerics.arrays import Labels
from entempo_engine.progress import SILENT, Progress
from entempo_engine.surrogates import replicate_rng
from entempo_engine.surrogates.simulation.background import Immigrants
from entempo_engine.surrogates.simulation.chooser import Chooser, as_choice
from entempo_engine.surrogates.simulation.families import Families
from entempo_engine.surrogates.simulation.limit import MOST_EVENTS, Limit
from entempo_engine.surrogates.simulation.times import (
    Times,
    TimeSource,
    learned_times,
    model_times,
    observed_times,
)

_LAST_DAY = "9999-12-31"


class Simulator:
    """Draws a process from the end of `past` until `end`. Threads may share it.

    `expected` is roughly how many events there should be, and tells when a replicate has
    exploded. With a source of `times`, the process only chooses the pairs.
    """

    def __init__(
        self,
        process: AnyProcess,
        past: Sample,
        end: float,
        expected: float,
        times: TimeSource | None = None,
    ) -> None:
        self.start, self.end, self.expected = past.end, end, expected
        self._past, limit = past, Limit(expected)
        self._drawer: Families | Chooser
        if isinstance(process, Process) and times is None:
            self._drawer = Families(process, past, end, limit)
        else:
            process = process if isinstance(process, ChoiceProcess) else as_choice(process, past)
            self._drawer = Chooser(process, past, times or model_times(process, past, end, limit))

    @classmethod
    def training(
        cls, model: Model | AnyProcess, window: Window, times: Times | None = None
    ) -> "Simulator":
        """Over the training window, from an empty history."""
        events = window.events
        process = model.process if isinstance(model, Model) else model
        past = _no_past(events.labels, events.clock, events.possible, events.periods)
        times = times or ("observed" if isinstance(process, ChoiceProcess) else "model")
        source = observed_times(times, process, Sample.training(window))
        return cls(process, past, window.split, window.n_train, source)

    @classmethod
    def forecast(
        cls,
        model: Model | AnyProcess,
        window: Window,
        horizon: float | None = None,
        times: Times | None = None,
    ) -> "Simulator":
        """Over the test window or a horizon, given the training events.

        A model is taken as it is after its split, and a bare process as it is. Motif excitation
        takes its times from the volume rule, as a rate fitted one event ahead says little of later.
        """
        end, events = forecast_end(window.split, window.simulated_end, horizon), window.events
        watched, clock = events.periods.exposure, events.clock
        expected = window.n_train * watched(window.split, end) / watched(0, window.split)
        process = model.after_split if isinstance(model, Model) else model
        coming = Sample.between(events, window.split, end)
        if source := observed_times(times or "model", process, coming):
            check_observed(end, window.end + events.slack)
            expected = len(coming)
        elif isinstance(model, Model) and isinstance(process, ChoiceProcess):
            source, expected = learned_times(window, end)
        if expected > MOST_EVENTS or (horizon and clock.dates and end > clock.offset(_LAST_DAY)):
            raise InputError(
                "bad_horizon",
                f"A forecast over {end - window.split:g} {clock.unit} is too long to simulate. "
                "Give a shorter horizon, or fit with a later split.",
            )
        return cls(process, Sample.training(window), end, expected, source)

    def draw(self, seed: int, replicate: int = 0, progress: Progress = SILENT) -> Sample:
        """One replicate, from that child of the seed."""
        time, source, target = self._drawer.draw(replicate_rng(seed, replicate), progress)
        like = replace(self._past, start=self.start, end=self.end, details=NO_DETAILS)
        return replace(like, time=time, source=source, target=target)


def check_observed(end: float, last: float) -> None:
    if end > last:
        message = 'This forecast runs past the data, which has no times to give. Use times "model".'
        raise InputError("bad_times", message)


def generate(
    process: Process,
    labels: Sequence[str],
    *,
    clock: Clock = Clock(),  # noqa: B008
    seed: int = 0,
) -> Events:
    """A dataset from a hand-built process, over [0, process.rate.split] among these nodes."""
    rate = process.rate
    expected = Immigrants(rate, 0.0, rate.split).mean / max(1 - process.branching, 0.1)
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
