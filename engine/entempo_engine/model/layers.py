"""The fitted time and mark layers of one window: the parts that every model is built from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from entempo_engine.blocks import Blocks, find_blocks
from entempo_engine.events import Events, Window
from entempo_engine.mark_layers.marks import MarkFit, Marks
from entempo_engine.model import Model, ModelSpec, Process
from entempo_engine.numerics.arrays import Floats
from entempo_engine.time_layers.rate import TimeFit


class Score(NamedTuple):
    """Log-likelihoods. `test` is None without a test window."""

    train: float
    test: float | None


@dataclass(frozen=True, eq=False)
class Layers:
    """`time` always holds `poisson`, and both hold every layer that a requested model names.

    `kappa` is one number, or one for each (mark layer, conditional) when chosen by validation.
    `blocks_of` finds blocks in fewer events the way `blocks` were found, for validation.
    """

    window: Window
    blocks: Blocks
    time: dict[str, TimeFit]
    marks: dict[str, MarkFit]
    kappa: float | dict[tuple[str, bool], float]
    blocks_of: Callable[[Events], Blocks] = find_blocks
    _rates: dict[str, Floats] = field(default_factory=dict, init=False)
    _time_scores: dict[str, Score] = field(default_factory=dict, init=False)
    _forms: dict[tuple[str, bool], Marks] = field(default_factory=dict, init=False)
    _mark_scores: dict[tuple[str, bool], Score] = field(default_factory=dict, init=False)

    def rates(self, time: str) -> Floats:
        """G at every event, training and test, given earlier events."""
        if time not in self._rates:
            self._rates[time] = self.time[time].rate.at_events(self.window)
        return self._rates[time]

    def form(self, marks: str, conditional: bool) -> Marks:
        if (marks, conditional) not in self._forms:
            joint = self.marks[marks].marks
            self._forms[marks, conditional] = joint.conditional() if conditional else joint
        return self._forms[marks, conditional]

    def kappa_of(self, marks: str, conditional: bool) -> float:
        return self.kappa[marks, conditional] if isinstance(self.kappa, dict) else self.kappa

    def probabilities(self, marks: str, conditional: bool) -> Floats:
        """p at every event: plain in training, kappa-mixed in the test window. Not cached."""
        events, n_train = self.window.events, self.window.n_train
        pairs = events.pairs
        p = self.form(marks, conditional).probability(pairs.source, pairs.target)[pairs.of_event]
        choices = events.n_nodes - 1 if conditional else events.n_possible_pairs
        kappa = self.kappa_of(marks, conditional)
        p[n_train:] = (1 - kappa) * p[n_train:] + kappa / choices
        return p

    def time_score(self, time: str) -> Score:
        if time not in self._time_scores:
            integrals = self.time[time].rate.integral(self.window)
            self._time_scores[time] = self._score(self.rates(time), *integrals)
        return self._time_scores[time]

    def mark_score(self, marks: str, conditional: bool) -> Score:
        key = marks, conditional
        if key not in self._mark_scores:
            self._mark_scores[key] = self._score(self.probabilities(*key), 0.0, 0.0)
        return self._mark_scores[key]

    def model(self, time: str, marks: str) -> Model:
        """The factorised model, whose log-likelihood is the time part plus the mark part."""
        timing, marking = self.time[time], self.marks[marks]
        conditional = timing.rate.per_sender
        when, who = self.time_score(time), self.mark_score(marks, conditional)
        mark_params = marking.n_params_conditional if conditional else marking.n_params
        return Model(
            ModelSpec(time, marks),
            Process(timing.rate, self.form(marks, conditional)),
            self.kappa_of(marks, conditional),
            n_params=timing.n_params + mark_params,
            train_loglik=when.train + who.train,
            test_loglik=None if when.test is None or who.test is None else when.test + who.test,
        )

    def _score(self, at_events: Floats, train_integral: float, test_integral: float) -> Score:
        n_train = self.window.n_train
        with np.errstate(divide="ignore"):  # with kappa = 0 a test event may be impossible
            logs = np.log(at_events)
        test = float(logs[n_train:].sum() - test_integral) if self.window.n_test else None
        return Score(float(logs[:n_train].sum() - train_integral), test)
