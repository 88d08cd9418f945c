"""The weights' likelihood with the marks profiled out, less the bias that this brings.

A node that had a background event by chance also has that event's later descendants, so its
multiplier absorbs part of the slow follow-ups (Nickell, 1981). To first order, a column's score
then falls short by its slope on each multiplier's score, times the share of its parents that
descend through that node from its background events. The `credit` makes that good.
Background events that come several at a time leave so many times the descendants.
"""

from copy import copy, deepcopy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.events.motif_names import DIRECTED, RECIPROCITY, REPETITION
from entempo_engine.mark_layers.weights import sums_by
from entempo_engine.models.choice import NONE
from entempo_engine.models.excitations.motif_excitation.background import Background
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
_TOLL = 0.02  # of the log-likelihood, for each event that is put down to a motif
_MOST_TOLL = 20.0  # for all events together
_CLEAR_SHIFT = 0.1  # of the events


class Profile(Mixture):
    """The same mixture, with the best marks for each theta in the columns that have no motif.

    `together[end, row]` is the row's `cluster_sizes`, times the share of events that are rows.
    """

    def __init__(
        self,
        mixture: Mixture,
        motif: Ids,
        credited: Flags,
        background: Background,
        together: Singles,
    ) -> None:
        vars(self).update(vars(mixture))
        self.motif, self.marked = motif, (motif == NONE) & mixture.allowed
        self.background, self.credit = background, np.zeros(len(motif))
        self._credited, self._together, self.toll = credited, together, np.zeros(len(motif))

    def solve(self, progress: Progress, start: Floats | None = None) -> "Maximum[Point]":
        """Twice, as the credit depends on the weights."""
        theta = self._with_credit(super().solve(progress, start).at)
        return super().solve(progress, theta)

    def without_mimics(self, found: "Maximum[Point]", progress: Progress) -> "Maximum[Point]":
        """Give the background the events that it explains as well as the motifs do.

        With one sender, a broadcast looks like any other event, and between two people so do
        repetition and reciprocity together. Noise then picks a point on a flat ridge. A slight
        toll on the motifs finds that ridge's end, and hardly moves a maximum that is no ridge.
        """
        tolled, by_motif = copy(self), self.motif != NONE
        tolled.design, tolled.background = self.design.copy(), deepcopy(self.background)
        tolled.toll = by_motif * min(_TOLL, _MOST_TOLL / self.n_rows)
        # With no background left, its marks are arbitrary and no step leads back. So start inside.
        steady = self.lower > 0
        plainer = tolled.solve(progress, 0.7 * found.theta + 0.3 * steady / steady.sum())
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

    def _with_credit(self, at: Point) -> Floats:
        """Sets what each row of a credited column gains, by the bias near `at`. Gives its theta."""
        assert isinstance(at, _Profiled)
        background, motif = self.background, self.motif
        share = np.bincount(motif + 1, at.theta * at.expected, 1 + len(DIRECTED)) / self.n_rows
        keeps = _KEEPS if background.directed else _KEEPS_UNDIRECTED
        descended = share[0] * np.linalg.inv(np.eye(2) - np.tensordot(share[1:], keeps, 1))
        through = np.einsum("mep,pe->em", keeps, descended)[:, motif]
        # The variance of each node's log multiplier, as a sandwich.
        weight = self._by_node(np.broadcast_to(at.weight, self._together.shape))
        clustered = self._by_node(at.chance**2 * self._together + background.imagined)
        variance = np.maximum(clustered, 0.0) / np.where(weight > 0, weight, 1.0) ** 2
        slopes = [self.dots(at.chance / at.own * variance[end]) for end in background.slots[:2]]
        bias = self._credited * (through * slopes).sum(axis=0)
        self.credit = bias / np.maximum(at.expected, 1e-300)
        return at.theta

    def _by_node(self, values: Floats) -> Floats:
        """The sums of values[end, row] for each node's multipliers."""
        background = self.background
        sums = sums_by(background.slots[:2].ravel(), values.flatten(), len(background.mirror))
        return sums if background.directed else sums + sums[background.mirror]


@dataclass(frozen=True, eq=False)
class _Profiled(Point):
    """`chance` is each row's of being due to the background."""

    mixture: Profile
    p: Floats
    chance: Floats

    @cached_property
    def weight(self) -> Floats:
        """Each row's information on its log multipliers."""
        return self.chance**2 + self.mixture.background.imagined

    @cached_property
    def _credit(self) -> tuple[Floats, Floats]:
        return self.mean_of(self.mixture.credit - self.mixture.toll)

    @cached_property
    def value(self) -> float:
        prior = (self.mixture.background.imagined * np.log(self.p)).sum()
        return super().value + float(prior + self._credit[0].sum())

    @property
    def gradient(self) -> Floats:
        return super().gradient + self._credit[1]

    @cached_property
    def response(self) -> Floats:
        """The credit grows as the background's share falls, and so it widens any error."""
        root, credit = self._sandwich[1], self.mean_of(self.mixture.credit)[1]
        shift = np.einsum("ik,k", root, np.einsum("jk,j", root, credit))
        share, slope = self.mean_of(1.0 * self.mixture.marked)
        feedback = min(-(slope * shift).sum() / share.sum(), _MOST_FEEDBACK)
        return np.eye(len(shift)) - np.outer(shift, slope) / share.sum() / (1 - feedback)

    def _profile_out(self, scores: Singles) -> None:
        """Take off what the multipliers could explain as well. Their common scale is not free."""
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
