"""The best non-negative mixture of intensities, by Newton steps. The problem is concave:

maximise sum_n log(sum_c design[n, c] height_c theta_c) - sum_c cost_c theta_c
subject to theta >= 0 and sum_c branching_c theta_c <= ceiling
"""

from dataclasses import dataclass, replace

import numpy as np

from entempo_engine.model.walk import Singles
from entempo_engine.numerics.arrays import Counts, Flags, Floats
from entempo_engine.numerics.jit import kernel
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Convergence

TOLERANCE = 1e-4  # of the log-likelihood that a further step promises

_MOST_STEPS = 100
_FIRST_EM_STEPS = 10
_PILOT_ROWS = 30_000
_PIECE = 2**18
_BLOCK = 64
_RIDGE = 1e-10


@dataclass(frozen=True, eq=False)
class Problem:
    """Every row of `design` needs a positive entry."""

    design: Singles
    height: Floats
    cost: Floats
    branching: Floats
    ceiling: float = np.inf

    def intensity(self, theta: Floats) -> Floats:
        return combine(self.design, theta * self.height)

    def without(self, columns: Flags) -> "Problem":
        """With these columns held at 0."""
        return replace(self, height=self.height * ~columns, cost=self.cost * ~columns)

    def thinned(self, most: int) -> "Problem":
        """Evenly spaced rows, with the costs scaled to match."""
        if len(self.design) <= most:
            return self
        rows = np.linspace(0, len(self.design) - 1, most).astype(np.int64)
        return replace(self, design=self.design[rows], cost=self.cost * most / len(self.design))


@dataclass(frozen=True, eq=False)
class Solution:
    """`explained[c]` counts the events due to column c. `information` is minus the Hessian."""

    theta: Floats
    explained: Floats
    information: Floats
    convergence: Convergence

    def std_error(self, weights: Floats) -> float | None:
        """Of sum(weights * theta), holding the zeros of theta fixed. None if it has only those."""
        free = self.theta > 0
        if not weights[free].any():
            return None
        information = self.information[np.ix_(free, free)]
        scale = np.sqrt(np.diag(information))
        direction = weights[free] / scale
        unit = information / np.outer(scale, scale) + _RIDGE * np.eye(len(scale))
        return float(np.sqrt(direction @ np.linalg.solve(unit, direction)))


def maximise(problem: Problem, progress: Progress, start: Floats | None = None) -> Solution:
    """`start`, if given, is a solution of a similar problem."""
    if start is None and len(problem.design) > 2 * _PILOT_ROWS:
        start = maximise(problem.thinned(_PILOT_ROWS), progress).theta
    theta = _first_guess(problem, start)
    intensity = problem.intensity(theta)
    trace = []
    for _ in range(_MOST_STEPS):
        trace.append(float(np.log(intensity).sum() - (problem.cost * theta).sum()))
        pull = _sum_rows(problem.design, intensity) * problem.height
        gradient = pull - problem.cost
        columns = np.flatnonzero((pull > 0) & _may_grow(problem, theta, gradient))
        information = _information(problem, intensity, columns, progress)
        target = _best_of_quadratic(problem, theta, gradient, information, columns)
        promise = float((gradient * (target - theta)).sum())
        if converged := promise < TOLERANCE:
            theta = np.where(target > 0, theta, 0.0)  # shortened steps leave traces
            break
        change = problem.intensity(target) / intensity - 1
        step = _step_length(change, float((problem.cost * (target - theta)).sum()), promise)
        theta = (1 - step) * theta + step * target
        intensity *= 1 + step * change
    settings = {"method": "constrained Newton", "tolerance": TOLERANCE}
    convergence = Convergence(settings, len(trace), converged, "loglik", tuple(trace))
    return Solution(theta, theta * pull, information, convergence)


def _first_guess(problem: Problem, start: Floats | None) -> Floats:
    """Feasible, and positive wherever that can help, so that no event is impossible."""
    usable = problem.cost > 0
    cost = np.where(usable, problem.cost, np.inf)
    theta = len(problem.design) / usable.sum() / cost
    if start is None:
        for _ in range(_FIRST_EM_STEPS):
            theta *= _sum_rows(problem.design, problem.intensity(theta)) * problem.height / cost
    else:
        theta = start * usable + 1e-3 * theta * (problem.branching == 0)
    return _under_ceiling(problem, theta)


