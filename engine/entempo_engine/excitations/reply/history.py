"""Which events could be replies, and to what. Built once and shared by all reply models."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.events import Window
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.jit import kernel
from entempo_engine.time_layers.decay_search import rung_exposures, sample_events
from entempo_engine.time_layers.decays import (
    Stream,
    count_rungs,
    excitation,
    exposure,
    ladder,
    own_stream,
    workspace,
)


@dataclass(frozen=True, eq=False)
class Answers:
    """The events that follow a reverse event. Output n of `stream` belongs to `events[n]`."""

    stream: Stream
    events: Ids

    @classmethod
    def among(cls, window: Window, first: int, last: int) -> "Answers":
        """For the events at positions first to last - 1, given all earlier ones."""
        pairs = window.events.pairs
        time = window.events.time[pairs.order]
        room = len(time) + last - first
        out = Stream(np.empty(room), np.empty(room, np.int32), np.empty(room, np.int32), np.inf)
        return cls(
            *_merge(time, pairs.order, pairs.starts, pairs.reverse, first, last, window.split, out)
        )


@dataclass(frozen=True, eq=False)
class ReplyHistory:
    """Sampled sums are scaled so that the sample is a sparser sequence with the same branching."""

    window: Window

    @cached_property
    def train(self) -> Answers:
        return Answers.among(self.window, 0, self.window.n_train)

    @cached_property
    def test(self) -> Answers:
        return Answers.among(self.window, self.window.n_train, len(self.window.events))

    @property
    def time(self) -> Floats:
        return self.window.training.events.time

    @cached_property
    def sample(self) -> Counts:
        return sample_events(len(self.time))

    @cached_property
    def sampled_replies(self) -> Floats:
        """Sums over reverse events, by rung and sampled event."""
        stream, sample = self.train.stream, self.sample
        column = np.full(len(self.time), -1, np.int32)
        column[sample] = np.arange(len(sample))
        column = column[self.train.events]
        outputs = np.flatnonzero(column >= 0).astype(np.int32)
        last_steps = np.searchsorted(stream.slot, outputs, "right") - 1
        sums = np.zeros((count_rungs(stream), len(sample)))
        sums[:, column[outputs]] = ladder(stream, last_steps, len(sums))
        return sums * (len(sample) / len(self.time))

    @cached_property
    def sampled_bursts(self) -> Floats:
        """Sums over all events, by rung and sampled event."""
        stream = own_stream(self.time, self.window.split)
        return ladder(stream, self.sample, count_rungs(stream)) * (
            len(self.sample) / len(self.time)
        )

    def sampled_exposures(self, n_rungs: int) -> Floats:
        return rung_exposures(self.time[self.sample], self.window.split, n_rungs)

    def on_test(self, beta: float) -> tuple[Floats, float]:
        """For rho = 1: the reply rate at each of `test.events`, and its test integral."""
        window, work = self.window, workspace(len(self.test.events))
        excitation(self.test.stream, beta * window.split, np.empty(0), False, work)
        whole = exposure(window.events.time, window.end, beta * window.end)[0]
        train = exposure(self.time, window.split, beta * window.split)[0]
        return work[0, : len(self.test.events)] / window.split, whole - train


@kernel
def _merge(
    time: Floats,
    order: Ids,
    starts: Counts,
    reverse: Ids,
    first: int,
    last: int,
    span: float,
    out: Stream,
) -> tuple[Stream, Ids]:
    """Interleave each pair's events with the strictly earlier events of its reverse pair.

    `time` is in pair order. There is a step to each event, and the step after a reverse event
    adds it to the sum.
    """
    gap, added, slot, shortest = out
    events = np.empty(last - first, np.int32)
    steps = outputs = 0
    for pair in range(len(reverse)):
        if reverse[pair] < 0:
            continue
        cause, end = starts[reverse[pair]], starts[reverse[pair] + 1]
        previous, waiting = -np.inf, 0
        for k in range(starts[pair], starts[pair + 1]):
            if not first <= order[k] < last:
                continue
            while cause < end and time[cause] < time[k]:
                gap[steps], added[steps] = (time[cause] - previous) / span, waiting
                slot[steps], previous, waiting = outputs, time[cause], 1
                steps, cause = steps + 1, cause + 1
            if previous > -np.inf:
                gap[steps], added[steps] = (time[k] - previous) / span, waiting
                shortest = min(shortest, gap[steps]) if waiting else shortest
                slot[steps], events[outputs], previous, waiting = outputs, order[k], time[k], 0
                steps, outputs = steps + 1, outputs + 1
    return Stream(gap[:steps], added[:steps], slot[:steps], shortest), events[:outputs]
