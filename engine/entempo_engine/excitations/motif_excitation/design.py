"""The model as a mixture of intensities: a column per motif and decay, then the background."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from entempo_engine.events.window import Window
from entempo_engine.excitations.motif_excitation.newton import Problem, combine
from entempo_engine.model.walk import Singles
from entempo_engine.numerics.arrays import Floats
from entempo_engine.time_layers.history import children_until
from entempo_engine.time_layers.rate import TimeRate

STEADY, BURST = -2, -1  # the background's usual two columns

_SLOWEST = 2.0  # beta Ts; a slower decay is a trend over the whole window
_STEP = 4.0
_MOST_DECAYS = 12


class Term(NamedTuple):
    """A part of the background: its intensity at some events, and its integral around them."""

    values: Floats
    cost: float
    branching: float

    def times(self, marks: Floats) -> "Term":
        return self._replace(values=self.values * marks)


def ladder(training: Window) -> Floats:
    """Decays in equal ratios, from 2 / Ts up to e over the 1st percentile of positive gaps."""
    gaps = np.diff(training.events.time)
    gaps = gaps[gaps > training.events.slack]
    slowest = _SLOWEST / training.split
    fastest = max(np.e / np.quantile(gaps, 0.01), slowest) if len(gaps) else slowest
    steps = round(float(np.log(fastest / slowest) / np.log(_STEP)))
    return np.geomspace(slowest, fastest, min(steps + 1, _MOST_DECAYS))


def exposures(window: Window, beta: Floats) -> tuple[Floats, Floats]:
    """Each decay's integral at rho = 1, over the training window and over the test window."""
    time, instants = window.events.time, np.array([window.split, window.end])
    one_group = np.zeros(len(time), np.int32)
    train, whole = np.transpose(
        [children_until(time, one_group, np.ones(1), np.array([b]), instants) for b in beta]
    )
    return train, whole - train


def steady_part(rate: TimeRate) -> TimeRate:
    return replace(rate, eta=np.zeros_like(rate.eta))


def term(rate: TimeRate, window: Window, test: bool = False) -> Term:
    """The rate at every event, with its integral over the training or the test window."""
    totals = rate.integral_until(window.events, np.array([0.0, window.split, window.end]))
    return Term(rate.at_events(window.events), float(np.diff(totals)[int(test)]), rate.branching)


def excitation(pulls: Singles, beta: Floats, rho: Floats) -> Floats:
    """The follow-ups' intensity at each row. `rho` is flat, and spare columns are ignored."""
    return combine(pulls, (rho.reshape(-1, len(beta)) * beta).ravel())


def problem(
    design: Singles, beta: Floats, exposure: Floats, terms: Sequence[Term], ceiling: float
) -> Problem:
    """`design` holds pulls, and then a spare column for each term, which is overwritten."""
    n_pulls = design.shape[1] - len(terms)
    heights = [part.values.max() or 1.0 for part in terms]
    for column, (part, height) in enumerate(zip(terms, heights, strict=True), n_pulls):
        design[:, column] = part.values / height
    n_motifs = n_pulls // len(beta)
    return Problem(
        design,
        height=np.append(np.tile(beta, n_motifs), heights),
        cost=np.append(np.tile(exposure, n_motifs), [part.cost for part in terms]),
        branching=np.append(np.ones(n_pulls), [part.branching for part in terms]),
        ceiling=ceiling,
    )
