"""Starting values for EM, and the choice among its runs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from entempo_engine.models.ties.em import MAX_ITERATIONS, Climb, TieMixture
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import Progress

_TRIAL_WORK = 2 * 10**6  # numbers read per EM step, times iterations, that a start is given


@dataclass(frozen=True, eq=False)
class Search:
    best: Climb
    starts: int


def climb_highest(mixture: TieMixture, starts: list[Floats], progress: Progress) -> Search:
    """Give every start some iterations, the more the cheaper they are, and finish the best."""
    trial = int(np.clip(_TRIAL_WORK // (mixture.work + 10**5), 2, 20))
    climbs = [Climb(mixture, start).run(trial, progress) for start in starts]
    best = max(climbs, key=lambda climb: climb.objective)
    return Search(best.run(MAX_ITERATIONS, progress), len(starts))


def one_state(mixture: TieMixture, progress: Progress) -> Search:
    """The fit in which all pairs are alike: EM keeps two equal states equal."""
    even = mixture.prior.flat(0.0)
    starts = [mixture.point(np.stack([theta, theta]), even) for theta in mixture.process.starts()]
    return climb_highest(mixture, starts, progress)


def threshold_starts(mixture: TieMixture, guesses: list[Floats]) -> list[Floats]:
    """Starts that call a pair tied from some count up. Each guess is one state's theta."""
    process = mixture.process
    tally = process.histories.pairs_by_count.astype(float)
    events = tally * np.arange(len(tally))
    many = process.n_thresholds
    levels = np.geomspace(max(np.flatnonzero(tally)[0], 0.5) + 0.5, len(tally) - 1, many + 1)[:-1]
    starts = []
    for level in np.unique(np.clip(np.ceil(levels), 1, len(tally) - 1).astype(int)):
        pairs = np.array([tally[:level].sum(), tally[level:].sum()]) + 0.5
        # A start with no event among untied pairs could never leave that boundary.
        borrowed = 0.1 * events[level]
        seen = np.array([events[:level].sum() + borrowed + 0.5, events[level:].sum() - borrowed])
        thetas = [process.with_rates(guess, seen / pairs) for guess in guesses]
        flat = mixture.prior.flat(logit(pairs[1] / pairs.sum()))
        starts += [mixture.point(theta, flat) for theta in np.unique(thetas, axis=0)]
    return starts
