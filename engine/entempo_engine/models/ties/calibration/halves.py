"""Would more data say the same? Each half of the log predicts what the other shows.

A pair's state is seen only through the other half's evidence, so the regression maximises
sum log(p e^evidence + 1 - p). Where that evidence is strong, as on most real logs, this is the
logistic regression of the other half's posterior. Where it is weak, its noise does not blunt p.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from entempo_engine.models.ties.calibration.calibrated import Calibrated, Runs
from entempo_engine.models.ties.logistic import Covariates, Regression
from entempo_engine.models.ties.odds import Posterior
from entempo_engine.models.ties.priors.prior import Pilot
from entempo_engine.models.ties.unordered import PairSample
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import Progress

_MOST_MET, _MOST_SILENT = 60_000, 40_000  # pairs in the regression
# What the regression must gain in log-likelihood. With many pairs the slightest flaw in the prior
# would be significant, so the first bound is for each tie. A gain below the second may be chance,
# and one below the third may come from the prior's form alone, as in a network of small cliques.
_LEAST_GAIN_PER_TIE, _CLEAR_GAIN, _CLEAR_GAIN_PER_TIE = 0.02, 12.0, 0.2


@dataclass(frozen=True, eq=False)
class Halves:
    """A row for each pair in each half. `regression` has the other half's evidence."""

    regression: Regression
    calibrated: Calibrated
    own_evidence: Floats
    prior_terms: Covariates

    @classmethod
    def of(cls, posterior: Posterior, pilot: Pilot, progress: Progress) -> "Halves":
        fit, runs = posterior.fit, Runs(posterior.fit.histories)
        pairs = _sample(posterior, np.random.default_rng([pilot.seed, 1]))
        position = fit.histories.pairs.find(pairs.lower, pairs.higher)
        rows, evidence = [], []
        for first in (0, 1):
            progress.step("Calibrating on halves", first / 3)
            half = runs.every(2, first)
            own = fit.process.part_evidence(fit.theta, half)
            q = expit(logit(fit.mean_prior) + own)
            alone = Pilot(
                half.histories, q[half.count > 0], q[-1], pilot.find_blocks, pilot.seed, progress
            )
            around = fit.prior.covariates_on(alone, pairs)
            rows.append({**runs.record(half, position), **around})
            evidence.append(own[position])
        covariates = {name: np.append(rows[0][name], rows[1][name]) for name in rows[0]}
        # By the chain rule, so that a process with a memory may use it.
        other = np.tile(fit.pair_evidence[position], 2) - np.hstack(evidence)
        regression = Regression(covariates, other, np.tile(pairs.weight, 2))
        terms = fit.prior.without_own_events({name: covariates[name] for name in around})
        calibrated = Calibrated(fit, runs, regression.fit(progress))
        return cls(regression, calibrated, np.hstack(evidence), terms)

    @cached_property
    def by_calibration(self) -> Floats:
        return self.calibrated.formula.log_odds(self.regression.covariates, len(self.own_evidence))

    def by_posterior(self, progress: Progress) -> Floats:
        """Each half's posterior log-odds, under a prior that is fitted to that half."""
        own = self.own_evidence
        terms = {name: x for name, x in self.prior_terms.items() if name != "log_closeness"}
        prior = Regression(terms, own, self.regression.weight).fit(progress)
        return prior.log_odds(terms, len(own)) + own

    def posterior_stands(self, passes_checks: Callable[[], bool], progress: Progress) -> bool:
        """Whether events, taken at face value, predict the other half as well as the regression.

        The rival's prior is as flexible, and is fitted to the other half too, so that only this
        question is asked. In doubt, a model that passes its checks of fit keeps its posterior.
        """
        rows, terms, own = self.regression, self.prior_terms, self.own_evidence
        prior = Regression(terms, rows.evidence, rows.weight, own).fit(progress, most_steps=15)
        gain = rows.loglik(self.by_calibration) - rows.loglik(prior.log_odds(terms, len(own)) + own)
        ties = (rows.weight * expit(self.by_calibration)).sum()
        if gain <= _LEAST_GAIN_PER_TIE * ties:
            return True
        # Halves share the bursts at their edges, which favours the regression over a true model.
        bursts = self.calibrated.fit.process.bursts
        return (bursts or gain < max(_CLEAR_GAIN, _CLEAR_GAIN_PER_TIE * ties)) and passes_checks()


def _sample(posterior: Posterior, rng: np.random.Generator) -> PairSample:
    histories, silent = posterior.fit.histories, posterior.fit.prior.silent
    met = histories.met.thinned(_MOST_MET, np.log(histories.pairs.count), rng)
    return met + silent.sample(_MOST_SILENT, posterior.unmet, rng)
