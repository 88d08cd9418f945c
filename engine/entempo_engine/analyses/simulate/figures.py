"""A simulation: how like the data it is, its events, and how many each replicate has."""

from entempo_engine.analyses.chart_clock import ChartClock
from entempo_engine.analyses.common_figures import REALISM, backtest, drawn_events, given
from entempo_engine.reporting.charts import BLUE, SMALL, Json, column, rule
from entempo_engine.reporting.figures import Choices, Drawing, Figures, Part, Source
from entempo_engine.reporting.wording import model_name

_DRAWN_REPLICATES = 10_000
_KEPT = {
    "observed": " The times are the data's own.",
    "observed_senders": " The times and their senders are the data's own.",
}


def _sizes(source: Source, _: Choices) -> Drawing:
    rows, summary = source.rows("replicates", limit=_DRAWN_REPLICATES), source.summary
    observed = summary["observed_events"]
    bars = {"type": "histogram", "name": "Replicates", "x": column(rows, "events"), "nbinsx": 30}
    layout = {
        "xaxis": {"title": "Events", "tickformat": ","},
        "yaxis": {"title": "Replicates"},
        "bargap": 0.05,
        "shapes": [] if observed is None else [rule(observed, "Data")],
        "height": SMALL,
    }
    cut = f"The first {len(rows):,} replicates." * (len(rows) < summary["replicates"])
    style = {"marker": {"color": BLUE, "opacity": 0.6}, "hoverinfo": "x+y"}
    return Drawing([{**bars, **style}], layout, cut)


def _about(source: Source) -> str:
    summary = source.summary
    window = "the training window" if summary["window"] == "train" else "a forecast"
    stretch = ChartClock(source).range(summary["start"], summary["end"])
    kept = _KEPT.get(summary.get("times", ""), "")
    return f"{model_name(summary['model'])}, over {window}: {stretch}.{kept}"


def _numbers(source: Source) -> Json:
    summary = source.summary
    return {
        "Replicates": given(summary["replicates"]),
        "Mean events": given(summary["mean_events"], "{:,.0f}".format),
        "Events in the data": given(summary["observed_events"]),
    }


FIGURES = Figures(
    [
        backtest("How far to trust the number of events"),
        REALISM,
        drawn_events("Simulated events", _about),
        Part(
            "replicates",
            "Events in each replicate",
            _sizes,
            when=lambda s: s.summary["replicates"] > 1 and s.summary.get("times") not in _KEPT,
        ),
    ],
    _numbers,
)
