"""Time rescaling for a mixture, whose intensity is the states' weighted by Q(t) so far.

Each pair's rescaled axis is then a unit Poisson process stopped at the window's end, and so are
all axes laid end to end, in any order that ignores the data. Gaps within pairs alone would not
do: the window cuts off the long ones.
"""

import math

import numpy as np
from scipy.special import log_expit

from entempo_engine.models.ties.fitting import LatentFit
from entempo_engine.models.ties.posterior_kernels import filtered_integrals
from entempo_engine.models.ties.predictive import Check
from entempo_engine.models.ties.processes.process import TIED, UNTIED
from entempo_engine.numerics.arrays import Floats
from entempo_engine.numerics.uniformity import ks_test, quantile_plot, uniform_gaps
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import table


def check_rescaled_time(fit: LatentFit, rng: np.random.Generator, progress: Progress) -> Check:
    gaps, tails = pair_axes(fit, progress)
    order = rng.permutation(len(tails))
    before = np.empty(len(tails))
    before[order] = _silent_stretches(fit, rng)
    before[order[1:]] += tails[order[:-1]]
    gaps[fit.histories.pairs.starts[:-1]] += before
    progress.check()
    u = uniform_gaps(gaps)
    u.sort()
    return Check(*ks_test(u), len(u), table(**quantile_plot(u)))


def pair_axes(fit: LatentFit, progress: Progress) -> tuple[Floats, Floats]:
    """The rescaled gap before each event of `histories.time`, and each pair's rescaled tail."""
    untied, untied_gap, untied_tail = fit.process.path(fit.theta, UNTIED)
    progress.check()
    tied, tied_gap, tied_tail = fit.process.path(fit.theta, TIED)
    progress.check()
    return filtered_integrals(
        fit.prior_log_odds(fit.prior.met),
        fit.histories.pairs.starts,
        np.log(np.divide(tied, untied, out=tied), out=tied),
        (untied_gap, tied_gap),
        (untied_tail, tied_tail),
    )


def _silent_stretches(fit: LatentFit, rng: np.random.Generator) -> Floats:
    """The length of the silent axes that a shuffle of all pairs puts before each observed one.

    Silent pairs fall into the spaces between observed ones by a multinomial law. Those of about
    the same length are dealt together, and those too short for the test to notice are poured.
    """
    silence = fit.process.log_pmf(fit.theta, np.zeros(1, np.int64))
    log_odds = fit.prior.by_stratum(fit.prior_params)
    joint = log_expit(np.stack([-log_odds, log_odds])) + silence
    length, n_silent = -np.logaddexp(*joint), fit.prior.silent_in_stratum
    space = rng.exponential(size=len(fit.histories.pairs) + 1)
    space /= space.sum()
    unnoticed = 0.2 / math.sqrt(len(fit.histories.events))
    grade = np.ceil(np.log2(np.maximum(length / unnoticed, 1))).astype(int)
    pairs, total = np.bincount(grade, n_silent), np.bincount(grade, n_silent * length)
    stretch = total[0] * space
    for dealt in np.flatnonzero(pairs[1:]) + 1:
        stretch += total[dealt] / pairs[dealt] * rng.multinomial(round(pairs[dealt]), space)
    return stretch[:-1]
