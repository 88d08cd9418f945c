"""Ogata's thinning over a dense matrix of intensities. An event is (time, source, target).

    lambda_ab(t) = G_a(t) p_ab + sum over earlier b -> a of rho beta_rho exp(-beta_rho age)

With global time, G_a is the same for all a and p sums to one. Per sender, each row of p does.
"""

from dataclasses import dataclass

import numpy as np


@dataclass
class Dense:
    baseline: object  # time -> the rate of each group
    ceiling: np.ndarray  # each group's largest baseline
    eta: np.ndarray
    beta: np.ndarray
    p: np.ndarray
    rho: float
    beta_rho: float


class Memory:
    """What earlier events add to the intensity at the present time."""

    def __init__(self, model):
        n = len(model.p)
        self.model, self.time = model, 0.0
        self.own = np.zeros(len(model.eta))
        self.replies = np.zeros((n, n))

    def move_to(self, time):
        self.own *= np.exp(-self.model.beta * (time - self.time))
        self.replies *= np.exp(-self.model.beta_rho * (time - self.time))
        self.time = time

    def add(self, i, j):
        group = i if len(self.own) > 1 else 0
        self.own[group] += self.model.eta[group] * self.model.beta[group]
        self.replies[j, i] += self.model.rho * self.model.beta_rho

    def intensity(self, baseline):
        return (baseline + self.own)[:, None] * self.model.p + self.replies


def simulate(model, rng, start, end, replicates, history=()):
    memory = Memory(model)
    for time, i, j in history:
        memory.move_to(time)
        memory.add(i, j)
    memory.move_to(start)
    own, replies = memory.own, memory.replies
    for _ in range(replicates):
        memory.time, memory.own, memory.replies = start, own.copy(), replies.copy()
        yield _thin(memory, rng, end)


def _thin(memory, rng, end):
    model, events = memory.model, []
    while True:
        bound = memory.intensity(model.ceiling).sum()
        memory.move_to(memory.time + rng.exponential(1 / bound))
        if memory.time > end:
            return events
        running = memory.intensity(model.baseline(memory.time)).cumsum()
        cell = int(running.searchsorted(rng.random() * bound))
        if cell < len(running):
            events.append((memory.time, *divmod(cell, len(model.p))))
            memory.add(*events[-1][1:])
