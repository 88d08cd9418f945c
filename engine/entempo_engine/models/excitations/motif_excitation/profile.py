"""The profile likelihood of the weights, with the marks as nuisance, corrected for its bias.

A node that had a background event by chance also has that event's later descendants, so its
multiplier absorbs part of the slow follow-ups (Nickell, 1981). To first order, a column's score
then falls short by its slope on each multiplier's score, times the share of its parents that
descend through that node from its background events. `correction` adds that back. Simultaneous
background events multiply the bias by their number.
"""

from copy import copy, deepcopy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.events.motif_names import DIRECTED, RECIPROCITY, REPETITION
from entempo_engine.mark_layers.weights import sums_by
from entempo_engine.models.choice import NONE
from entempo_engine.models.excitations.motif_excitation.background import BackgroundMarks
from entempo_engine.models.excitations.motif_excitation.mixture import AT_ONCE, Mixture, Point
from entempo_engine.models.walk import MOTIF_OF_SIDES
from entempo_engine.numerics.arrays import Flags, Floats, Ids, Singles
from entempo_engine.numerics.columns import add_combined, dots
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.newton import Maximum
from entempo_engine.progress import Progress

# [motif, a node's end in the follow-up, its end in the parent]: the chance that it is kept so.
_KEEPS = np.zeros((len(DIRECTED), 2, 2))
_KEEPS[REPETITION], _KEEPS[RECIPROCITY] = np.eye(2), 1 - np.eye(2)
_KEEPS[np.transpose(MOTIF_OF_SIDES), [[0], [1]], [0, 1]] = 1.0
_KEEPS_UNDIRECTED = np.multiply.outer([1, 0.5, 0, 0, 0, 0], np.eye(2))
_MOST_FEEDBACK = 0.7
_PENALTY = 0.02  # of the log-likelihood, for each event that is put down to a motif
_MOST_PENALTY = 20.0  # for all events together
_CLEAR_SHIFT = 0.1  # of the events


class ProfiledMixture(Mixture):
    """The same mixture, with the best marks for each theta in the columns that have no motif.

    `together[end, row]` is the row's `cluster_sizes`, times the share of events that are rows.
    """

    def __init__(
        self,
        mixture: Mixture,
        motif: Ids,
        corrected: Flags,
        background: BackgroundMarks,
        together: Singles,
    ) -> None:
        vars(self).update(vars(mixture))
        self.motif, self.marked = motif, (motif == NONE) & mixture.allowed
        self.background, self.correction = background, np.zeros(len(motif))
        self._corrected, self._together, self.penalty = corrected, together, np.zeros(len(motif))

    def solve(self, progress: Progress, start: Floats | None = None) -> "Maximum[Point]":
        """Maximise twice, since the bias correction depends on the weights."""
        theta = self._with_correction(super().solve(progress, start).at)
        return super().solve(progress, theta)

    def without_mimics(self, found: "Maximum[Point]", progress: Progress) -> "Maximum[Point]":
        """Refit with a penalty on the motifs, in case the data cannot tell them from background.

        With one sender, a broadcast looks like any other event, and between two people so do
        repetition and reciprocity together. Noise then picks a point on a flat ridge. A slight
        penalty moves the estimate to the end of that ridge, and hardly moves an identified one.
        """
        penalised, by_motif = copy(self), self.motif != NONE
        penalised.background, penalised.recent = deepcopy((self.background, self.recent))
        penalised.penalty = by_motif * min(_PENALTY, _MOST_PENALTY / self.n_rows)
        # With no background left, its marks are arbitrary and no step leads back. So start inside.
        steady = self.lower > 0
        plainer = penalised.solve(progress, 0.7 * found.theta + 0.3 * steady / steady.sum())
        before, after = ((x.theta * x.at.expected)[by_motif].sum() for x in (found, plainer))
        return plainer if before - after > min(_CLEAR_SHIFT * self.n_rows, before / 2) else found

    def expand(self, theta: Floats) -> Point:
        level, own = self.total(theta * self.marked), self.own(theta * ~self.marked)
        self.background.climb(level, own, most_steps=30)
        level *= (p := self.background.p)
        own += level
        level /= own
        log_prior = float((self.background.pseudocount * np.log(p)).sum())
        return _Profiled(
            self, theta, own, self.total(theta), p.astype(np.float32), level, log_prior
        )

    def _with_correction(self, at: Point) -> Floats:
        """Set each column's bias correction per row, as evaluated at `at`. Returns its theta."""
        assert isinstance(at, _Profiled)
        background, motif = self.background, self.motif
        share = np.bincount(motif + 1, at.theta * at.expected, 1 + len(DIRECTED)) / self.n_rows
        keeps = _KEEPS if background.directed else _KEEPS_UNDIRECTED
        descended = share[0] * np.linalg.inv(np.eye(2) - np.tensordot(share[1:], keeps, 1))
        through = np.einsum("mep,pe->em", keeps, descended)[:, motif]
        # The variance of each node's log multiplier, as a sandwich.
        weight = self._by_node(np.broadcast_to(at.weight, self._together.shape))
        clustered = self._by_node(at.chance**2 * self._together + background.pseudocount)
        variance = np.maximum(clustered, 0.0) / np.where(weight > 0, weight, 1.0) ** 2
        slopes = [self.dots(at.chance / at.own * variance[end]) for end in background.slots[:2]]
        bias = self._corrected * (through * slopes).sum(axis=0)
        self.correction = bias / np.maximum(at.expected, 1e-300)
        return at.theta

    def _by_node(self, values: Floats) -> Floats:
        """The sums of values[end, row] for each node's multipliers."""
        background = self.background
        sums = sums_by(background.slots[:2].ravel(), values.flatten(), len(background.mirror))
        return sums if background.directed else sums + sums[background.mirror]


