"""Traces and layouts of Plotly, as plain dicts, in one style.

The colours stay apart for colour-blind readers: Okabe and Ito's, and Paul Tol's muted set.
"""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

Json = dict[str, Any]

INK, GREY, PALE = "#1c2733", "#8894a0", "#c3ccd5"
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
CYCLE = (BLUE, VERMILION, GREEN, ORANGE, "#cc79a7", "#56b4e9")
BLUES = [[0, "#dcebf6"], [0.5, "#3f8fc5"], [1, "#08264d"]]
SMALL, MEDIUM, TALL, TALLER = 240, 336, 416, 544  # heights
TITLE_HEIGHT = 36
# The name, colour and dash of what is compared.
SERIES = {
    "data": ("Data", INK, "solid"),
    "model": ("Model", BLUE, "solid"),
    "null": ("Null", ORANGE, "dash"),
}
_MUTED = (
    "#332288", "#88ccee", "#117733", "#ddcc77", "#cc6677",
    "#44aa99", "#882255", "#999933", "#aa4499",
)  # fmt: skip
_AXIS: Json = {
    "automargin": True,
    "zeroline": False,
    "gridcolor": "#edf0f3",
    "linecolor": PALE,
    "exponentformat": "none",
    "separatethousands": True,
    "ticklabelstandoff": 3,
}
_LAYOUT: Json = {
    "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#465361"},
    "hoverlabel": {"bgcolor": "#fff", "bordercolor": GREY, "font": {"color": INK}, "align": "left"},
    "hovermode": "closest",
    "paper_bgcolor": "#fff",
    "plot_bgcolor": "#fff",
    "height": MEDIUM,
    "xaxis": {},
    "yaxis": {},
}
_LEGEND = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}


def plain(text: Any) -> str:
    """Plotly reads tags, entities and %{templates} in any label, so users' text comes here."""
    return re.sub(r"[&<>%$]", lambda sign: f"&#{ord(sign[0])};", str(text))


def tip(*lines: Any) -> str:
    """Hover text from lines of plain text."""
    return "<br>".join(map(plain, lines))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def wrapped(text: str, width: int) -> list[str]:
    """Plotly breaks no line by itself."""
    return textwrap.wrap(text, width)


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.2f})"


def column(rows: Iterable[Json], key: str) -> list[Any]:
    return [row[key] for row in rows]


