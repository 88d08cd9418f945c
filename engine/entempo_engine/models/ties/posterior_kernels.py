"""The posterior of a tie: after all of a pair's events, and as they unfold."""

import math

import numpy as np

from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.jit import kernel


@kernel
def expectation(
    stratum: Ids, kind: Ids, size: Floats, log_prior: Floats, loglik: Floats
) -> tuple[float, Floats, Floats]:
    """The E step over groups of alike pairs, with joint = log_prior[state] + loglik[state].

    Gives sum(size log sum_state exp(joint)), and expected pairs by [state, stratum] and by
    [state, kind].
    """
    by_stratum, by_kind = np.zeros(log_prior.shape), np.zeros(loglik.shape)
    total = rounding = 0.0
    for group in range(len(size)):
        c, k = stratum[group], kind[group]
        untied, tied = log_prior[0, c] + loglik[0, k], log_prior[1, c] + loglik[1, k]
        odds = math.exp(-abs(tied - untied))
        term = size[group] * (max(tied, untied) + math.log1p(odds)) - rounding
        rounding = (total + term) - total - term
        total += term
        likelier, share = int(tied > untied), size[group] / (1 + odds)
        by_stratum[likelier, c] += share
        by_kind[likelier, k] += share
        by_stratum[1 - likelier, c] += share * odds
        by_kind[1 - likelier, k] += share * odds
    return total, by_stratum, by_kind


@kernel(inline=True)
def _mixed_integral(log_odds: float, untied: float, tied: float) -> float:
    """-log((1 - Q) exp(-untied) + Q exp(-tied)), where tied >= untied."""
    if log_odds - (tied - untied) > 36:
        return tied
    if tied - untied < 1:
        return untied - math.log1p(math.expm1(untied - tied) / (1 + math.exp(-log_odds)))
    later = math.log1p(math.exp(log_odds - (tied - untied)))
    return untied + max(log_odds, 0.0) + math.log1p(math.exp(-abs(log_odds))) - later


@kernel
def filtered_integrals(
    prior_log_odds: Floats,
    starts: Counts,
    log_ratio: Floats,
    gaps: tuple[Floats, Floats],
    tails: tuple[Floats, Floats],
) -> tuple[Floats, Floats]:
    """Integrals of (1 - Q(t)) untied + Q(t) tied intensity, with Q(t) given earlier events only.

    Takes each state's integrals over gaps and tails, and log(tied / untied intensity) at events.
    """
    over_gap, over_tail = np.empty(len(log_ratio)), np.empty(len(prior_log_odds))
    for pair in range(len(prior_log_odds)):
        log_odds = prior_log_odds[pair]
        for k in range(starts[pair], starts[pair + 1]):
            over_gap[k] = _mixed_integral(log_odds, gaps[0][k], gaps[1][k])
            log_odds += log_ratio[k] - (gaps[1][k] - gaps[0][k])
        over_tail[pair] = _mixed_integral(log_odds, tails[0][pair], tails[1][pair])
    return over_gap, over_tail
