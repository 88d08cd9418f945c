"""Sessions become observation periods, one after another if each has a clock of its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.numerics.arrays import Counts
from entempo_engine.reading.options import choice, undecided
from entempo_engine.reading.times.dates import DAY
from entempo_engine.reading.times.decimals import ONE
from entempo_engine.reading.times.instants import Times, exact

_AMPLE_ROWS = 20  # in a session, so that little of it lies outside its first and last row
_FEW_OVERLAP = 0.2


@dataclass
class Sessions:
    """Row k is of the session names[codes[k]]. `shared` says that all are on one clock for sure."""

    names: list[str]
    codes: Counts
    times: Times
    shared: bool

    def __post_init__(self) -> None:
        elapsed = (self.times.whole - self.times.whole.min()) + self.times.fraction / ONE
        order = np.lexsort((elapsed, self.codes))
        opens = np.flatnonzero(np.diff(self.codes[order], prepend=-1))
        self._rows = order[opens], order[np.append(opens[1:], len(order)) - 1]
        self._first, self._last = (elapsed[rows] for rows in self._rows)

    def are_periods(self, column: str, times_of_day: bool) -> bool:
        """Whether a column that is only named like sessions holds them. Raises if it may."""
        count, rows = len(self._first), len(self.codes)
        watched, pauses = (self._last - self._first).sum(), _pauses(self._first, self._last)
        if count == 1 or not watched:
            return count == 1
        if (pauses >= 0).all() or (self.shared and (pauses < 0).mean() <= _FEW_OVERLAP):
            paused = rows >= 2 * count and np.median(pauses) > 4 * watched / (rows - count)
            return rows >= _AMPLE_ROWS * count or bool(paused)
        if self.shared:
            return False  # at the same time, as the sessions of a web site's visitors are
        middle = np.median((self._first + self._last) / 2)
        restart = ((self._first <= middle) & (middle <= self._last)).mean() > 0.5
        in_runs = np.count_nonzero(np.diff(self.codes)) + 1 == count
        from_zero = times_of_day or self.times.whole.min() <= (self._last - self._first).max()
        if restart != in_runs or (in_runs and not from_zero):
            ways = [
                choice("one session after another", session=column),
                choice("one clock", session="none"),
            ]
            question = f"The sessions under {column} overlap, so each may have its own clock."
            raise undecided("ambiguous_session", question, ways)
        return in_runs

    def laid_out(
        self, earlier: Sequence[dict[str, Any]], times_of_day: bool
    ) -> tuple[list[dict[str, Any]], Counts]:
        """Each session's name, start, end and shift, earlier pieces' too; and each row's shift."""
        spans = {
            s["name"]: (Decimal(s["start"]) - s["shift"], Decimal(s["end"]) - s["shift"])
            for s in earlier
        }
        for rows in zip(*self._rows, strict=True):
            name = self.names[self.codes[rows[0]]]
            own = [exact(self.times.whole[row], self.times.fraction[row]) for row in rows]
            known = [*own, *spans.get(name, ())]
            spans[name] = min(known), max(known)
        shifts = {s["name"]: s["shift"] for s in earlier}
        overlap = (_pauses(*np.array(list(spans.values()), float).T) < 0).any()
        if not self.shared and (overlap or any(shifts.values())):
            _one_after_another(spans, shifts, times_of_day)
        sessions = [
            {"name": name, "start": f"{a + shift:f}", "end": f"{b + shift:f}", "shift": shift}
            for name, (a, b) in spans.items()
            for shift in [shifts.get(name, 0)]
        ]
        return sessions, np.array([shifts.get(name, 0) for name in self.names])[self.codes]


def _pauses(first: np.ndarray, last: np.ndarray) -> np.ndarray:
    order = np.argsort(first)
    return first[order][1:] - np.maximum.accumulate(last[order])[:-1]


def _one_after_another(
    spans: dict[str, tuple[Decimal, Decimal]], shifts: dict[str, int], times_of_day: bool
) -> None:
    """Each new session is moved by a round number, and a stopwatch's opens at its 0."""
    stopwatch = min(start for start, _ in spans.values()) <= max(b - a for a, b in spans.values())
    reached, length = None, Decimal(0)
    for name, (start, end) in spans.items():
        if stopwatch and not times_of_day:
            spans[name] = (start := min(start, Decimal(0))), end
        if name not in shifts and reached is not None:
            step = DAY if times_of_day else 10 ** max(length.adjusted(), 0)
            shifts[name] = (math.floor((reached + length / 10 - start) / step) + 1) * step
        shift = shifts.setdefault(name, 0)
        if (reached is not None and start + shift < reached) or end + shift > 2**62:
            raise InputError(
                "overlapping_sessions",
                "The sessions cannot be put one after another: one runs into the next, which is "
                "in place already, or their times are too large. Upload all of them in one file.",
            )
        reached, length = end + shift, end - start
