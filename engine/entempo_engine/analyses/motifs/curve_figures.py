"""One motif in focus, all motifs through time, and the gaps between events."""

import math
from collections.abc import Callable
from typing import Any

import pyarrow.compute as pc

from entempo_engine.analyses.chart_clock import ChartClock
from entempo_engine.analyses.common_figures import known
from entempo_engine.analyses.motif_shapes import MOTIF_COLOURS, motif_title
from entempo_engine.events.motif_names import MEANINGS
from entempo_engine.reporting.charts import (
    BLUE,
    BLUES,
    CYCLE,
    GREY,
    INK,
    PALE,
    SERIES,
    TALL,
    TALLER,
    Json,
    band,
    caption,
    column,
    diagonal,
    dots,
    grouped,
    line,
    rule,
    steps,
    tip,
    two_errors,
)
from entempo_engine.reporting.figures import Choices, Column, Drawing, Part, Source
from entempo_engine.reporting.wording import count, percent, words

_PLOTTED_NODES = 1000


def _focus(source: Source, ask: Choices) -> str:
    """By default, the motif furthest above the null."""
    rates = source.rows("rates")
    highest = max(rates, key=lambda row: -math.inf if row["null_z"] is None else row["null_z"])
    options = {m: f"{motif_title(m)}: {MEANINGS[m]}" for m in column(rates, "motif")}
    return ask.among("motif", "Motif in focus", options, highest["motif"])


def _of(motif: str, traces: list[Any], layout: Json, about: str = "") -> Drawing:
    return Drawing(traces, layout, about, words(motif), [f"motif:eq:{motif}"])


def _share(title: str) -> Json:
    return {"title": title, "tickformat": ".3~%", "rangemode": "nonnegative"}


def _curves(rows: list[Json], key: str, describe: Callable[[Json], str]) -> list[Any]:
    x, traces = column(rows, key), []

    def curve(series: str, values: list[Any], **more: Any) -> Json:
        name, colour, dash = SERIES[series]
        texts = [
            tip(f"{name}: {known(value, percent)}", describe(row))
            for row, value in zip(rows, values, strict=True)
        ]
        return line(name, x, values, colour, dash=dash, hovertext=texts, **more)

    for series in ["null", "model"] if rows and "model_mean" in rows[0] else ["null"]:
        mean = column(rows, f"{series}_mean")
        lower, upper = two_errors(mean, column(rows, f"{series}_sd"))
        upper = [end and min(end, 1) for end in upper]
        traces += [*band(x, lower, upper, SERIES[series][1]), curve(series, mean)]
    return [*traces, curve("data", column(rows, "observed"), mode="lines+markers", legendrank=1)]


def _by_delta(source: Source, ask: Choices) -> Drawing:
    clock, motif, delta = ChartClock(source), _focus(source, ask), source.summary["delta"]
    rows = source.rows("rates_by_delta", pc.field("motif") == motif)
    traces = _curves(rows, "delta", lambda row: f"within {clock.length(row['delta'])}")
    axes = {"xaxis": clock.length_axis("Delta"), "yaxis": _share("Events followed")}
    return _of(motif, traces, {**axes, "shapes": [rule(delta, clock.length(delta))]})


def _delays(source: Source, ask: Choices) -> Drawing:
    clock, motif = ChartClock(source), _focus(source, ask)
    rows = source.rows("delays", pc.field("motif") == motif)
    traces = _curves(
        rows, "upper", lambda r: f"from {clock.length(r['lower'])} to {clock.length(r['upper'])}"
    )
    yaxis = _share("Training events" if source.summary["model"] else "Events")
    return _of(motif, traces, {"xaxis": clock.length_axis("Delay"), "yaxis": yaxis})


def _drivers(source: Source, ask: Choices) -> Drawing:
    motif = _focus(source, ask)
    rows = source.rows("nodes", pc.field("motif") == motif, limit=_PLOTTED_NODES)
    key, rival = ("expected", "model") if source.summary["model"] else ("null_expected", "null")
    if not rows:
        return _of(motif, [], {}, "No node has enough events.")
    x, sizes = column(rows, key), column(rows, "eligible_events")
    most = max(sizes)
    texts = [
        tip(
            row["node"],
            (f"Block {row['block']}, " if "block" in row else "")
            + count(row["eligible_events"], "event"),
            f"{known(row['observed'], percent)} observed, {known(row[key], percent)} expected",
        )
        for row in rows
    ]
    style = {"size": [4 + 12 * math.sqrt(size / most) for size in sizes], "opacity": 0.55}
    traces = [
        diagonal(0, max(value or 0 for value in x)),
        dots("Nodes", x, column(rows, "observed"), MOTIF_COLOURS[motif], hovertext=texts, **style),
    ]
    axes = {"xaxis": _share(f"Expected by the {rival}"), "yaxis": _share("Observed")}
    about = f"Above the line, a node starts this motif more often than the {rival} expects."
    cut = f" The chart shows the {len(rows):,} busiest." * (len(rows) == _PLOTTED_NODES)
    return _of(motif, traces, {**axes, "showlegend": False}, about + cut)


