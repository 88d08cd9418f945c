"""Goodness of fit from values u that are uniform on [0, 1] when the model is right."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import kolmogi, kolmogorov

from entempo_engine.numerics.arrays import Floats

_LEVEL = 0.05
_PLOT_POINTS = 200


class KsTest(NamedTuple):
    """A Kolmogorov-Smirnov statistic and p-value. Both are None with no value to test."""

    statistic: float | None
    p: float | None


def uniform_gaps(integrals: Floats) -> Floats:
    """u = 1 - exp(-integral of the rate over a gap)."""
    return -np.expm1(-integrals)


def ks_test(u: Floats, allowance: float = 0.0) -> KsTest:
    """The two-sided Kolmogorov-Smirnov test against the uniform distribution.

    The p-value counts only the part of the statistic above `allowance`, a bound on known bias.
    """
    if not (n := len(u)):
        return KsTest(None, None)
    statistic = float(np.abs(_deviations(u)).max() + 0.5 / n)
    scale, shift = _finite_sample(n)
    return KsTest(statistic, float(kolmogorov(scale * (statistic - allowance) + shift)))


def quantile_plot(u: Floats, allowance: float = 0.0) -> dict[str, Floats]:
    """Empirical minus uniform quantiles, which leave the band exactly when the test rejects at 5%.

    Evenly spaced points, and the one that deviates most.
    """
    n, deviation = len(u), _deviations(u)
    even = np.linspace(0, n - 1, min(n, _PLOT_POINTS)).round().astype(np.int64)
    shown = np.union1d(even, np.abs(deviation).argmax()) if n else even
    uniform = (shown + 0.5) / max(n, 1)
    scale, shift = _finite_sample(max(n, 1))
    band = np.full(len(shown), (kolmogi(_LEVEL) - shift) / scale - 0.5 / max(n, 1) + allowance)
    return {
        "uniform": uniform,
        "empirical": uniform + deviation[shown],
        "difference": deviation[shown],
        "lower": -band,
        "upper": band,
    }


def _deviations(u: Floats) -> Floats:
    ordered = u if (u[1:] >= u[:-1]).all() else np.sort(u)
    return ordered - np.arange(0.5, len(u)) / len(u)


def _finite_sample(n: int) -> tuple[float, float]:
    """scale * D + shift follows Kolmogorov's limit closely even for a handful of values."""
    root = math.sqrt(n)
    return root + 1 / (4 * root), 1 / (6 * root) - 1 / (4 * n)
