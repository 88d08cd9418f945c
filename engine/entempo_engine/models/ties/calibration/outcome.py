"""The probabilities that are reported, what they mean, and how well they hold."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from entempo_engine.models.ties.calibration.halves import Halves
from entempo_engine.models.ties.calibration.reliability import reliability
from entempo_engine.models.ties.calibration.survey import Survey
from entempo_engine.models.ties.checks import failed, run_checks
from entempo_engine.models.ties.fitting import LatentFit
from entempo_engine.models.ties.known import Known
from entempo_engine.models.ties.logistic import CERTAIN
from entempo_engine.models.ties.odds import Described, Odds, Posterior
from entempo_engine.models.ties.predictive import Check
from entempo_engine.models.ties.priors.prior import Pilot
from entempo_engine.models.ties.scoring import Scored, Scores, score
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice

_FEW_TIES = 30
_MEANINGS = {
    "halves": "A probability is the chance that a separate record, half as long as this one, "
    "would find the pair among the busy ones.",
    "survey": "A probability is the chance that the survey would list the pair, had it asked both.",
    "none": "A probability is the chance that the pair is tied, if the events follow the model.",
    "stands": "A probability is the model's own chance of a tie, which held up when each half of "
    "the log predicted the other.",
}


class Calibration:
    """`odds` are the ones to report. They are the `posterior` where nothing replaces it."""

    def __init__(
        self, name: str, fit: LatentFit, pilot: Pilot, known: Known | None, progress: Progress
    ) -> None:
        self.name, self.posterior, self._pilot, self._known = name, Posterior(fit), pilot, known
        self.odds: Odds = self.posterior
        self._halves: Halves | None = None
        self._survey: Survey | None = None
        self._checks: dict[str, Check] | None = None
        if name == "survey" and known is not None:
            self._survey = Survey.of(fit, known, pilot.seed, progress)
            self.odds = self._survey.calibrated
        if fit.separated and name == "halves":
            self._halves = Halves.of(self.posterior, pilot, progress)
            if not self._halves.posterior_stands(
                lambda: not failed(self.checks(progress)), progress
            ):
                self.odds = self._halves.calibrated
        self._of_known = None if known is None else self.scored(known, progress)

    @property
    def replaces_posterior(self) -> bool:
        return self.odds is not self.posterior

    @property
    def summary(self) -> dict[str, Any]:
        stands = self.name == "halves" and not self.replaces_posterior
        meaning = _MEANINGS["stands" if stands else self.name]
        return {
            "calibration": self.name,
            "calibrated": self.replaces_posterior,
            "meaning": meaning if self.odds.informed else None,
        }

    @cached_property
    def scores(self) -> Scores | None:
        return None if self._known is None else score(self._known, self._of_known)

    @property
    def notices(self) -> tuple[Notice, ...]:
        known = self._known
        if known is None:
            return ()
        if self._survey is None or known.n_ties >= _FEW_TIES:
            return known.notices
        message = f"The survey has only {known.n_ties} ties here, so what it teaches is rough."
        return (Notice("small_survey", message, "reliability"), *known.notices)

    def checks(self, progress: Progress) -> dict[str, Check]:
        self._checks = self._checks or run_checks(self.posterior, self._pilot.seed, progress)
        return self._checks

    def scored(self, known: Known, progress: Progress) -> Scored | None:
        """The log-odds of known pairs, cross-validated for those that the survey was fitted to."""
        fit, surveyed = self.odds.fit, self._known
        if not self.odds.informed:
            return None
        if self._survey is not None and known is surveyed:
            return self._survey.held_out
        log_odds = self.odds.of(Described.of(fit, known.pairs, progress))
        fold = np.full(len(log_odds), -1)
        if self._survey is not None and surveyed is not None:
            keys = fit.histories.possible.keys
            wanted, learned = (keys(x.pairs.lower, x.pairs.higher) for x in (known, surveyed))
            _, here, there = np.intersect1d(wanted, learned, True, return_indices=True)
            log_odds[here], fold[here] = (values[there] for values in self._survey.held_out)
        return Scored(log_odds, fold)

    def reliability(self, progress: Progress = SILENT) -> pa.Table:
        trials = {}
        if self.odds.fit.separated and self.name != "survey":
            halves = self._halves = self._halves or Halves.of(self.posterior, self._pilot, progress)
            rows, replaced = halves.regression, self.replaces_posterior
            predicted = halves.by_calibration if replaced else halves.by_posterior(progress)
            # Each pair has two rows, one from each half.
            trials["other_half"] = predicted, rows.evidence, rows.weight / 2
        if self._known is not None and self._of_known is not None:
            answers = np.where(self._known.tied, CERTAIN, -CERTAIN)
            trials["known_ties"] = self._of_known.log_odds, answers, self._known.pairs.weight
        return reliability(trials)
