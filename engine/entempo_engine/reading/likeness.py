"""Whether what a piece adds looks like its log, or like a file that was written another way.

Only new events are judged, so an export may repeat any oddity that the log has already.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events.clock import UNITS_PER_SECOND
from entempo_engine.numerics.arrays import Flags, Floats
from entempo_engine.reading import appending
from entempo_engine.reading.log import Log
from entempo_engine.reading.rows import shown
from entempo_engine.reading.times.dates import DAY
from entempo_engine.reading.times.decimals import ONE
from entempo_engine.reading.times.instants import UNIX_SECONDS, unix_unit
from entempo_engine.reporting.report import Notice

_YEAR = 365 * DAY
_SERIAL_1970 = 25_569  # a spreadsheet's number for 1 January 1970
_STRAYS = 0.02  # of a piece's times may lie anywhere, as in an upload
_MISREAD = 0.3  # of the rows
_SEVERAL, _ENOUGH = 3, 10  # events
_OTHER_PACE = 30  # times as fast, or as slow
_FAR = 100  # spans of the log
_SAMPLE = 100_000


@dataclass(frozen=True)
class _Stretch:
    """Where nearly all of a log's times lie, and how many distinct ones there are."""

    start: float
    end: float
    instants: int

    @classmethod
    def of(cls, logs: Sequence[Log]) -> "_Stretch":
        step = sum(map(appending.size, logs)) // _SAMPLE + 1
        some = [_times(appending.rows(log, slice(None, None, step))) for log in logs]
        times = np.sort(np.concatenate(some))
        strays = int(_STRAYS * len(times))
        return cls(times[strays], times[-1 - strays], step * len(np.unique(times)))

    @property
    def span(self) -> float:
        return self.end - self.start

    def within(self, times: Floats, margin: float) -> Flags:
        return (self.start - margin <= times) & (times <= self.end + margin)


def check_likeness(
    logs: Sequence[Log], piece: Log, added: Log, report: Mapping[str, Any], width: int
) -> None:
    """Raises with the cause. `report` is the log's, and `width` the piece's number of columns."""
    stretch, times = _Stretch.of(logs), _times(added)
    if report["time_format"] == "number":
        _check_columns(logs, added, times, stretch, report, width)
    if report["time_unit"] and _is_unix(stretch, report):
        _check_calendar(times, stretch, report)
    elif report["time_format"] == "number":
        _check_scale(times, stretch)
        _check_no_calendar(times, stretch)
    if report["directed"] and appending.size(piece) >= _ENOUGH:
        _check_direction(logs, piece, added)


def stranger_notices(nodes: set[str], piece: Log) -> Iterator[Notice]:
    if appending.size(piece) >= _ENOUGH and nodes.isdisjoint(piece.labels):
        yield Notice(
            "no_known_node",
            f"None of this file's nodes, such as {shown(piece.labels[piece.source[0]])!r}, is "
            f"among the earlier ones, such as {shown(min(nodes))!r}. If it is the wrong file, or "
            "spells its ids otherwise, revert to the version before.",
        )


def _check_columns(
    logs: Sequence[Log],
    added: Log,
    times: Floats,
    stretch: _Stretch,
    report: Mapping[str, Any],
    width: int,
) -> None:
    """Without a header, nothing else shows that the columns have changed places."""
    known = {label for log in logs for label in log.labels}
    ids = _numbers(known)
    low, high = (np.nanmin(ids), np.nanmax(ids)) if np.isfinite(ids).any() else (np.inf, -np.inf)
    room = max(high - low, 0) + _ENOUGH

    def like_ids(values: Floats) -> Flags:
        return (low - room <= values) & (values <= high + room)

    unix = bool(report["time_unit"]) and _is_unix(stretch, report)
    margin = max(10 * stretch.span, _YEAR * UNITS_PER_SECOND[report["time_unit"]] if unix else 0)
    numbers = _numbers(added.labels)
    like_times = stretch.within(numbers, margin) & ~like_ids(numbers)
    displaced = like_ids(times) | unix | (low > high)
    for role, ends in (("source", added.source), ("target", added.target)):
        if (swapped := like_times[ends] & displaced).mean() >= _MISREAD:
            k = swapped.argmax()
            raise _unlike(
                f"This file's columns seem to be in another order: it has {role}s such as "
                f"{added.labels[ends[k]]}, which looks like a time, at times such as "
                f"{times[k]:.15g}. Name its columns with source, target and time"
            )
    usual = len(report["all_columns"])
    if width != usual and not report["header"] and np.median(times) < stretch.start:
        raise _unlike(
            f"This file has {width} columns and the first had {usual}, and its times, such as "
            f"{times[0]:.15g}, come before the dataset's. Name its columns with source, target "
            "and time"
        )


