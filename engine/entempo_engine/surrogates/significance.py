"""P-values of observed counts among those of replicates, and their adjustment for many tests."""

import math

import numpy as np

from entempo_engine.numerics.arrays import Floats


def p_value(observed: float, replicates: Floats, step: float, heavy_tail: bool = False) -> float:
    """Two-sided, for a statistic that moves in units of `step`. NaN with under two replicates.

    Beyond all replicates their tail is continued as an exponential one or, upwards if it may be
    heavy, as a power law. That overstates p for any lighter tail, such as a normal one.
    """
    if len(replicates) < 2 or math.isnan(observed):
        return math.nan
    values = np.append(replicates, observed) / step
    upwards = (np.log1p(values), np.log1p(values + 0.5)) if heavy_tail else (values, values + 0.5)
    return min(2 * _upper_tail(*upwards), 2 * _upper_tail(-values, 0.5 - values), 1.0)


def _upper_tail(values: Floats, half_a_step_up: Floats) -> float:
    """P(a replicate >= the last value), by its rank or else from the k highest of the n others.

    If those exceed the next by S in all, a further draw exceeds it by y with probability
    (k + 1) / (n + 1) x (1 + y / S)^-k, whatever the exponential tail's scale. Half a step is added
    to each, since equal counts are no sign of a short tail.
    """
    observed, n = values[-1], len(values) - 1
    if (rank := np.count_nonzero(values >= observed)) > 1:
        return rank / (n + 1)
    k = min(round(2 * math.sqrt(n)), n // 2)
    threshold, *highest = np.argsort(values[:-1])[-k - 1 :]
    excess = float((half_a_step_up[highest] - values[threshold]).sum())
    return min((k + 1) * (1 + (observed - values[threshold]) / excess) ** -k, 1.0) / (n + 1)


def holm(p_values: Floats) -> Floats:
    """Holm-adjusted p-values (1979), which bound the family-wise error. NaN is no test."""
    tests = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[tests] = np.maximum.accumulate(p_values[tests] * np.arange(len(tests), 0, -1))
    return np.minimum(adjusted, 1.0)
