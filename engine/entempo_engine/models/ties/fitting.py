"""From events to a fitted mixture of tied and untied pairs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.models.ties.em import Climb, TieMixture
from entempo_engine.models.ties.histories import Histories
from entempo_engine.models.ties.priors.gilbert import GILBERT, GilbertPrior
from entempo_engine.models.ties.priors.prior import Pilot, Prior, PriorFamily, Traits
from entempo_engine.models.ties.processes.process import TIED, PairProcess
from entempo_engine.models.ties.search import climb_highest, one_state, threshold_starts
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import Progress

# For each parameter of a second state. BIC's log K would go on rising and discard real networks,
# while chance alone passes 6 in only a few of a thousand data sets.
_MOST_PENALTY = 6.0


@dataclass(frozen=True, eq=False)
class LatentFit:
    """The winning run of EM. Where `separated` is false, it is the fit with a single state.

    `evidence` is twice the log-likelihood that a second state gains under the Gilbert prior, less
    a penalty for its parameters.
    """

    climb: Climb
    starts: int
    separated: bool
    evidence: float | None

    @property
    def mixture(self) -> TieMixture:
        return self.climb.mixture

    @property
    def process(self) -> PairProcess:
        return self.mixture.process

    @property
    def prior(self) -> Prior:
        return self.mixture.prior

    @property
    def histories(self) -> Histories:
        return self.process.histories

    @property
    def theta(self) -> Floats:
        return self.mixture.parts(self.climb.point)[0]

    @property
    def prior_params(self) -> Floats:
        return self.mixture.parts(self.climb.point)[1]

    def prior_log_odds(self, traits: Traits) -> Floats:
        return self.prior.log_odds(self.prior_params, traits)

    @cached_property
    def mean_prior(self) -> float:
        """p, the prior probability of a tie over all possible pairs."""
        prior = self.prior
        p = expit(prior.by_stratum(self.prior_params))
        size = prior.silent_in_stratum + np.bincount(prior.stratum_of_pair, minlength=len(p))
        return float(np.average(p, weights=size))

    @cached_property
    def pair_evidence(self) -> Floats:
        """The log-likelihood ratio of a tie by pair with events, and last for a silent one."""
        return self.process.evidence(self.theta)

    @property
    def trace(self) -> Floats:
        """The objective by iteration, with time in the file's unit."""
        histories = self.histories
        return np.array(self.climb.trace) - len(histories.events) * math.log(histories.span)

    @property
    def loglik(self) -> float:
        return float(self.trace[-1]) - self.prior.log_density(self.prior_params)

    @property
    def n_params(self) -> int:
        if not self.separated:
            return self.process.n_params_one_state
        return self.process.n_params + self.prior.n_params

    def as_pilot(
        self, find_blocks: Callable[[Events], Blocks], seed: int, progress: Progress
    ) -> Pilot:
        """This fit, which must be under the Gilbert prior, as the pilot for another prior."""
        q = expit(self.prior_params + self.pair_evidence)
        return Pilot(self.histories, q[:-1], float(q[-1]), find_blocks, seed, progress)


def fit_gilbert(process: PairProcess, progress: Progress) -> LatentFit:
    """Fit under the Gilbert prior, and judge there whether the data hold two states at all.

    Blocks found in the same events would be a poor judge: Louvain finds some in pure noise.
    """
    histories = process.histories
    mixture = TieMixture(GilbertPrior(histories), process)
    progress.step("Fitting one state")
    alike = one_state(mixture, progress)
    if not histories.repeats:
        return LatentFit(alike.best, alike.starts, False, None)
    progress.step("Fitting two states", 0.3)
    starts = threshold_starts(mixture, process.starts())
    found = climb_highest(mixture, starts, progress)
    added = process.n_params + 1 - process.n_params_one_state
    gain = found.best.objective - alike.best.objective
    evidence = 2 * gain - added * min(math.log(len(histories.events)), _MOST_PENALTY)
    chosen = found if evidence > 0 else alike
    return LatentFit(chosen.best, chosen.starts, chosen is found, evidence)


def refit(gilbert: LatentFit, family: PriorFamily, pilot: Pilot, surveyed: bool) -> LatentFit:
    """Go on from the fit under the Gilbert prior under another.

    A single state leaves the prior nothing to fit, but a survey still learns from its covariates.
    """
    if not (gilbert.separated or surveyed) or family is GILBERT:
        return gilbert
    pilot.progress.step("Finding blocks")
    mixture = TieMixture(family.build(pilot), gilbert.process)
    if mixture.prior.n_params == 1:
        return gilbert
    pilot.progress.step("Fitting the prior", 0.8)
    starts = [mixture.point(gilbert.theta, mixture.prior.flat(gilbert.prior_params[0]))]
    if not gilbert.separated:
        return replace(gilbert, climb=Climb(mixture, starts[0], converged=gilbert.climb.converged))
    if mixture.work < 10**5 and family.restarts:
        starts += threshold_starts(mixture, [gilbert.theta[TIED]])
    found = climb_highest(mixture, starts, pilot.progress)
    return LatentFit(found.best, found.starts, True, gilbert.evidence)
