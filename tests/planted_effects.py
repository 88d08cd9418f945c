"""Logs whose pairs are independent of their times, and the same with replies or closure planted."""

import numpy as np

from entempo_engine import Events


def independent(events, rng):
    """The same times and the same pairs, matched at random."""
    order = rng.permutation(len(events))
    return _like(events, events.source[order], events.target[order], events.time)


def with_replies(events, rng, share, delay):
    """That share of the events is answered, after an exponential delay."""
    answered = np.flatnonzero(rng.random(len(events)) < share)
    time = events.time[answered] + np.ceil(rng.exponential(delay, len(answered)))
    replies = events.target[answered], events.source[answered], time
    return _like(events, *map(np.append, (events.source, events.target, events.time), replies))


def with_closure(events, rng, share):
    """That share of the events goes to a pair drawn by the square of its two-paths so far."""
    n, source, target = events.n_nodes, events.source.copy(), events.target.copy()
    count, paths = np.zeros((2, n, n))
    for k in range(len(events)):
        np.fill_diagonal(paths, 0)
        if rng.random() < share and paths.any():
            weight = (paths**2).cumsum()
            source[k], target[k] = divmod(np.searchsorted(weight, rng.random() * weight[-1]), n)
        i, j = source[k], target[k]
        paths[i] += count[j] > count[i, j]
        paths[:, j] += count[:, i] > count[i, j]
        count[i, j] += 1
    return _like(events, source, target, events.time)


def _like(events, source, target, time):
    made = Events.from_arrays(source, target, time, directed=events.directed)
    return made.as_two_mode() if events.possible.bipartite else made
