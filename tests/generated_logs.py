"""Stationary logs, in seconds since a Monday, whose rates are known."""

import numpy as np

from entempo_engine.events import Events

DAY = 86_400
_MONDAY = np.datetime64("2024-01-01", "ms")


def stationary(seed, count=5000, days=28, nodes=60, branching=0.0, delay=600.0, rhythm=True):
    """Source, target and time. Each event sets off `branching` more on its pair."""
    rng = np.random.default_rng(seed)
    time = rng.uniform(0, days * DAY, rng.poisson(2 * count * (1 - branching)))
    busy = 0.5 - 0.45 * np.cos(2 * np.pi * (time / DAY - 0.1)) if rhythm else 0.5
    time = time[rng.random(len(time)) < busy]
    activity = rng.lognormal(0, 1, nodes)
    source = rng.choice(nodes, len(time), p=activity / activity.sum())
    target = (source + 1 + (rng.geometric(0.25, len(time)) - 1) % (nodes - 1)) % nodes
    generations = [(source, target, time)]
    while len(time):
        parent = np.repeat(np.arange(len(time)), rng.poisson(branching, len(time)))
        ends = np.array([source[parent], target[parent]])
        source, target = np.where(rng.random(len(parent)) < 0.6, ends[::-1], ends)
        time = time[parent] + rng.exponential(delay, len(parent))
        generations.append((source, target, time))
    source, target, time = (np.concatenate(column) for column in zip(*generations, strict=True))
    kept = time < days * DAY
    return source[kept], target[kept], time[kept]


def dated(source, target, time, directed=True):
    moments = _MONDAY + (np.asarray(time) * 1000).astype("m8[ms]")
    return Events.from_arrays(source, target, moments, directed=directed)
