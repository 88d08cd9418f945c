"""Silences so long that nobody can have been recording: after stray dates, or amid a log."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from entempo_engine.events import Events, most_strays
from entempo_engine.events.periods import ALWAYS, Periods
from entempo_engine.numerics.arrays import Counts, Flags, Floats
from entempo_engine.reporting.report import Notice

_SILENT_SHARE = 0.2
_MOST_SILENCES = 64
_NAMED = 3


def long_silences(time: Floats) -> Counts:
    """The positions of the ascending times that such a silence follows."""
    gaps = np.diff(time)
    if np.count_nonzero(gaps) < 3:
        return np.zeros(0, np.int64)
    silent = _stray_gaps(time, gaps)
    gaps[silent] = 0.0
    span, instants, longest = gaps.sum(), np.count_nonzero(gaps) + 1, list[int]()
    # Each is judged by the time that is left without the longer ones.
    while len(longest) < _MOST_SILENCES and instants >= 4:
        length = gaps.max()
        if length <= span * max(_SILENT_SHARE, 3 * np.log(instants) / instants):
            break
        longest.append(int(gaps.argmax()))
        gaps[longest[-1]], span, instants = 0.0, span - length, instants - 1
    return np.union1d(silent, np.array(longest, np.int64))


def _stray_gaps(time: Floats, gaps: Floats) -> Counts:
    """Those that part a few events from the rest, or one stray from the next."""
    few = most_strays(len(time))
    if not (core := time[-1 - few] - time[few]):
        return np.zeros(0, np.int64)
    # Among few events, long gaps are common, so they must be longer to stand out.
    far = core * max(1.0, 1000 / (np.count_nonzero(gaps) + 1) ** 2)
    first = np.flatnonzero(gaps[:few] > far).max(initial=-1) + 1
    last = len(gaps) - few + np.flatnonzero(gaps[-few:] > far).min(initial=few)
    return np.flatnonzero(gaps > gaps[first:last].max(initial=0.0))


def pausing(events: Events, stops: Floats, resumes: Floats) -> Events:
    """With these silences as pauses."""
    if not len(stops):
        return events
    found = Periods(stops, resumes)
    return replace(events.watched(found), silences=events.silences.overlap(found))


def unpausing(events: Events, watched: Flags) -> Events:
    """With those of its `silences` as observed time again."""
    periods, silences = events.periods, events.silences
    kept = ~np.isin(periods.stops, silences.stops[watched])
    return replace(
        events,
        periods=Periods(periods.stops[kept], periods.resumes[kept]),
        silences=Periods(silences.stops[~watched], silences.resumes[~watched]),
    )


def with_silences_paused(events: Events) -> Events:
    after = long_silences(events.in_observed_time.time)
    return pausing(events, events.time[after], events.time[after + 1])


def gap_notices(events: Events) -> Iterator[Notice]:
    """The long silences that count as pauses, and any that do not."""
    yield from _notices(events, 'counts as a pause, unless `max_silence` is "none"')
    yield from _notices(
        with_silences_paused(replace(events, silences=ALWAYS)),
        "counts as observed here, which distorts every rate if recording had stopped",
    )


def _notices(events: Events, treatment: str) -> Iterator[Notice]:
    text, (start, end), silences = events.clock.text, events.core, events.silences
    early, late = int(np.searchsorted(events.time, start)), len(events) - events.count_until(end)
    for count, stray, bound, edge in (early, 0.0, "start", start), (late, events.span, "end", end):
        if count:
            yield Notice(
                "stray_times",
                f"{count:,} of the events lie far from all the others, as far as {text(stray)}. "
                f"The time in between {treatment}. A subset with {bound}={text(edge)} leaves "
                "them out.",
            )
    inside = (silences.stops >= start) & (silences.resumes <= end)
    if count := int(inside.sum()):
        stops, resumes = silences.stops[inside], silences.resumes[inside]
        named = [f"{text(stops[k])} and {text(resumes[k])}" for k in range(min(count, _NAMED))]
        more = f", nor in {count - _NAMED} more silences" * (count > _NAMED)
        yield Notice(
            "long_silence",
            f"Nothing happens between {', nor between '.join(named)}{more}, which is "
            f"{(resumes - stops).sum() / (end - start):.0%} of the span. That time {treatment}.",
        )
