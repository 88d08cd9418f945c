"""Sums over each group's strictly earlier events, in one sweep along the time axis."""

import math

import numpy as np

from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.numerics.jit import kernel


@kernel
def decayed_counts(time: Floats, groups: Ids, beta: Floats) -> Floats:
    """A_k = sum over events j of k's group g with t_j < t_k of exp(-beta_g (t_k - t_j))."""
    latest, earlier, tied = np.zeros(len(beta)), np.zeros(len(beta)), np.zeros(len(beta))
    counts = np.empty(len(time))
    for k in range(len(time)):
        g = groups[k]
        if time[k] > latest[g]:
            earlier[g] = (earlier[g] + tied[g]) * math.exp(-beta[g] * (time[k] - latest[g]))
            latest[g], tied[g] = time[k], 0.0
        counts[k] = earlier[g]
        tied[g] += 1.0
    return counts


@kernel
def children_until(
    time: Floats, groups: Ids, eta: Floats, beta: Floats, instants: Floats
) -> Floats:
    """Sum over t_k < t of eta_g (1 - exp(-beta_g (t - t_k))), at each ascending instant t."""
    owed = np.zeros(len(beta))
    totals = np.empty(len(instants))
    total, previous, k = 0.0, 0.0, 0
    for m in range(len(instants)):
        for g in range(len(beta)):
            born = -owed[g] * math.expm1(-beta[g] * (instants[m] - previous))
            total += born
            owed[g] -= born
        previous = instants[m]
        while k < len(time) and time[k] < previous:
            g = groups[k]
            age = beta[g] * (previous - time[k])
            share = 0.0 if age > 40.0 or eta[g] == 0.0 else math.exp(-age)
            total += eta[g] * (1.0 - share)
            owed[g] += eta[g] * share
            k += 1
        totals[m] = total
    return totals
