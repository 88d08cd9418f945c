"""Fits a relational event model, and reports it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from entempo_engine.analyses.attributes import node_columns, pair_columns
from entempo_engine.analyses.effects.coefficients import (
    ERRORS,
    Z_95,
    coefficient_table,
    fragile_notices,
    term_notices,
)
from entempo_engine.analyses.effects.export import USUAL_ROWS, statistics_table
from entempo_engine.analyses.effects.notices import method_notices
from entempo_engine.analyses.effects.shuffled import Shuffled, check_replicates
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.gaps import gap_notices
from entempo_engine.events.lengths import Length
from entempo_engine.events.subset import Subset
from entempo_engine.events.window import Split
from entempo_engine.models.relational.design import Controls, Design
from entempo_engine.models.relational.estimation import Estimates, estimate
from entempo_engine.models.relational.half_life import FITS, HalfLife, best_half_life, ladder
from entempo_engine.models.relational.history import History
from entempo_engine.models.relational.likelihood import Likelihood
from entempo_engine.models.relational.names import NO_ROSTER, Vocabulary, check_model
from entempo_engine.models.relational.ranks import rank_events
from entempo_engine.models.relational.study import Part, Study
from entempo_engine.models.relational.terms import Columns, Terms
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Report
from entempo_engine.reporting.status import shows_progress

ESTIMATE = "estimate"


@shows_progress
def fit_effects(
    events: Events,
    effects: Sequence[str] | None = None,
    *,
    attributes: Any = None,
    pair_attributes: Any = None,
    subset: Subset | Mapping[str, Any] | None = None,
    timing: str = "order",
    choice: str = "pair",
    half_life: Length | None = None,
    controls: Controls = None,
    silent_nodes: bool = False,
    history: str = "all",
    errors: str = "clustered",
    replicates: int | None = None,
    split: Split | Mapping[str, Any] | float | None = None,
    statistics_rows: int = USUAL_ROWS,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Report:
    """Estimate what makes a pair more likely to be the next to interact.

    `attributes` and `pair_attributes` are files, DataFrames, or dicts of {node: value} and of
    {(source, target): value} by name. `half_life` is a length of time or "estimate". `controls` is
    the number of non-events to draw for each event, or "all"; by default the fit is exact where
    that is cheap, and otherwise takes 200 for each of up to 32,000 events.

    With `history` "all", events before the subset's start or between its periods count as history,
    and with "subset" they do not. `errors` are "clustered" by node, or the "model"'s own.
    `replicates` is the number of shuffled copies that each term of history is compared with: by
    default up to 16, and 0 for none.

    >>> import entempo_engine as en
    >>> events = en.example_events(days=7)
    >>> group = {node: node.split("-")[0] for node in events.labels}
    >>> fit = en.fit_effects(events, ["ab_ba", "same:group"], attributes={"group": group})
    >>> list(fit.to_pandas().query("lower > 0").effect)
    ['ab_ba', 'same:group']
    """
    of_nodes, of_pairs = node_columns(attributes), pair_columns(pair_attributes)
    dated = events.clock.unix_unit is not None
    known = Vocabulary(events.directed, events.possible.bipartite, dated, of_nodes, of_pairs)
    products = known.parse(known.usual(choice) if effects is None else effects)
    check_model(products, timing, choice, half_life is not None, events.directed)
    _check_settings(controls, errors, replicates, statistics_rows)
    given = None if half_life in (None, ESTIMATE) else _half_life(events, half_life)
    progress.step("indexing the events")
    subset, timed = Subset.of(subset), timing == "exact"
    if isinstance(subset.within, str) and subset.within in of_nodes:
        subset = replace(subset, within=of_nodes[subset.within])
    study = Study.of(events, subset, _roster(of_nodes) if silent_nodes else (), history)
    training, test = study.divided(split)
    if timed and not training.exposure > 0:
        message = "The events were watched for no time at all, so they have no rate."
        raise InputError("no_time_span", f"{message} Use timing: order.")
    terms = Terms.of(History.of(study), [()] * timed + products, of_nodes, of_pairs)
    design = Design(terms, timed, choice == "receiver", seed)

    def fit(half_life: float | None, progress: Progress) -> Estimates:
        start = np.zeros(len(terms))
        if timed:
            start[0] = design.uniform_loglik(training) / len(training) + 1
        blocks = design.blocks(training, half_life, progress.part(0, 0.5))
        return estimate(blocks, start, progress.part(0.5, 1))

    fitted = 0.9 if replicates == 0 else 0.7 if half_life == ESTIMATE else 0.25  # of the time
    if half_life == ESTIMATE:
        design = design.settled(controls, [training, test], math.exp(ladder(training)[0]), FITS)
        best = best_half_life(fit, training, progress.part(0, fitted))
        found, given = best.estimates, best.value
    else:
        design, best = design.settled(controls, [training, test], given), None
        found = fit(given, progress.part(0, fitted))
        if not found.converged and controls is None and design.controls is None:
            # An exact fit updates one sum of all rates, which fails if they span 16 digits.
            design = design.sampled()
            found = fit(given, progress.part(fitted, fitted))
    shuffled = Shuffled.of(design, training, found, given, replicates, progress.part(fitted, 0.9))
    summary = {
        **_about_fit(design, training, found, best is not None),
        "timing": timing,
        "choice": choice,
        "errors": errors,
        "replicates": shuffled.replicates,
        "half_life": given,
        **_interval(best),
        **_about_study(study, training, test),
        "effects": ["*".join(map(str, product)) for product in products],
        "reference_levels": {
            str(factor): covariate.reference
            for factor, covariate in terms.covariates.items()
            if covariate.reference is not None
        },
    }
    if found.converged:
        summary |= rank_events(design, test or training, found.theta, given, progress.part(0.9, 1))
    if test and found.converged and (test.exposure > 0 or not timed):
        blocks = design.blocks(test, given, progress.part(1, 1))
        loglik = Likelihood(blocks, progress).expand(found.theta).value
        mean = loglik / design.n_cases(test)
        summary["test_loglik_per_event"] = mean if math.isfinite(mean) else None
    tables = {"coefficients": coefficient_table(terms.names, found, errors, shuffled)}
    if statistics_rows:
        non_events = controls if isinstance(controls, int) else None
        tables["statistics"] = statistics_table(
            design, study.part(), given, statistics_rows, non_events
        )
    notices = [
        *(gap_notices(study.selected) if timed else ()),
        *subset.notices(events),
        *term_notices(design, found, given is not None),
        *fragile_notices(tables["coefficients"]),
        *(notice for covariate in terms.covariates.values() for notice in covariate.notices),
        *method_notices(design, training, best, errors, tables),
    ]
    return Report(summary, tables, tuple(notices), kind="effects")


def _check_settings(
    controls: Controls, errors: str, replicates: int | None, statistics_rows: int
) -> None:
    check_replicates(replicates)
    if errors not in ERRORS:
        raise InputError("bad_model", "errors is clustered or model.")
    if controls not in (None, "all") and not (type(controls) is int and controls > 0):
        raise InputError("bad_model", 'controls is a whole number from 1, or "all".')
    if statistics_rows < 0:
        raise InputError("bad_model", "statistics_rows cannot be negative.")


def _half_life(events: Events, given: Any) -> float:
    if not 0 < (length := events.clock.length(given)) < math.inf:
        raise InputError("bad_length", 'half_life is a positive length of time, or "estimate".')
    return length


def _roster(attributes: Columns) -> set[str]:
    if not attributes:
        raise InputError("bad_silent_nodes", NO_ROSTER)
    return {node for values in attributes.values() for node, _ in values.items()}


def _about_fit(design: Design, training: Part, found: Estimates, extra: bool) -> dict[str, Any]:
    n_params, fitted = found.n_params + extra, design.n_cases(training)
    # The events that were not fitted score as Akaike expects of new ones.
    loglik = found.loglik + (len(training) - fitted) * (found.loglik - n_params) / fitted
    return {
        "events": len(training.study.explained),
        "history_events": len(training.study.events) - len(training.study.explained),
        "nodes": training.study.events.n_nodes,
        "method": "exact" if design.controls is None else "sampled",
        "controls": design.controls,
        "fitted_events": fitted,
        "loglik": loglik,
        "null_loglik": design.uniform_loglik(training),
        "n_params": n_params,
        "aic": 2 * n_params - 2 * loglik,
        "bic": n_params * math.log(len(training)) - 2 * loglik,
        "converged": found.converged,
    }


def _interval(best: HalfLife | None) -> dict[str, float | None]:
    if best is None or best.log_error is None:
        return {}
    factor = math.exp(Z_95 * best.log_error)
    return {"half_life_lower": best.value / factor, "half_life_upper": best.value * factor}


def _about_study(study: Study, training: Part, test: Part | None) -> dict[str, Any]:
    events = study.events
    return {
        "directed": events.directed,
        "bipartite": events.possible.bipartite,
        "possible_pairs": events.possible.count,
        "silent_nodes": int((events.strength == 0).sum()),
        "periods": int(study.periods.number(study.end - study.start)) + 1,
        "observed_span": study.part().exposure,
        **({"train_events": len(training), "test_events": len(test)} if test else {}),
        "clock": events.clock.describe(),
    }
