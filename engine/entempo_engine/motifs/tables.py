"""The tables of a motif analysis: what was observed, beside what the replicates gave."""

from typing import Any

import numpy as np
import pyarrow as pa

from entempo_engine.events.sample import Sample
from entempo_engine.motifs.study import FORECASTS, MODEL, NULL, Study, Totals
from entempo_engine.motifs.tally import Tally
from entempo_engine.motifs.verdicts import Spread, interval
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.reporting.report import table
from entempo_engine.surrogates.moments import COUNT, SHARE, mean_and_sd, ratio

_LEAST_NODE_EVENTS = 10

_FORECAST_COLUMNS = pa.schema(
    [(name, pa.string()) for name in ("time", "marks", "excitation", "motif")]
    + [(name, pa.float64()) for name in ("observed", "mean", "lower", "upper")]
    + [("passed", pa.bool_()), ("role", pa.string()), ("replicates", pa.int64())]
    + [("observed_events", pa.int64()), ("mean_events", pa.float64())]
)


def rates_table(study: Study, totals: Totals, training: Tally) -> pa.Table:
    observed, size = training.rates, len(study.motifs)
    model, null = ([Spread.of(rates) for rates in totals.rates(run).T] for run in (MODEL, NULL))
    columns: dict[str, Any] = {"motif": study.motifs, "observed": observed}
    for name, spreads in (("model", model), ("null", null)):
        columns[f"{name}_mean"] = [spread.mean for spread in spreads]
        columns[f"{name}_sd"] = [spread.sd for spread in spreads]
        columns[f"{name}_z"] = list(map(Spread.z, spreads, observed))
    return table(
        **columns,
        over_represented=pa.array(map(Spread.is_exceeded_by, null, observed), pa.bool_()),
        reproduced=pa.array(map(Spread.covers, model, observed), pa.bool_()),
        observed_events=np.full(size, training.events),
        model_events=np.full(size, totals.events(MODEL).mean()),
        null_events=np.full(size, totals.events(NULL).mean()),
    )


def rates_by_delta_table(study: Study, totals: Totals, training: Tally) -> pa.Table:
    """Deltas stop at half the window, beyond which only its first events would be eligible."""
    deltas = study.bins.octaves
    shown = slice((deltas <= max(study.fit.window.split / 2, study.bins.delta)).sum())
    curves = _curves(totals, "by_delta", training.by_delta)
    return _by_motif(study, {"delta": deltas[shown]}, {k: v[:, shown] for k, v in curves.items()})


def delays_table(study: Study, totals: Totals, training: Tally) -> pa.Table:
    lower, upper = _octave_ends(study)
    curves = _curves(totals, "delays", training.delays)
    return _by_motif(study, {"lower": lower, "upper": upper}, curves)


def rates_by_time_table(study: Study, totals: Totals, observed: dict[str, Tally]) -> pa.Table:
    """`observed` holds the `train` window, and the `test` window if there is one."""

    def simulated(name: str, scale: int) -> tuple[Floats, Floats]:
        sums = [totals.sums[f"{window}_{name}"] for window in observed]
        return mean_and_sd(np.concatenate(sums, axis=-1), scale)

    instants, clock = study.bins.instants, study.fit.window.events.clock
    events_mean, events_sd = simulated("events_by_time", COUNT)
    rate_mean, rate_sd = simulated("by_time", SHARE)
    bins = {
        "start": clock.column(instants[:-1]),
        "end": clock.column(instants[1:]),
        "window": np.where(instants[1:] <= study.fit.window.split, "train", "forecast"),
        "observed_events": np.concatenate([t.events_by_time for t in observed.values()]),
        "model_events_mean": events_mean,
        "model_events_sd": events_sd,
    }
    rates = np.concatenate([t.by_time for t in observed.values()], axis=1)
    return _by_motif(study, bins, {"observed": rates, "model_mean": rate_mean, "model_sd": rate_sd})


