"""A relational event model: its coefficients as a plot, and as the table that one would publish."""

from entempo_engine.analyses.chart_clock import ChartClock
from entempo_engine.analyses.common_figures import given, known
from entempo_engine.models.relational.meanings import meaning
from entempo_engine.reporting.charts import (
    BLUE,
    GREY,
    ORANGE,
    Json,
    column,
    dots,
    row_axis,
    rule,
    shortened,
    tip,
    whiskers,
    wrapped,
)
from entempo_engine.reporting.figures import Choices, Column, Drawing, Figures, Part, Source
from entempo_engine.reporting.wording import listed, percent

_ERRORS = {
    "clustered": "Errors are clustered by node, since the same people meet again and again.",
    "model": "Errors are the model's own, which take every event as fresh evidence.",
}
_SHUFFLES = (
    "Busy pairs give terms of history a value even in shuffled copies of the events. Only a term "
    "that is beyond its shuffle shows that the order of events matters."
)
_PROBLEMS = {
    "constant": "it never tells one candidate from another",
    "collinear": "it follows from the terms before it",
    "separating": "its estimate grows without bound",
}


def _coefficients(source: Source, _: Choices) -> Drawing:
    rows: list[Json] = [
        row | {"y": y}
        for y, row in enumerate(
            r
            for r in source.rows("coefficients")
            if r["estimate"] is not None and r["effect"] != "intercept"
        )
    ]
    traces = []
    for name, colour, clear in ("Differs from 0", BLUE, True), ("Could be 0", GREY, False):
        if own := [row for row in rows if _excludes_zero(row) == clear]:
            x, lower, upper = (column(own, key) for key in ("estimate", "lower", "upper"))
            texts = [
                tip(
                    row["effect"],
                    *wrapped(meaning(row["effect"]), 50),
                    f"{known(row['estimate'])} ({known(row['lower'])} to {known(row['upper'])})",
                    f"Rate ratio {known(row['rate_ratio'])}",
                )
                for row in own
            ]
            bars = whiskers(x, lower, upper, colour)
            traces.append(dots(name, x, column(own, "y"), colour, error_x=bars, hovertext=texts))
    if own := [row for row in rows if row.get("shuffled_estimate") is not None]:
        x, y = column(own, "shuffled_estimate"), column(own, "y")
        texts = [tip(r["effect"], f"{known(r['shuffled_estimate'])} when shuffled") for r in own]
        traces.append(dots("When shuffled", x, y, ORANGE, symbol="diamond-open", hovertext=texts))
    layout = {
        "xaxis": {"title": "Log rate ratio", "rangemode": "tozero"},
        "yaxis": row_axis([shortened(row["effect"], 44) for row in rows], fixedrange=True),
        "shapes": [rule(0)],
        "showlegend": True,
        "height": 96 + 27 * len(rows),
    }
    return Drawing(traces, layout, _SHUFFLES * bool(own))


def _excludes_zero(row: Json) -> bool:
    return (row["lower"] or 0) > 0 or (row["upper"] or 0) < 0


def _about(source: Source) -> str:
    levels = [f"{level} for {e}" for e, level in source.summary["reference_levels"].items()]
    return (
        "Each estimate with its 95% interval, allowing for all the others. To the right of 0, one "
        "more unit of the statistic makes an event likelier. "
        + _ERRORS[source.summary.get("errors", "model")]
        + (f" Levels are compared with {listed(levels)}." if levels else "")
    )


def _columns(source: Source) -> list[Column | str]:
    effects = column(source.rows("coefficients", columns=["effect"]), "effect")
    apart = source.summary.get("errors") != "clustered"
    clustered = [
        Column("clustered_std_error", "Clustered error"),
        Column("clustered_p_value", "Its p", "p"),
    ]
    return [
        Column("effect", meanings={effect: meaning(effect) for effect in effects}),
        "estimate",
        Column("std_error", "Std. error"),
        Column("p_value", "p", "p"),
        "rate_ratio",
        Column("rate_ratio_lower", "From"),
        Column("rate_ratio_upper", "To"),
        Column("shuffled_estimate", "When shuffled"),
        "beyond_shuffle",
        *clustered * apart,
        Column("problem", meanings=_PROBLEMS),
    ]


def _numbers(source: Source) -> Json:
    summary, length = source.summary, ChartClock(source).length
    lower, upper = summary.get("half_life_lower"), summary.get("half_life_upper")
    interval = f" ({length(lower)} to {length(upper)})" if lower else ""
    about = "about " * bool(summary.get("ranks_estimated"))
    return {
        "Events fitted": given(summary["fitted_events"]),
        "Earlier events, as history": given(summary.get("history_events") or None),
        "Possible pairs": given(summary["possible_pairs"]),
        "Non-events": given(summary["controls"], "{:,} drawn for each".format) or "All",
        "Half-life": given(summary["half_life"], lambda value: length(value) + interval),
        "Log-likelihood": given(summary["loglik"], "{:,.1f}".format),
        "AIC": given(summary["aic"], "{:,.1f}".format),
        "BIC": given(summary["bic"], "{:,.1f}".format),
        "Ranked first": given(summary.get("top_1"), lambda share: about + percent(share)),
        "In the first ten": given(summary.get("top_10"), lambda share: about + percent(share)),
        "Mean reciprocal rank": given(summary.get("mrr"), lambda mrr: f"{about}{mrr:.3f}"),
    }


FIGURES = Figures(
    [
        Part("coefficients", "Effects", _coefficients, about=_about, columns=_columns, rows=100),
        Part(
            "statistics",
            "Statistics for your own models",
            about="Each event beside other pairs, drawn uniformly, that could have interacted "
            "then. Fit a conditional logit of “observed”, with “event” as the stratum.",
            columns=lambda s: [Column(key, key) for key in s.shapes["statistics"]["columns"]],
            sort="-event",
            rows=4,
        ),
    ],
    _numbers,
)
