"""A fit's views: its activity, the comparison of its models, excitation, and diagnostics."""

from entempo_engine.analyses.chart_clock import ChartClock
from entempo_engine.analyses.common_figures import block_count, given
from entempo_engine.analyses.fit.comparison_figures import EXCITATION, MODELS
from entempo_engine.analyses.fit.diagnostic_figures import DIAGNOSTICS
from entempo_engine.reporting.charts import (
    BLUE,
    CYCLE,
    GREY,
    PALE,
    VERMILION,
    Json,
    column,
    line,
    rule,
    steps,
)
from entempo_engine.reporting.figures import Choices, Drawing, Figures, Part, Source
from entempo_engine.reporting.wording import count

_LEADING: Json = {
    "hawkes": {"colour": BLUE, "width": 1.5},
    "poisson": {"colour": VERMILION, "dash": "dash"},
}


def _activity(source: Source, _: Choices) -> Drawing:
    clock, summary, bins = ChartClock(source), source.summary, source.rows("activity")
    edges, middles = clock.edges(bins), [clock.middle(each) for each in bins]
    area = {"width": 0, "fill": "tozeroy", "fillcolor": PALE, "legendrank": 1}
    traces = [steps("Observed", edges, column(bins, "observed"), GREY, **area)]
    fitted = [key for key, v in bins[0].items() if key.startswith("expected_") and v is not None]
    for k, key in enumerate(fitted):
        layer = key.removeprefix("expected_")
        style = _LEADING.get(layer, {"colour": CYCLE[2 + k % 4], "visible": "legendonly"})
        rank = 2 if layer in _LEADING else 3
        traces.append(line(layer, middles, column(bins, key), legendrank=rank, **style))
    layout = {
        "xaxis": clock.axis(range=[edges[0], edges[-1]], showgrid=False),
        "yaxis": {"title": "Events in a bin", "rangemode": "tozero", "hoverformat": ",.1~f"},
        "hovermode": "x unified",
        "shapes": [rule(clock.x(summary["split_time"]), "Test")] if summary["test_events"] else [],
    }
    about = (
        f"In {len(bins)} bins of about {clock.usual_length(bins)}; those at the ends and at the "
        "split may be shorter. Each line is what one model of timing expects, given the events so "
        "far. The legend switches them on and off."
    )
    return Drawing(traces, layout, about)


def _numbers(source: Source) -> Json:
    summary, clock = source.summary, ChartClock(source)
    periods, one_mode = (
        summary.get("periods", 1),
        "Directed" if summary["directed"] else "Undirected",
    )
    return {
        "Events": given(summary["events"]),
        "Nodes": given(summary["nodes"]),
        "Pairs": given(summary["pairs"]),
        "Span": clock.length(summary["span"]),
        "Watched": periods > 1
        and f"{clock.length(summary['observed_span'])} in {count(periods, 'period')}",
        "Network": "Two-mode" if summary.get("bipartite") else one_mode,
        "Blocks": block_count(source),
        "Training events": given(summary["train_events"]),
        "Test events": given(summary["test_events"]),
    }


FIGURES = Figures(
    [Part("activity", "Activity through time", _activity), *MODELS, *EXCITATION, *DIAGNOSTICS],
    _numbers,
)
