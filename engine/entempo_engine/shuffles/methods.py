"""The five shuffles by name: what each keeps, what it asks, and how it is set up."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.activity import ActivityClock
from entempo_engine.events.clock import UNITS_PER_SECOND
from entempo_engine.events.lengths import Length
from entempo_engine.reporting.report import Notice
from entempo_engine.shuffles.acts import ActShuffle
from entempo_engine.shuffles.timelines import PairShuffle, TimelineShift
from entempo_engine.surrogates import Surrogate


class Method(NamedTuple):
    keeps: str
    question: str


METHODS = {
    "time_shuffle": Method(
        "the number of events at every instant, every pair's count, and every act",
        "Does who interacts depend on what has just happened?",
    ),
    "local_time_shuffle": Method(
        "the number of events at every instant, every pair's count in each window, and every act",
        "Is there more to it than who is around at the time?",
    ),
    "sender_shuffle": Method(
        "each sender's own times, every pair's count, and every act",
        "Given who acts when, does the choice of receiver depend on what has just happened?",
    ),
    "timeline_shift": Method(
        "every pair's count, bursts and replies, and any daily or weekly rhythm",
        "Do pairs respond to other pairs, beyond their own bursts and replies?",
    ),
    "pair_shuffle": Method(
        "the static network, the number of events at every instant, and the set of timelines",
        "Does it matter where in the network each timeline lies?",
    ),
}
DEFAULT_METHOD = "time_shuffle"

_WINDOWS_WITHOUT_DAYS = 10
_MANY_IN_ACTS = 0.05


def check_method(method: str, window: Length | None, directed: bool) -> None:
    """Refuse what can be refused without the events."""
    if method not in METHODS:
        message = f"There is no shuffle {method!r}. Choose among: {', '.join(METHODS)}."
        raise InputError("unknown_method", message)
    if method == "sender_shuffle" and not directed:
        message = "Undirected events have no sender. Use local_time_shuffle or time_shuffle."
        raise InputError("needs_direction", message)
    check_window(method, window)


def check_window(method: str, window: Length | None) -> None:
    if window is not None and method != "local_time_shuffle":
        message = f"Only local_time_shuffle has a window. Choose it for {method}, or drop `window`."
        raise InputError("bad_window", message)


@dataclass(frozen=True, eq=False)
class Shuffle:
    """One method, for all of these events, which were watched until `end`."""

    events: Events
    end: float
    method: str
    window: float | None

    @classmethod
    def of(cls, events: Events, end: float, method: str, window: Length | None = None) -> "Shuffle":
        check_method(method, window, events.directed)
        if method != "local_time_shuffle":
            return cls(events, end, method, None)
        length = _default_window(events, end) if window is None else events.clock.length(window)
        if not events.slack < length < np.inf:
            message = f"A window of {length:g} holds no two instants. Give a longer, finite one."
            raise InputError("bad_window", message)
        return cls(events, end, method, length)

    def surrogate(self) -> Surrogate:
        events, end = self.events, self.end
        if self.method == "timeline_shift":
            return TimelineShift(events, end)
        if self.method == "pair_shuffle":
            return PairShuffle(events, end)
        if self.window is not None:
            return ActShuffle(
                events, end, ((events.time + events.slack) // self.window).astype(int)
            )
        return ActShuffle(events, end, events.source if self.method == "sender_shuffle" else None)

    def summary(self) -> dict[str, Any]:
        return {**METHODS[self.method]._asdict(), "window": self.window}

    def notices(self) -> list[Notice]:
        events = self.events
        if self.method not in ("timeline_shift", "pair_shuffle") or not events.directed:
            return []
        same_act = (np.diff(events.time) == 0) & (np.diff(events.source) == 0)
        further = np.count_nonzero(same_act & (np.diff(events.target) != 0)) / len(events)
        if further < _MANY_IN_ACTS:
            return []
        message = (
            f"{further:.0%} of events go to a further receiver of one act, such as one message. "
            f"{self.method} moves each pair apart, so it splits those acts. The other three "
            "shuffles keep them whole."
        )
        return [Notice("acts_split", message)]


def _default_window(events: Events, end: float) -> float:
    """A day, for data of two days or more, or else a tenth of the watched time."""
    unit = events.clock.unix_unit
    day = 86_400.0 * UNITS_PER_SECOND[unit] if unit else ActivityClock.fit(events, end).day
    tick = np.diff(np.unique(events.time)).min(initial=np.inf)
    if day and tick < day <= end / 2:
        return day
    return events.periods.exposure(0.0, end) / _WINDOWS_WITHOUT_DAYS
