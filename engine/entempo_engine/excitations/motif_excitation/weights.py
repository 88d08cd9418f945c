"""Fits the choice to the training events: once to describe them, and once to predict."""

from dataclasses import dataclass

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.motif_names import CONVERGENCE, REVERSE_CHAIN, possible_motifs
from entempo_engine.events.window import Window
from entempo_engine.excitations.motif_excitation.background import Background
from entempo_engine.excitations.motif_excitation.mixture import Mixture, Point, some_rows
from entempo_engine.excitations.motif_excitation.profile import Profile, set_marks
from entempo_engine.mark_layers.marks import Marks
from entempo_engine.mark_layers.weights import sums_by
from entempo_engine.model.choice import ANYONE, MARKS, NONE, STRENGTH, UNIFORM, Choice, terms
from entempo_engine.model.history import History, Parts
from entempo_engine.model.ladder import ladder
from entempo_engine.numerics.arrays import Flags, Floats, Ids
from entempo_engine.numerics.newton import Maximum
from entempo_engine.progress import Progress

LASTING = 2  # so many decays, 0 and 2 over the span, stand for lasting ties and not for reactions

_SLOWEST = 8.0  # beta times the span, of the other decays
_CLEAR = 4.0  # standard errors, as a fit tests some hundred weights
_CLEAR_GAIN = 20.0  # of the log-likelihood; a whole ladder can gain about 10 by chance
_ROWS_FOR_NODE = 20  # with fewer, a sample of the events says too little about the marks
_CROWDED = 0.2  # nodes that two events share by chance; with fewer, no motif mimics the background
_EM_STEPS = 5
_FEWEST_ROWS = 6_000
_UNSEEN = 0.03  # imagined events for each weight, as later events may be of any kind
_RECENCY = 12.0  # recent activity fades by a factor e in this many parts of the span


@dataclass(frozen=True, eq=False)
class Description:
    """The choice within the training window. `parts` are those of all its events."""

    choice: Choice
    marks: Marks
    found: Maximum[Point]
    parts: Parts


class ChoiceFitter:
    """`training` is in observed time.

    A per-sender layer leaves no third node a chance to send.
    """

    def __init__(self, training: Window, per_sender: bool, progress: Progress) -> None:
        self.events, self.span, self._progress = training.events, training.split, progress
        time = self.events.time
        fading = ladder(time, self.events.slack, _SLOWEST / self.span)
        self.beta = np.append([0.0, 2 / self.span], fading)
        left_out = (CONVERGENCE, REVERSE_CHAIN) if per_sender else ()
        self.motifs = [m for m in possible_motifs(self.events.possible) if m not in left_out]
        self._terms = terms(self.events.directed)
        self._history = History(self.events, progress)

    def describe(self, marks: Marks) -> Description:
        events, progress = self.events, self._progress
        rows, popularity = some_rows(0, len(events)), _strengths(events)
        ends = events.source[rows], events.target[rows]
        term, rung = np.divmod(np.arange(self._terms.motif.size * len(self.beta)), len(self.beta))
        motif, bursts = self._terms.motif[term], (term == MARKS) & (rung > 0)
        mixture = self._mixture(popularity, rows, marks.probability(*ends), MARKS)
        found = _steady_if_possible(mixture, bursts, progress)
        sampled, refitted = len(rows) < len(events), marks.product is not None
        if refitted and not (sampled and len(rows) < _ROWS_FOR_NODE * events.n_nodes):
            credited = (motif != NONE) & (rung > LASTING)
            mixture = Profile(mixture, motif, credited, Background(marks, *ends))
            found = mixture.solve(progress, found.theta)
        mixture.allowed = mixture.allowed & self._shown(found.at)
        found = mixture.solve(progress, found.theta)
        if isinstance(mixture, Profile) and ((events.strength / len(events)) ** 2).sum() > _CROWDED:
            found = mixture.without_mimics(found, progress)
            mixture = found.at.mixture

        everything = np.arange(len(events), dtype=np.int32)
        parts = self._history.parts(self._choice(found.theta, mixture, popularity), everything)
        if isinstance(mixture, Profile) and not sampled:
            marks = mixture.background.marks
        elif refitted:
            marks = _of_background(marks, events, parts)
            if not isinstance(mixture, Profile):
                set_marks(mixture, term == MARKS, marks.probability(*ends))
                found = mixture.solve(progress, found.theta)
        return Description(self._choice(found.theta, mixture, popularity), marks, found, parts)

    def predict(self, parts: Parts, marks: Marks, n_seen: int) -> Choice:
        """The choice for later events, given marks that were fitted to the first `n_seen`.

        Marks and strengths flatter the events that they were fitted to. So here the last quarter
        has those of the first three, and any earlier rows have uniform ones.
        """
        events, seen = self.events, self.events.first(n_seen)
        held_out = some_rows(len(seen), len(events), fewer=2)
        earlier = some_rows(max(min(len(seen), len(events) - _FEWEST_ROWS), 0), len(seen))
        if marks.product is not None:
            marks = _of_background(marks, seen, parts)
        p = marks.probability(events.source[held_out], events.target[held_out])
        p = np.append(np.full(len(earlier), 1 / events.possible.count), p)
        mixture = self._mixture(_recent(seen), np.append(earlier, held_out), p, UNIFORM)
        by_term = mixture.design.reshape(-1, len(self.beta), mixture.n_rows)[:, :, : len(earlier)]
        by_term[self._terms.rule == STRENGTH] = by_term[self._terms.rule == ANYONE]
        at = mixture.solve(self._progress).at
        unseen = _UNSEEN * mixture.allowed / np.maximum(at.expected, 1.0)
        return self._choice(at.theta + unseen, mixture, _recent(events))

    def _mixture(self, popularity: Floats, rows: Ids, p: Floats, needed: int) -> Mixture:
        """The `needed` term keeps every row possible. Uniform marks enter only if it is theirs."""
        design = self._history.pulls(self.beta, popularity, rows)
        totals, total_of = self._history.totals(self.beta, rows)
        design[MARKS] = totals[total_of[MARKS]] * p
        design[UNIFORM] = totals[total_of[UNIFORM]] / self.events.possible.count
        allowed, kept = np.zeros((2, *total_of.shape), bool)
        allowed[np.isin(self._terms.motif, self.motifs)] = allowed[[MARKS, needed]] = True
        kept[needed, 0] = True
        flat = design.reshape(-1, len(rows))
        return Mixture(flat, totals, total_of.ravel(), allowed.ravel(), kept.ravel())

    def _choice(self, theta: Floats, mixture: Mixture, popularity: Floats) -> Choice:
        return Choice((theta / mixture.scale).reshape(-1, len(self.beta)), self.beta, popularity)

    def _shown(self, at: Point) -> Flags:
        """The columns to keep: for each motif, down to one decay slower than the slowest clear one.

        A slow pull is much like the background, so its weight is noisy, and as none can be
        negative the noise would add up. Decays quicker than the mean gap always stay.
        """
        motif, rungs = self._terms.motif, np.arange(len(self.beta))
        doubtful = np.outer(motif != NONE, self.beta * self.span < len(self.events))
        clear = _clear_weights(at, doubtful.ravel()).reshape(doubtful.shape)
        kept = ~doubtful
        for m in self.motifs:
            found = (clear & doubtful)[motif == m].any(axis=0)
            slowest = rungs[LASTING:][found[LASTING:]].min(initial=rungs[-1] + 2)
            lasting = found[:LASTING].any() or slowest == LASTING
            kept[motif == m] |= np.where(rungs < LASTING, lasting, rungs >= slowest - 1)
        return kept.ravel()


