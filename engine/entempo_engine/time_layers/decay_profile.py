"""The likelihood of one exponential excitation over a fixed background, profiled in its decay.

With the background normalised to integral 1, event k has the rate background_k (b + eta x_k):

    loglik = sum of log(b + eta x_k) - b - eta F + a constant

where x is `excitation` and F is `exposure`, both functions of beta. For a fixed beta this is
concave, so only beta needs a global search.

`best_strength` is Newton's method for this one unknown. It stands beside the general solver
because a fit calls it for every sender and decay, and it needs no logarithm in its steps.
"""

import math
from typing import NamedTuple

import numpy as np

from entempo_engine.numerics.arrays import Floats
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.vector_math import sum_of_logs
from entempo_engine.time_layers.decays import Stream, excitation, exposure

MOST_STEPS = 60


class DecayProblem(NamedTuple):
    """`time` holds all events. Those that are no output of the stream have x = 0."""

    stream: Stream
    weight: Floats
    outputs: int
    time: Floats
    span: float
    most_eta: float


class ProfilePoint(NamedTuple):
    """The best (b, eta) at one decay rate. `gain` is the log-likelihood above that of eta = 0.

    Where eta = 0 is best, `gain` is instead the relative slope in eta, which is negative and so
    still shows a search where excitation comes closest to paying.
    """

    gain: float
    log_beta: float
    background: float
    eta: float
    children: float


class Derivatives(NamedTuple):
    """The slope in log beta, and the observed information in (b, eta, beta), each relative."""

    slope: float
    bb: float
    be: float
    ee: float
    bu: float
    eu: float
    uu: float


FLAT = Derivatives(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
NO_EXCITATION = ProfilePoint(0.0, 0.0, 0.0, 0.0, 0.0)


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
    problem: DecayProblem, log_beta: float, ratio: float, precise: bool, work: Floats
) -> tuple[ProfilePoint, Derivatives]:
    """The profile at one decay rate, from a guess of eta / b. Only `precise` gives derivatives."""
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
    derivatives = Derivatives(
        slope, count - 2 * z + zz, z - zz, zz, y - zy, zy - slope, yy - v + eta * total_2
    )
    return ProfilePoint(gain, log_beta, b, eta, eta * total), derivatives


@kernel(inline=True)
def curvature(derivatives: Derivatives, at_bound: bool) -> float:
    """The observed information of the profile likelihood in log beta."""
    own = derivatives.uu - derivatives.bu**2 / derivatives.bb
    cross = derivatives.eu - derivatives.be * derivatives.bu / derivatives.bb
    return (
        own if at_bound else own - cross**2 / (derivatives.ee - derivatives.be**2 / derivatives.bb)
    )
