"""Motif excitation on a pair of layers, as a model with its scores, estimates and notices."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from entempo_engine.events.motif_names import motif_names
from entempo_engine.excitations.motif_excitation.design import BURST, STEADY
from entempo_engine.excitations.motif_excitation.estimation import Estimation, estimate
from entempo_engine.excitations.motif_excitation.evidence import RULES
from entempo_engine.excitations.motif_excitation.findings import Findings
from entempo_engine.excitations.motif_excitation.validation import FEWEST_HELD_OUT
from entempo_engine.model import Model, ModelSpec
from entempo_engine.model.follow_ups import own_pair_motifs
from entempo_engine.model.kappa import DEFAULT_KAPPA
from entempo_engine.model.layers import Layers
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Estimate, Notice
from entempo_engine.time_layers.hawkes import unsettled_notice

_NOTABLE_FACTOR = 1.2


def fit_motif_excitation(
    layers: Layers, specs: Sequence[ModelSpec], progress: Progress
) -> Iterator[Model]:
    for number, spec in enumerate(specs):
        part = progress.part(number / len(specs), (number + 1) / len(specs))
        found, plain = estimate(layers, spec, part), layers.model(spec.time, spec.marks)
        part.step("Scoring motif excitation", 0.85)
        # A kappa that was validated for the plain marks would come on top of this model's own.
        mixed_twice = isinstance(layers.kappa, dict) and found.choices.held_out
        kappa = DEFAULT_KAPPA if mixed_twice else plain.kappa
        mixed = replace(found.process, marks=found.process.marks.mixed(kappa))
        train, test = (
            layers.train.loglik(found.process),
            layers.test.loglik(mixed) if layers.test else None,
        )
        findings = _findings(found)
        yield Model(
            spec,
            found.process,
            kappa,
            n_params=plain.n_params + _added_params(found),
            train_loglik=train,
            test_loglik=test,
            estimates=(*_background_estimates(spec, found), *_rho_estimates(found, findings)),
            notices=tuple(_notices(spec, found)),
            convergence=found.solution.convergence,
            stable=found.process.branching < 1,
            details=findings,
        )


def _added_params(found: Estimation) -> int:
    """Every rho that could be positive, the third nodes' weights, the cycle and the choices."""
    rho, cycle = found.follow_ups.rho, found.process.rate.cycle
    own_pair = own_pair_motifs(found.follow_ups.directed)
    n_rho = rho.size if found.process.marks.n_nodes > 2 else rho[:own_pair].size
    uniform_share_and_level = 2 if found.choices.held_out else 0
    n_cycle = len(cycle.factors) - 1 if cycle else 0
    return n_rho + found.third_node_params + n_cycle + uniform_share_and_level


def _findings(found: Estimation) -> Findings:
    solution, choices, shape = found.solution, found.choices, found.follow_ups.rho.shape
    motif_of_column = np.append(np.repeat(np.arange(shape[0]), shape[1]), [-1, -1])
    by_motif = solution.explained[:STEADY].reshape(shape).sum(axis=1)
    shares = zip(RULES, choices.shares.tolist(), strict=True)
    return Findings(
        tuple(solution.std_error(1.0 * (motif_of_column == m)) for m in range(shape[0])),
        np.append(by_motif, solution.explained[STEADY:]),
        {
            "held_out_events": float(choices.held_out),
            **{f"third_node_{rule}": share for rule, share in shares},
            "uniform_share": choices.uniform_share,
            "cycle": choices.cycle or "none",
            "branching_ceiling": choices.ceiling,
            "training_baseline_factor": found.count_factor,
            "later_baseline_factor": choices.level,
        },
    )


def _background_estimates(spec: ModelSpec, found: Estimation) -> Iterator[Estimate]:
    """The baselines are not at the maximum of the likelihood, so they have no standard errors."""
    rate, solution = found.process.rate, found.solution
    if rate.baseline.size == 1:
        yield Estimate("mu", float(rate.baseline[0, 0]))
        yield Estimate("mu_after", float(rate.baseline_after[0]))
    else:
        yield Estimate("c", float(solution.theta[STEADY] * found.count_factor))
        yield Estimate("c_after", float(solution.theta[STEADY] * found.choices.level))
    if rate.branching or spec.time == "hawkes":
        error = solution.std_error(np.eye(len(solution.theta))[BURST])
        yield Estimate("largest_eta" if rate.per_sender else "eta", rate.branching, error)
    if rate.branching and not rate.per_sender:
        yield Estimate("beta", float(rate.beta[0]))


def _rho_estimates(found: Estimation, findings: Findings) -> Iterator[Estimate]:
    follow_ups = found.follow_ups
    all_rho = np.append(np.ones(follow_ups.rho.size), [0.0, 0.0])
    yield Estimate("rho", follow_ups.branching, found.solution.std_error(all_rho))
    names, totals = motif_names(follow_ups.directed), follow_ups.rho.sum(axis=1).tolist()
    for name, total, error in zip(names, totals, findings.std_errors, strict=True):
        yield Estimate(f"rho_{name}", total, error)


def _notices(spec: ModelSpec, found: Estimation) -> Iterator[Notice]:
    choices, rate = found.choices, found.process.rate
    if not choices.held_out:
        message = (
            f"Fewer than {FEWEST_HELD_OUT} training events can be held out, so {spec} is not "
            "validated: third nodes go by strength, and its many parameters are poorly measured."
        )
        yield Notice("motifs_not_validated", message, "follow_ups")
    if found.process.branching > choices.ceiling - 1e-4:
        message = (
            f"In {spec}, an event's mean number of children is held at {choices.ceiling:g}, which "
            "keeps the model stable and mostly shrinks the slowest follow-ups. Standard errors "
            "ignore this bound."
        )
        yield Notice("branching_at_ceiling", message, "follow_ups")
    if not 1 / _NOTABLE_FACTOR < found.count_factor < _NOTABLE_FACTOR:
        message = (
            f"In {spec}, the training baseline is {found.count_factor:.3g} times its likeliest "
            "value, so that simulations, which start with no history, match the observed count. "
            "The test score does not use it."
        )
        yield Notice("baseline_matches_count", message, "parameters")
    if rate.baseline.size > 1:
        message = (
            f"{spec} is fitted in two stages: the time layer first, and then its scale with the "
            "follow-ups. Standard errors take the first stage as known."
        )
        yield Notice("motifs_two_stage", message, "parameters")
    if spec.time == "hawkes" and not rate.branching:
        message = f"Self-excitation adds nothing to {spec}, so its background has eta = 0."
        yield Notice("poisson_fallback", message, "models")
    if not found.solution.convergence.converged:
        yield unsettled_notice("models")
