"""Expected degrees, sum_{j != i} (1 - exp(-w_ij)), for Poisson counts with product means w_ij.

Among K events at most 2K pairs have w > 1/2, and they are summed one by one. The rest use
1 - exp(-w) = w - w^2/2! + w^3/3! - ..., in which a sum over j needs only the moments of y.
"""

import math

import numpy as np

from entempo_engine.mark_layers.weights import Product
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.numerics.jit import kernel

LIGHT = 0.5
TERMS = 12  # the first term left out is under 4e-14 of a light pair's value


def expected_out_degrees(means: Product) -> Floats:
    z = means.z
    # Targets ascend by y within their block, and cells by their heaviest target within their row.
    targets = np.lexsort((means.y, means.block))
    y = means.y[targets]
    members = np.searchsorted(means.block[targets], np.arange(z.size + 1))
    peak = z.weight * y[members[z.target + 1] - 1]
    cells = np.lexsort((peak, z.source))
    first, end = members[z.target[cells]], members[z.target[cells] + 1]
    sums = np.empty(len(y))
    sums[targets] = _row_sums(
        means.x[targets], y, members, z.starts, z.weight[cells], peak[cells], first, end
    )
    return np.maximum(sums + np.expm1(-means.x * means.y * means.own_z), 0.0)


@kernel
def _row_sums(
    x: Floats,
    y: Floats,
    members: Counts,
    cell_starts: Counts,
    z: Floats,
    peak: Floats,
    first: Counts,
    end: Counts,
) -> Floats:
    """The sums with j = i left in. Cell c reaches the targets first[c]:end[c].

    Moments are kept relative to their largest member, so no power overflows:
    moments[j, k] = sum over j' <= j in j's block of (y_j' / y_j)^(k + 1), and `pooled` likewise
    over all targets of a row's cells up to each one.
    """
    moments = np.ones((len(y), TERMS))
    pooled = np.empty((len(members), TERMS))
    for block in range(len(members) - 1):
        for j in range(members[block] + 1, members[block + 1]):
            _carry(moments, j, y[j - 1], y[j])

    sums = np.zeros(len(x))
    for block in range(len(members) - 1):
        start = cell_starts[block]
        for cell in range(start, cell_starts[block + 1]):
            for k in range(TERMS):
                pooled[cell - start, k] = moments[end[cell] - 1, k]
            if cell > start:
                _carry(pooled, cell - start, peak[cell - 1], peak[cell])
        for i in range(members[block], members[block + 1]):
            cell = cell_starts[block + 1] - 1
            while cell >= start and x[i] * peak[cell] > LIGHT:
                sums[i] += _cell_sum(x[i] * z[cell], y, moments, first[cell], end[cell] - 1)
                cell -= 1
            if cell >= start:
                sums[i] += _series(x[i] * peak[cell], pooled, cell - start)
    return sums


@kernel
def _carry(moments: Floats, row: int, smaller: float, larger: float) -> None:
    """Add the row before, whose moments are relative to `smaller`."""
    ratio = smaller / larger if larger > 0 else 0.0
    power = 1.0
    for k in range(TERMS):
        power *= ratio
        moments[row, k] += power * moments[row - 1, k]


@kernel
def _cell_sum(factor: float, y: Floats, moments: Floats, first: int, j: int) -> float:
    total = 0.0
    while j >= first and factor * y[j] > LIGHT:
        total -= math.expm1(-factor * y[j])
        j -= 1
    return total + _series(factor * y[j], moments, j) if j >= first else total


@kernel
def _series(largest: float, moments: Floats, row: int) -> float:
    total = 0.0
    for k in range(TERMS - 1, -1, -1):
        total = largest / (k + 1) * (moments[row, k] - total)
    return total
