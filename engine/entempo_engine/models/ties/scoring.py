"""How well tie probabilities agree with ties known from elsewhere."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from entempo_engine.models.ties.known import Known
from entempo_engine.numerics.arrays import Counts, Flags, Floats


@dataclass(frozen=True)
class Scores:
    """AUC and average precision rank pairs by log-odds. A score that is undefined is None."""

    known_ties: int
    known_non_ties: int
    auc: float | None = None
    average_precision: float | None = None
    brier: float | None = None
    log_loss: float | None = None


class Scored(NamedTuple):
    """The known pairs' log-odds. Pairs of one `fold` got theirs from one and the same formula."""

    log_odds: Floats
    fold: Counts


def score(known: Known, scored: Scored | None) -> Scores:
    """`scored` is None where there is no network."""
    n_ties, n_non_ties, weight = known.n_ties, known.n_non_ties, known.pairs.weight
    if scored is None:
        return Scores(n_ties, n_non_ties)
    of_truth = np.where(known.tied, scored.log_odds, -scored.log_odds)
    brier = float(np.average(expit(-of_truth) ** 2, weights=weight))
    log_loss = float(np.average(-log_expit(of_truth), weights=weight))
    if not (n_ties and n_non_ties):
        return Scores(n_ties, n_non_ties, brier=brier, log_loss=log_loss)

    def by_level(rows: Flags | slice) -> tuple[np.ndarray, np.ndarray]:
        """The ties and the non-ties at each log-odds, in rising order."""
        level, tied = np.unique(scored.log_odds[rows], return_inverse=True)[1], known.tied[rows]
        return np.bincount(level, weight[rows] * tied), np.bincount(level, weight[rows] * ~tied)

    # Ties are ranked within their fold, or the folds' different intercepts would count as errors.
    above = compared = 0.0
    for fold in np.unique(scored.fold):
        ties, non_ties = by_level(scored.fold == fold)
        above += (ties * (np.cumsum(non_ties) - non_ties / 2)).sum()
        compared += ties.sum() * non_ties.sum()
    ties, non_ties = by_level(slice(None))
    found, listed = np.cumsum(ties[::-1]), np.cumsum((ties + non_ties)[::-1])
    precision = float((ties[::-1] * found / listed).sum() / n_ties)
    auc = float(above / compared) if compared else None
    return Scores(n_ties, n_non_ties, auc, precision, brier, log_loss)
