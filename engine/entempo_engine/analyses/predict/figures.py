"""A forecast: how many events, when and between whom, and how such forecasts fared before."""

from collections.abc import Callable

from entempo_engine.analyses.chart_clock import ChartClock
from entempo_engine.analyses.common_figures import backtest, given
from entempo_engine.reporting.charts import (
    BLUE,
    INK,
    SMALL,
    Json,
    column,
    faded,
    row_axis,
    shortened,
    steps,
)
from entempo_engine.reporting.figures import Choices, Column, Drawing, Figures, Part, Source
from entempo_engine.reporting.wording import model_name, number, percent

_DRAWN_PAIRS = 10


def _with_counts(*first: Column | str) -> Callable[[Source], list[Column | str]]:
    def columns(source: Source) -> list[Column | str]:
        observed = ["observed_events"] * (source.summary["observed_events"] is not None)
        return [*first, Column("expected_events", show="digits"), *observed, "past_events"]

    return columns


def _ahead(source: Source) -> Json:
    summary = source.summary
    ends = {"start": summary["start_time"], "end": summary["end_time"]}
    counts = {"expected": summary["expected_events"], "observed": summary["observed_events"]}
    return ends | counts | {"lower": summary.get("lower"), "upper": summary.get("upper")}


def _timeline(source: Source, _: Choices) -> Drawing:
    clock, rows = ChartClock(source), source.rows("timeline")
    edges, area = clock.edges(rows), {"fill": "tozeroy", "fillcolor": faded(BLUE, 0.18)}
    traces = [steps("Expected", edges, column(rows, "expected"), BLUE, **area)]
    if rows[0]["observed"] is not None:
        traces.append(steps("Observed", edges, column(rows, "observed"), INK))
    yaxis = {"title": "Events in each bin", "rangemode": "tozero", "hoverformat": ",.1f"}
    layout = {"xaxis": clock.axis(), "yaxis": yaxis, "showlegend": True, "height": SMALL}
    return Drawing(traces, layout)


def _pairs(source: Source, _: Choices) -> Drawing:
    chances = source.has("pairs", "probability")
    key = "probability" if chances else "expected_events"
    rows = source.rows("pairs", largest=key, limit=_DRAWN_PAIRS)
    labels = [f"{shortened(row['source'], 20)}, {shortened(row['target'], 20)}" for row in rows]
    bars = {"type": "bar", "name": "Pairs", "orientation": "h", "marker": {"color": BLUE}}
    values = {"x": column(rows, key), "y": list(range(len(rows))), "hoverinfo": "x"}
    xaxis = {"title": "Chance of meeting", "tickformat": ".3~%"} if chances else {"title": "Events"}
    layout = {"xaxis": xaxis, "yaxis": row_axis(labels), "height": 60 + 22 * len(rows)}
    return Drawing([{**bars, **values}], layout)


def _method(source: Source) -> str:
    summary = source.summary
    learned = summary.get("method") == "learned"
    method = "Learned from the data's past" if learned else f"By {model_name(summary['model'])}"
    return f"{method}, from {ChartClock(source).range(summary['start_time'], summary['end_time'])}."


def _numbers(source: Source) -> Json:
    summary = source.summary
    return {
        "Horizon": ChartClock(source).length(summary["horizon"]),
        "Expected events": given(summary["expected_events"]),
        f"{given(summary.get('level'), percent)} interval": given(
            summary.get("upper"), lambda upper: f"{number(summary['lower'])} to {number(upper)}"
        ),
        "Observed events": given(summary["observed_events"]),
    }


FIGURES = Figures(
    [
        backtest("How far to trust it", _ahead),
        Part("timeline", "When they will come", _timeline, about=_method),
        Part(
            "pairs",
            "Likeliest pairs",
            _pairs,
            about=_method,
            columns=_with_counts(
                "source", "target", Column("probability", "Chance of meeting", "percent")
            ),
            sort="-probability",
        ),
        Part(
            "nodes",
            "Busiest nodes",
            about="An event counts for both of its nodes.",
            columns=_with_counts("node"),
        ),
        Part(
            "surprises",
            "Most surprising events",
            about=lambda source: (
                f"The test events to which {model_name(source.summary['model'])} "
                "gave the lowest rate, knowing all before them."
            ),
            columns=[
                "source",
                "target",
                "time",
                Column("log_intensity", "Log-intensity", 2),
                "new_pair",
            ],
        ),
    ],
    _numbers,
)
