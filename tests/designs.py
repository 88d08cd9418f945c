"""Small tied datasets under each study design, with the design spelled out beside them."""

from typing import NamedTuple

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.subset import Subset
from tests.naive import design as naive

DESIGNS = ["teams", "undirected_teams", "two_mode", "two_mode_teams"]
PERIODS = [(0, 400), (1000, 1300), (1310, 1700), (5000, 5600)]


class Study(NamedTuple):
    """`allowed[i, j]` is by node position. The events start at 0 and lie in PERIODS."""

    events: Events
    allowed: np.ndarray

    def holds(self, source, target, time):
        """Whether these events, by node position and engine time, could have been seen."""
        inside = np.any([(time >= first) & (time <= last) for first, last in PERIODS], axis=0)
        return bool(self.allowed[source, target].all() and inside.all())


def study(design, count=300, seed=0):
    """Three uneven teams, with bursts, repeats, simultaneous events and, if possible, replies."""
    rng = np.random.default_rng(seed)
    labels = [f"n{node:02}" for node in range(15)]
    team = dict(zip(labels, "abcabcabcabcaba", strict=True)) if "teams" in design else None
    sources = set(labels[:3] + labels[9:13]) if "two_mode" in design else None
    pairs = np.argwhere(naive.allowed(labels, team, sources))
    chance = rng.lognormal(0, 0.7, len(pairs))
    ends = pairs[rng.choice(len(pairs), count, p=chance / chance.sum())]
    first, last = np.array(PERIODS)[rng.integers(len(PERIODS), size=count)].T
    time = rng.integers(first, last + 1)
    follows = np.arange(1, count, 3)
    time[follows] = np.minimum(
        time[follows - 1] + rng.integers(4, size=len(follows)), last[follows - 1]
    )
    ends[follows] = ends[follows - 1] if sources else ends[follows - 1, ::-1]
    time[0] = 0
    events = Events.from_arrays(
        *np.array(labels)[ends.T], time, directed="undirected" not in design
    )
    events = Subset(periods=PERIODS, within=team).apply(events.as_two_mode() if sources else events)
    return Study(events, naive.allowed(events.labels, team, sources))
