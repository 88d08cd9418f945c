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
from entempo_engine.models.excitations.motif_excitation.mixture import Mixture, Point, combine, dots
from entempo_engine.models.walk import MOTIF_OF_SIDES
from entempo_engine.numerics.arrays import Flags, Floats, Ids, Singles
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.newton import Maximum
from entempo_engine.progress import Progress

# [motif, a node's end in the follow-up, its end in the parent]: the chance that it is kept so.
_KEEPS = np.zeros((len(DIRECTED), 2, 2))
_KEEPS[REPETITION], _KEEPS[RECIPROCITY] = np.eye(2), 1 - np.eye(2)
_KEEPS[np.transpose(MOTIF_OF_SIDES), [[0], [1]], [0, 1]] = 1.0
_KEEPS_UNDIRECTED = np.multiply.outer([1, 0.5, 0, 0, 0, 0], np.eye(2))
_AT_ONCE = 8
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
        penalised.design, penalised.background = self.design.copy(), deepcopy(self.background)
        penalised.penalty = by_motif * min(_PENALTY, _MOST_PENALTY / self.n_rows)
        # With no background left, its marks are arbitrary and no step leads back. So start inside.
        steady = self.lower > 0
        plainer = penalised.solve(progress, 0.7 * found.theta + 0.3 * steady / steady.sum())
        before, after = ((x.theta * x.at.expected)[by_motif].sum() for x in (found, plainer))
        return plainer if before - after > min(_CLEAR_SHIFT * self.n_rows, before / 2) else found

    def expand(self, theta: Floats) -> Point:
        level = combine(self.totals, sums_by(self.total_of, theta * self.marked, len(self.totals)))
        self.background.climb(level, self.own(theta * ~self.marked), most_steps=30)
        p = self.background.p
        marks = p.astype(np.float32)
        for column in np.flatnonzero(self.marked):
            np.multiply(
                self.totals[self.total_of[column]], marks, self.design[self.position[column]]
            )
        at = super().expand(theta)
        return _Profiled(self, theta, at.own, at.total, p, level * p / at.own)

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
    p: Floats
    chance: Floats

    @cached_property
    def weight(self) -> Floats:
        """Each row's information on its log multipliers."""
        return self.chance**2 + self.mixture.background.pseudocount

    @cached_property
    def _correction(self) -> tuple[Floats, Floats]:
        return self.mean_of(self.mixture.correction - self.mixture.penalty)

    @cached_property
    def value(self) -> float:
        prior = (self.mixture.background.pseudocount * np.log(self.p)).sum()
        return super().value + float(prior + self._correction[0].sum())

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

    def _profile_out(self, scores: Singles) -> None:
        """Efficient scores: project off the multipliers' scores, but for their common scale."""
        background, chance = self.mixture.background, self.chance.astype(np.float32)
        common = dots(scores, self.chance) / self.weight.sum()
        for slot in background.slots:
            weight = sums_by(slot, self.weight, len(background.multipliers))
            _project_out(scores, self.chance, slot, weight)
        for row, slope in zip(scores, common.astype(np.float32), strict=True):
            row += slope * chance


@kernel(reorder=True)
def _project_out(scores: Singles, chance: Floats, slot: Ids, weight: Floats) -> None:
    """Leave each row's residuals from a regression on `chance`, with a slope for each slot.

    Several rows go together, so that a slot's place in memory is looked up once for all.
    """
    slopes = np.empty((len(weight), _AT_ONCE))
    for first in range(0, len(scores), _AT_ONCE):
        rows = scores[first : first + _AT_ONCE]
        slopes[:] = 0.0
        for n in range(len(slot)):
            own, share = slot[n], chance[n] / weight[slot[n]]
            for row in range(len(rows)):
                slopes[own, row] += rows[row, n] * share
        for n in range(len(slot)):
            own, share = slot[n], chance[n]
            for row in range(len(rows)):
                rows[row, n] -= slopes[own, row] * share
