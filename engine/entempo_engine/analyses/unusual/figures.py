"""The periods and the nodes that departed from their past, marked on the timeline and listed."""

from itertools import takewhile, zip_longest
from typing import Any

import pyarrow.compute as pc

from entempo_engine.analyses.chart_clock import ChartClock
from entempo_engine.analyses.common_figures import given, known
from entempo_engine.reporting.charts import (
    BLUE,
    GREEN,
    INK,
    VERMILION,
    Json,
    column,
    dots,
    faded,
    line,
    tip,
)
from entempo_engine.reporting.figures import Choices, Column, Drawing, Figures, Part, Source

_MEASURES = {
    "events": "how many events it had",
    "partners": "how many partners it had",
    "one_sided": "events that went one way only",
}
_RHYTHMS = {"none": "", "daily": " and its daily rhythm", "weekly": " and its weekly rhythm"}
_FLAGGED = ["unusual:eq:true"]
_P = Column("p_value", "p-value", "digits")
_NODES = [
    Column("node"),
    Column("start"),
    Column("observed", "Events"),
    Column("expected", show="digits"),
    Column("measure", "What stood out", meanings=_MEASURES),
    Column("value", "Its value"),
    _P,
]


def _timeline(source: Source, _: Choices) -> Drawing:
    clock, rows = ChartClock(source), source.rows("periods")
    broken = []  # a line breaks where periods were not observed
    for row, following in zip_longest(rows, rows[1:]):
        broken.append(row)
        if not following or following["start"] != row["end"]:
            broken += [row | {"start": row["end"]}, {"start": row["end"]}]
    x = [clock.x(row["start"]) for row in broken]
    traces = [
        line(name, x, [row.get(name.lower()) for row in broken], colour, width=1.5, shape="hv")
        for name, colour in (("Expected", BLUE), ("Observed", INK))
    ]

    def marks(name: str, some: list[Json], y: Any, texts: list[str], *look: str) -> None:
        periods = [clock.range(row["start"], row["end"]) for row in some]
        style: Json = {"size": 11, "symbol": look[1], "cliponaxis": False}
        hover = list(map(tip, periods, texts))
        if some:
            traces.append(dots(name, map(clock.middle, some), y, look[0], hovertext=hover, **style))

    periods = [row for row in rows if row["unusual"]]
    texts = [f"Observed {known(r['observed'])}, expected {known(r['expected'])}" for r in periods]
    marks("Unusual period", periods, column(periods, "observed"), texts, VERMILION, "circle")
    nodes = source.rows("nodes", pc.field("unusual"))
    texts = [f"{row['node']}: {_MEASURES[row.get('measure', 'events')]}" for row in nodes]
    marks("Unusual node", nodes, [0] * len(nodes), texts, GREEN, "triangle-up")

    yaxis = {"title": "Events in each period", "rangemode": "tozero", "hoverformat": ",.0f"}
    layout: Json = {"xaxis": clock.axis(), "yaxis": yaxis}
    about = f"Each period is forecast from the past before it{_RHYTHMS[source.summary['rhythm']]}."
    # Unshaded, an early peak without a mark would pass for a usual one.
    if early := list(takewhile(lambda row: row["p_value"] is None, rows)):
        at = {"x0": clock.x(early[0]["start"]), "x1": clock.x(early[-1]["end"]), "y0": 0, "y1": 1}
        style = {"fillcolor": faded(INK, 0.06), "line": {"width": 0}, "layer": "below"}
        layout["shapes"] = [{"type": "rect", "yref": "paper", **at, **style}]
        about += " The shaded ones have too little past, and are not judged."
    return Drawing(traces, layout, about)


def _numbers(source: Source) -> Json:
    summary = source.summary
    return {
        "Period": ChartClock(source).length(summary["period"]),
        "Unusual periods": f"{summary['unusual_periods']:,} of {summary['judged_periods']:,}",
        "Unusual periods of a node": given(summary["unusual_nodes"]),
    }


_HOW = "Each node against its usual share of a period's events, allowing for bursts."
FIGURES = Figures(
    [
        Part("periods", "Events in each period", _timeline),
        Part(
            "unusual_periods",
            "Unusual periods",
            table="periods",
            columns=[
                "start",
                "end",
                Column("observed", "Events"),
                Column("expected", show="digits"),
                _P,
            ],
            filter=_FLAGGED,
            when=lambda source: source.summary["unusual_periods"],
        ),
        Part(
            "nodes",
            "Unusual nodes",
            about=_HOW,
            columns=_NODES,
            filter=_FLAGGED,
            when=lambda source: source.summary["unusual_nodes"],
        ),
        Part(
            "closest_nodes",
            "Nodes that came closest",
            table="nodes",
            about=f"{_HOW} None was unusual.",
            columns=_NODES,
            when=lambda source: not source.summary["unusual_nodes"],
        ),
    ],
    _numbers,
)
