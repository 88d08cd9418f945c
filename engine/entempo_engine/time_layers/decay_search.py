"""The global search over a decay rate: scan a grid of rates, then refine each local maximum."""

import math
from dataclasses import dataclass

import numpy as np

from entempo_engine.numerics.arrays import Flags, Floats
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.newton import standard_errors
from entempo_engine.reporting.report import Convergence
from entempo_engine.time_layers.decay_profile import (
    FLAT,
    MOST_STEPS,
    NO_EXCITATION,
    DecayProblem,
    Derivatives,
    ProfilePoint,
    curvature,
    evaluate,
)
from entempo_engine.time_layers.decays import GRID_STEP, grid_point

SLOWEST = math.log(0.01)
TOLERANCE = 1e-6  # in log beta
# A peak stands at most about 0.06 per excited event above the nearest grid point.
HIDDEN_RISE = 0.1
_SHOULDER = 0.6


@dataclass(frozen=True)
class Peak:
    """`errors` are the standard errors of b, eta and beta, each relative to its estimate."""

    point: ProfilePoint
    errors: tuple[float | None, ...]
    convergence: Convergence


def find_peak(problem: DecayProblem, wanted: Flags, work: Floats) -> Peak:
    """`search`, with the standard errors and the record of its steps."""
    point, d, gains, converged = search(problem, wanted, work)
    settings = {"decays": len(wanted), "decays_scanned": int(wanted.sum()), "tolerance": TOLERANCE}
    best_so_far = tuple(np.maximum.accumulate(gains).tolist())
    convergence = Convergence(settings, len(gains), converged, "loglik_gain", best_so_far)
    if point.eta in (0, problem.most_eta) or point.log_beta <= SLOWEST:
        return Peak(point, (None,) * 3, convergence)
    information = np.array([[d.bb, d.be, d.bu], [d.be, d.ee, d.eu], [d.bu, d.eu, d.uu]])
    return Peak(point, standard_errors(information), convergence)


@kernel
def search(
    problem: DecayProblem, wanted: Flags, work: Floats
) -> tuple[ProfilePoint, Derivatives, Floats, bool]:
    """The best point, the gain after each step, and whether all climbs ended in time."""
    n, ratio = len(wanted), 0.0
    gains, ratios, children = np.empty(n), np.empty(n), np.empty(n)
    for r in range(n):
        gains[r] = children[r] = -np.inf
        if wanted[r]:
            point, _ = evaluate(problem, grid_point(float(r)), ratio, r < 0, work)
            ratio = point.eta / point.background
            gains[r], ratios[r], children[r] = point.gain, ratio, point.children
    best, at_best = ProfilePoint(0.0, 0.0, float(len(problem.time)), 0.0, 0.0), FLAT
    trace, steps, converged = np.empty(2 * n * MOST_STEPS), 0, True
    for turn in range(2 * n):
        curve = curvature(at_best, best.eta == problem.most_eta)
        trial = starting_point(gains, children, 0.0, turn, best.gain, best.log_beta, curve)
        if not math.isnan(trial):
            r = turn % n
            top, at_top, taken = _climb(
                problem, trial, grid_point(float(r)), ratios[r], work, trace[steps:]
            )
            steps, converged = steps + taken, converged and taken < MOST_STEPS
            if beats(top.gain, best.gain):
                best, at_best = top, at_top
    return best, at_best, trace[:steps], converged


@kernel
def starting_point(
    gains: Floats,
    children: Floats,
    floor: float,
    turn: int,
    best: float,
    best_at: float,
    curve: float,
) -> float:
    """The log beta to climb from on this turn, or NaN if there is none.

    Each grid point has a gain (-inf if it was ruled out; `floor` without excitation) and a number
    of excited events. It has two turns: as a local maximum, and then as a shoulder, so far above
    the parabola of the `best` peak that another may be near.
    """
    n = len(gains)
    r = turn % n
    # How far a peak can stand above a grid point beside it. Faint peaks are gentler than most.
    hope = gains[r] + min(HIDDEN_RISE * (children[r] + 1), (max(gains[r] - floor, 0.0) + 1) / 2)
    start = grid_point(float(r))
    if not hope >= best:
        return np.nan
    if turn >= n:
        distance = start - best_at
        near = children[r] > 0 and 0.25 < abs(distance) / GRID_STEP < 3
        return start if near and best - gains[r] < _SHOULDER * curve * distance**2 / 2 else np.nan
    before, after = gains[r - 1] if r else -np.inf, gains[r + 1] if r + 1 < n else -np.inf
    if not before < gains[r] >= after:
        return np.nan
    for other in gains:
        if other > hope:
            return np.nan
    sharpness = 2 * gains[r] - before - after
    return start + GRID_STEP * (after - before) / (2 * sharpness) if sharpness < np.inf else start


@kernel
def beats(gain: float, rival: float) -> bool:
    """Whether a gain exceeds another by more than rounding error."""
    return gain > rival + 1e-10 * abs(rival) + 1e-6


@kernel
def _climb(
    problem: DecayProblem, trial: float, fallback: float, ratio: float, work: Floats, trace: Floats
) -> tuple[ProfilePoint, Derivatives, int]:
    """Safeguarded Newton steps of at most one grid step, with their gains in `trace`.

    They start at `trial`, or at `fallback` if eta is 0 there.
    """
    top, at_top = NO_EXCITATION, FLAT
    low, high, taken = -np.inf, np.inf, 0
    while taken < MOST_STEPS:
        point, at_trial = evaluate(problem, trial, ratio, taken >= 0, work)
        trace[taken] = max(top.gain, point.gain)
        taken += 1
        if point.eta > 0 and point.gain >= top.gain - 1e-12 * (len(problem.time) + top.gain):
            top, at_top, ratio = point, at_trial, point.eta / point.background
            low, high = (trial, high) if at_trial.slope > 0 else (low, trial)
        elif top.eta > 0:
            low, high = (low, trial) if trial > top.log_beta else (trial, high)
        elif trial != fallback:
            trial = fallback
            continue
        else:
            break
        slope, curve = at_top.slope, curvature(at_top, top.eta == problem.most_eta)
        step = slope / curve if curve * GRID_STEP > abs(slope) else math.copysign(GRID_STEP, slope)
        trial = max(top.log_beta + step, SLOWEST)
        if abs(trial - top.log_beta) < TOLERANCE or high - low < TOLERANCE:
            break
        trial = trial if low < trial < high else (low + high) / 2
    return top, at_top, taken