def grouped(rows: Iterable[Json], key: str) -> dict[Any, list[Json]]:
    groups: dict[Any, list[Json]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups


def group_colours(groups: Iterable[str]) -> dict[str, str]:
    """For the commonest groups, in the order of their names. The others are left PALE."""
    names = [name for name, _ in Counter(groups).most_common(len(_MUTED))]
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    return dict(zip(names, _MUTED, strict=False))


def line(name: str, x: Any, y: Any, colour: str, **more: Any) -> Json:
    style: Json = {key: more.pop(key) for key in ("dash", "width", "shape") if key in more}
    return _scatter(name, x, y, {"mode": "lines", "line": {"color": colour, **style}} | more)


def steps(name: str, edges: Any, values: list[Any], colour: str, **more: Any) -> Json:
    """One value for each bin between `edges`."""
    return line(name, edges, values + values[-1:], colour, shape="hv", **more)


def dots(name: str, x: Any, y: Any, colour: Any, **more: Any) -> Json:
    style: Json = {key: more.pop(key) for key in ("size", "symbol", "opacity") if key in more}
    marker = {"color": colour, "size": 8, **style}
    return _scatter(name, x, y, {"mode": "markers", "marker": marker} | more)


def _scatter(name: str, x: Any, y: Any, more: Json) -> Json:
    hover = {"hoverinfo": "text"} if "hovertext" in more else {}
    return {"type": "scatter", "name": plain(name), "x": list(x), "y": list(y)} | hover | more


def band(x: Any, lower: Any, upper: Any, colour: str, **more: Any) -> list[Json]:
    edge = {"width": 0, "hoverinfo": "skip", "showlegend": False, **more}
    filled = {"fill": "tonexty", "fillcolor": faded(colour, 0.18)}
    return [
        line("Lower", x, lower, colour, **edge),
        line("Upper", x, upper, colour, **edge | filled),
    ]


def whiskers(
    middle: Sequence[Any], lower: Sequence[Any], upper: Sequence[Any], colour: str
) -> Json:
    """Error bars that end at `lower` and `upper`."""

    def gaps(highs: Sequence[Any], lows: Sequence[Any]) -> list[Any]:
        return [None if None in (a, b) else a - b for a, b in zip(highs, lows, strict=True)]

    style = {"symmetric": False, "color": colour, "thickness": 1.5, "width": 4}
    return {"array": gaps(upper, middle), "arrayminus": gaps(middle, lower)} | style


def two_errors(means: Sequence[Any], errors: Sequence[Any]) -> list[list[Any]]:
    """The lower and the upper ends, two errors either side."""
    pairs = list(zip(means, errors, strict=True))
    return [[None if None in (m, e) else m + side * e for m, e in pairs] for side in (-2, 2)]


def diagonal(start: float, end: float) -> Json:
    """Where two quantities are equal."""
    style = {"dash": "dot", "width": 1, "hoverinfo": "skip", "showlegend": False}
    return line("Equal", [start, end], [start, end], GREY, **style)


def rule(x: Any, text: str = "", xref: str = "x") -> Json:
    """A vertical rule with a caption, for a layout's shapes."""
    label = {"text": text, "textangle": 0, "textposition": "end", "padding": 4}
    label |= {"xanchor": "left", "yanchor": "top", "font": {"size": 11}}
    at = {"xref": xref, "yref": "paper", "x0": x, "x1": x, "y0": 0, "y1": 1}
    return at | {"type": "line", "line": {"color": INK, "width": 1, "dash": "dash"}, "label": label}


def caption(text: str, xref: str, yref: str) -> Json:
    """The name above one panel of a figure that has several, for a layout's annotations."""
    at = {"xref": f"{xref} domain", "yref": f"{yref} domain", "x": 0, "y": 1}
    style = {"xanchor": "left", "yanchor": "bottom", "font": {"color": INK, "weight": 600}}
    return at | style | {"text": plain(text), "showarrow": False}


def count_axis(title: str) -> Json:
    """Logarithmic, with ticks at 1, 3, 10, 30 and so on."""
    ticks = [digit * 10.0**power for power in range(-2, 9) for digit in (1, 3)]
    texts = [
        f"{t / 1e6:g}M" if t >= 1e6 else f"{t / 1e3:g}K" if t >= 1e3 else f"{t:g}" for t in ticks
    ]
    return {"title": title, "type": "log", "tickvals": ticks, "ticktext": texts}


def iteration_axis(count: int) -> Json:
    return {"title": "Iteration", "dtick": math.ceil(count / 8)}


def row_axis(labels: Sequence[str], **more: Any) -> Json:
    """Rows numbered from 0, downwards. Labels that look like numbers or dates stay labels."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": list(map(plain, labels))}
    return ticks | {"range": [len(labels) - 0.5, -0.5], "ticklabelstandoff": 6} | more


def quantile_traces(rows: list[Json], name: str = "Difference", **axes: str) -> list[Json]:
    """Empirical minus uniform quantiles, with the band that a right model stays in."""
    x = column(rows, "uniform")
    style = {"hoverinfo": "x+y", "showlegend": False}
    return [
        *band(x, column(rows, "lower"), column(rows, "upper"), INK, **axes),
        line(name, x, column(rows, "difference"), BLUE, **style | axes),
    ]


QUANTILE_AXES: Json = {
    "xaxis": {"title": "Uniform quantile", "range": [0, 1], "hoverformat": ".3f"},
    "yaxis": {"title": "Empirical \N{MINUS SIGN} uniform", "hoverformat": ".3f"},
}


def finished(traces: Iterable[Any], given: Json, meta: Json) -> Json:
    """A whole figure, under the title in `meta`."""
    data, layout = list(_flat(traces)), _LAYOUT | given
    for key in [key for key in layout if key[1:5] == "axis"]:
        axis = layout[key] = _AXIS | layout[key]
        axis["title"] = {"text": axis.get("title", ""), "standoff": 10, "font": {"size": 12}}
        if axis.get("type") == "log":
            axis["range"] = _log_range(value for trace in data for value in trace[key[0]])
    margin = {"l": 8, "r": 12, "t": 12, "b": 8} | layout.get("margin", {})
    title = {"text": plain(meta["title"]), "font": {"size": 15, "color": INK}, "x": 0, "y": 1}
    title |= {"yanchor": "top", "pad": {"t": 10, "l": 8}}
    has_legend = layout.get("showlegend", sum(t.get("showlegend", True) for t in data) > 1)
    layout |= {
        "title": title,
        "height": layout["height"] + TITLE_HEIGHT,
        "margin": margin | {"t": max(margin["t"], 30 * has_legend) + TITLE_HEIGHT},
        "legend": _LEGEND | layout.get("legend", {}),
        "meta": layout.get("meta", {}) | meta | {"title_height": TITLE_HEIGHT},
    }
    return {"data": data, "layout": layout}


def as_plotly(figure: Json) -> Any:
    """As an object of Plotly's, without its default theme."""
    from plotly.graph_objects import Figure  # slow to import

    return Figure(figure["data"], figure["layout"] | {"template": "none"})


def _flat(traces: Iterable[Any]) -> Iterator[Json]:
    for trace in filter(None, traces):
        yield from [trace] if isinstance(trace, dict) else _flat(trace)


def _log_range(values: Iterable[Any]) -> list[float]:
    """Stated outright, since Plotly's own collapses when the values are equal up to rounding."""
    logs = [math.log10(value) for value in values if value and value > 0] or [0, 1]
    margin = max(0.04 * (max(logs) - min(logs)), 0.1)
    return [min(logs) - margin, max(logs) + margin]
