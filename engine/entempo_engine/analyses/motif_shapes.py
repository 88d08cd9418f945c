"""Motifs as small diagrams: three places, and an arrow for each event."""

import math
from collections.abc import Sequence
from typing import Any

from entempo_engine.events.motif_names import DIRECTED
from entempo_engine.reporting.charts import CYCLE, GREEN, INK, Json, dots, line
from entempo_engine.reporting.wording import words

MOTIF_COLOURS = dict(zip(DIRECTED, CYCLE, strict=True)) | {"shared_node": GREEN}
# What follows an event from node 0 to node 1.
FOLLOW_UPS = dict(zip(DIRECTED, ("01", "10", "02", "21", "12", "20"), strict=True))
FOLLOW_UPS["shared_node"] = "12"
_PLACES = {"0": (-0.32, 0.0), "1": (0.32, 0.0), "2": (0.0, -0.34)}  # in a cell of size 1
_LANE = 0.075
_BARB = 0.07
_BREAK = (None, None)
_CLEAR = 0.2  # of an arrow's length, at each end


def motif_title(motif: str) -> str:
    return words(motif).capitalize()


def _barbs(tail: tuple[float, float], head: tuple[float, float]) -> list[Any]:
    back = math.atan2(tail[1] - head[1], tail[0] - head[0])
    left, right = (
        (head[0] + _BARB * math.cos(back + turn), head[1] + _BARB * math.sin(back + turn))
        for turn in (-0.45, 0.45)
    )
    return [left, head, right, _BREAK]


def diagram_traces(
    diagrams: Sequence[tuple[float, float, Sequence[tuple[str, str]]]], directed: bool
) -> list[Json]:
    """Each diagram has x and y, and events such as "01" with their colours. y runs downwards.

    Events on one pair lie side by side, the earliest on top.
    """
    arrows: dict[str, list[tuple[float | None, float | None]]] = {}
    nodes = []
    for x, y, events in diagrams:
        pairs = [sorted(event) for event, _ in events]
        for k, (event, colour) in enumerate(events):
            (ax, ay), (bx, by) = (_PLACES[node] for node in pairs[k])
            lane = _LANE * (pairs[:k].count(pairs[k]) - (pairs.count(pairs[k]) - 1) / 2)
            lane /= math.copysign(math.hypot(bx - ax, by - ay), bx - ax)
            ends = [
                (
                    x + ax + t * (bx - ax) - lane * (by - ay),
                    y + ay + t * (by - ay) + lane * (bx - ax),
                )
                for t in (_CLEAR, 1 - _CLEAR)
            ]
            tail, head = ends if event[0] < event[1] else ends[::-1]
            arrows.setdefault(colour, []).extend(
                [tail, head, _BREAK, *_barbs(tail, head) * directed]
            )
        for node in sorted({node for pair in pairs for node in pair}):
            nodes.append((x + _PLACES[node][0], y + _PLACES[node][1], node))
    quiet: Json = {"hoverinfo": "skip", "showlegend": False}
    traces = []
    for colour, points in arrows.items():
        xs, ys = zip(*points, strict=True)
        traces.append(line("Events", xs, ys, colour, width=1.5, **quiet))
    xs, ys, names = zip(*nodes, strict=True)
    circles = dots("Nodes", xs, ys, "#fff", size=12, mode="markers+text", text=list(names), **quiet)
    circles["marker"]["line"] = {"color": INK, "width": 1}
    return [*traces, circles | {"textfont": {"size": 8, "color": INK}}]
