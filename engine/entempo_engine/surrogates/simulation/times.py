"""Where a replicate's times come from, when its pairs are then chosen one after another."""

from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events.sample import Sample
from entempo_engine.events.window import Window
from entempo_engine.models import AnyProcess, ChoiceProcess, Process
from entempo_engine.models.decay_grid import SumExpRate, exposures
from entempo_engine.models.volume.draws import ForecastTimes
from entempo_engine.models.volume.rule import Volume
from entempo_engine.numerics.arrays import Flags, Floats, Ids
from entempo_engine.progress import Progress
from entempo_engine.surrogates.simulation.families import Families
from entempo_engine.surrogates.simulation.limit import Limit

Times = Literal["model", "observed", "observed_senders"]


class Slots(NamedTuple):
    """Ascending times within the periods. An event that is a `duplicate` copies the one before."""

    time: Floats
    sender: Ids | None = None
    duplicate: Flags | None = None


TimeSource = Callable[[np.random.Generator, Progress], Slots]


def observed_times(times: Times, process: AnyProcess, data: Sample) -> TimeSource | None:
    """The data's times and duplicates, and perhaps its senders. None for `model`."""
    if times not in get_args(Times):
        raise InputError(
            "bad_times", f"times is one of {', '.join(get_args(Times))}, not {times!r}."
        )
    if times == "model":
        return None
    if isinstance(process, Process):
        _check_times(process, times)
    duplicate = np.zeros(len(data), bool)
    duplicate[1:] = ~np.any([np.diff(x) != 0 for x in (data.time, data.source, data.target)], 0)

    def draw(rng: np.random.Generator, progress: Progress) -> Slots:
        sender = data.source if times == "observed_senders" else None
        if sender is not None and not data.directed:
            sender = np.where(rng.random(len(data)) < 0.5, data.source, data.target)
        return Slots(data.time, sender, duplicate)

    return draw


def _check_times(process: Process, times: Times) -> None:
    """Refuse given times for a model that has no simple distribution of pairs given times."""
    per_sender = process.rate.per_sender
    if process.replies and (per_sender or process.rate.baseline.shape[1] > 1):
        message = (
            'With replies, only poisson and hawkes can take observed times. Use times "model".'
        )
        raise InputError("bad_times", message)
    if per_sender and times == "observed":
        message = 'This time layer also says who sends. Use times "observed_senders" or "model".'
        raise InputError("bad_times", message)


def learned_times(window: Window, end: float) -> tuple[TimeSource, float]:
    """After the split, as `predict` forecasts them, and how many are expected."""
    times = ForecastTimes(Volume(window.training.events, window.split, end))

    def draw(rng: np.random.Generator, progress: Progress) -> Slots:
        time, duplicate = times(rng)
        return Slots(time, None, duplicate)

    return draw, times.count.expected


def model_times(process: ChoiceProcess, past: Sample, end: float, limit: Limit) -> TimeSource:
    """Draws of the process's own rate."""
    rate, marks = process.rate, process.marks
    if isinstance(rate, SumExpRate):
        return _sum_exp_times(rate, past, end, limit)
    plain = Process(rate, marks.conditional() if rate.per_sender else marks)
    families = Families(plain, past, end, limit)

    def draw(rng: np.random.Generator, progress: Progress) -> Slots:
        time, source, _ = families.draw(rng, progress)
        return Slots(time, source if rate.per_sender else None)

    return draw


def _sum_exp_times(rate: SumExpRate, past: Sample, end: float, limit: Limit) -> TimeSource:
    """Draws by branching on the activity clock. By memorylessness, delays restart at the past."""
    first, last = rate.clock.tau([past.end, end]).tolist()
    edges = rate.edges(first, last)
    owed = len(past) - exposures(rate.clock.tau(past.time), rate.beta, first)

    def draw(rng: np.random.Generator, progress: Progress) -> Slots:
        def children(parent: Floats, counts: np.ndarray) -> Floats:
            born = parent + rng.standard_exponential(counts.sum()) / np.repeat(rate.beta, counts)
            return born[born <= last]

        counts = rng.poisson(rate.baseline * np.diff(edges))
        limit.check(total := int(counts.sum()))
        piece = np.repeat(np.arange(len(counts)), counts)
        roots = edges[piece + 1] - rng.random(total) * np.diff(edges)[piece]
        generations = [np.append(roots, children(np.array([first]), rng.poisson(rate.eta * owed)))]
        while len(parents := generations[-1]):
            progress.check()
            counts = rng.poisson(rate.eta * len(parents))
            generations.append(children(rng.choice(parents, counts.sum()), counts))
            limit.check(total := total + len(generations[-1]))
        time = rate.clock.time(np.sort(np.concatenate(generations)))
        return Slots(np.maximum.accumulate(time.clip(np.nextafter(past.end, end), end)))

    return draw
