"""The comparison of a fit's models and layers, and what its excitations found."""

from collections.abc import Callable, Mapping
from typing import Any

import pyarrow.compute as pc

from entempo_engine.analyses.chart_clock import ChartClock
from entempo_engine.analyses.common_figures import given, known
from entempo_engine.analyses.motif_shapes import MOTIF_COLOURS, motif_title
from entempo_engine.events.motif_names import MEANINGS
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.models.excitations import EXCITATIONS
from entempo_engine.reporting.charts import (
    BLUE,
    INK,
    Json,
    column,
    count_axis,
    dots,
    grouped,
    line,
    row_axis,
    tip,
    two_errors,
    whiskers,
    wrapped,
)
from entempo_engine.reporting.figures import Choices, Column, Drawing, Part, Source
from entempo_engine.reporting.wording import count, model_name, number, percent
from entempo_engine.time_layers import TIME_LAYERS

_PLOTTED_SENDERS = 1000
_SCORES = {"test_loglik_per_event": "Test likelihood", "delta_aic": "ΔAIC", "delta_bic": "ΔBIC"}
_LIKELIHOODS = [
    Column("n_params", "Parameters"),
    Column("train_loglik", "Training log-lik.", 1),
    Column("test_loglik", "Test log-lik.", 1),
]


def _meanings(layers: Mapping[str, Any]) -> dict[str, str]:
    return {name: layer.description for name, layer in layers.items()}


_MEANINGS = {
    "time": _meanings(TIME_LAYERS),
    "marks": _meanings(MARK_LAYERS),
    "excitation": _meanings(EXCITATIONS),
}


def _grid(
    models: list[Json], score: Callable[[Json], Any], lines: Callable[[Json], list[str]], width: int
) -> tuple[list[Json], Json]:
    """A row for each time layer and excitation, and a column for each mark layer.

    Cells are shaded by rank, since a few very poor models would flatten a scale. Each needs
    `width` pixels.
    """
    marks = list(grouped(models, "marks"))
    rows = [
        (time, excitation)
        for excitation, own in grouped(models, "excitation").items()
        for time in grouped(own, "time")
    ]
    ranked = sorted({score(model) for model in models} - {None})
    z: list[list[Any]] = [[None] * len(marks) for _ in rows]
    text, hover = ([[""] * len(marks) for _ in rows] for _ in range(2))
    for model in models:
        y, x = rows.index((model["time"], model["excitation"])), marks.index(model["marks"])
        z[y][x] = (
            0 if score(model) is None else ((1 + ranked.index(score(model))) / len(ranked)) ** 2
        )
        text[y][x] = tip(*filter(None, lines(model)))
        meant = (f"{model[k]}: {of[model[k]]}" for k, of in _MEANINGS.items() if model[k] in of)
        hover[y][x] = tip(model_name(model), *(part for m in meant for part in wrapped(m, 50)))
    cells: Json = {"type": "heatmap", "name": "Models", "z": z, "text": text, "hovertext": hover}
    cells |= {"texttemplate": "%{text}", "textfont": {"size": 11, "color": INK}}
    style: Json = {"colorscale": [[0, "#f6fafd"], [1, "#8fc1dd"]], "zmin": 0, "zmax": 1}
    style |= {"showscale": False, "xgap": 2, "ygap": 2, "hoverinfo": "text", "hoverongaps": False}
    bare = {"showgrid": False, "showline": False, "fixedrange": True}
    labels = [name.replace("_", "_<br>") for name in marks]
    names = {"tickvals": list(range(len(marks))), "ticktext": labels, "tickangle": 0}
    left = row_axis([time for time, _ in rows], **bare) | {"tickfont": {"size": 11}, "ticks": ""}
    left["ticktext"] = [time + f"<br>+ {e}" * (e != "none") for time, e in rows]
    layout = {
        "xaxis": bare | names | {"side": "top", "tickfont": {"size": 11}},
        "yaxis": left,
        "height": 50 + 44 * len(rows),
        "margin": {"t": 40, "l": 0, "r": 0},
        "meta": {"min_width": 110 + width * len(marks)},
    }
    return [cells | style], layout


