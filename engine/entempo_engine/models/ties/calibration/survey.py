"""A logistic regression of surveyed ties on what the log shows of each pair."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.models.ties.calibration.calibrated import Calibrated, Runs, covariates_of
from entempo_engine.models.ties.fitting import LatentFit
from entempo_engine.models.ties.known import Known
from entempo_engine.models.ties.logistic import CERTAIN, Formula, Regression
from entempo_engine.models.ties.odds import Described
from entempo_engine.models.ties.scoring import Scored
from entempo_engine.models.ties.unordered import thinned_weights
from entempo_engine.numerics.arrays import Flags
from entempo_engine.progress import Progress

FOLDS = 5
_LEAST_ANSWERS = 5
_MOST_ROWS = 40_000  # of non-ties in a regression


def check_survey(known: Known) -> None:
    if min(known.n_ties, known.n_non_ties) < _LEAST_ANSWERS:
        raise InputError(
            "survey_too_small",
            f"To learn from, a survey needs {_LEAST_ANSWERS} ties and {_LEAST_ANSWERS} non-ties "
            f"among the nodes of these events. This one has {known.n_ties:,} and "
            f"{known.n_non_ties:,}. List more pairs, or set calibration=halves.",
        )


@dataclass(frozen=True, eq=False)
class Survey:
    """`held_out` has each known pair's log-odds, learned from no pair of either of its nodes."""

    calibrated: Calibrated
    held_out: Scored

    @classmethod
    def of(cls, fit: LatentFit, known: Known, seed: int, progress: Progress) -> "Survey":
        pairs, runs, rng = known.pairs, Runs(fit.histories), np.random.default_rng([seed, 2])
        described = Described.of(fit, pairs, progress)
        covariates = covariates_of(fit, runs, described, of_nodes=True)
        interest = covariates["met"]
        weight = thinned_weights(pairs.weight, _MOST_ROWS, interest, rng)
        weight = np.where(known.tied, pairs.weight, weight)

        def learn(rows: Flags) -> Formula:
            rows = rows & (weight > 0)
            chosen = {name: values[rows] for name, values in covariates.items()}
            answers = np.where(known.tied[rows], CERTAIN, -CERTAIN)
            return Regression(chosen, answers, weight[rows]).fit(progress)

        nodes, fold = np.union1d(pairs.lower, pairs.higher), np.zeros(fit.histories.events.n_nodes)
        fold[rng.permutation(nodes)] = np.arange(len(nodes)) % FOLDS
        ends, held_out = np.sort([fold[pairs.lower], fold[pairs.higher]], 0), np.empty(len(pairs))
        for a, b in combinations_with_replacement(range(FOLDS), 2):
            progress.step("Learning from the survey", a / FOLDS)
            tested = (ends[0] == a) & (ends[1] == b)
            own = {name: values[tested] for name, values in covariates.items()}
            held_out[tested] = learn(((ends != a) & (ends != b)).all(0)).log_odds(own, tested.sum())
        calibrated = Calibrated(fit, runs, learn(np.ones(len(pairs), bool)), uses_nodes=True)
        return cls(calibrated, Scored(held_out, (FOLDS * ends[0] + ends[1]).astype(np.int64)))
