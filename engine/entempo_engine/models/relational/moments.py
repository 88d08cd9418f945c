"""The moments at which an exact likelihood looks at the risk set."""

from dataclasses import dataclass

import numpy as np

from entempo_engine.models.relational.calendar import Calendar
from entempo_engine.models.relational.candidates import ranges
from entempo_engine.models.relational.study import Part
from entempo_engine.numerics.arrays import Flags, Floats, Ids

# While counts fade, a wait is cut where it has lasted so many half-lives.
_CUTS = np.array([1.0, 2, 4, 6, 8, 12, 16, 24, 40])
# Pieces up to so many half-lives long get 1, 2 and 3 Gauss-Legendre nodes, and longer ones 4.
_WIDTHS = np.array([0.002, 0.1, 0.4])
_RULES = [np.polynomial.legendre.leggauss(order) for order in range(1, len(_WIDTHS) + 2)]
_NODES, _NODE_WEIGHTS = (np.concatenate(column) for column in zip(*_RULES, strict=True))


@dataclass(frozen=True, eq=False)
class Moments:
    """`weight` is the number of events at a moment or, for exact timing, the time it stands for."""

    time: Floats
    seen: Ids
    weight: Floats
    new_on_calendar: Flags

    @classmethod
    def of_events(cls, part: Part, calendar: Calendar | None) -> "Moments":
        seen, count = np.unique(part.study.earlier[part.positions], return_counts=True)
        time = part.study.events.time[seen]
        return cls(time, seen, count.astype(float), _turns(time, calendar))

    @classmethod
    def of_waits(cls, part: Part, calendar: Calendar | None, half_life: float | None) -> "Moments":
        """Nodes for the integral of the rate over the watched time, which is smooth in pieces."""
        study = part.study
        times = study.events.time
        pauses = np.append(study.periods.stops, study.periods.resumes) + study.start
        cuts = [np.array([part.start, part.end]), times, pauses, study.at_risk.changes]
        if calendar is not None:
            cuts.append(calendar.edges(part.start, part.end))
        if half_life:
            watched = study.watched(times)
            waits = np.diff(watched, append=study.watched(study.end)) / half_life
            cuts += [study.when(watched[waits > cut] + cut * half_life) for cut in _CUTS]
        edges = np.unique(np.concatenate(cuts).clip(part.start, part.end))
        exposure = np.diff(study.watched(edges))
        start, length = edges[:-1][exposure > 0], exposure[exposure > 0]
        order = 1 + np.searchsorted(_WIDTHS, length / (half_life or np.inf))
        node = ranges(order * (order - 1) // 2, order)
        start, length = np.repeat(start, order), np.repeat(length, order)
        time = start + length * (1 + _NODES[node]) / 2
        seen = np.searchsorted(times, start, "right").astype(np.int32)
        return cls(time, seen, length * _NODE_WEIGHTS[node] / 2, _turns(time, calendar))


def _turns(time: Floats, calendar: Calendar | None) -> Flags:
    number = np.zeros(len(time)) if calendar is None else calendar.number(time)
    return np.diff(number, prepend=number[:1]) != 0
