"""The likelihood of one exponential excitation over a fixed background, profiled in its decay.

With the background normalised to integral 1, event k has the rate background_k (b + eta x_k):

    loglik = sum of log(b + eta x_k) - b - eta F + a constant

where x is `excitation` and F is `exposure`, both functions of beta. For a fixed beta this is
concave, so only beta needs a global search: scan the ladder, then climb each peak.
"""

import math
from typing import NamedTuple

import numpy as np

from entempo_engine.numerics.arrays import Floats
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.vector_math import sum_of_logs
from entempo_engine.time_layers.decays import RUNG_STEP, Stream, excitation, exposure, rung

SLOWEST = math.log(0.01)
TOLERANCE = 1e-6  # in log beta
# A peak stands at most about 0.06 per excited event above the nearest rung.
HIDDEN_RISE = 0.1
MOST_STEPS = 60
_SHOULDER = 0.6


class Problem(NamedTuple):
    """`time` holds all events. Those that are no output of the stream have x = 0."""

    stream: Stream
    weight: Floats
    outputs: int
    time: Floats
    span: float
    most_eta: float


class Point(NamedTuple):
    """The best (b, eta) at one decay rate. `gain` is the log-likelihood above that of eta = 0.

    Where eta = 0 is best, `gain` is instead the relative slope in eta, which is negative and so
    still shows a search where excitation comes closest to paying.
    """

    gain: float
    log_beta: float
    background: float
    eta: float
    children: float


class Shape(NamedTuple):
    """The slope in log beta, and the observed information in (b, eta, beta), each relative."""

    slope: float
    bb: float
    be: float
    ee: float
    bu: float
    eu: float
    uu: float


