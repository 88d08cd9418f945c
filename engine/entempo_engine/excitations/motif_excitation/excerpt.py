"""A bounded number of rows that stand for a stretch of events, for quick trial fits."""

from collections.abc import Sequence

import numpy as np

from entempo_engine.events.window import Window
from entempo_engine.excitations.motif_excitation import design
from entempo_engine.excitations.motif_excitation.design import Term
from entempo_engine.excitations.motif_excitation.newton import Problem
from entempo_engine.mark_layers import Marks
from entempo_engine.model.walk import Singles
from entempo_engine.numerics.arrays import Floats
from entempo_engine.time_layers.rate import TimeRate

_MOST_ROWS = 20_000


class Excerpt:
    """A window's training or test events: all if they are few, or else evenly spaced ones.

    Integrals are scaled down to match.
    """

    def __init__(self, window: Window, beta: Floats, test: bool) -> None:
        self.window, self._beta, self._test = window, beta, test
        first, end = (window.n_train, len(window.events)) if test else (0, window.n_train)
        spaced = np.linspace(first, end - 1, min(end - first, _MOST_ROWS))
        self.rows = spaced.round().astype(np.int32)
        self._kept = len(self.rows) / (end - first)
        self._exposure = design.exposures(window, beta)[test] * self._kept
        self._terms: dict[TimeRate, Term] = {}

    def term(self, rate: TimeRate, marks: Marks) -> Term:
        if rate not in self._terms:
            values, cost, branching = design.term(rate, self.window, self._test)
            self._terms[rate] = Term(values[self.rows], cost * self._kept, branching)
        events = self.window.events
        p = marks.probability(events.source[self.rows], events.target[self.rows])
        return self._terms[rate].times(p)

    def problem(self, pulls: Singles, terms: Sequence[Term], ceiling: float = np.inf) -> Problem:
        widened = np.pad(pulls, ((0, 0), (0, len(terms))))
        return design.problem(widened, self._beta, self._exposure, terms, ceiling)
