"""From counts, their means and their scatter to p-values, and from those to a short list."""

import numpy as np
from scipy.special import gammaincc, gammaln

from entempo_engine.mark_layers.ranking import largest
from entempo_engine.numerics.arrays import Flags, Floats

FALSE_DISCOVERY_RATE = 0.02  # in each of the two tables

_TAIL_RANKS = 10, 100
_TAIL_SHARE = 0.2
_DEPARTING_SHARE = 0.3  # of the tail's ranks, which may be true departures


def surprise(observed: Floats, expected: Floats, scatter: Floats, evidence: Floats) -> Floats:
    """Minus the log of the tail beyond the observed count, on its side of the expected one.

    The variance is `scatter` x `expected`. Each side takes the heavier tail that bursts can give:
    a Hawkes process's above, and below that of a Poisson number of equal bursts. As the scatter
    is estimated, with `evidence` degrees of freedom, the tail is thickened as Student's is.
    """
    below = gammaincc(observed / scatter + 0.5 + 0.5 / scatter, expected / scatter)
    known = np.where(
        observed > expected,
        -_log_hawkes_tail(np.maximum(observed, 1), expected, scatter),
        -np.log(np.maximum(below, 1e-300)),
    )
    return evidence / 2 * np.log1p(2 * known / evidence)


def _log_hawkes_tail(count: Floats, mean: Floats, scatter: Floats) -> Floats:
    """At least the log chance of so many or more, by the generalised Poisson distribution:
    P(y) = a (a + n y)^(y - 1) exp(-a - n y) / y!, for a bursts whose events have n children each.
    """
    children = 1 - scatter**-0.5
    bursts = mean * (1 - children)

    def log_chance(y: Floats) -> Floats:
        reach = bursts + children * y
        return np.log(bursts) + (y - 1) * np.log(reach) - reach - gammaln(y + 1)

    first = log_chance(count)
    ratio = np.maximum(np.exp(log_chance(count + 1) - first), children * np.exp(1 - children))
    geometric = first - np.log1p(-np.minimum(ratio, 1 - 1e-12))
    return np.minimum(geometric, np.log(-np.expm1(-bursts)))


def p_values(surprises: Floats, n_tests: int) -> Floats:
    """For one side, and no smaller than the other tests of this log make believable.

    `surprises` hold the largest among `n_tests`. If the tails were right, they would fall off by
    one for each e-fold of rank. Where bursts make them fall off more slowly, that slope counts.
    Each of the first few takes it from those below, so that true departures hide no others.
    """
    fewest, most = _TAIL_RANKS
    order = largest(surprises, max(int(min(most, _TAIL_SHARE * n_tests)), 1))
    nominal = np.exp(-surprises)
    if len(order) < fewest:
        return nominal
    top, p = surprises[order], np.full(len(surprises), len(order) / n_tests)
    first = np.minimum(np.arange(1, len(top) + 1), int(_DEPARTING_SHARE * len(top)))
    excess = top - top[-1]
    slope = excess[::-1].cumsum()[::-1][first] / (len(top) - 1 - first)
    tail = np.exp(-excess / np.maximum(slope, 1.0))
    p[order] *= np.minimum.accumulate(tail[::-1])[::-1]
    return np.maximum(p, nominal)


def discoveries(p: Floats, n_tests: int) -> Flags:
    """Benjamini and Hochberg's, where `p` holds the smallest among `n_tests`."""
    ordered = np.sort(p)
    passing = ordered <= FALSE_DISCOVERY_RATE * np.arange(1, len(p) + 1) / max(n_tests, 1)
    return p <= ordered[passing].max(initial=-1.0)