def _through_time(source: Source, _: Choices) -> Drawing:
    clock, summary = ChartClock(source), source.summary
    by_motif = grouped(source.rows("rates_by_time"), "motif")
    bins, rival = next(iter(by_motif.values())), "model" if summary["model"] else "null"
    edges, periods = clock.edges(bins), [clock.range(b["start"], b["end"]) for b in bins]

    def scaled(rows: list[Json], key: str) -> list[float | None]:
        """The data and their rival share a row's scale, so that their colours can be compared."""
        values = {row[k] for row in rows for k in ("observed", f"{rival}_mean")} - {None} or {0}
        low, high = min(values), max(values)
        return [None if r[key] is None else (r[key] - low) / (high - low or 1) for r in rows]

    def heat(name: str, key: str, yaxis: str) -> Json:
        texts = [
            [
                tip(f"{motif_title(motif)}: {known(row[key], percent)}", period)
                for row, period in zip(rows, periods, strict=True)
            ]
            for motif, rows in by_motif.items()
        ]
        cells = {"x": edges, "y": list(map(motif_title, by_motif)), "text": texts}
        style = {"hoverinfo": "text", "hoverongaps": False, "ygap": 2, "coloraxis": "coloraxis"}
        z = [scaled(rows, key) for rows in by_motif.values()]
        return {"type": "heatmap", "name": name, "z": z, "yaxis": yaxis, **cells, **style}

    area = {"width": 0, "fill": "tozeroy", "fillcolor": PALE}
    traces = [
        steps("Events in the data", edges, column(bins, "observed_events"), GREY, **area),
        summary["model"]
        and steps("Mean of the model", edges, column(bins, "model_events_mean"), BLUE, width=1.5),
        heat("Data", "observed", "y2"),
        heat(rival.title(), f"{rival}_mean", "y3"),
    ]
    motifs = {"autorange": "reversed", "showgrid": False, "ticksuffix": " "}
    bar = {"thickness": 10, "len": 0.7, "y": 0.35, "outlinewidth": 0, "tickvals": [0, 1]}
    bar["ticktext"] = ["lowest", "highest"]
    forecast = bins[-1]["window"] == "forecast"
    layout = {
        "xaxis": clock.axis(anchor="y3", range=[edges[0], edges[-1]], showgrid=False),
        "yaxis": {"domain": [0.82, 1], "title": "Events", "rangemode": "tozero", "nticks": 3},
        "yaxis2": {**motifs, "domain": [0.41, 0.75]},
        "yaxis3": {**motifs, "domain": [0, 0.34]},
        "coloraxis": {"colorscale": BLUES, "cmin": 0, "cmax": 1, "colorbar": bar},
        "annotations": [caption("Data", "x", "y2"), caption(rival.title(), "x", "y3")],
        "shapes": [rule(clock.x(summary["split_time"]), "Forecast")] if forecast else [],
        "height": TALLER,
    }
    return Drawing(traces, layout)


def _gaps(source: Source, _: Choices) -> Drawing:
    clock, layers = ChartClock(source), grouped(source.rows("gaps"), "layer")

    def curve(name: str, rows: list[Json], key: str, colour: str, **style: Any) -> Json:
        x = [math.sqrt(row["lower"] * row["upper"]) or row["upper"] / 2 for row in rows]
        texts = [
            tip(name, f"{clock.length(r['lower'])} to {clock.length(r['upper'])}", known(r[key]))
            for r in rows
        ]
        return line(name, x, [row[key] or None for row in rows], colour, hovertext=texts, **style)

    first = next(iter(layers.values()))
    traces = [
        curve("Data", first, "observed", INK, mode="lines+markers"),
        curve("Whole model", first, "model", BLUE, width=2.5),
        [
            curve(name, rows, "simulated", CYCLE[1 + k % 5], width=1.5, dash=("dot", "dash")[k % 2])
            for k, (name, rows) in enumerate(layers.items())
        ],
    ]
    yaxis = {"title": f"Density, per {clock.unit}", "type": "log", "exponentformat": "power"}
    return Drawing(traces, {"xaxis": clock.length_axis("Gap"), "yaxis": yaxis, "height": TALL})


IN_FOCUS = [
    Part(
        "rates_by_delta",
        "Rate by delta",
        _by_delta,
        about="The share of events followed within each length of time. Bands are two standard "
        "deviations.",
        half=True,
    ),
    Part(
        "delays",
        "Delays",
        _delays,
        about="When the first follow-up comes, in bins that double. Each bin is drawn at its upper "
        "end.",
        half=True,
    ),
    Part(
        "nodes",
        "Who drives it",
        _drivers,
        about="Each node's own rate, for nodes with ten eligible events or more.",
        columns=[
            "node",
            "block",
            Column("eligible_events", "Events"),
            Column("observed", show="percent"),
            Column("expected", "By the model", "percent"),
            Column("null_expected", "By the null", "percent"),
        ],
        sort="-observed",
    ),
]
THROUGH_TIME = Part(
    "rates_by_time",
    "Motifs through time",
    _through_time,
    about="Colours are scaled within each motif, from its lowest rate (light) to its highest "
    "(dark). Bins with few events are noisy, and those with none are blank.",
)
GAPS = Part(
    "gaps",
    "Gaps between events",
    _gaps,
    about="Gaps between consecutive training events, in bins that double, beside simulations of "
    "each time layer alone and of the whole model.",
    half=True,
)
