"""Events by node or block through time, and the motifs that they complete: data beside a model."""

import math
from functools import partial
from typing import Any

import pyarrow.compute as pc

from entempo_engine.analyses.chart_clock import ChartClock
from entempo_engine.analyses.common_figures import OTHER_BLOCKS, block_colours
from entempo_engine.analyses.motif_shapes import motif_title
from entempo_engine.events.motif_names import MEANINGS
from entempo_engine.reporting.charts import (
    BLUES,
    SERIES,
    SMALL,
    caption,
    column,
    grouped,
    plain,
    rule,
    shortened,
    steps,
)
from entempo_engine.reporting.figures import Choices, Drawing, Figures, Part, Source
from entempo_engine.reporting.wording import model_name, words

_LABELLED_ROWS = 16
_COUNTS = (1, 3, 10, 30, 100, 300, 10**3, 10**4, 10**5, 10**6, 10**7)


def keeps_times(source: Source) -> bool:
    """Older summaries do not say. Motif excitation has kept the data's times since 0.2.0."""
    if "times" in source.summary:
        return source.summary["times"] == "observed"
    return source.summary["model"]["excitation"] == "motifs" and source.release != "0.1.0"


def _about_model(source: Source) -> str:
    name, split = model_name(source.summary["model"]), source.summary["split_time"] is not None
    if not keeps_times(source):
        return f"The model is one simulation of {name}{', and a forecast after training' * split}."
    return (
        f"The model is {name}. In training it keeps the data's times and draws only the pairs, so "
        "its rhythm there is no evidence for it." + " After training it is a forecast." * split
    )


def _raster(direction: str, source: Source, ask: Choices) -> Drawing:
    clock, bins = ChartClock(source), source.rows("bins")
    by = ask.among("by", "Rows", {"node": "By node", "block": "By block"})
    labels = column(source.rows(f"{by}s", columns=[by]), by)
    chosen = (pc.field("by") == by) & (pc.field("direction") == direction)
    cells = source.rows("raster", chosen, columns=["series", "rank", "bin", "events"])
    edges, by_series = clock.edges(bins), grouped(cells, "series")
    names, traces = list(map(plain, labels)), []
    for series, yaxis in ("data", "y"), ("model", "y2"):
        z: list[list[Any]] = [[None] * len(bins) for _ in labels]
        text = [[""] * len(bins) for _ in labels]
        for cell in by_series.get(series, ()):
            row, place, events = cell["rank"] - 1, cell["bin"] - 1, cell["events"]
            z[row][place], text[row][place] = (
                round(math.log10(events), 8),
                f"{names[row]}: {events:,}",
            )
        at = {"x": edges, "y0": 1, "yaxis": yaxis, "coloraxis": "coloraxis"}
        hover = {"hovertemplate": "%{text}<br>%{x}<extra></extra>", "hoverongaps": False}
        traces.append({"type": "heatmap", "name": series, "z": z, "text": text, **at, **hover})

    ranks = range(1, len(labels) + 1, math.ceil(len(labels) / _LABELLED_ROWS))
    rows = {"showgrid": False, "mirror": True, "range": [len(labels) + 0.5, 0.5]}
    rows |= {
        "tickvals": list(ranks),
        "ticktext": [plain(shortened(labels[r - 1], 14)) for r in ranks],
    }
    most = max([2, *column(cells, "events")])
    counts = [events for events in _COUNTS if events <= most]
    bar = {"title": {"text": "Events"}, "thickness": 10, "outlinewidth": 0}
    bar |= {"tickvals": list(map(math.log10, counts)), "ticktext": [f"{n:,}" for n in counts]}
    colours = {"colorscale": [[0, "#9cc7e6"], *BLUES[1:]], "cmin": 0, "cmax": math.log10(most)}
    split = source.summary["split_time"]
    model = "Model, on the data's times in training" if keeps_times(source) else "Model"
    layout = {
        "xaxis": clock.axis(anchor="y2", showgrid=False),
        "yaxis": rows | {"domain": [0.53, 1]},
        "yaxis2": rows | {"domain": [0, 0.47], "matches": "y"},
        "coloraxis": colours | {"colorbar": bar},
        "annotations": [caption("Data", "x", "y"), caption(model, "x", "y2")],
        "shapes": [] if split is None else [rule(clock.x(split))],
        "margin": {"t": 24},
        "showlegend": False,
        "height": 620,
    }
    about = (
        f"In bins of about {clock.usual_length(bins)}, with the {by}s busiest in training on top."
        + " Training ends at the dashed line." * (split is not None)
    )
    return Drawing(traces, layout, about, f"by {by}", [f"by:eq:{by}", f"direction:eq:{direction}"])


def _timeline(source: Source, ask: Choices) -> Drawing:
    clock, summary, rows = ChartClock(source), source.summary, source.rows("timeline")
    # Two-mode data, for one, can have no reply.
    seen = [motif for motif in summary["motifs"] if any(column(rows, motif))] or summary["motifs"]
    options = {motif: f"{motif_title(motif)}: {MEANINGS[motif]}" for motif in seen}
    motif, traces = ask.among("motif", "Highlight", options, "reciprocity"), []
    for series, bins in grouped(rows, "series").items():
        name, colour, dash = SERIES[series]
        edges = clock.edges(bins)
        traces.append(steps(name, edges, column(bins, motif), colour, dash=dash, width=1.5))
    kept = ", on the data's times in training" * keeps_times(source)
    # The page's animation is labelled and coloured by these.
    meta = {
        "series": [
            ["data", "Data", "as observed"],
            ["model", "Model", model_name(summary["model"]) + kept],
            ["null", "Null", model_name(summary["null"])],
        ],
        "blocks": list(block_colours(column(source.rows("nodes"), "block")).items()),
        "other_blocks": OTHER_BLOCKS,
    }
    layout = {
        "xaxis": clock.axis(range=[edges[0], edges[-1]]),
        "yaxis": {"title": "Completions", "rangemode": "tozero"},
        "height": SMALL,
        "meta": meta,
    }
    about = f"Events that complete the motif within {clock.length(summary['delta'])} of another."
    return Drawing(traces, layout, about, words(motif))


def _raster_part(name: str, title: str, direction: str) -> Part:
    return Part(
        name,
        title,
        partial(_raster, direction),
        "raster",
        _about_model,
        when=lambda source: source.summary["directed"] != (direction == "any"),
        notices=["nodes", "blocks"],
    )


FIGURES = Figures(
    [
        Part("timeline", "Timeline", _timeline, about=_about_model, notices=["events"]),
        _raster_part("outgoing", "Outgoing events", "out"),
        _raster_part("incoming", "Incoming events", "in"),
        _raster_part("raster", "Events", "any"),
    ],
    main=("outgoing", "raster"),
)
