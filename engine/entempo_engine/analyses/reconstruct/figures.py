"""A reconstruction of ties: the network, the most probable pairs, their reliability, and checks."""

import math
from functools import partial

import pyarrow.compute as pc

from entempo_engine.analyses.chart_clock import ChartClock
from entempo_engine.analyses.common_figures import block_count, given, known
from entempo_engine.analyses.reconstruct.network_figure import network, network_file
from entempo_engine.reporting.charts import (
    BLUE,
    INK,
    QUANTILE_AXES,
    SMALL,
    Json,
    column,
    diagonal,
    dots,
    faded,
    grouped,
    iteration_axis,
    line,
    quantile_traces,
    tip,
    whiskers,
)
from entempo_engine.reporting.figures import Choices, Column, Drawing, Export, Figures, Part, Source
from entempo_engine.reporting.wording import count, number, p_value, percent

_Z = 1.96
_REJECTED = 0.01
_PAIRS = [
    Column("source", "Node"),
    Column("target", "Node"),
    Column("events"),
    Column("probability", show=3),
    Column("log_odds", show=1),
]


def _recovered(source: Source) -> bool:
    return bool(source.summary["separated"] or source.summary.get("calibrated"))


def _wilson(band: Json, side: int) -> float:
    """One end of the 95% interval, since a band of a few pairs strays far by chance."""
    pairs, share = band["pairs"], band["observed"]
    half = _Z * math.sqrt(pairs * share * (1 - share) + _Z**2 / 4)
    return (pairs * share + _Z**2 / 2 + side * half) / (pairs + _Z**2)


def _reliability(source: Source, _: Choices) -> Drawing:
    surveyed = source.summary["calibration"] == "survey"
    looks = {
        "other_half": ("The other half of the log", BLUE),
        "known_ties": ("The survey, cross-validated" if surveyed else "Known ties", INK),
    }
    traces = [diagonal(0, 1)]
    filled = source.rows("reliability", pc.field("pairs") > 0)  # 0.2.0 stored empty bands too
    for against, bands in grouped(filled, "against").items():
        (name, colour), x, y = looks[against], column(bands, "predicted"), column(bands, "observed")
        lower, upper = ([_wilson(band, side) for band in bands] for side in (-1, 1))
        texts = [
            tip(
                count(b["pairs"], "pair"),
                f"Predicted {percent(b['predicted'])}",
                f"Tied {percent(b['observed'])}",
            )
            for b in bands
        ]
        style = {
            "mode": "lines+markers",
            "marker": {"size": [4 + 2 * math.log10(1 + band["pairs"]) for band in bands]},
            "error_y": whiskers(y, lower, upper, faded(colour, 0.4)) | {"width": 0},
        }
        traces.append(line(name, x, y, colour, hovertext=texts, **style))
    layout = {
        "showlegend": True,
        "xaxis": {"title": "Probability given", "range": [-0.03, 1.03]},
        "yaxis": {"title": "Share that proved tied", "range": [-0.03, 1.03]},
    }
    return Drawing(traces, layout)


def _climb(source: Source, _: Choices) -> Drawing:
    rows, summary = source.rows("trace"), source.summary
    x, y = column(rows, "iteration"), column(rows, "objective")
    layout = {"xaxis": iteration_axis(len(rows)), "yaxis": {"title": "Objective"}}
    outcome = "converged" if summary["converged"] else "had not converged"
    about = f"It {outcome} after {count(summary['iterations'], 'iteration')}."
    return Drawing([line("Objective", x, y, BLUE, mode="lines+markers")], layout, about)


def _verdict(source: Source, test: str) -> str:
    rows = source.rows("goodness_of_fit", pc.field("test") == test)
    if not rows or (p := rows[0]["p_value"]) is None:
        return ""
    return (
        f"This check {'rejects' if p < _REJECTED else 'does not reject'} the model ({p_value(p)})."
    )


