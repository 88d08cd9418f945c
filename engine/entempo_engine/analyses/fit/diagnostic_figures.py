"""Checks of a fit: its timing, whom it expects to meet, and how each step converged."""

from collections.abc import Callable

import pyarrow.compute as pc

from entempo_engine.analyses.common_figures import known
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.reporting.charts import (
    BLUE,
    QUANTILE_AXES,
    SMALL,
    VERMILION,
    Json,
    caption,
    column,
    count_axis,
    diagonal,
    dots,
    grouped,
    iteration_axis,
    line,
    quantile_traces,
    tip,
)
from entempo_engine.reporting.figures import Choices, Column, Drawing, Part, Source
from entempo_engine.reporting.wording import number, p_value, words

_MOST_POINTS = 10_000
_PANEL = 130  # pixels for each time layer


def _rescaled_times(source: Source, _: Choices) -> Drawing:
    tests = {row["layer"]: row for row in source.rows("time_layers")}
    curves = grouped(source.rows("quantiles", pc.field("layer").isin(list(tests))), "layer")
    traces, size = [], len(curves)
    layout: Json = {"annotations": [], "height": 60 + _PANEL * size, "margin": {"t": 24}}
    for k, (layer, rows) in enumerate(curves.items()):
        y, test = f"y{k + 1}" if k else "y", tests[layer]
        traces += quantile_traces(rows, layer, yaxis=y)
        domain = [1 - (k + 1) / size, 1 - (k + 0.22 * bool(k)) / size]
        layout[f"yaxis{y[1:]}"] = {"domain": domain, "hoverformat": ".3f", "nticks": 4}
        text = f"{layer}: KS {known(test['ks_statistic'], '{:.3f}'.format)}"
        layout["annotations"].append(caption(f"{text}, {known(test['ks_p'], p_value)}", "x", y))
        layout["xaxis"] = QUANTILE_AXES["xaxis"] | {"anchor": y}
    return Drawing(traces, layout)


def _layer(source: Source, ask: Choices, table: str) -> tuple[str, list[Json], str]:
    """The chosen mark layer, its rows that a logarithmic axis can show, and what it means."""
    names = grouped(source.rows("mark_layers"), "layer")
    layer = ask.among(
        "layer", "Mark layer", {n: n for n in names}, source.summary["featured"]["marks"]
    )
    shown = (pc.field("layer") == layer) & (pc.field("observed") > 0) & (pc.field("expected") > 0)
    rows, about = source.rows(table, shown, limit=_MOST_POINTS), ""
    if layer in MARK_LAYERS:
        about = f"{layer}: {MARK_LAYERS[layer].description}"
    return layer, rows, about + f" The first {len(rows):,} are drawn." * (len(rows) == _MOST_POINTS)


def _agreement(
    groups: dict[str, list[Json]], label: Callable[[Json], str], noun: str
) -> tuple[list[Json], Json]:
    values = [r[key] for rows in groups.values() for r in rows for key in ("observed", "expected")]
    traces = [diagonal(min(values), max(values))] if values else []
    for k, (name, rows) in enumerate(groups.items()):
        texts = [
            tip(
                label(r),
                f"{name}: {number(r['observed'])} observed, {number(r['expected'])} expected",
            )
            for r in rows
        ]
        style = {"size": 4 if len(rows) > 400 else 6, "symbol": "diamond" if k else "circle"}
        x, y = column(rows, "observed"), column(rows, "expected")
        traces.append(
            dots(name, x, y, VERMILION if k else BLUE, opacity=0.5, hovertext=texts, **style)
        )
    axes = {"xaxis": count_axis(f"Observed {noun}"), "yaxis": count_axis(f"Expected {noun}")}
    return traces, {**axes, "showlegend": len(groups) > 1}


def _degrees(source: Source, ask: Choices) -> Drawing:
    layer, rows, about = _layer(source, ask, "degrees")
    groups = {words(key).capitalize(): own for key, own in grouped(rows, "measure").items()}
    traces, layout = _agreement(groups, lambda row: row["node"], "partners")
    return Drawing(traces, layout, about, layer, [f"layer:eq:{layer}"])


def _block_totals(source: Source, ask: Choices) -> Drawing:
    layer, rows, about = _layer(source, ask, "block_totals")
    link = "to" if source.summary["directed"] else "with"
    label = f"Block {{source_block}} {link} block {{target_block}}".format_map
    traces, layout = _agreement({"Events": rows}, label, "events")
    return Drawing(traces, layout, about, layer, [f"layer:eq:{layer}"])


def _convergence(source: Source, ask: Choices) -> Drawing:
    traced = grouped(source.rows("traces"), "step")
    names = {step: rows[0]["name"] for step, rows in traced.items()}
    step = ask.among("step", "Step", names, max(names))
    rows = traced[step]
    measure = words(rows[0]["measure"]).replace("loglik", "log-likelihood").capitalize()
    scale = {"type": "log", "exponentformat": "power"} if "error" in measure.lower() else {}
    x, y = column(rows, "iteration"), column(rows, "value")
    layout = {"xaxis": iteration_axis(len(rows)), "yaxis": {"title": measure, **scale}}
    trace = line(measure, x, y, BLUE, mode="lines+markers")
    return Drawing([trace], {**layout, "height": SMALL}, "", names[step], [f"step:eq:{step}"])


DIAGNOSTICS = [
    Part(
        "quantiles",
        "Rescaled times",
        _rescaled_times,
        about="Empirical less uniform quantiles. Under a right time layer the rescaled gaps are "
        "uniform, and the curve stays in the grey 95% band of the KS test. Each has its own "
        "scale, and is thinned to about 200 points.",
        view="diagnostics",
        notices=["time_layers"],
    ),
    Part(
        "degrees",
        "Degrees",
        _degrees,
        about="Each node's distinct partners in training, if it has any. Above the line, the layer "
        "spreads its events over too many.",
        view="diagnostics",
        notices=["nodes"],
        half=True,
    ),
    Part(
        "block_totals",
        "Block totals",
        _block_totals,
        about="Training events between each pair of blocks that has any. The layers with blocks "
        "match these by design.",
        view="diagnostics",
        half=True,
    ),
    Part("traces", "Convergence", _convergence, view="diagnostics"),
    Part(
        "steps",
        "Steps",
        about="In the order in which they ran.",
        columns=[
            Column("step", "#"),
            Column("name", "Step"),
            "stage",
            "settings",
            "iterations",
            "converged",
            Column("seconds", show=3),
        ],
        view="diagnostics",
    ),
    Part(
        "parameters",
        "Estimates",
        about="Rates are in the data's time unit.",
        columns=[
            "time",
            "marks",
            "excitation",
            "name",
            "estimate",
            Column("std_error", "Std. error"),
        ],
        pick=[Column("name", "Parameter")],
        view="diagnostics",
    ),
]
