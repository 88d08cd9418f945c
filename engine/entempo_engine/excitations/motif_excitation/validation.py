"""Choices made by predicting the last quarter of the training events from the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.events.window import Window
from entempo_engine.excitations.motif_excitation import design
from entempo_engine.excitations.motif_excitation.background import Background, unprompted
from entempo_engine.excitations.motif_excitation.cycles import fit_cycles
from entempo_engine.excitations.motif_excitation.design import BURST, STEADY
from entempo_engine.excitations.motif_excitation.evidence import BY_STRENGTH, RULES, Evidence
from entempo_engine.excitations.motif_excitation.excerpt import Excerpt
from entempo_engine.excitations.motif_excitation.newton import maximise
from entempo_engine.mark_layers import Marks
from entempo_engine.model.follow_ups import own_pair_motifs
from entempo_engine.model.sweep import Sweep
from entempo_engine.model.walk import Singles
from entempo_engine.numerics.arrays import Floats
from entempo_engine.time_layers.rate import TimeRate

FEWEST_HELD_OUT = 50

# The candidates, each list with the preferred one first.
_UNIFORM_SHARES = (0.05, 0.2, 0.5, 0.8)
_CEILINGS = (0.99, 0.95, 0.9, 0.8)
_LEVELS = (1.0, 0.5, 2.0)

_CLEAR_GAIN = 2.0  # of log-likelihood, before a later candidate replaces an earlier one
_FITTED_SHARE = 0.75
_SMALLEST_SHARE = 0.02
_ROUNDS, _EM_STEPS = 3, 30


@dataclass(frozen=True, eq=False)
class Choices:
    """The defaults are for training windows too small to validate on.

    `shares` mix the rules for third nodes, and `uniform_share` the background's marks. `burst` is
    a position among the background's `bursts`. `ceiling` bounds the children of an event,
    and `level` multiplies the baseline after the split.
    """

    shares: Floats = field(default_factory=BY_STRENGTH.copy)
    uniform_share: float = 0.0
    burst: int = 0
    ceiling: float = _CEILINGS[0]
    cycle: str | None = None
    level: float = 1.0
    held_out: int = 0


class _Trial(NamedTuple):
    """`third_node_events` is how many held-out events are put down to a third-node motif."""

    score: float
    choices: Choices
    third_node_events: float

    def charged(self) -> "_Trial":
        """Slow follow-ups with a third node can stand in for blurred marks, and predict as well.

        That would invent motifs, so each event that they take over must gain a unit of score.
        """
        return self._replace(score=self.score - self.third_node_events)


def _clearly_best(trials: Sequence[_Trial]) -> int:
    best = 0
    for position, trial in enumerate(trials):
        best = position if trial.score > trials[best].score + _CLEAR_GAIN else best
    return best


def inner_window(training: Window) -> Window | None:
    """The training window split again, or None if either part is too small."""
    split = float(training.events.time[max(int(_FITTED_SHARE * training.n_train) - 1, 0)])
    inner = Window(training.events, split, training.split)
    return inner if split > 0 and inner.n_test >= FEWEST_HELD_OUT else None


class Validation:
    """Scores held-out events with blocks, marks and third nodes that have not seen them.

    `blocks` are those of the inner window's training events.
    """

    def __init__(self, background: Background, inner: Window, blocks: Blocks, sweep: Sweep) -> None:
        self._background, self._blocks, self._progress = background, blocks, sweep.progress
        self._earlier = Excerpt(inner.training, sweep.beta, test=False)
        self._later = Excerpt(inner, sweep.beta, test=True)
        self._third = slice(own_pair_motifs(inner.events.directed) * len(sweep.beta), STEADY)
        self._steady: dict[str | None, TimeRate] = {None: background.steady()}
        for name, cycle in fit_cycles(inner.training).items():
            self._steady[name] = background.steady(cycle)
        evidence = Evidence(inner.training.events, blocks.of_node)
        rules = (evidence.third_nodes(alone) for alone in np.eye(len(RULES)))
        self._pulls = np.array([sweep.pulls(self._later.rows, rule) for rule in rules])

    def choose_third_nodes(self) -> Choices:
        """The shares of the rules, in turns with a fit of rho to the same held-out events."""
        later, earlier, third = self._later, self._earlier.window.events, self._third
        marks = self._background.refitted_marks(earlier, self._blocks, self._progress)
        terms = [later.term(self._steady[None], part) for part in (marks, marks.mixed(1.0))]
        shares, theta = np.full(len(RULES), 1 / len(RULES)), None
        for _ in range(_ROUNDS):
            problem = later.problem(self._mixed_pulls(shares), terms)
            theta = maximise(problem, self._progress, theta).theta
            height = (theta * problem.height)[third]
            by_rule = np.einsum("rnc,c->rn", self._pulls[:, :, third.start :], height)
            others = theta.copy()
            others[third] = 0.0
            rest = problem.intensity(others)
            shares = _refined(shares, by_rule, rest)
        mixed, plain = (rest + np.einsum("r,rn->n", s, by_rule) for s in (shares, BY_STRENGTH))
        if np.log(mixed / plain).sum() < len(RULES):  # no better than chance would make it look
            return Choices(held_out=later.window.n_test)
        shares[shares < _SMALLEST_SHARE] = 0.0
        return Choices(shares / shares.sum(), held_out=later.window.n_test)

    def choose_background(self, choices: Choices, pulls: Singles) -> tuple[Choices, Events]:
        """The other choices, and a sample of the training events that are due to the background.

        `pulls` are those of all training events, with two spare columns.
        """
        earlier, later = pulls[self._earlier.rows, :STEADY], self._mixed_pulls(choices.shares)
        choices, theta = self._choose_burst(choices, earlier)
        sample = self._unprompted(choices, theta, pulls)
        seen = sample.first(sample.count_until(self._earlier.window.split))
        marks = self._background.refitted_marks(seen, self._blocks, self._progress)

        def attempt(trial: Choices) -> _Trial:
            nonlocal theta
            mixed = marks.mixed(trial.uniform_share)
            parts = self._steady[trial.cycle], self._background.bursts[trial.burst]
            terms = [self._earlier.term(part, mixed) for part in parts]
            problem = self._earlier.problem(earlier, terms, trial.ceiling)
            theta = maximise(problem, self._progress, theta).theta
            return self._scored(trial, theta, later, mixed)

        blurred = [attempt(replace(choices, uniform_share=share)) for share in _UNIFORM_SHARES]
        best = blurred[_clearly_best([trial.charged() for trial in blurred])]
        candidates: dict[str, Sequence[Any]] = {"cycle": list(self._steady), "ceiling": _CEILINGS}
        for choice, (_, *others) in candidates.items():
            trials = [best, *(attempt(replace(best.choices, **{choice: x})) for x in others)]
            best = trials[_clearly_best(trials)]
        return best.choices, sample

    def _choose_burst(self, choices: Choices, pulls: Singles) -> tuple[Choices, Floats]:
        """Offers every burst term at once, and keeps the one that explains most events."""
        parts = self._steady[None], *self._background.bursts
        terms = [self._earlier.term(part, self._background.marks) for part in parts]
        solution = maximise(self._earlier.problem(pulls, terms, choices.ceiling), self._progress)
        first = pulls.shape[1] + 1
        theta = np.append(solution.theta[:first], solution.theta[first:].sum())
        return replace(choices, burst=int(solution.explained[first:].argmax())), theta

    def _unprompted(self, choices: Choices, theta: Floats, pulls: Singles) -> Events:
        background, events, end = (
            self._background,
            self._later.window.events,
            self._later.window.end,
        )
        terms = background.terms(Window(events, end, end), background.marks, None, choices.burst)
        own = theta[STEADY] * terms[0].values + theta[BURST] * terms[1].values
        excited = design.excitation(pulls, background.beta, theta[:STEADY])
        return unprompted(events, own / (own + excited))

    def _scored(self, trial: Choices, theta: Floats, pulls: Singles, marks: Marks) -> _Trial:
        """The held-out log-likelihood, with the best level."""
        later = self._later
        children = later.problem(pulls, [later.term(self._background.bursts[trial.burst], marks)])
        weights = np.delete(theta, STEADY)
        excited, cost = children.intensity(weights), (children.cost * weights).sum()
        third_node_events = theta[self._third].sum() * len(later.rows)
        steady, trials = later.term(self._steady[trial.cycle], marks), []
        for level in _LEVELS:
            scale = theta[STEADY] * level
            score = np.log(scale * steady.values + excited).sum() - scale * steady.cost - cost
            trials.append(_Trial(score, replace(trial, level=level), third_node_events))
        return trials[_clearly_best(trials)]

    def _mixed_pulls(self, shares: Floats) -> Singles:
        return np.einsum("r,rnc->nc", shares.astype(np.float32), self._pulls)


def _refined(shares: Floats, by_rule: Floats, rest: Floats) -> Floats:
    """EM steps on sum log(rest + shares . by_rule), with half an imagined event for each rule."""
    for _ in range(_EM_STEPS):
        intensity = rest + np.einsum("r,rn->n", shares, by_rule)
        explained = shares * np.einsum("rn,n->r", by_rule, 1 / intensity) + 0.5
        shares = explained / explained.sum()
    return shares