def forecast_table(study: Study, totals: Totals, test: Tally | None) -> pa.Table:
    rows = []
    for run, (role, model) in enumerate(study.forecasts, start=FORECASTS):
        assert test is not None
        spec, exploded = model.spec, totals.exploded(run)
        for motif, observed, rates in zip(
            study.motifs, test.rates, totals.rates(run).T, strict=True
        ):
            row = {"time": spec.time, "marks": spec.marks, "excitation": spec.excitation}
            row |= {"motif": motif, "role": role}
            rates = rates[:0] if exploded else rates[~np.isnan(rates)]
            counts = {"replicates": len(rates), "observed_events": test.events}
            mean_events = None if exploded else totals.events(run).mean()
            rows.append({**row, **interval(observed, rates), **counts, "mean_events": mean_events})
    return pa.Table.from_pylist(rows, _FORECAST_COLUMNS)


def nodes_table(study: Study, totals: Totals, training: Tally) -> pa.Table:
    """Nodes with enough eligible events, busiest first. Expected rates pool all replicates."""
    eligible = training.by_node[:, -1]
    nodes = np.argsort(-eligible, kind="stable")[: (eligible >= _LEAST_NODE_EVENTS).sum()]

    def rates(counts: Counts) -> Floats:
        events = counts[nodes, -1]
        return ratio(counts[nodes, :-1].T, np.where(events >= _LEAST_NODE_EVENTS, events, 0))

    blocks = study.fit.blocks
    about = {
        "node": study.fit.window.events.labels[nodes],
        "block": blocks.names[blocks.of_node[nodes]],
        "eligible_events": eligible[nodes].astype(np.int64),
    }
    values = {
        "observed": rates(training.by_node.astype(np.int64)),
        "expected": rates(totals.sums["model_by_node"]),
        "null_expected": rates(totals.sums["null_by_node"]),
    }
    return _by_motif(study, about, values)


def gaps_table(study: Study, totals: Totals) -> pa.Table:
    """Densities per unit of time, up to the longest gap that anything has."""
    observed = study.bins.count_gaps(Sample.training(study.fit.window))
    model, layers = totals.sums["model_gaps"], totals.sums["layer_gaps"]
    layers = layers[:, :-1] * (layers[:, -1:] == 0)
    size = np.flatnonzero(observed + model + layers.sum(axis=0)).max(initial=-1) + 1
    lower, upper = (ends[:size] for ends in _octave_ends(study))

    def density(counts: Counts) -> Floats:
        return ratio(counts[:size], counts.sum()) / (upper - lower)

    return table(
        layer=np.repeat([layer.spec.time for layer in study.layers], size),
        lower=np.tile(lower, len(layers)),
        upper=np.tile(upper, len(layers)),
        observed=np.tile(density(observed), len(layers)),
        simulated=np.concatenate([density(counts) for counts in layers]),
        model=np.tile(density(model), len(layers)),
    )


def _octave_ends(study: Study) -> tuple[Floats, Floats]:
    return np.concatenate([[0.0], study.bins.octaves[:-1]]), study.bins.octaves


def _curves(totals: Totals, name: str, observed: Floats) -> dict[str, Floats]:
    curves = {"observed": observed}
    for run in ("model", "null"):
        sums = totals.sums[f"{run}_{name}"]
        curves[f"{run}_mean"], curves[f"{run}_sd"] = mean_and_sd(sums, SHARE)
    return curves


def _by_motif(study: Study, shared: dict[str, Any], values: dict[str, Floats]) -> pa.Table:
    """A row for each motif and each row of `shared`, with `values[name][motif, row]`."""
    rows = table(**shared)
    motif, row = np.indices((len(study.motifs), len(rows))).reshape(2, -1)
    return table(
        motif=pa.array(study.motifs).take(motif),
        **{name: rows[name].take(row) for name in shared},
        **{name: column.ravel() for name, column in values.items()},
    )
