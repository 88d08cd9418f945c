"""Shuffled copies of the data: how like the data they are, and their events."""

from entempo_engine.analyses.chart_clock import ChartClock
from entempo_engine.analyses.common_figures import REALISM, drawn_events, given
from entempo_engine.reporting.charts import Json
from entempo_engine.reporting.figures import Figures, Source
from entempo_engine.reporting.wording import words


def _numbers(source: Source) -> Json:
    summary = source.summary
    return {
        "Method": words(summary["method"]).capitalize(),
        "Windows": given(summary["window"], ChartClock(source).length),
        "Shuffles": given(summary["replicates"]),
        "Events in the data": given(summary["observed_events"]),
    }


def _about(source: Source) -> str:
    return "{question} This shuffle keeps {keeps}.".format_map(source.summary)


FIGURES = Figures([REALISM, drawn_events("Shuffled events", _about)], _numbers)
