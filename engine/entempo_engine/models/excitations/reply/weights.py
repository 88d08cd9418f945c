"""Bursts and replies together at fixed decay rates, where the likelihood is concave.

    loglik = sum of log(b + eta x_k + rho y_k) - b - eta F_x - rho F_y + a constant

`weights` are (b, eta, rho) and `totals` are (1, F_x, F_y). Steps are relative to the weights.
"""

import math

import numpy as np

from entempo_engine.numerics.arrays import Floats
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.newton import newton_step
from entempo_engine.numerics.vector_math import sum_of_logs

_BLOCK = 512
_DEEPEST_CUT = -0.9  # a weight that overshot to 0 would need dozens of steps to return
_LEAST_START = 0.01
_MOST_SWEEPS = 100


@kernel(reorder=True)
def moments(x: Floats, y: Floats, count: int, weights: Floats, size: int) -> tuple[float, Floats]:
    """Sum of log rate, and sums over events of the shares v of the rate and of their products.

    v = (b, eta x, rho y) / rate for a `size` of 3. A size of 5 appends (eta x', rho y') / rate,
    from the second rows of x and y. The result's first `size` rows sum the products v_i v_j, and
    the next sums v. The last sums (eta x'', rho y'') / rate, from the third rows, in columns 3, 4.
    """
    b, eta, rho = weights[0], weights[1], weights[2]
    sums, shares, logs = np.zeros((size + 2, size)), np.empty((size + 2, _BLOCK)), 0.0
    for start in range(0, count, _BLOCK):
        n = min(_BLOCK, count - start)
        burst, reply = x[0, start:], y[0, start:]
        rate, inverse, background = shares[size, :n], shares[size + 1], shares[0]
        for k in range(n):
            rate[k] = b + eta * burst[k] + rho * reply[k]
            inverse[k] = 1 / rate[k]
            background[k] = b * inverse[k]
        logs += sum_of_logs(rate, 1.0, 0.0)
        for i in range(1, 3 if size == 3 else 7):
            term = x[(i - 1) // 2, start:] if i % 2 else y[(i - 1) // 2, start:]
            share, weight, total = shares[min(i, size)], eta if i % 2 else rho, 0.0
            for k in range(n):
                share[k] = weight * term[k] * inverse[k]
                total += share[k]
            sums[size + i // size, i if i < size else i - 2] += total
        for i in range(size):
            for j in range(i + 1):
                left, right, total = shares[i], shares[j], 0.0
                for k in range(n):
                    total += left[k] * right[k]
                sums[i, j] += total
                sums[j, i] = sums[i, j]
    sums[size, 0] = count - sums[size, 1] - sums[size, 2]
    return logs, sums


@kernel
def best_weights(
    x: Floats, y: Floats, count: int, totals: Floats, most_eta: float, near: float, weights: Floats
) -> float:
    """Move `weights` to within `near` of the optimum. Returns the gain over b alone.

    The solver's steps in a compiled loop, since a fit needs thousands of these on small samples.
    """
    for i in range(3):
        weights[i] = max(weights[i], _LEAST_START * count / max(totals[i], 0.01 * count * (i > 0)))
    weights[1] = min(weights[1], most_eta)
    best, value = weights.copy(), -np.inf
    slope, step = np.empty(3), np.zeros(3)
    down, up = np.full(3, _DEEPEST_CUT), np.full(3, np.inf)
    for _ in range(_MOST_SWEEPS):
        trial, sums = moments(x, y, count, weights, len(weights))
        for i in range(3):
            trial -= weights[i] * totals[i]
            slope[i] = sums[3, i] - weights[i] * totals[i]
        if trial < value - 1e-13 * abs(value):
            for i in range(3):
                weights[i] = (weights[i] + best[i]) / 2
            continue
        up[1] = most_eta / weights[1] - 1
        value, rise = trial, newton_step(slope, sums, down, up, step)
        for i in range(3):
            best[i] = weights[i]
            weights[i] *= 1 + step[i]
        weights[1] = most_eta if weights[1] > most_eta * (1 - 1e-14) else weights[1]
        if rise < near:
            for i in (1, 2):
                weights[i] = 0.0 if step[i] == _DEEPEST_CUT else weights[i]
            value += rise
            break
    return value - count * (math.log(count) - 1)
