"""The tables behind the verdicts: rates by delta, by time and by node, and delays and gaps."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from entempo_engine.analyses.motifs.study import Models, MotifStudy
from entempo_engine.events.sample import Sample
from entempo_engine.motifs.delta import usual_period
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.reporting.report import table
from entempo_engine.surrogates.ensemble import Totals
from entempo_engine.surrogates.moments import COUNT, SHARE, mean_and_sd, ratio

_LEAST_NODE_EVENTS = 10


def rates_by_delta_table(study: MotifStudy, totals: Totals) -> pa.Table:
    """Deltas stop at half a period, beyond which only its first events would be eligible."""
    deltas = study.measures.octaves
    shown = slice((deltas <= max(usual_period(study.window) / 2, study.measures.delta)).sum())
    curves = _curves(study, totals, "by_delta", study.training.by_delta)
    return _by_motif(study, {"delta": deltas[shown]}, {k: v[:, shown] for k, v in curves.items()})


def delays_table(study: MotifStudy, totals: Totals) -> pa.Table:
    lower, upper = _octave_ends(study)
    curves = _curves(study, totals, "delays", study.training.delays)
    return _by_motif(study, {"lower": lower, "upper": upper}, curves)


def rates_by_time_table(study: MotifStudy, totals: Totals) -> pa.Table:
    """The model runs on into the test window as a forecast. The null ends at the split."""
    tallies = [study.training, *filter(None, [study.test])]
    instants, clock = study.measures.instants, study.window.events.clock

    def simulated(run: str, name: str, scale: int) -> tuple[Floats, Floats]:
        sums = [totals.sums[f"{run}.{name}"]]
        if study.test:
            sums.append(totals.sums[f"forecast 0.{name}"] * (run == "model"))
        return mean_and_sd(np.concatenate(sums, axis=-1), scale)

    bins = {
        "start": clock.column(instants[:-1]),
        "end": clock.column(instants[1:]),
        "window": np.where(instants[1:] <= study.window.split, "train", "forecast"),
        "observed_events": np.concatenate([tally.events_by_time for tally in tallies]),
    }
    if study.models:
        counts = simulated("model", "events_by_time", COUNT)
        bins["model_events_mean"], bins["model_events_sd"] = counts
    rates = {"observed": np.concatenate([tally.by_time for tally in tallies], axis=1)}
    rates |= _means_and_sds(study, lambda run: simulated(run, "by_time", SHARE))
    return _by_motif(study, bins, rates)


def nodes_table(study: MotifStudy, totals: Totals) -> pa.Table:
    """Nodes with enough eligible events, busiest first. Expected rates pool all replicates."""
    by_node = study.training.by_node
    eligible = by_node[:, -1]
    nodes = np.argsort(-eligible, kind="stable")[: (eligible >= _LEAST_NODE_EVENTS).sum()]

    def rates(counts: Counts) -> Floats:
        events = counts[nodes, -1]
        return ratio(counts[nodes, :-1].T, np.where(events >= _LEAST_NODE_EVENTS, events, 0))

    about, values = {"node": study.window.events.labels[nodes]}, {"observed": rates(by_node)}
    if study.models:
        blocks = study.models.fit.blocks
        about["block"] = blocks.names[blocks.of_node[nodes]]
        values["expected"] = rates(totals.sums["model.by_node"])
    motifs = study.measures.motifs
    values["null_expected"] = study.nulls.by_motif(
        motifs, lambda run: rates(totals.sums[f"{run}.by_node"])
    )
    return _by_motif(study, about | {"eligible_events": eligible[nodes]}, values)


def gaps_table(study: MotifStudy, models: Models, totals: Totals) -> pa.Table:
    """Densities per unit of time, up to the longest gap that anything has."""
    observed = study.measures.gaps(Sample.training(study.window)).sums["gaps"]
    names = [layer.spec.time for layer in models.layers]
    model, *layers = (
        0 * observed if totals.failed(run) else totals.sums[f"{run}.gaps"]
        for run in ("model's times", *(f"layer {name}" for name in names))
    )
    size = np.flatnonzero(observed + model + sum(layers)).max(initial=-1) + 1
    lower, upper = (ends[:size] for ends in _octave_ends(study))

    def density(counts: Counts) -> Floats:
        return ratio(counts[:size], counts.sum()) / (upper - lower)

    return table(
        layer=np.repeat(names, size),
        lower=np.tile(lower, len(layers)),
        upper=np.tile(upper, len(layers)),
        observed=np.tile(density(observed), len(layers)),
        simulated=np.concatenate([density(counts) for counts in layers]),
        model=np.tile(density(model), len(layers)),
    )


def _octave_ends(study: MotifStudy) -> tuple[Floats, Floats]:
    return np.append(0.0, study.measures.octaves[:-1]), study.measures.octaves


def _curves(study: MotifStudy, totals: Totals, name: str, observed: Floats) -> dict[str, Floats]:
    drawn = _means_and_sds(study, lambda run: mean_and_sd(totals.sums[f"{run}.{name}"], SHARE))
    return {"observed": observed} | drawn


def _means_and_sds(
    study: MotifStudy, of: Callable[[str], tuple[Floats, Floats]]
) -> dict[str, Floats]:
    compared = study.compared(lambda run: np.stack(of(run), axis=1))
    return {
        f"{role}_{name}": values[:, k]
        for role, values in compared.items()
        for k, name in enumerate(("mean", "sd"))
    }


def _by_motif(study: MotifStudy, shared: dict[str, Any], values: dict[str, Floats]) -> pa.Table:
    """A row for each motif and each row of `shared`, with `values[name][motif, row]`."""
    rows, motifs = table(**shared), study.measures.motifs
    motif, row = np.indices((len(motifs), len(rows))).reshape(2, -1)
    return table(
        motif=pa.array(motifs).take(motif),
        **{name: rows[name].take(row) for name in shared},
        **{name: column.ravel() for name, column in values.items()},
    )