def _under_ceiling(problem: Problem, theta: Floats) -> Floats:
    total = (problem.branching * theta).sum()
    if total <= problem.ceiling:
        return theta
    return np.where(problem.branching > 0, theta * problem.ceiling / total, theta)


def _may_grow(problem: Problem, theta: Floats, gradient: Floats) -> Flags:
    """Leaves out the zeros that are well content, which makes the Hessian cheaper."""
    return (theta > 0) | (gradient > -0.02 * problem.cost)


def _information(
    problem: Problem, intensity: Floats, columns: Counts, progress: Progress
) -> Floats:
    part = np.zeros((len(columns), len(columns)))
    for first in range(0, len(intensity), _PIECE):
        progress.check()
        rows = slice(first, first + _PIECE)
        _add_products(problem.design[rows], intensity[rows], columns, problem.height, part)
    information = np.zeros((len(problem.cost), len(problem.cost)))
    information[np.ix_(columns, columns)] = part + np.tril(part, -1).T
    return information


def _best_of_quadratic(
    problem: Problem, theta: Floats, gradient: Floats, information: Floats, columns: Counts
) -> Floats:
    """The feasible maximum of the second-order expansion, as non-negative least squares."""
    from scipy.optimize import nnls

    part = information[np.ix_(columns, columns)]
    # The floor is for columns that hardly touch any event, which then drop to 0.
    scale = np.maximum(np.sqrt(np.diag(part)), 1e-6 * problem.cost[columns] / len(problem.design))
    unit = part / np.outer(scale, scale) + _RIDGE * np.eye(len(columns))
    lower = np.linalg.cholesky(unit)
    matrix = lower.T
    wanted = matrix @ (theta[columns] * scale) + np.linalg.solve(lower, gradient[columns] / scale)
    target = np.zeros(len(theta))
    target[columns] = nnls(matrix, wanted, maxiter=100 * len(columns))[0] / scale
    if (problem.branching * target).sum() > problem.ceiling:
        # The ceiling binds, and a heavy extra row holds the sum to it.
        heavy = 1e4 * np.sqrt(len(problem.design))
        matrix = np.vstack([matrix, heavy * problem.branching[columns] / scale])
        wanted = np.append(wanted, heavy * problem.ceiling)
        target[columns] = nnls(matrix, wanted, maxiter=100 * len(columns))[0] / scale
    return _under_ceiling(problem, target)


def _step_length(change: Floats, added_cost: float, promise: float) -> float:
    """Backtracks, and lets no intensity fall below a tenth, from where it would recover slowly."""
    step = min(1.0, 0.9 / max(-change.min(), 0.9))
    while step > 1e-9 and np.log1p(step * change).sum() - step * added_cost < 0.01 * step * promise:
        step /= 2
    return step


@kernel(reorder=True)
def combine(design: Singles, weights: Floats) -> Floats:
    """Each row's weighted sum over its first len(weights) columns."""
    totals = np.empty(len(design))
    for n in range(len(design)):
        total = 0.0
        for c in range(len(weights)):
            total += design[n, c] * weights[c]
        totals[n] = total
    return totals


@kernel(reorder=True)
def _sum_rows(design: Singles, intensity: Floats) -> Floats:
    """sum_n design[n] / intensity[n]."""
    totals = np.zeros(design.shape[1])
    for n in range(len(design)):
        inverse = 1.0 / intensity[n]
        for c in range(len(totals)):
            totals[c] += design[n, c] * inverse
    return totals


@kernel(reorder=True)
def _add_products(
    design: Singles, intensity: Floats, columns: Counts, height: Floats, totals: Floats
) -> None:
    """Add the lower triangle of sum_n z_n z_n', z_n = design[n] height / intensity[n].

    Not by BLAS, whose sums depend on its threads. Rows are taken a block at a time, transposed.
    """
    block = np.zeros((len(columns), _BLOCK))
    for first in range(0, len(design), _BLOCK):
        if first + _BLOCK > len(design):
            block.fill(0.0)
        for n in range(min(_BLOCK, len(design) - first)):
            inverse = 1.0 / intensity[first + n]
            for a in range(len(columns)):
                block[a, n] = design[first + n, columns[a]] * height[columns[a]] * inverse
        for a in range(len(columns)):
            for b in range(a + 1):
                total = 0.0
                for n in range(_BLOCK):
                    total += block[a, n] * block[b, n]
                totals[a, b] += total
