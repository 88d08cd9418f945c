"""Known follow-ups among events that come several at a time, and among any number of nodes."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from entempo_engine.events import Events

Together = Literal["recipients", "duplicates", "meetings"]


def planted_messages(
    rho: ArrayLike,
    beta: float,
    seed: int,
    span: float,
    nodes: int = 80,
    size: float = 1.0,
    together: Together = "recipients",
) -> Events:
    """By branching: each event has rho[motif] follow-up events on average, after Exp(beta) delays.

    They come in messages of geometric size with the mean `size`, as do those of the background,
    which has one event in a unit of time. A message's events are `duplicates`; or each draws its
    own third node, as `recipients` do; or, in `meetings`, the background's form a path. With
    `recipients`, an answer or a repetition is one event. Two motifs mean undirected events.
    """
    rng, rho = np.random.default_rng(seed), np.array(rho, float)
    directed, copies = len(rho) == 6, together == "duplicates"
    receiving, sending = rng.lognormal(0, 0.7, (2, nodes))[[0, int(directed)]]

    def draw(activity: np.ndarray, *others: np.ndarray) -> np.ndarray:
        drawn = others[0].copy()
        while (clash := (drawn == others).any(axis=0)).any():
            drawn[clash] = rng.choice(nodes, clash.sum(), p=activity / activity.sum())
        return drawn

    def third(activity: np.ndarray, sizes: np.ndarray, *others: np.ndarray) -> np.ndarray:
        if copies:
            return draw(activity, *others).repeat(sizes)
        return draw(activity, *(other.repeat(sizes) for other in others))

    sizes = rng.geometric(1 / size, rng.poisson(span / size))
    i = rng.choice(nodes, len(sizes), p=sending / sending.sum())
    i, j = i.repeat(sizes), third(receiving, sizes, i)
    if together == "meetings":
        first = np.repeat(sizes.cumsum() - sizes, sizes) == np.arange(len(i))
        i = np.where(first | (np.roll(j, 1) == j), i, np.roll(j, 1))
    generations = [((span * rng.random(len(sizes))).repeat(sizes), i, j)]
    while len(generations[-1][0]):
        children = []
        for motif, mean in enumerate(rho):
            mean_size = size if motif >= 1 + directed or together != "recipients" else 1.0
            messages = rng.poisson(mean / mean_size, len(generations[-1][0]))
            time, i, j = (column.repeat(messages) for column in generations[-1])
            if not directed:
                i, j = np.where(rng.random(len(i)) < 0.5, (i, j), (j, i))
            role = motif if directed else 2 * motif
            sizes = rng.geometric(1 / mean_size, len(time))
            k = third(sending if role in (3, 5) else receiving, sizes, i, j)
            time = (time + rng.exponential(1 / beta, len(time))).repeat(sizes)
            i, j = i.repeat(sizes), j.repeat(sizes)
            child = time, (i, j, i, k, j, k)[role], (j, i, k, j, k, i)[role]
            children.append([column[time < span] for column in child])
        generations.append(tuple(np.concatenate(c) for c in zip(*children, strict=True)))
    time, source, target = (np.concatenate(column) for column in zip(*generations, strict=True))
    return Events.from_arrays(source, target, time, directed=directed)
