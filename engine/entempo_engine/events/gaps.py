"""Spots gaps that stretch the observed time, and so distort every rate."""

from collections.abc import Iterator

import numpy as np

from entempo_engine.events import Events
from entempo_engine.reporting.report import Notice

_SILENT_SHARE = 0.2
_STRAY_SHARE = 0.01


def gap_notices(events: Events) -> Iterator[Notice]:
    """A few events far from the rest, or else the longest silence, if it is much of the span."""
    time = events.in_observed_time.time
    gaps = np.diff(time)
    instants = np.count_nonzero(gaps) + 1
    if instants < 4:
        return

    def instant(event: int) -> str:
        return events.clock.text(events.time[event])

    few = max(int(_STRAY_SHARE * len(events)), 1)
    core = time[-1 - few] - time[few]
    # Among few events, long gaps are common, so they must be longer to stand out.
    far = gaps > core * max(1.0, 1000 / instants**2)
    early, late = np.flatnonzero(far[:few]), np.flatnonzero(far[-few:])
    first = int(early[-1]) + 1 if len(early) and core else 0
    last = len(gaps) - few + int(late[0]) if len(late) and core else len(gaps)
    for count, stray, bound, edge in (
        (first, 0, "start", first),
        (len(gaps) - last, -1, "end", last),
    ):
        if count:
            yield Notice(
                "stray_times",
                f"{count:,} of the events lie far from all the others, as far as {instant(stray)}. "
                f"They stretch the window and distort every rate; a subset with {bound}="
                f"{instant(edge)} leaves them out.",
            )
    at = first + int(gaps[first:last].argmax())
    share = gaps[at] / (time[last] - time[first])
    if share > max(_SILENT_SHARE, 3 * np.log(instants) / instants):
        yield Notice(
            "long_silence",
            f"Nothing happens between {instant(at)} and {instant(at + 1)}, which is "
            f"{share:.0%} of the span. If recording stopped, the models will take the pause for "
            "behaviour: give a subset its periods, or a max_silence.",
        )