def _models(source: Source, ask: Choices) -> Drawing:
    models, tested = source.rows("models"), source.summary["test_events"] > 0
    key = ask.among("score", "Score", dict(list(_SCORES.items())[not tested :]))
    sign, places = (-1, 0) if key.startswith("delta") else (1, 3)

    def lines(model: Json) -> list[str]:
        # Only the fit names the best model, whichever score is shown.
        tags = {
            "best": model["best"],
            "featured": model["featured"],
            "unstable": not model["stable"],
        }
        return [known(model[key], f"{{:,.{places}f}}".format), *filter(tags.get, tags)]

    about = (
        f"{key[-3:].upper()} above the lowest, on the training events: lower is better."
        if sign < 0
        else "Log-likelihood for each test event: higher is better."
    )
    traces, layout = _grid(models, lambda m: None if m[key] is None else sign * m[key], lines, 58)
    return Drawing(traces, layout, f"{about} Darker cells rank higher.", _SCORES[key])


def _replies(source: Source, _: Choices) -> Drawing:
    replying = pc.field("excitation") == "reply"
    rows = source.rows("parameters", replying & (pc.field("name") == "rho"))
    rho = {model_name(row): row for row in rows}

    def lines(model: Json) -> list[str]:
        own = rho.get(model_name(model), {})
        error = given(own.get("std_error"), lambda error: f" ± {number(error, 2)}")
        gain = known(model["excitation_gain_per_event"], "{:+.3f}".format)
        return [gain, given(own.get("estimate"), lambda value: f"{number(value, 2)}{error}")]

    models = source.rows("models", replying)
    return Drawing(*_grid(models, lambda model: model["excitation_gain_per_event"], lines, 76))


def _senders(source: Source, _: Choices) -> Drawing:
    clock = ChartClock(source)
    rows = source.rows("senders", pc.field("process") == "hawkes", limit=_PLOTTED_SENDERS)
    texts = [
        tip(
            row["node"],
            f"{count(row['train_events'], 'event')}, η {known(row['eta'])}",
            f"Mean delay {clock.length(1 / row['beta'] if row['beta'] else None)}",
        )
        for row in rows
    ]
    x, y = column(rows, "train_events"), column(rows, "eta")
    layout = {
        "xaxis": count_axis("Training events sent"),
        "yaxis": {"title": "η: events set off by each", "range": [0, 1.02]},
    }
    cut = f"The chart shows the {len(rows):,} busiest with bursts." * (
        len(rows) == _PLOTTED_SENDERS
    )
    traces = [dots("Senders", x, y, BLUE, size=6, opacity=0.6, hovertext=texts)] if rows else []
    return Drawing(traces, layout, cut if rows else "No sender has bursts.")


def _strengths(source: Source, _: Choices) -> Drawing:
    clock, rows = ChartClock(source), source.rows("follow_ups")
    means, motifs = column(rows, "mean_follow_ups"), column(rows, "motif")
    lower, upper = two_errors(means, column(rows, "std_error"))
    texts = [
        tip(
            MEANINGS[row["motif"]].capitalize(),
            f"{known(row['mean_follow_ups'])} ± {known(row['std_error'])} for each event",
            f"Median delay {clock.length(row['median_delay'])}",
            f"{known(row['share_of_events'], percent)} of training events",
        )
        for row in rows
    ]
    bars = {
        "type": "bar",
        "name": "Follow-ups",
        "orientation": "h",
        "x": means,
        "y": list(range(len(rows))),
        "width": 0.2 + 0.06 * len(rows),
        "marker": {"color": [MOTIF_COLOURS[motif] for motif in motifs]},
        "error_x": whiskers(means, lower, upper, INK),
        "hovertext": texts,
        "hoverinfo": "text",
    }
    layout = {
        "xaxis": {"title": "Mean follow-ups of an event", "rangemode": "nonnegative"},
        "yaxis": row_axis(list(map(motif_title, motifs)), showgrid=False),
    }
    [model] = source.rows("models", pc.field("excitation") == "motifs", limit=1)
    about = f"In {model_name(model)}, with two standard errors either side."
    return Drawing([bars], layout, about)