@dataclass(frozen=True, eq=False)
class _Profiled(Point):
    """`chance` is each row's posterior probability of being a background event."""

    mixture: ProfiledMixture
    p: Singles
    chance: Floats
    log_prior: float

    @cached_property
    def observed(self) -> Floats:
        mixture, observed = self.mixture, super().observed
        totals = mixture.total_of[mixture.marked].astype(np.int64)
        observed[mixture.marked] = dots(mixture.totals, self.p / self.own, totals)
        return observed

    @property
    def weight(self) -> Floats:
        """Each row's information on its log multipliers."""
        return self.chance**2 + self.mixture.background.pseudocount

    @cached_property
    def _correction(self) -> tuple[float, Floats]:
        if not (worth := self.mixture.correction - self.mixture.penalty).any():
            return 0.0, worth
        by_row, gradient = self.mean_of(worth)
        return float(by_row.sum()), gradient

    @cached_property
    def value(self) -> float:
        return super().value + self.log_prior + self._correction[0]

    @property
    def gradient(self) -> Floats:
        return super().gradient + self._correction[1]

    @cached_property
    def response(self) -> Floats:
        """The correction grows as the background share falls, which amplifies any error."""
        root, correction = self._sandwich[1], self.mean_of(self.mixture.correction)[1]
        shift = np.einsum("ik,k", root, np.einsum("jk,j", root, correction))
        share, slope = self.mean_of(1.0 * self.mixture.marked)
        feedback = min(-(slope * shift).sum() / share.sum(), _MOST_FEEDBACK)
        return np.eye(len(shift)) - np.outer(shift, slope) / share.sum() / (1 - feedback)

    @cached_property
    def _slot_weights(self) -> Floats:
        """The information on each log multiplier."""
        background, weight = self.mixture.background, self.weight
        return np.sum(
            [sums_by(s, weight, len(background.multipliers)) for s in background.slots], 0
        )

    def _add_own(self, theta: Floats, factor: Singles, into: Singles) -> None:
        mixture = self.mixture
        super()._add_own(theta * ~mixture.marked, factor, into)
        if theta[mixture.marked].any():
            add_combined(
                mixture.totals, mixture.by_total(theta * mixture.marked), factor * self.p, into
            )

    def _profile_out(self, scores: Singles) -> None:
        """Efficient scores: project off the multipliers' scores, but for their common scale."""
        slots, weights = self.mixture.background.slots, self._slot_weights
        common = dots(scores, self.chance) / (weights.sum() / len(slots))
        for slot, restored in zip(slots, np.outer([0, 0, 1], common), strict=True):
            _project_out(scores, self.chance, slot, weights, restored)


@kernel(reorder=True)
def _project_out(scores: Singles, chance: Floats, slot: Ids, weight: Floats, kept: Floats) -> None:
    """Residuals from a regression on `chance` with a slope for each slot, plus `kept` x chance.

    Several scores go together, so that a slot's place in memory is looked up once for all.
    """
    slopes = np.zeros((len(weight), AT_ONCE))
    for n in range(len(slot)):
        own, share = slot[n], chance[n]
        for row in range(len(scores)):
            slopes[own, row] += scores[row, n] * share
    for own in np.flatnonzero(weight):
        for row in range(len(scores)):
            slopes[own, row] = slopes[own, row] / weight[own] - kept[row]
    for n in range(len(slot)):
        own, share = slot[n], chance[n]
        for row in range(len(scores)):
            scores[row, n] -= slopes[own, row] * share
