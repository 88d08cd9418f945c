"""The example dataset: messages in an imaginary institute, with known patterns planted in them."""

import io

import numpy as np
from pyarrow import csv

from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.numerics.arrays import Counts, Floats

_GROUPS = {"bio": 18, "chem": 16, "math": 14, "phys": 12}
_MINUTE, _HOUR, _DAY = 60.0, 3600.0, 86400.0
_A_MONDAY = Clock("1767571200", "seconds", dates=True)  # 2026-01-05
_UNPROMPTED_IN_A_DAY = 40
_BY_HOUR = np.array([1] * 8 + [7] * 10 + [1] * 6)
_OWN_GROUP = 12.0  # times as likely as another
_BUSIEST_TO_QUIETEST = 12.0

_UNRELATED, _REPLY, _REPEAT, _BROADCAST = range(4)
# What a message sets off: how many on average, and after what mean delay.
_FOLLOW_UPS = (
    (_REPLY, 0.25, 10 * _MINUTE),
    (_REPLY, 0.05, 3 * _HOUR),
    (_REPEAT, 0.04, 10 * _MINUTE),
    (_REPEAT, 0.08, 3 * _HOUR),
    (_BROADCAST, 0.08, 10 * _MINUTE),
    (_UNRELATED, 0.15, _HOUR),
)
# A reply to a broadcast, or a broadcast after a reply, would plant chains as well.
_NEVER_AFTER = {_REPLY: _BROADCAST, _BROADCAST: _REPLY}

_Messages = tuple[Floats, Counts, Counts, Counts]  # time, source, target and kind


def example_events(days: int = 56, seed: int = 1) -> Events:
    """Four groups that write in office hours, mostly within the group, and reply and repeat.

    >>> example_events().n_nodes
    60
    """
    labels = [f"{group}-{k + 1:02}" for group, size in _GROUPS.items() for k in range(size)]
    institute = _Institute(np.random.default_rng(seed))
    generations = [institute.unprompted(days)]
    while len(generations[-1][0]):
        generations.append(institute.follow_ups(generations[-1]))
    time, source, target, _ = map(np.concatenate, zip(*generations, strict=True))
    seen = time < days * _DAY
    ends = source[seen].astype(np.int32), target[seen].astype(np.int32)
    return Events.from_codes(*ends, np.floor(time[seen]), np.array(labels, object), _A_MONDAY, True)


def example_csv(days: int = 56) -> bytes:
    file = io.BytesIO()
    csv.write_csv(example_events(days).to_table(), file)
    return file.getvalue()


class _Institute:
    def __init__(self, rng: np.random.Generator) -> None:
        group = np.repeat(np.arange(len(_GROUPS)), list(_GROUPS.values()))
        activity = rng.permutation(np.geomspace(1.0, _BUSIEST_TO_QUIETEST, len(group)))
        weight = np.outer(activity, activity) * np.where(group[:, None] == group, _OWN_GROUP, 1.0)
        np.fill_diagonal(weight, 0.0)
        self._rng, self._chance = rng, weight / weight.sum()

    def unprompted(self, days: int) -> _Messages:
        count = self._rng.poisson(_UNPROMPTED_IN_A_DAY * days)
        day = np.floor(self._rng.uniform(0, days, count))
        hour = self._rng.choice(len(_BY_HOUR), count, p=_BY_HOUR / _BY_HOUR.sum())
        time = day * _DAY + (hour + self._rng.random(count)) * _HOUR
        return time, *self._any_pairs(count), np.full(count, _UNRELATED)

    def follow_ups(self, messages: _Messages) -> _Messages:
        found = []
        for kind, mean, delay in _FOLLOW_UPS:
            barred = _NEVER_AFTER.get(kind, -1)
            able = 1 - sum(share for other, share, _ in _FOLLOW_UPS if other == barred)
            counts = self._rng.poisson(mean / able * (messages[3] != barred))
            parent = np.repeat(np.arange(len(counts)), counts)
            time, source, target = messages[0][parent], messages[1][parent], messages[2][parent]
            if kind == _REPLY:
                source, target = target, source
            elif kind == _BROADCAST:
                target = self._someone_else(source, target)
            elif kind == _UNRELATED:
                source, target = self._any_pairs(len(time))
            time += self._rng.exponential(delay, len(time))
            found.append((time, source, target, np.full(len(time), kind)))
        time, source, target, kinds = map(np.concatenate, zip(*found, strict=True))
        return time, source, target, kinds

    def _any_pairs(self, count: int) -> tuple[Counts, Counts]:
        pairs = self._rng.choice(self._chance.size, count, p=self._chance.ravel())
        return np.divmod(pairs, len(self._chance))

    def _someone_else(self, source: Counts, target: Counts) -> Counts:
        """One of the sender's usual receivers, other than the last."""
        chance = self._chance[source]
        chance[np.arange(len(source)), target] = 0.0
        return (chance / self._rng.exponential(size=chance.shape)).argmax(axis=1)