def _delays(source: Source, _: Choices) -> Drawing:
    clock, traces = ChartClock(source), []
    for k, (motif, rows) in enumerate(grouped(source.rows("follow_up_delays"), "motif").items()):
        name, x, y = motif_title(motif), column(rows, "delay"), column(rows, "follow_ups_within")
        texts = [
            tip(name, f"{known(n)} within {clock.length(t)}") for t, n in zip(x, y, strict=True)
        ]
        dash = "solid" if k < 3 else "dash"
        traces.append(line(name, x, y, MOTIF_COLOURS[motif], dash=dash, hovertext=texts))
    yaxis = {"title": "Mean follow-ups so far", "rangemode": "tozero"}
    return Drawing(traces, {"xaxis": clock.length_axis("Delay"), "yaxis": yaxis})


def _about_marks(source: Source) -> str:
    conditional = " The conditional form goes with per-sender time layers."
    return "Who takes part." + conditional * source.summary["directed"]


MODELS = [
    Part(
        "models",
        "All models",
        _models,
        about="A model joins a time layer (when: the rows), a mark layer (who: the columns) and "
        "perhaps an excitation. Later jobs use the featured one by default.",
        view="models",
    ),
    Part(
        "time_layers",
        "Time layers",
        about="When events happen.",
        columns=[
            Column("layer", meanings=_MEANINGS["time"]),
            *_LIKELIHOODS,
            Column("ks_statistic", "KS statistic", 3),
            Column("ks_p", "KS p", "p"),
        ],
        view="models",
    ),
    Part(
        "mark_layers",
        "Mark layers",
        about=_about_marks,
        columns=[
            Column("layer", meanings=_MEANINGS["marks"]),
            "form",
            *_LIKELIHOODS,
            Column("kappa", "Share taken as uniform"),
            "observed_pairs",
            Column("expected_pairs", show=0),
            "converged",
        ],
        view="models",
    ),
    Part(
        "senders",
        "Senders",
        _senders,
        about="Each sender's own fit. One with few events, or with no bursts, has a constant rate.",
        columns=[
            Column("node", "Sender"),
            Column("train_events", "Events"),
            "process",
            Column("eta", "η", 2),
            Column("beta", "Mean delay", "delay"),
        ],
        view="models",
    ),
]
EXCITATION = [
    Part("follow_ups", "Strength of each motif", _strengths, view="excitation", half=True),
    Part(
        "follow_up_delays",
        "How soon they come",
        _delays,
        about="A curve is steep at the delays where that motif's follow-ups come.",
        view="excitation",
        half=True,
    ),
    Part(
        "motif_estimates",
        "Follow-ups",
        table="follow_ups",
        columns=[
            Column("motif", meanings=MEANINGS),
            Column("mean_follow_ups", "For each event"),
            Column("std_error", "Std. error"),
            Column("median_delay", show="duration"),
            Column("share_of_events", "Of training events", "percent"),
        ],
        view="excitation",
    ),
    Part(
        "replies",
        "Gains from replies",
        _replies,
        "models",
        "What replies add to the log-likelihood of each test event, and under it the mean number "
        "of replies to an event, with its standard error. The poorest models have most to gain.",
        filter=["excitation:eq:reply"],
        view="excitation",
        when=lambda source: any(m["excitation"] == "reply" for m in source.summary["models"]),
        notices=["parameters"],
    ),
]