def _steady_if_possible(mixture: Mixture, bursts: Flags, progress: Progress) -> Maximum[Point]:
    """With a constant background, unless one that follows the recent events is clearly better."""
    allowed, mixture.allowed = mixture.allowed, mixture.allowed & ~bursts
    steady = mixture.solve(progress)
    mixture.allowed = allowed
    bursty = mixture.solve(progress, steady.theta)
    if bursty.at.value - steady.at.value > _CLEAR_GAIN:
        return bursty
    mixture.allowed = allowed & ~bursts
    return steady


def _clear_weights(at: Point, doubtful: Flags) -> Flags:
    """Backward elimination by Wald tests: the others take over from each weight that is dropped."""
    theta, covariance, left = at.theta.copy(), at.covariance.copy(), doubtful & (at.theta > 0)
    while left.any():
        z = theta[left] / np.sqrt(np.maximum(covariance.diagonal()[left], 1e-300))
        if z.min() > _CLEAR:
            break
        weakest = np.flatnonzero(left)[z.argmin()]
        slopes = covariance[weakest] / covariance[weakest, weakest]
        theta -= slopes * theta[weakest]
        covariance -= np.outer(slopes, covariance[weakest])
        left[weakest] = False
    return left


def _of_background(marks: Marks, events: Events, parts: Parts) -> Marks:
    background = Background(marks, events.source, events.target)
    background.climb(parts.marks[: len(events)], parts.motifs[: len(events)], _EM_STEPS)
    return background.marks


def _strengths(events: Events) -> Floats:
    return _by_node(events, np.ones(len(events)), events.source, events.target) + 1


def _recent(events: Events) -> Floats:
    """The root keeps one long exchange from counting as much as many partners."""
    pairs, freshness = events.pairs, np.exp(_RECENCY * (events.time / (events.span or 1.0) - 1))
    of_pair = np.sqrt(sums_by(pairs.of_event, freshness, len(pairs)))
    return _by_node(events, of_pair, pairs.source, pairs.target) + 0.01


def _by_node(events: Events, amount: Floats, source: Ids, target: Ids) -> Floats:
    """[part, node]: what a node receives, and what it sends."""
    sums = np.array([sums_by(end, amount, events.n_nodes) for end in (target, source)])
    return sums if events.directed else sums + sums[::-1]
