"""The global search over a decay rate for one long sequence, and standard errors at its peak.

Most rungs are far below the peak, which a sample of the events shows at little cost. The sample
only chooses where to look: every number that is reported comes from all events.
"""

import math
from dataclasses import dataclass

import numpy as np

from entempo_engine.numerics.arrays import Counts, Flags, Floats
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Convergence
from entempo_engine.time_layers.decay_profile import (
    FLAT,
    HIDDEN_RISE,
    MOST_STEPS,
    NO_EXCITATION,
    SLOWEST,
    TOLERANCE,
    Point,
    Problem,
    Shape,
    beats,
    best_strength,
    climb,
    evaluate,
    starting_point,
)
from entempo_engine.time_layers.decays import exposure, rung

SAMPLE_SIZE = 2**14
_SIGMAS = 5.0
# What the sample may lose by missing rare events: 14 of them (a chance of 1e-6), worth 20 each.
_RARE_EVENTS = 280.0


def sample_events(count: int) -> Counts:
    """One event from each of some equal runs, the first event included; all if they are few."""
    if count <= SAMPLE_SIZE:
        return np.arange(count)
    edges = np.arange(SAMPLE_SIZE + 1) * count // SAMPLE_SIZE
    chosen = np.random.default_rng(0).integers(edges[:-1], edges[1:])
    chosen[0] = 0
    return chosen


def rung_exposures(time: Floats, span: float, n_rungs: int) -> Floats:
    return np.array([exposure(time, span, math.exp(rung(float(r))))[0] for r in range(n_rungs)])


def unrefuted(gains: Floats, children: Floats, rates: list[Floats]) -> Flags:
    """The rungs that a sample cannot rule out, from its gains and its events' rates at each."""
    best, padded = int(np.argmax(gains)), np.pad(gains, 1, constant_values=-np.inf)
    is_peak = (gains >= padded[:-2]) & (gains >= padded[2:])
    shortfall = gains[best] - gains - _RARE_EVENTS - is_peak * HIDDEN_RISE * children
    for r in np.flatnonzero(shortfall > 0):
        logs = np.log(rates[r] / rates[best])
        spread = np.einsum("k,k", logs, logs) - logs.sum() ** 2 / len(logs)
        shortfall[r] -= _SIGMAS * math.sqrt(max(spread, 0.0))
    return shortfall <= 0


def screen(sampled: Floats, totals: Floats, most_eta: float) -> Flags:
    """The rungs worth scanning, from x at the sampled events and F of those events, by rung."""
    gains, children, rates, ratio = np.empty(len(totals)), np.empty(len(totals)), [], 0.0
    for r, x in enumerate(sampled):
        gains[r], b, eta = best_strength(x, len(x), totals[r], most_eta, ratio, 0.02)
        ratio, children[r] = eta / b, eta * totals[r]
        rates.append(b + eta * x)
    return unrefuted(gains, children, rates) if rates else np.zeros(0, bool)


@dataclass(frozen=True)
class Peak:
    """`errors` are the standard errors of b, eta and beta, each relative to its estimate."""

    point: Point
    errors: tuple[float | None, ...]
    convergence: Convergence


def search(problem: Problem, rungs: Flags, work: Floats, progress: Progress) -> Peak:
    """Scan the chosen rungs with all events, and climb each peak."""
    scanned, ratio = np.full((3, len(rungs)), -np.inf), 0.0
    for r in np.flatnonzero(rungs).tolist():
        progress.check()
        point, _ = evaluate(problem, rung(float(r)), ratio, False, work)
        ratio = point.eta / point.background
        scanned[:, r] = point.gain, ratio, point.children
    point, shape = NO_EXCITATION._replace(background=float(len(problem.time))), FLAT
    trace, gains, converged = np.empty(MOST_STEPS), list[float](), True
    for turn, r in enumerate(2 * list(range(len(rungs)))):
        if math.isnan(trial := starting_point(scanned, turn, point, shape, problem.most_eta)):
            continue
        progress.check()
        top, top_shape, taken = climb(problem, trial, rung(float(r)), scanned[1, r], work, trace)
        gains, converged = gains + trace[:taken].tolist(), converged and taken < MOST_STEPS
        if beats(top.gain, point.gain):
            point, shape = top, top_shape
    settings = {"decays": len(rungs), "decays_scanned": int(rungs.sum()), "tolerance": TOLERANCE}
    best_so_far = tuple(np.maximum.accumulate(gains).tolist())
    convergence = Convergence(settings, len(gains), converged, "loglik_gain", best_so_far)
    at_bound = point.eta in (0, problem.most_eta) or point.log_beta <= SLOWEST
    return Peak(point, (None,) * 3 if at_bound else standard_errors(_matrix(shape)), convergence)


def standard_errors(information: Floats) -> tuple[float | None, ...]:
    """From the observed information; None where the likelihood is flat in some direction."""
    if not np.isfinite(information).all() or np.linalg.eigvalsh(information)[0] <= 1e-10:
        return (None,) * len(information)
    return tuple(np.sqrt(np.linalg.inv(information).diagonal()).tolist())


def _matrix(s: Shape) -> Floats:
    return np.array([[s.bb, s.be, s.bu], [s.be, s.ee, s.eu], [s.bu, s.eu, s.uu]])