def _histogram(
    table: str, key: str, xtitle: str, yaxis: Json, source: Source, _: Choices
) -> Drawing:
    def label(row: Json) -> str:
        low, high = row[f"{key}_from"], row[f"{key}_to"]
        return number(low) + ("" if high == low else "+" if high is None else f"-{known(high)}")

    rows = source.rows(table)
    x, expected = list(map(label, rows)), column(rows, "expected")
    bars = whiskers(expected, column(rows, "lower"), column(rows, "upper"), BLUE)
    traces = [
        dots("Data", x, column(rows, "observed"), INK, symbol="diamond", size=6),
        dots("Model, 95%", x, expected, BLUE, size=5, error_y=bars),
    ]
    xaxis = {"title": xtitle, "type": "category", "nticks": 6, "tickangle": 0, "showgrid": False}
    layout = {"xaxis": xaxis, "yaxis": yaxis, "hovermode": "x unified", "height": SMALL}
    return Drawing(traces, layout, _verdict(source, table))


def _rescaled_times(source: Source, _: Choices) -> Drawing:
    traces = quantile_traces(source.rows("rescaled_times"))
    return Drawing(traces, {**QUANTILE_AXES, "height": SMALL}, _verdict(source, "rescaled_times"))


def _numbers(source: Source) -> Json:
    summary, clock = source.summary, ChartClock(source)
    if not _recovered(source):
        return {"Pairs that met": given(summary["pairs"]), "Nodes": given(summary["nodes"])}

    def rate(per_unit: float) -> str:
        if not clock.per_second:
            return f"{number(per_unit)} per time unit"
        return f"{number(per_unit * clock.per_second * 86_400)} per day"

    ties, possible, score = summary["expected_ties"], summary.get("possible_pairs"), "{:.3f}".format
    states = f"{summary['prior']} prior" if summary["separated"] else "one state"
    surveyed = summary.get("calibration") == "survey"
    return {
        "Expected ties": given(ties, "{:,.0f}".format),
        "Of all pairs": given(ties / possible if ties and possible else summary["p"], percent),
        "Pairs that met": given(summary["pairs"]),
        "Nodes": given(summary["nodes"]),
        "Blocks": block_count(source),
        "Model": f"{states}, {summary['process']} process",
        "Rate of a tied pair": given(summary["rate_tied"], rate),
        "Rate of an untied pair": given(summary["rate_untied"], rate),
        "Log-likelihood": given(summary["loglik"], "{:,.1f}".format),
        "AIC": given(summary["aic"], "{:,.1f}".format),
        "BIC": given(summary["bic"], "{:,.1f}".format),
        "AUC, cross-validated" if surveyed else "AUC against known ties": given(
            summary.get("auc"), score
        ),
        "Brier score": given(summary.get("brier"), score),
        "Log loss": given(summary.get("log_loss"), score),
    }


def _about_network(source: Source) -> str:
    rule = "A line joins two nodes whose tie is more probable than the threshold."
    return f"{rule} {source.summary.get('meaning') or ''}".strip()


_listing = partial(Part, columns=_PAIRS, when=_recovered, half=True)
_LOG_PAIRS = {"title": "Pairs", "type": "log", "exponentformat": "power"}
FIGURES = Figures(
    [
        Part(
            "network",
            "The network of ties",
            network,
            "ties",
            _about_network,
            when=_recovered,
            notices=["nodes", "silent_pairs"],
            exports={"graphml": Export("GraphML", network_file)},
        ),
        _listing("ties", "Most probable ties", about="Among the pairs that met."),
        _listing("candidates", "Likeliest unseen ties", about="Among the pairs that never met."),
        _listing("asked", "Pairs that you asked about", half=False),
        Part(
            "reliability",
            "Reliability",
            _reliability,
            about="On the dotted line, a probability means what it says. Larger dots hold more "
            "pairs, and the bars are 95% intervals.",
            when=_recovered,
            half=True,
        ),
        Part(
            "trace",
            "The fit",
            _climb,
            when=lambda source: _recovered(source) and source.shapes["trace"]["rows"] > 1,
            notices=["parameters"],
            half=True,
        ),
        Part(
            "pair_counts",
            "Events of a pair",
            partial(_histogram, "pair_counts", "events", "Events", _LOG_PAIRS),
            notices=["goodness_of_fit"],
            half=True,
        ),
        Part(
            "degrees",
            "Partners of a node",
            partial(_histogram, "degrees", "degree", "Partners", {"title": "Nodes"}),
            half=True,
        ),
        Part("rescaled_times", "Rescaled times", _rescaled_times, half=True),
    ],
    _numbers,
)
