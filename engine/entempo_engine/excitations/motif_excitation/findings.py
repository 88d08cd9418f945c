"""What a fit of motif excitation found beyond its process, and the tables that show it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from entempo_engine.events.motif_names import motif_names
from entempo_engine.model import Model
from entempo_engine.numerics.arrays import Floats
from entempo_engine.reporting.report import table

_CURVE_POINTS = 80
_BISECTIONS = 60


@dataclass(frozen=True, eq=False)
class Findings:
    """`explained` counts training events by cause: each motif, the baseline, its Hawkes term.

    `std_errors` are those of each motif's mean follow-ups. `choices` maps a name to what was
    chosen, a number or a word.
    """

    std_errors: tuple[float | None, ...]
    explained: Floats
    choices: dict[str, float | str]


def motif_excitation_tables(model: Model) -> dict[str, pa.Table]:
    follow_ups, findings = model.process.follow_ups, model.details
    assert follow_ups is not None
    rho, beta, names = follow_ups.rho, follow_ups.beta, motif_names(follow_ups.directed)
    shares = findings.explained / findings.explained.sum()
    values = findings.choices.values()
    return {
        "follow_ups": table(
            motif=names,
            mean_follow_ups=rho.sum(axis=1),
            std_error=pa.array(findings.std_errors, pa.float64()),
            median_delay=_delay_quantile(rho, beta, 0.5),
            lower_quartile_delay=_delay_quantile(rho, beta, 0.25),
            upper_quartile_delay=_delay_quantile(rho, beta, 0.75),
            share_of_events=shares[: len(names)],
        ),
        "follow_up_delays": _curves(names, rho, beta),
        "follow_up_decays": table(
            motif=np.repeat(names, len(beta)), beta=np.tile(beta, len(names)), rho=rho.ravel()
        ),
        "event_causes": table(
            cause=[*names, "baseline", "self_excitation"],
            background=[False] * len(names) + [True, True],
            events=findings.explained,
            share=shares,
        ),
        "excitation_choices": table(
            choice=list(findings.choices),
            value=pa.array([None if isinstance(v, str) else v for v in values], pa.float64()),
            option=pa.array([v if isinstance(v, str) else None for v in values], pa.string()),
        ),
    }


def _curves(names: tuple[str, ...], rho: Floats, beta: Floats) -> pa.Table:
    """Each motif's rate of follow-ups at a delay, and its mean follow-ups within that delay."""
    delay = np.geomspace(0.1 / beta.max(), 5 / beta.min(), _CURVE_POINTS)
    ages = np.outer(beta, delay)
    return table(
        motif=np.repeat(names, len(delay)),
        delay=np.tile(delay, len(names)),
        rate=np.einsum("ms,sd->md", rho * beta, np.exp(-ages)).ravel(),
        follow_ups_within=np.einsum("ms,sd->md", rho, -np.expm1(-ages)).ravel(),
    )


def _delay_quantile(rho: Floats, beta: Floats, share: float) -> Floats:
    """By bisection on the log of the delay. NaN for a motif with no follow-ups."""
    total = rho.sum(axis=1)
    low, high = np.full(len(rho), 0.01 / beta.max()), np.full(len(rho), 100 / beta.min())
    for _ in range(_BISECTIONS):
        middle = np.sqrt(low) * np.sqrt(high)
        early = (rho * -np.expm1(-np.outer(middle, beta))).sum(axis=1) < share * total
        low, high = np.where(early, middle, low), np.where(early, high, middle)
    return np.where(total > 0, high, np.nan)