def _is_unix(stretch: _Stretch, report: Mapping[str, Any]) -> bool:
    seen = unix_unit(np.array([stretch.start, stretch.end]))
    return (
        report["time_format"] not in ("number", "clock", "minutes") or seen == report["time_unit"]
    )


def _check_calendar(times: Floats, stretch: _Stretch, report: Mapping[str, Any]) -> None:
    unit = report["time_unit"]
    per_second, numbers = UNITS_PER_SECOND[unit], report["time_format"] == "number"
    year, (low, high) = _YEAR * per_second, (bound * per_second for bound in UNIX_SECONDS)
    margin = 5 * year if numbers else max(30 * year, 10 * stretch.span)
    odd = times[((times < low) | (times > high)) & ~stretch.within(times, margin)]
    meant = {f"{name} since 1970": odd * per_second / n for name, n in UNITS_PER_SECOND.items()}
    meant["a spreadsheet's days"] = (odd - _SERIAL_1970) * DAY * per_second
    meant["days since 1970"] = odd * DAY * per_second
    for name, converted in meant.items() if numbers else ():
        if (fits := stretch.within(converted, max(10 * year, stretch.span))).any():
            raise _unlike(
                f"{fits.sum():,} of this file's times, such as {odd[fits][0]:.15g}, seem to count "
                f"{name}, and the dataset's count {unit}. Write them as the first file does",
                "other_time_unit",
            )
    if len(odd) > _STRAYS * len(times):
        raise _unlike(
            f"{len(odd):,} of this file's times lie far from the dataset's, such as one in the "
            f"year {1970 + odd[0] / per_second // (365.2425 * DAY):.0f}. Check its time column"
        )


def _check_scale(times: Floats, stretch: _Stretch) -> None:
    """Plain numbers have no calendar, so only their place and their pace can show another unit."""
    far = ~stretch.within(times, _FAR * stretch.span)
    if stretch.instants < _ENOUGH:
        return
    pace = stretch.span / stretch.instants
    margin = 3 * stretch.span + times[~far].max(initial=stretch.end) - stretch.end
    for factor in (1e3, 1e6, 1e9, 1e-3, 1e-6, 1e-9):
        odd = np.unique(times[stretch.within(times / factor, margin) & (far | (factor < 1))])
        if len(odd) < (_SEVERAL if factor > 1 or far.all() else _ENOUGH):
            continue
        # After a true pause, events would come at about their old pace.
        ratio = float(np.ptp(odd)) / (len(odd) - 1) / pace
        wrong = ratio > _OTHER_PACE if factor > 1 else ratio < 1 / _OTHER_PACE
        if wrong and np.median(odd) / factor >= stretch.start:
            how = f"{max(factor, 1 / factor):,.0f} times too {'large' if factor > 1 else 'small'}"
            raise _unlike(
                f"{len(odd):,} of this file's times, such as {odd[0]:.15g}, seem to be {how}, as "
                "in another unit. Write them as the first file does",
                "other_time_unit",
            )


def _check_no_calendar(times: Floats, stretch: _Stretch) -> None:
    far = times[times > 10 * max(abs(stretch.end), stretch.span)]
    if unit := unix_unit(far):
        raise _unlike(
            f"{len(far):,} of this file's times, such as {far[0]:.15g}, seem to count {unit} since "
            "1970, and the dataset's do not. Write them as the first file does",
            "other_time_unit",
        )


def _check_direction(logs: Sequence[Log], piece: Log, added: Log) -> None:
    if appending.size(added) < appending.size(piece):
        return
    early = np.flatnonzero(piece.whole <= max(log.whole.max() for log in logs))
    if len(early) < _ENOUGH:
        return
    some = appending.rows(piece, early)
    turned = replace(some, source=some.target, target=some.source)
    known = len(early) - appending.size(appending.new_events(logs, turned, True))
    if known >= 0.9 * len(early):
        raise _unlike(
            f"The dataset has {known:,} of this file's events in the other direction and none in "
            "this one, so the columns seem to be swapped. Name them with source and target"
        )


def _times(log: Log) -> Floats:
    return log.whole + log.fraction / ONE


def _numbers(labels: Any) -> Floats:
    """NaN for an id that is no plain number."""
    return np.array(
        [float(x) if len(x) < 40 and x.replace(".", "", 1).isdecimal() else np.nan for x in labels]
    )


def _unlike(cause: str, code: str = "unlike_dataset") -> InputError:
    return InputError(code, f"{cause}, or set accept_unlike=true if it is right as it is.")
