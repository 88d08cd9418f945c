"""Motif rates against a null and, if there is a fit, a model."""

import math
from typing import Any

from entempo_engine.analyses.chart_clock import ChartClock
from entempo_engine.analyses.common_figures import backtest, given, known
from entempo_engine.analyses.motif_shapes import (
    FOLLOW_UPS,
    MOTIF_COLOURS,
    diagram_traces,
    motif_title,
)
from entempo_engine.analyses.motifs.curve_figures import GAPS, IN_FOCUS, THROUGH_TIME
from entempo_engine.events.motif_names import MEANINGS
from entempo_engine.reporting.charts import (
    BLUE,
    CYCLE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    SMALL,
    TALL,
    VERMILION,
    Json,
    column,
    dots,
    faded,
    row_axis,
    tip,
    two_errors,
    whiskers,
    wrapped,
)
from entempo_engine.reporting.figures import Choices, Column, Drawing, Figures, Part, Source
from entempo_engine.reporting.wording import model_name, number, p_value, percent

_ROLES = {
    "model": ("Model", BLUE, "circle"),
    "null": ("Null", ORANGE, "square"),
    "unexcited": ("Unexcited", GREEN, "triangle-up"),
}
# The order of Paranjape, Benson and Leskovec's figure.
_SECOND = ("21", "12", "20", "02", "10", "01")
_THIRD = ("01", "10", "02", "20", "12", "21")
_DARKEST_RATIO = 30


def _is_directed(source: Source) -> bool:
    return "shared_node" not in source.summary["motifs"]


def _against_null(row: Json) -> str:
    sign = "▲ " if row["over_represented"] else "▼ " if row.get("under_represented") else ""
    if row.get("ratio") is None:
        return sign + "null: 0" * bool(row["observed"] and row["null_mean"] == 0)
    return f"{sign}{number(row['ratio'])} \N{MULTIPLICATION SIGN}"


def _shade(row: Json) -> str:
    over, under, ratio = row["over_represented"], row.get("under_represented"), row.get("ratio")
    size = min(abs(math.log(ratio)) / math.log(_DARKEST_RATIO), 1) if ratio else 1
    return faded(VERMILION if over else BLUE, 0.08 + 0.3 * size) if over or under else "#f7f9fa"


def _tiles(
    source: Source, rows: list[Json], across: int, events: list[Any], texts: list[str], height: int
) -> Drawing:
    """A cell for each motif: its diagram, its text, and a shade for its verdict."""
    across = min(across, len(rows))
    ys, xs = zip(*(divmod(k, across) for k in range(len(rows))), strict=True)
    shades = [
        {"type": "rect", "layer": "below", "line": {"width": 0}, "fillcolor": _shade(row)}
        | {"x0": x - 0.49, "x1": x + 0.49, "y0": y + 0.01, "y1": y + 0.99}
        for row, x, y in zip(rows, xs, ys, strict=True)
    ]
    hovers = [
        tip(
            f"{known(row['observed'])} against {known(row['null_mean'])} ± "
            f"{known(row['null_sd'])} in the null",
            given(row.get("p_value"), p_value),
        )
        for row in rows
    ]
    style: Json = {
        "mode": "text",
        "text": texts,
        "textfont": {"size": 10 + (across < 4), "color": INK},
    }
    labels = dots("Motifs", xs, [y + 0.77 for y in ys], INK, hovertext=hovers, **style)
    diagrams = [(x, y + 0.46, own) for x, y, own in zip(xs, ys, events, strict=True)]
    bare = {"visible": False, "fixedrange": True}
    layout = {
        "xaxis": {**bare, "range": [-0.5, across - 0.5]},
        "yaxis": {**bare, "range": [ys[-1] + 1, 0]},
        "shapes": shades,
        "showlegend": False,
        "height": height * (ys[-1] + 1),
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "meta": {"max_width": across * (height + 20)},
    }
    return Drawing([diagram_traces(diagrams, _is_directed(source)), labels], layout)


def _shapes(source: Source, _: Choices) -> Drawing:
    rows = source.rows("rates")
    motifs = column(rows, "motif")
    events = [[("01", GREY), (FOLLOW_UPS[motif], MOTIF_COLOURS[motif])] for motif in motifs]
    texts = [
        f"<b>{motif_title(row['motif'])}</b><br>"
        + tip(
            *wrapped(MEANINGS[row["motif"]], 18),
            known(row["observed"], percent),
            _against_null(row),
        )
        for row in rows
    ]
    return _tiles(source, rows, 3, events, texts, 190)


def _three_events(source: Source, _: Choices) -> Drawing:
    def place(row: Json) -> tuple[int, int]:
        _, second, third = row["motif"].split()
        return _SECOND.index(second), _THIRD.index(third)

    rows = sorted(source.rows("three_events"), key=place)
    events = [list(zip(row["motif"].split(), (GREY, BLUE, INK), strict=True)) for row in rows]
    texts = [f"{r['motif']}<br><b>{r['observed']:,}</b><br>{_against_null(r)}" for r in rows]
    return _tiles(source, rows, len(_THIRD), events, texts, 112)


