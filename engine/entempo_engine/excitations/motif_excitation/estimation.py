"""Estimates motif excitation from training events alone."""

from dataclasses import dataclass, replace

import numpy as np

from entempo_engine.events.motif_names import motif_names
from entempo_engine.events.window import Window
from entempo_engine.excitations.motif_excitation import design
from entempo_engine.excitations.motif_excitation.background import Background
from entempo_engine.excitations.motif_excitation.cycles import fit_cycles
from entempo_engine.excitations.motif_excitation.design import BURST, STEADY
from entempo_engine.excitations.motif_excitation.evidence import Evidence
from entempo_engine.excitations.motif_excitation.newton import Problem, Solution, maximise
from entempo_engine.excitations.motif_excitation.validation import Choices, Validation, inner_window
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.model import ModelSpec, Process
from entempo_engine.model.follow_ups import FollowUps, own_pair_motifs
from entempo_engine.model.growth import Growth
from entempo_engine.model.layers import Layers
from entempo_engine.model.sweep import Sweep
from entempo_engine.numerics.arrays import Flags, Floats
from entempo_engine.progress import Progress
from entempo_engine.time_layers.rate import TimeRate

_SLOW = 100.0  # beta Ts: a mean delay above a hundredth of the window
_BEYOND_DOUBT = 10.0  # standard errors


@dataclass(frozen=True, eq=False)
class Estimation:
    """`count_factor` is what the likeliest training baseline was multiplied by."""

    process: Process
    follow_ups: FollowUps
    solution: Solution
    choices: Choices
    count_factor: float
    third_node_params: int


def estimate(layers: Layers, spec: ModelSpec, progress: Progress) -> Estimation:
    training, layer = layers.window.observed_training, layers.time[spec.time].rate
    events, beta = training.events, design.ladder(training)
    marks = layers.form(spec.marks, layer.per_sender)
    background = Background(layer, marks, MARK_LAYERS[spec.marks], beta)
    sweep, evidence = Sweep(events, beta, progress), Evidence(events, layers.blocks.of_node)

    progress.step("Validating the choices of motif excitation")
    if inner := inner_window(training):
        validation = Validation(background, inner, layers.blocks_of(inner.training.events), sweep)
        choices = validation.choose_third_nodes()
        pulls = evidence.own_pulls(sweep, choices.shares)
        choices, sample = validation.choose_background(choices, pulls)
        marks = background.refitted_marks(sample, layers.blocks, progress)
        marks = marks.mixed(choices.uniform_share)
    else:
        choices = Choices()
        pulls = evidence.own_pulls(sweep, choices.shares)

    progress.step("Fitting motif excitation", 0.65)
    cycle = fit_cycles(training)[choices.cycle] if choices.cycle else None
    terms = background.terms(training, marks, cycle, choices.burst)
    exposure = design.exposures(training, beta)[0]
    problem = design.problem(pulls, beta, exposure, terms, choices.ceiling)
    solution = _sparing_fit(problem, _slow_third_node_columns(training, beta), progress)

    theta, third = solution.theta, evidence.third_nodes(choices.shares)
    follow_ups = FollowUps(theta[:STEADY].reshape(-1, len(beta)), beta, third, events.directed)
    rate, burst = background.steady(cycle).scaled(theta[STEADY]), background.bursts[choices.burst]
    rate = replace(rate, eta=theta[BURST] * burst.eta, beta=burst.beta)
    factor = len(events) / expected_count(rate, follow_ups, training)
    after = choices.level * rate.baseline_after
    rate = replace(rate, baseline=factor * rate.baseline, baseline_after=after)
    third_params = evidence.n_params(choices.shares) if events.n_nodes > 2 else 0
    process = Process(rate, marks, follow_ups)
    return Estimation(process, follow_ups, solution, choices, factor, third_params)


def _slow_third_node_columns(training: Window, beta: Floats) -> Flags:
    directed = training.events.directed
    has_third = np.arange(len(motif_names(directed))) >= own_pair_motifs(directed)
    return np.append(np.outer(has_third, beta * training.split < _SLOW), [False, False])


def _sparing_fit(problem: Problem, doubtful: Flags, progress: Progress) -> Solution:
    """The maximum, without the doubtful columns unless they gain BIC's price of two parameters.

    Slow follow-ups with a third node look much like the background, so noise alone can make
    them large.
    """
    full = maximise(problem, progress)
    error = full.std_error(doubtful.astype(np.float64))
    if error is None or full.theta[doubtful].sum() > _BEYOND_DOUBT * error:
        return full
    spare = maximise(problem.without(doubtful), progress, full.theta)
    gain = full.convergence.trace[-1] - spare.convergence.trace[-1]
    return full if gain > np.log(len(problem.design)) else spare


def expected_count(rate: TimeRate, follow_ups: FollowUps, training: Window) -> float:
    """The mean size of a simulation of the training window, which starts with no history.

    Maximum likelihood matches the count only given the observed history. Near criticality, a
    simulation loses every descendant of the events that the data had sooner than the model, so
    the baseline is set by this figure instead. Senders' own Hawkes terms enter as their average.
    """
    eta, beta = _average_burst(rate, training)
    rho = np.append(follow_ups.rho.sum(axis=0), eta)
    growth = Growth.of(rho, np.append(follow_ups.beta, beta), training.split)
    born = np.diff(design.steady_part(rate).integral_until(training.events, growth.times))
    return float((born * growth.by_step_of_birth).sum())


def _average_burst(rate: TimeRate, training: Window) -> tuple[float, float]:
    children: Floats = rate.eta * np.bincount(rate.groups(training.events), minlength=rate.n_groups)
    if not children.any():
        return 0.0, 1.0
    log_beta = np.average(np.log(rate.beta), weights=children)
    return float(children.sum() / training.n_train), float(np.exp(log_beta))
