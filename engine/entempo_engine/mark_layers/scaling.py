"""Proportional fitting: multipliers whose weights match every constraint.

They minimise the convex f = sum w - sum over constraints of (target x log multiplier), whose
gradient is totals - targets. Sweeps set x, y and z in turn. They stall when the optimum is on the
boundary, as with star-shaped blocks, and Newton-CG steps on the log multipliers then take over.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from entempo_engine.mark_layers.constraints import Constraints
from entempo_engine.mark_layers.layer import parameter_counts
from entempo_engine.mark_layers.marks import MarkFit, Marks
from entempo_engine.mark_layers.weights import Listed, Product
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Convergence, Notice

TOLERANCE = 1e-7
MAX_SWEEPS = 20
MAX_NEWTON_STEPS = 100
MAX_CG_STEPS = 1_000
MAX_LOG_STEP = 4.0


class Support(Protocol):
    @property
    def constraints(self) -> Constraints: ...
    def weights(self, multipliers: Floats) -> Listed | Product: ...
    def totals(self, multipliers: Floats) -> Floats: ...
    def hessian(self, multipliers: Floats) -> Callable[[Floats], Floats]: ...


def fit_by_scaling(name: str, support: Support, n_params: int, progress: Progress) -> MarkFit:
    events = support.constraints.events
    multipliers, convergence = _scale(support, progress)
    weights = support.weights(multipliers)
    if isinstance(weights, Product):
        marks = Marks.of_product(weights, events.possible)
    else:
        marks = Marks.of_listed(weights, events.possible)
    counts = parameter_counts(events, n_params)
    return MarkFit(name, marks, *counts, _notices(name, convergence), convergence)


def _scale(support: Support, progress: Progress) -> tuple[Floats, Convergence]:
    targets = support.constraints.targets
    multipliers = (targets > 0).astype(np.float64)
    totals = support.totals(multipliers)
    trace: list[float] = []
    sweeps = 0
    while not trace or (trace[-1] > TOLERANCE and len(trace) < sweeps + MAX_NEWTON_STEPS):
        progress.check()
        if sweeps == len(trace) < MAX_SWEEPS and (sweeps < 3 or trace[-1] < trace[-2] / 5):
            multipliers, totals = _sweep(support, multipliers, totals)
            sweeps += 1
        else:
            multipliers, totals = _newton_step(support, multipliers, totals, progress)
        trace.append(float(np.max(np.abs(_ratio(totals, targets) - (targets > 0)))))
    settings = {"tolerance": TOLERANCE, "sweeps": sweeps, "newton_steps": len(trace) - sweeps}
    converged = trace[-1] <= TOLERANCE
    measure = "largest relative error"
    return multipliers, Convergence(settings, len(trace), converged, measure, tuple(trace))


def _notices(layer: str, convergence: Convergence) -> tuple[Notice, ...]:
    if convergence.converged:
        return ()
    message = (
        f"{layer} stopped after {convergence.iterations} iterations with a total that is off by "
        f"{convergence.trace[-1]:.1e} of its value, against a tolerance of {TOLERANCE:.0e}. "
        "Its likelihood may be a little too low."
    )
    return (Notice("marks_not_converged", message, "mark_layers"),)


def _sweep(support: Support, multipliers: Floats, totals: Floats) -> tuple[Floats, Floats]:
    constraints = support.constraints
    rows, columns, cells = constraints.parts
    directed = constraints.events.directed
    multipliers = multipliers.copy()
    for part in (rows, columns, cells) if directed else (rows, cells):
        ratio = _ratio(constraints.targets[part], totals[part])
        if directed or part == cells:
            multipliers[part] *= ratio
        else:
            # x stays equal to y, so each end of a pair takes half of the correction.
            multipliers[rows] *= np.sqrt(ratio)
            multipliers[columns] = multipliers[rows]
        totals = support.totals(multipliers)
    return multipliers, totals


def _newton_step(
    support: Support, multipliers: Floats, totals: Floats, progress: Progress
) -> tuple[Floats, Floats]:
    constraints = support.constraints
    targets, cells = constraints.targets, constraints.parts[-1]
    step = _newton_direction(support.hessian(multipliers), totals, targets, progress)
    if not constraints.events.directed:
        step = (step + step[constraints.mirror]) / 2
    step *= MAX_LOG_STEP / max(np.abs(step).max(), MAX_LOG_STEP)
    # Near the optimum f changes by less than its rounding error, which must not refuse a step.
    rounding = 1e-11 * targets[cells].sum()
    while True:
        moved = multipliers * np.exp(step)
        moved_totals = support.totals(moved)
        rise = np.sum(moved_totals[cells] - totals[cells]) - _dot(targets, step)
        if not rise > 0.1 * _dot(totals - targets, step) + rounding:
            return moved, moved_totals
        step /= 2


def _newton_direction(
    hessian: Callable[[Floats], Floats], totals: Floats, targets: Floats, progress: Progress
) -> Floats:
    """Solve H step = targets - totals roughly, by conjugate gradients. H's diagonal is `totals`."""
    inverse_diagonal = _ratio(np.ones(len(totals)), totals)
    residual = targets - totals
    direction = residual * inverse_diagonal
    size = _dot(residual, direction)
    enough = 1e-2 * size
    # H is singular, since x can grow as y shrinks. A slight ridge keeps steps off those lines.
    ridge = 1e-12 * totals
    step = np.zeros(len(totals))
    for _ in range(MAX_CG_STEPS):
        progress.check()
        curved = hessian(direction) + ridge * direction
        length = size / _dot(direction, curved)
        step += length * direction
        residual -= length * curved
        scaled = residual * inverse_diagonal
        previous, size = size, _dot(residual, scaled)
        if size <= enough:
            break
        direction = scaled + size / previous * direction
    return step


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.zeros(len(below)), where=below > 0)


def _dot(a: Floats, b: Floats) -> float:
    """A dot product that avoids BLAS, whose sums depend on the number of threads."""
    return float(np.einsum("i,i", a, b))
