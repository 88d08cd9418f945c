"""Each node's likeliest next partners, and how the recommender did on the test events."""

import numpy as np

from entempo_engine.analyses.common_figures import given
from entempo_engine.reporting.charts import BLUE, GREY, Json, line
from entempo_engine.reporting.figures import Choices, Column, Drawing, Figures, Part, Source
from entempo_engine.reporting.wording import percent

_LISTED = np.arange(1, 21)
_RANKINGS = {"rank": ("This ranking", BLUE), "recency_rank": ("Latest partner first", GREY)}


def _ranks(source: Source, _: Choices) -> Drawing:
    within = {key: np.zeros(len(_LISTED)) for key in _RANKINGS}
    for piece in source.scan("ranks"):
        for key, counts in within.items():
            counts += np.searchsorted(np.sort(piece[key].to_numpy()), _LISTED, "right")
    events, x = source.shapes["ranks"]["rows"], _LISTED.tolist()
    traces = [
        line(name, x, (within[key] / events).tolist(), colour, mode="lines+markers")
        for key, (name, colour) in _RANKINGS.items()
    ]
    yaxis = {
        "title": "Test events whose receiver is listed",
        "tickformat": ".0%",
        "range": [0, 1.02],
    }
    layout = {"xaxis": {"title": "Partners listed"}, "yaxis": yaxis, "hovermode": "x unified"}
    return Drawing(traces, layout)


def _numbers(source: Source) -> Json:
    summary, score = source.summary, "{:.3f}".format
    return {
        "Test events": given(summary["test_events"]),
        "Mean reciprocal rank": given(summary["mrr"], score),
        "Latest partner first": given(summary.get("recency_mrr"), score),
        "Chance": given(summary.get("chance_mrr"), score),
        "In the first ten": given(summary.get("top_10"), percent),
    }


FIGURES = Figures(
    [
        Part(
            "partners",
            "Likeliest next partners",
            about="Were a node to send now, the chance that it goes to each of these.",
            columns=[
                "node",
                "rank",
                "partner",
                Column("probability", show="percent"),
                Column("new_pair", "Never met"),
            ],
            pick=[Column("node"), Column("new_pair", "Never met")],
            rows=15,
        ),
        Part(
            "ranks",
            "Ranks of the test events",
            _ranks,
            about="Where each true receiver stood among all possible ones, given only earlier "
            "events. The mean of 1 / rank is the mean reciprocal rank.",
            columns=[
                "source",
                "target",
                "time",
                "rank",
                Column("recency_rank", "By the latest partner"),
            ],
        ),
    ],
    _numbers,
)
