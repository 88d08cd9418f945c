"""Recursions over each pair's events. Events at one instant wait in `pending` until time moves."""

import math

import numpy as np

from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.vector_math import decay


@kernel
def pair_statistics(
    gap: Floats, tail: Floats, starts: Counts, mu: Floats, eta: Floats, beta: float
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """By kind (the silent pair, then each pair), and by state for the first three:

    loglik  = sum_k log(intensity_k) - mu - eta mass
    excited = sum_k eta beta A_k / intensity_k,  A_k = sum_{t_j < t_k} exp(-beta (t_k - t_j))
    lag     = the same with each term of A_k times t_k - t_j
    mass    = sum_k (1 - exp(-beta (1 - t_k))), and slope is its derivative in beta
    """
    n_kinds = len(starts)
    loglik, excited, lag = np.zeros((2, n_kinds)), np.zeros((2, n_kinds)), np.zeros((2, n_kinds))
    mass, slope = np.zeros(n_kinds), np.zeros(n_kinds)
    log_mu = (math.log(mu[0]), math.log(mu[1]))
    gain = (eta[0] * beta / mu[0], eta[1] * beta / mu[1])
    product = np.ones(2)  # of intensity / mu, so that few logarithms are taken
    loglik[0, 0], loglik[1, 0] = -mu[0], -mu[1]
    for kind in range(1, n_kinds):
        count = starts[kind] - starts[kind - 1]
        decayed, lagged, pending = 0.0, 0.0, 1.0
        for k in range(starts[kind - 1] + 1, starts[kind]):
            if gap[k] > 0:
                kept = decay(beta * gap[k])
                lagged = kept * (lagged + gap[k] * (decayed + pending))
                decayed, pending = kept * (decayed + pending), 0.0
            pending += 1
            if decayed == 0:
                continue
            for state in range(2):
                ratio = 1 + gain[state] * decayed
                share = gain[state] / ratio
                excited[state, kind] += share * decayed
                lag[state, kind] += share * lagged
                product[state] *= ratio
                if product[state] > 1e200:
                    loglik[state, kind] += math.log(product[state])
                    product[state] = 1.0
        kept = decay(beta * tail[kind - 1])
        mass[kind] = count - kept * (decayed + pending)
        slope[kind] = kept * (lagged + tail[kind - 1] * (decayed + pending))
        for state in range(2):
            loglik[state, kind] += count * log_mu[state] - mu[state] - eta[state] * mass[kind]
            if product[state] > 1:
                loglik[state, kind] += math.log(product[state])
                product[state] = 1.0
    return loglik, excited, lag, mass, slope


@kernel
def decayed_sums(
    gap: Floats, tail: Floats, starts: Counts, beta: float
) -> tuple[Floats, Floats, Floats]:
    """A_k, the integral of beta A over the gap before k, and by pair that over the tail."""
    at_event, spent, spent_after = np.zeros(len(gap)), np.zeros(len(gap)), np.zeros(len(tail))
    for pair in range(len(tail)):
        decayed, pending = 0.0, 1.0
        for k in range(starts[pair] + 1, starts[pair + 1]):
            if gap[k] > 0:
                before, pending = decayed + pending, 0.0
                decayed = before * decay(beta * gap[k])
                spent[k] = before - decayed
            pending += 1
            at_event[k] = decayed
        spent_after[pair] = (decayed + pending) * (1 - decay(beta * tail[pair]))
    return at_event, spent, spent_after
