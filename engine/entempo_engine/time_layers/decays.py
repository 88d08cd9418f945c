"""Decayed sums over earlier events, laid out once so that trying another decay rate is cheap.

Time is in units of the training span here, so a decay rate beta stands for beta * Ts.
"""

import math
from typing import NamedTuple

import numpy as np

from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.vector_math import FORGOTTEN, decay, expm1_near_zero

# The grid of decay rates that a search scans: each is twice the one before.
GRID_START = 0.5
GRID_STEP = math.log(2.0)
_MOST_DECAYS = 64
_BLOCK = 512
_LANES = 16  # a loop of a multiple of this length needs no scalar remainder
_TINY = 1e-80


class Stream(NamedTuple):
    """Step k takes S to (S + added[k]) exp(-beta gap[k]) and writes it to output slot[k].

    An infinite gap starts afresh. An output's last step decides its value. No output sees an
    event sooner than `shortest` after it.
    """

    gap: Floats
    added: Ids
    slot: Ids
    shortest: float


@kernel
def own_history(time: Floats, span: float, gap: Floats, added: Ids, slot: Ids) -> Stream:
    """Output k sums over the events strictly before time[k]. Written into the arrays given."""
    shortest, waiting, previous = np.inf, 0, time[0]
    for k in range(len(time)):
        step = (time[k] - previous) / span
        later = step > 0
        gap[k], added[k], slot[k] = step, waiting if later else 0, k
        waiting = 1 if later else waiting + 1
        shortest = min(shortest, step if later else np.inf)
        previous = time[k]
    return Stream(gap[: len(time)], added[: len(time)], slot[: len(time)], shortest)


def own_stream(time: Floats, span: float) -> Stream:
    count = len(time)
    return own_history(time, span, np.empty(count), *np.empty((2, count), np.int32))


@kernel
def grid_size(stream: Stream) -> int:
    """The decays to scan. Past beta = 1 / shortest, the likelihood only falls."""
    if stream.shortest == np.inf:
        return 0
    return int(min(2 - math.log(GRID_START * stream.shortest) / GRID_STEP, _MOST_DECAYS))


@kernel(inline=True)
def grid_point(number: float) -> float:
    """The log decay rate at a position on the grid."""
    return math.log(GRID_START) + number * GRID_STEP


def workspace(outputs: int) -> Floats:
    """Room for `excitation`: three rows of outputs, and one for a block of decay factors."""
    return np.zeros((4, max(outputs, 2 * _BLOCK)))


@kernel(reorder=True)
def excitation(stream: Stream, beta: float, weight: Floats, slopes: bool, out: Floats) -> None:
    """out[0] = x = weight * sum of beta exp(-a), with a = beta * age. No weights means 1.

    With `slopes`, out[1] and out[2] are its derivatives in log beta, whose terms carry the
    factors 1 - a and 1 - 3a + a^2. The exponentials stay out of the serial recursion.
    """
    x, first, second, factor, fresh = out[0], out[1], out[2], out[3], out[3, _BLOCK:]
    s0 = s1 = s2 = 0.0  # sums of beta exp(-a) times 1, a and a^2
    for start in range(0, len(stream.gap), _BLOCK):
        gap = stream.gap[start : start + _BLOCK]
        added, slot = stream.added[start:], stream.slot[start:]
        for k in range(len(gap)):
            factor[k] = decay(beta * gap[k])
            fresh[k] = beta * added[k] * factor[k]
        if not slopes:
            for k in range(len(gap)):
                s0 = s0 * factor[k] + fresh[k]
                x[np.uint32(slot[k])] = s0
            continue
        for k in range(len(gap)):
            a, at = min(beta * gap[k], FORGOTTEN), np.uint32(slot[k])
            s0 = s0 * factor[k] + fresh[k]
            carried = s1 * factor[k]
            s1 = carried + a * s0
            s2 = s2 * factor[k] + a * (carried + s1)
            x[at], first[at], second[at] = s0, s0 - s1, s0 - 3 * s1 + s2
    for row in range(3 if slopes else 1):
        values = out[row]
        for k in range(len(weight)):
            values[k] = values[k] * weight[k] if abs(values[k]) > _TINY else 0.0


@kernel(reorder=True)
def exposure(time: Floats, span: float, beta: float) -> tuple[float, float, float]:
    """F = sum of 1 - exp(-beta (1 - time / span)), and its two derivatives in log beta."""
    recent = 8
    while recent < len(time) and beta * (span - time[-recent]) < 40 * span:
        recent *= 2
    latest = time[max(len(time) - recent, 0) :]
    total, first, second = float(len(time) - len(latest)), 0.0, 0.0
    for k in range(len(latest)):
        a = beta / span * (span - latest[k])
        owed = decay(a)
        total += 1 - owed
        first += a * owed
        second += a * (1 - a) * owed
    return total, first, second


@kernel(reorder=True)
def excitation_on_grid(stream: Stream, steps: Counts, n_decays: int) -> Floats:
    """Sums of beta exp(-beta age) for every decay of the grid, at some ascending steps only.

    Doubling beta takes y = 1 - exp(-beta age) to y + y (1 - y), which needs no exponential.
    """
    # Rows a power of two apart would compete for the same cache lines.
    sums = np.empty((n_decays, len(steps) + 8))
    longest, start = 0, 0
    for step in steps:
        longest, start = max(longest, step + 1 - start), step + 1
    faded, mass, start = np.zeros(longest + _LANES), np.zeros(longest + _LANES), 0
    for m in range(len(steps)):
        length, age = steps[m] + 1 - start, 0.0
        padded = (length + _LANES - 1) // _LANES * _LANES if length > 4 else length
        for k in range(length, padded):
            faded[k] = mass[k] = 0.0
        for k in range(length - 1, -1, -1):
            age += stream.gap[start + k]
            faded[k], mass[k] = age, stream.added[start + k]
        for k in range(padded):
            half = -expm1_near_zero(-GRID_START / 2 * min(faded[k], 1.0))
            faded[k] = half * (2 - half) if faded[k] < np.inf else 1.0
        beta, carried, total = GRID_START, faded[0], 1.0
        for r in range(n_decays):
            live, total = padded if total > 0 else 0, 0.0
            for k in range(live):
                left = 1 - faded[k]
                total += mass[k] * left
                faded[k] += faded[k] * left
            sums[r, m] = beta * total + (sums[r, m - 1] * (1 - carried) if m else 0.0)
            beta, carried = 2 * beta, carried + carried * (1 - carried)
        start += length
    return sums[:, : len(steps)]
