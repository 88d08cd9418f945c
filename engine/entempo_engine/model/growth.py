"""How a family of events grows: the expected descendants of one event within some time."""

from typing import NamedTuple

import numpy as np

from entempo_engine.numerics.arrays import Floats

STEPS = 1024
_INSTANT = 1e6  # a decay this fast within one step is over at once, and faster ones lose digits


class Growth(NamedTuple):
    """Expected sizes after each of `times`, with rho[s] children per event at Exp(beta[s]) delays.

        family(t) = 1 + sum_s rho_s pending_s(t),    pending_s' = beta_s (family - pending_s)

    `family` counts an event with its descendants. `pending[s]` counts a child that is still due
    at an Exp(beta[s]) delay, with its descendants.
    """

    times: Floats
    family: Floats
    pending: Floats

    @classmethod
    def of(cls, rho: Floats, beta: Floats, length: float) -> "Growth":
        from scipy.linalg import expm

        per_step = np.minimum(beta * length / STEPS, _INSTANT)
        size = len(beta)
        change = np.zeros((size + 1, size + 1))
        change[:size] = np.outer(per_step, np.append(rho, 1.0))
        change[:size, :size] -= np.diag(per_step)
        step, states = expm(change), np.zeros((STEPS + 1, size + 1))
        states[0, size] = 1.0
        for n in range(STEPS):
            states[n + 1] = step @ states[n]
        pending = states[:, :size].T
        family = 1 + (rho[:, None] * pending).sum(axis=0)
        return cls(np.linspace(0.0, length, STEPS + 1), family, pending)

    @property
    def by_step_of_birth(self) -> Floats:
        """The family, at the end of the stretch, of an event born in each step of it."""
        mean = (self.family[:-1] + self.family[1:]) / 2
        # Quick follow-ups fill the first step at once, so it is read off the next two instead.
        mean[0] = 1.5 * self.family[1] - 0.5 * self.family[2]
        return mean[::-1]