FLAT = Shape(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
NO_EXCITATION = Point(0.0, 0.0, 0.0, 0.0, 0.0)


@kernel(reorder=True)
def best_strength(
    x: Floats, count: int, total: float, most_eta: float, ratio: float, tolerance: float
) -> tuple[float, float, float]:
    """The gain, b and eta for F = `total`, by Newton steps on r = eta / b from `ratio`.

    With Q = sum of x / (1 + r x), the optimum has 1 / Q = (1 + r F) / (K F), or, once eta is at
    its bound, 1 / (r (K - r Q)) = 1 / eta. The left sides are concave and nearly straight, in r
    and in 1 / r, so the steps converge from anywhere, in a few sweeps and with no logarithm.
    """
    bound = most_eta / (count - most_eta * total) if count > most_eta * total else np.inf
    r = ratio
    for _ in range(MOST_STEPS):
        q1 = q2 = 0.0
        for k in range(len(x)):
            q = x[k] / (1 + r * x[k])
            q1 += q
            q2 += q * q
        if q1 == 0 or (r == 0 and q1 <= count * total):
            return q1 / (count * total) - 1 if q1 else -1.0, float(count), 0.0
        if r < bound:
            excess = 1 / q1 - (1 + r * total) / (count * total)
            moved = min(max(r - excess / max(q2 / q1**2 - 1 / count, 1e-18), 0.0), bound)
        else:
            rest, squares = max(count - r * q1, 1.0), max(count - r * (2 * q1 - r * q2), 1.0)
            inverse = (1 - rest * (1 - r * rest / most_eta) / squares) / r
            moved = 1 / max(inverse, 1 / most_eta)
        settled = moved != bound and abs(moved - r) <= tolerance * moved
        r = moved
        if settled:
            break
    b = count / (1 + r * total) if r < bound else most_eta / r
    gain = sum_of_logs(x, r, 1.0) + count * math.log(b / count) + count - b * (1 + r * total)
    return gain, b, r * b if r < bound else most_eta


@kernel(reorder=True)
def evaluate(
    problem: Problem, log_beta: float, ratio: float, precise: bool, work: Floats
) -> tuple[Point, Shape]:
    """The profile at one decay rate, from a guess of eta / b. Only `precise` gives a shape."""
    beta, count, n = math.exp(log_beta), len(problem.time), problem.outputs
    excitation(problem.stream, beta, problem.weight, precise, work)
    total, total_1, total_2 = exposure(problem.time, problem.span, beta)
    x, first, second = work[0, :n], work[1, :n], work[2, :n]
    # A last step of s leaves an error near s^2 in r, and count * s^4 in the gain.
    tolerance = 1e-4 if precise else 0.2 / math.sqrt(math.sqrt(count))
    gain, b, eta = best_strength(x, count, total, problem.most_eta, ratio, tolerance)
    z = zz = y = zy = yy = v = 0.0  # z, y and v are eta (x, first, second) / (b + eta x)
    for k in range(n if precise else 0):
        scale = eta / (b + eta * x[k])
        z_k, y_k = scale * x[k], scale * first[k]
        z, zz, y, zy, yy = z + z_k, zz + z_k * z_k, y + y_k, zy + z_k * y_k, yy + y_k * y_k
        v += scale * second[k]
    slope = y - eta * total_1
    shape = Shape(slope, count - 2 * z + zz, z - zz, zz, y - zy, zy - slope, yy - v + eta * total_2)
    return Point(gain, log_beta, b, eta, eta * total), shape


@kernel(inline=True)
def _bend(shape: Shape, at_bound: bool) -> float:
    """Minus the profile's second derivative in log beta, with b and a free eta following."""
    bend = shape.uu - shape.bu**2 / shape.bb
    cross = shape.eu - shape.be * shape.bu / shape.bb
    return bend if at_bound else bend - cross**2 / (shape.ee - shape.be**2 / shape.bb)


@kernel
def beats(gain: float, rival: float) -> bool:
    """By more than rounding, which must not choose between two climbs to one peak."""
    return gain > rival + 1e-10 * abs(rival) + 1e-6


@kernel
def hidden_rise(gain: float, children: float) -> float:
    """How far a peak can stand above a rung beside it. Faint peaks are gentler than most."""
    return min(HIDDEN_RISE * (children + 1), (max(gain, 0.0) + 1) / 2)


@kernel
def is_shoulder(drop: float, distance: float, bend: float) -> bool:
    """Whether a point stands so far above a peak's parabola that a second peak may be near."""
    return 0.25 < abs(distance) / RUNG_STEP < 3 and drop < _SHOULDER * bend * distance**2 / 2


@kernel
def starting_point(scanned: Floats, turn: int, best: Point, shape: Shape, most_eta: float) -> float:
    """The log beta to climb from on this turn, or NaN if there is none.

    `scanned` holds each rung's (gain, eta / b, children), with a gain of -inf if it was ruled out.
    Every rung has two turns: as a peak among its neighbours, then as a shoulder of the best peak.
    """
    gains, n = scanned[0], scanned.shape[1]
    r = turn % n
    start, hope = rung(float(r)), gains[r] + hidden_rise(gains[r], scanned[2, r])
    if not hope >= best.gain:
        return np.nan
    if turn >= n:
        bend = _bend(shape, best.eta == most_eta)
        doubtful = gains[r] > 0 and is_shoulder(best.gain - gains[r], start - best.log_beta, bend)
        return start if doubtful else np.nan
    before, after = gains[r - 1] if r else -np.inf, gains[r + 1] if r + 1 < n else -np.inf
    if not before < gains[r] >= after:
        return np.nan
    for other in gains:
        if other > hope:
            return np.nan
    bend = 2 * gains[r] - before - after
    return start + RUNG_STEP * (after - before) / (2 * bend) if bend < np.inf else start


@kernel
def climb(
    problem: Problem, trial: float, fallback: float, ratio: float, work: Floats, trace: Floats
) -> tuple[Point, Shape, int]:
    """Newton steps of at most a rung inside a shrinking bracket, with their gains in `trace`.

    The climb starts at `trial`, or at `fallback` if excitation does not pay there.
    """
    top, top_shape = NO_EXCITATION, FLAT
    low, high, taken = -np.inf, np.inf, 0
    while taken < MOST_STEPS:
        point, shape = evaluate(problem, trial, ratio, taken >= 0, work)
        trace[taken] = max(top.gain, point.gain)
        taken += 1
        if point.eta > 0 and point.gain >= top.gain - 1e-12 * (len(problem.time) + top.gain):
            top, top_shape, ratio = point, shape, point.eta / point.background
            low, high = (trial, high) if shape.slope > 0 else (low, trial)
        elif top.eta > 0:
            low, high = (low, trial) if trial > top.log_beta else (trial, high)
        elif trial != fallback:
            trial = fallback
            continue
        else:
            break
        slope, bend = top_shape.slope, _bend(top_shape, top.eta == problem.most_eta)
        step = slope / bend if bend * RUNG_STEP > abs(slope) else math.copysign(RUNG_STEP, slope)
        trial = max(top.log_beta + step, SLOWEST)
        if abs(trial - top.log_beta) < TOLERANCE or high - low < TOLERANCE:
            break
        trial = trial if low < trial < high else (low + high) / 2
    return top, top_shape, taken