def _intervals(rows: list[Json], groups: list[tuple[Any, ...]]) -> Drawing:
    """A row for each motif: the data's rate, and below it an interval for each simulated model.

    A group is a name, a colour, a symbol, and the means with their lower and upper ends.
    """

    def lane(k: int) -> list[float]:
        return [row + 0.6 * k / len(groups) - 0.3 for row in range(len(rows))]

    style: Json = {"hoverinfo": "x+name", "cliponaxis": False}
    traces = [
        dots("Data", column(rows, "observed"), lane(0), INK, symbol="diamond", size=9, **style)
    ]
    for k, (name, colour, symbol, mean, lower, upper) in enumerate(groups, 1):
        bars = whiskers(mean, lower, upper, colour)
        traces.append(
            dots(name, mean, lane(k), colour, size=7, symbol=symbol, error_x=bars, **style)
        )
    stripe = {"type": "rect", "layer": "below", "xref": "paper", "x0": 0, "x1": 1}
    stripe |= {"fillcolor": "#f5f7f9", "line": {"width": 0}}
    layout = {
        "xaxis": {"title": "Share of events followed", "tickformat": ".3~%", "rangemode": "tozero"},
        "yaxis": row_axis([motif_title(row["motif"]) for row in rows], showgrid=False),
        "shapes": [stripe | {"y0": row - 0.46, "y1": row + 0.46} for row in range(len(rows))],
        "height": TALL if len(rows) > 2 else SMALL,
    }
    return Drawing(traces, layout)


def _rates(source: Source, _: Choices) -> Drawing:
    rows, groups = source.rows("rates"), []
    for role in ["model", "null"] if source.summary["model"] else ["null"]:
        mean = column(rows, f"{role}_mean")
        groups.append((*_ROLES[role], mean, *two_errors(mean, column(rows, f"{role}_sd"))))
    return _intervals(rows, groups)


def _forecasts(source: Source, _: Choices) -> Drawing:
    by_model: dict[str, list[Json]] = {}
    for row in source.rows("forecast"):
        by_model.setdefault(model_name(row), []).append(row)
    groups, roles = [], _ROLES | {"null": ("Poisson", ORANGE, "square")}
    for k, (name, rows) in enumerate(by_model.items()):
        look = roles.get(rows[0]["role"], (name, CYCLE[4 + k % 2], "x"))
        groups.append((*look, *(column(rows, key) for key in ("mean", "lower", "upper"))))
    return _intervals(next(iter(by_model.values())), groups)


def _about_shapes(source: Source) -> str:
    return (
        "Grey is the first event, and colour its follow-up. Under each motif are the share of "
        f"events so followed within {ChartClock(source).length(source.summary['delta'])}, and its "
        "ratio to the null. ▲ is over-represented, and ▼ under-represented."
    )


def _about_three_events(source: Source) -> str:
    return (
        "Three events, at three different times, on two or three nodes within "
        f"{ChartClock(source).length(source.summary['delta'])}: first grey, then blue, then black. "
        "Under each are its count and its ratio to the null. ▲ is over-represented and ▼ "
        "under-represented, with an adjusted p of at most 0.05."
    )


def _about_verdicts(source: Source) -> str:
    rule = (
        "A motif is over- or under-represented when its p-value, adjusted for all the motifs "
        "tested, is at most 0.05."
        if source.has("rates", "p_value")
        else "A motif is over-represented when z is above 2 against the null."
    )
    return rule + " It is reproduced when z is within ±2 against the model." * bool(
        source.summary["model"]
    )


def _about_rates(source: Source) -> str:
    summary = source.summary
    null = summary["null"]
    return (
        "In the training window. " * bool(summary["model"])
        + "Means have two standard deviations either side. "
        + (
            f"The null is {model_name(null)}, which has no nights and no bursts."
            if isinstance(null, dict)
            else f"The null keeps {summary['keeps']}."
        )
    )


def _numbers(source: Source) -> Json:
    summary, clock = source.summary, ChartClock(source)
    return {
        "Followed within": clock.length(summary["delta"]),
        "Shuffled in windows of": given(summary.get("window"), clock.length),
        "Replicates": given(summary["replicates"]),
        "Model": given(summary["model"], model_name),
    }


FIGURES = Figures(
    [
        Part("shapes", "Two-event motifs", _shapes, "rates", _about_shapes, half=True),
        Part("rates", "Rates", _rates, about=_about_rates, half=True),
        Part(
            "verdicts",
            "Verdicts",
            table="rates",
            about=_about_verdicts,
            columns=[
                Column("motif", meanings=MEANINGS),
                Column("observed", "Data", "percent"),
                Column("null_mean", "Null", "percent"),
                "ratio",
                Column("null_z", "z", 1),
                Column("p_value", "Adjusted p", "p"),
                Column("over_represented", "Over"),
                Column("under_represented", "Under"),
                Column("model_mean", "Model", "percent"),
                Column("model_z", "z", 1),
                "reproduced",
            ],
        ),
        Part("three_events", "Three-event motifs", _three_events, about=_about_three_events),
        *IN_FOCUS,
        THROUGH_TIME,
        Part(
            "forecast",
            "Forecasts",
            _forecasts,
            about="In the test window, with 95% intervals. A forecast holds when the data lie "
            "inside.",
            half=True,
        ),
        GAPS,
        backtest("How far to trust the forecasts' number of events"),
    ],
    _numbers,
    main=["rates"],
)
