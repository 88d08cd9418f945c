"""The table that one would publish, and the notices on terms that it leaves empty."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from scipy.special import ndtr, ndtri

from entempo_engine.analyses.effects.shuffled import Shuffled
from entempo_engine.models.relational.design import Design
from entempo_engine.models.relational.estimation import Estimates
from entempo_engine.models.relational.terms import INTERCEPT
from entempo_engine.reporting.report import Notice, table

Z_95 = float(ndtri(0.975))
_LEVEL, _NAMED = 0.05, 8
_LIMITS = {1.0: "+infinity", -1.0: "-infinity"}


def coefficient_table(
    names: list[str], found: Estimates, errors: str, shuffled: Shuffled
) -> pa.Table:
    shown = found.finite & found.converged
    estimate = np.where(shown, found.theta, np.nan)
    variance = np.where(shown, found.variance, np.nan)
    clustered = np.sqrt(np.maximum(found.clustered, variance))
    error = clustered if errors == "clustered" else np.sqrt(variance)
    lower, upper = estimate - Z_95 * error, estimate + Z_95 * error
    problems = [
        _problem(found, term) or (None if found.converged else "not_converged")
        for term in range(len(names))
    ]
    with np.errstate(over="ignore"):
        return table(
            effect=names,
            estimate=estimate,
            std_error=error,
            z=estimate / error,
            p_value=2 * ndtr(-np.abs(estimate / error)),
            lower=lower,
            upper=upper,
            rate_ratio=np.exp(estimate),
            rate_ratio_lower=np.exp(lower),
            rate_ratio_upper=np.exp(upper),
            clustered_std_error=clustered,
            clustered_p_value=2 * ndtr(-np.abs(estimate / clustered)),
            shuffled_estimate=shuffled.mean,
            beyond_shuffle=pa.array(shuffled.beyond, mask=np.isnan(shuffled.mean)),
            problem=pa.array(problems, pa.string()),
        )


def _problem(found: Estimates, term: int) -> str | None:
    if term in found.redundant:
        return "collinear" if found.redundant[term] else "constant"
    return "separating" if found.runaway[term] else None


def term_notices(design: Design, found: Estimates, faded: bool) -> Iterator[Notice]:
    names = design.terms.names
    if not found.converged:
        message = "The fit did not converge, so it gives no estimates. Try fewer effects, and "
        yield Notice("not_converged", f"{message}counts as logarithms.")
    if runaway := np.flatnonzero(found.runaway).tolist():
        ways = (f"{names[p]} ({_LIMITS.get(found.runaway[p], 'any value')})" for p in runaway)
        among = "non-events" if design.controls is None else "the sampled non-events"
        advice = "" if design.controls is None else " More `controls` may give an estimate."
        yield Notice(
            "separating_effects",
            f"No finite estimate exists for {_listed(ways)}: the likelihood rises for ever that "
            f"way, as some events are told perfectly from {among}. The other estimates are "
            f"those at the limit.{advice}",
            "coefficients",
        )
    if constant := [names[p] for p, others in found.redundant.items() if not others]:
        rivals = "a sender's possible receivers" if design.per_sender else "the possible pairs"
        where = "is 0 throughout" if design.timed else f"never differs between {rivals}"
        advice = "" if design.timed else " It can still enter an interaction."
        if faded and set(constant) & {str(f) for f in design.terms.factors if f.counts_events}:
            advice = " With so short a half-life, counts may have faded by the next event."
        message = f"Constant, and so left out: {_listed(constant)}. Such a term {where}."
        yield Notice("constant_effects", message + advice, "coefficients")
    if collinear := [
        f"{names[p]} ({_given_by([names[q] for q in others])})"
        for p, others in found.redundant.items()
        if others
    ]:
        yield Notice(
            "collinear_effects",
            f"Collinear, and so left out: {_listed(collinear)}. The terms named in brackets "
            "carry their effect too.",
            "coefficients",
        )


def fragile_notices(coefficients: pa.Table) -> Iterator[Notice]:
    if fragile := [
        row["effect"]
        for row in coefficients.to_pylist()
        if row["clustered_p_value"] and row["p_value"] <= _LEVEL < row["clustered_p_value"]
    ]:
        yield Notice(
            "effects_of_few_nodes",
            f"Significant only if every event is fresh evidence: {_listed(fragile)}. As the same "
            "people meet again and again, a meaningless attribute could show as much. For a claim "
            "about people, use errors: clustered.",
            "coefficients",
        )


def _given_by(others: list[str]) -> str:
    return "constant, like the intercept" if others == [INTERCEPT] else f"from {_listed(others)}"


def _listed(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _NAMED} more" if len(every) > _NAMED else ""
    return ", ".join(every[:_NAMED]) + more
