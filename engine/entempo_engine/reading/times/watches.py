"""Rows that mark the start and the end of watching become observation periods."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from entempo_engine.reading.names import START, STOP
from entempo_engine.reading.times.decimals import ONE
from entempo_engine.reading.times.instants import Times, exact


def watches(
    marks: np.ndarray, times: Times, earlier: Sequence[dict[str, Any]]
) -> tuple[list[dict[str, Any]], float]:
    """The periods, earlier pieces' too, and the share of the rows that lie outside all marks.

    The rows are cut before each start and after each stop, so a watch that lacks one of its marks
    ends at a row. A row outside all marks is a period of its own, which has no length.
    """
    known = [
        (*divmod(int(Decimal(watch[side]).scaleb(18)), ONE), mark * watch["marked"][mark - 1])
        for watch in earlier
        if "marked" in watch
        for side, mark in (("start", START), ("end", STOP))
    ]
    own = np.array([times.whole, times.fraction, marks])
    rows = np.hstack([own, np.array(known, np.int64).reshape(-1, 3).T])
    rows = rows[:, np.lexsort((-rows[2] % 3, rows[1], rows[0]))]  # at one time: rows, stops, starts
    whole, fraction, marks = rows[:, np.append(True, np.diff(rows).any(axis=0))]
    watch = np.cumsum((marks == START) | np.append(False, marks[:-1] == STOP))
    outside = np.bincount(watch, marks)[watch] == 0
    later = np.append(True, (np.diff(whole) != 0) | (np.diff(fraction) != 0))
    firsts = np.flatnonzero(np.append(True, np.diff(watch) != 0) | (outside & later))
    periods = [
        {
            "name": str(number),
            "start": f"{exact(whole[first], fraction[first]):f}",
            "end": f"{exact(whole[last], fraction[last]):f}",
            "shift": 0,
            "marked": [bool(marks[first] == START), bool(marks[last] == STOP)],
        }
        for number, first, last in zip(
            range(1, 10_002), firsts, [*firsts[1:] - 1, -1], strict=False
        )
    ]
    return periods, float(outside.mean())
