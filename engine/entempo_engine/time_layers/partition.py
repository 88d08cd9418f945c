"""Training events as independent sequences: one for everybody, or one for each sender."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.events.window import Window
from entempo_engine.numerics.arrays import Counts, Flags, Floats
from entempo_engine.reporting.report import Notice
from entempo_engine.time_layers.rate import TimeRate

_SILENT_EVENTS = 0.5


@dataclass(frozen=True, eq=False)
class Partition:
    """Group g's times, in order, are time[starts[g]:starts[g + 1]]; all are seen on [0, span]."""

    time: Floats
    starts: Counts
    span: float
    per_sender: bool
    can_send: Flags

    @classmethod
    def of(cls, training: Window, per_sender: bool) -> "Partition":
        training = training.observed_training
        events = training.events
        if not per_sender:
            return cls(
                events.time, np.array([0, len(events)]), training.split, False, np.ones(1, bool)
            )
        order, starts = events.by_sender
        return cls(events.time[order], starts, training.split, True, events.possible.receivers > 0)

    @cached_property
    def counts(self) -> Counts:
        return np.diff(self.starts)

    @property
    def n_active(self) -> int:
        return int(np.count_nonzero(self.counts))

    @property
    def mean_rate(self) -> Floats:
        return self.counts / self.span

    def rate(self, mu: Floats, eta: Floats | None = None, beta: Floats | None = None) -> TimeRate:
        """Constant baselines. A silent group gets a small one, on the test window only."""
        after = np.where(self.counts > 0, mu, self.can_send * _SILENT_EVENTS / self.span)
        eta = np.zeros(len(mu)) if eta is None else eta
        beta = np.where(eta > 0, 0.0 if beta is None else beta, 1 / self.span)
        return TimeRate(self.per_sender, self.span, mu.reshape(-1, 1), after, eta, beta)

    def notices(self) -> tuple[Notice, ...]:
        senders = int(self.can_send.sum())
        if not (silent := senders - self.n_active):
            return ()
        message = (
            f"{silent:,} of {senders:,} nodes sent nothing in training. On the test "
            "window, per-sender layers give each a rate of half an event per training span, "
            "which is not counted as a parameter."
        )
        return (Notice("silent_senders", message, "senders", minor=True),)
