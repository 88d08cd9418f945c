"""From events to a fitted mixture of tied and untied pairs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from entempo_engine.blocks import Blocks
from entempo_engine.latent.em import Climb, Mixture
from entempo_engine.latent.histories import Histories
from entempo_engine.latent.priors.gilbert import gilbert_prior
from entempo_engine.latent.priors.prior import Pilot, Prior
from entempo_engine.latent.processes.process import TIED, PairProcess
from entempo_engine.latent.search import climb_highest, one_state, threshold_starts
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
    def mixture(self) -> Mixture:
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
    def prior_log_odds(self) -> Floats:
        return self.mixture.parts(self.climb.point)[1]

    @cached_property
    def log_odds(self) -> tuple[Floats, Floats]:
        """Of a tie, for each pair with an event and for the silent pairs of each cell."""
        return self.mixture.posterior(self.climb.point)

    @cached_property
    def probability(self) -> tuple[Floats, Floats]:
        return expit(self.log_odds[0]), expit(self.log_odds[1])

    @property
    def trace(self) -> Floats:
        """The objective by iteration, with time in the file's unit."""
        events = self.histories.events
        return np.array(self.climb.trace) - len(events) * math.log(events.span)

    @property
    def loglik(self) -> float:
        return float(self.trace[-1]) - self.prior.log_density(self.prior_log_odds)

    @property
    def n_params(self) -> int:
        if not self.separated:
            return self.process.n_params_one_state
        return self.process.n_params + int(np.count_nonzero(self.prior.cells.size))

    @cached_property
    def expected_silent_degree(self) -> Floats:
        """Each node's expected ties to nodes that it shares no event with."""
        silent = self.probability[1]
        seen = self.histories.sum_by_node(silent[self.mixture.cell_of_pair])
        return np.maximum(self.prior.cells.sum_over_partners(silent) - seen, 0)

    @cached_property
    def expected_degree(self) -> Floats:
        return self.histories.sum_by_node(self.probability[0]) + self.expected_silent_degree


def fit_pilot(process: PairProcess, progress: Progress) -> LatentFit:
    """Fit under the Gilbert prior, and judge there whether the data hold two states at all.

    Blocks found in the same events would be a poor judge: Louvain finds some in pure noise.
    """
    histories = process.histories
    mixture = Mixture(gilbert_prior(histories.events.n_nodes), process)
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


def refit(
    pilot: LatentFit,
    build: Callable[[Pilot], Prior],
    find_blocks: Callable[[], Blocks],
    progress: Progress,
) -> LatentFit:
    """Go on from the pilot under another prior."""
    if not pilot.separated:
        return pilot
    observed, silent = pilot.probability
    prior = build(Pilot(pilot.histories, observed, float(silent[0]), find_blocks))
    if len(prior.cells) == 1:
        return pilot
    progress.step("Fitting the prior")
    mixture = Mixture(prior, pilot.process)
    starts = [mixture.point(pilot.theta, pilot.prior_log_odds)]
    if mixture.work < 10**5:
        starts += threshold_starts(mixture, [pilot.theta[TIED]])
    found = climb_highest(mixture, starts, progress)
    return LatentFit(found.best, found.starts, True, pilot.evidence)
