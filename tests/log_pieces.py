"""Logs in many spellings, whole and in pieces."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np


def on_day(pattern):
    return lambda tick: (datetime(2024, 1, 13) + timedelta(minutes=97 * tick)).strftime(pattern)


# The header, how a row is written, and the reading options.
STYLES = {
    "whole": ("", lambda i, j, t: f"n{i} n{j} {1000 + 7 * t}", {}),
    "negative": ("u,v,t", lambda i, j, t: f"{i},{j},{(t - 200) / 10}", {}),
    "17 digits": ("from,to,time", lambda i, j, t: f"{i},{j},{t**1.5 / 7:.17g}", {}),
    "nanoseconds": (
        "from,to,ts",
        lambda i, j, t: f"{i},{j},{17 * 10**17 + t**2 * (10**12 + 1)}",
        {},
    ),
    "microseconds": ("from,to,ts", lambda i, j, t: f"{i},{j},{1.7e9 + t * 977.123457:.6f}", {}),
    "two-mode": ("user,item,time", lambda i, j, t: f"{i},{j},{t}", {}),
    "sessions": (
        "from,to,time,session",
        lambda i, j, t: f"{i},{j},{1.7e9 + 60 * t:.0f},s{t // 150}",
        {"session": "session"},
    ),
    "counts": (
        "from,to,time,count",
        lambda i, j, t: f"{i},{j},{t},{1 + t % 3}",
        {"count": "count"},
    ),
    "where": (
        "from,to,time,kind",
        lambda i, j, t: f"{i},{j},{t},k{t % 2}",
        {"where": ["kind:eq:k1"]},
    ),
    "undirected": ("i\tj\ttime", lambda i, j, t: f"{i}\t{j}\t{t}", {"directed": False}),
    "day first": (
        "Date;From;To",
        lambda i, j, t: f"{on_day('%d/%m/%Y %H:%M')(t)};p{i};p{j}",
        {"time_zone": "Asia/Kolkata", "time_format": "day_first"},
    ),
    "recipients": (
        "from,to,date",
        lambda i, j, t: f"p{i},p{j};q{j % 3},{on_day('%FT%T')(t)}",
        {"recipient_separator": "semicolon"},
    ),
}


def clock_change(seed, newest_first=False):
    """A night on which Berlin's clocks go back, and its exports in turn. The last is the whole log.

    Sensors report on a beat, so that their two passes read the same. People meet at any minute.
    """
    rng = np.random.default_rng(seed)
    if seed % 2:
        minutes = np.arange(0, 300, rng.choice([5, 10, 20]))
        pairs = np.tile([0, 1], (len(minutes), 1))
    else:
        minutes = np.sort(rng.integers(300, size=rng.choice([60, 200])))
        pairs = np.array([rng.choice(4, 2, replace=False) for _ in minutes])
    midnight, zone = 1_698_530_400, ZoneInfo("Europe/Berlin")

    def file(start, end):
        lines = [
            f"n{i},n{j},{datetime.fromtimestamp(midnight + 60 * t, zone):%F %R}"
            for (i, j), t in zip(pairs.tolist(), minutes.tolist(), strict=True)
            if start <= t < end
        ]
        return "\n".join(["from,to,time", *lines[:: -1 if newest_first else 1]]).encode()

    every, overlap = rng.choice([20, 30]), rng.choice([0, 0, 10, 300])
    ends = range(100, 330, every)
    return [file(0, 100), *(file(end - overlap, end + every) for end in ends), file(0, 300)]


def log_and_pieces(style, seed):
    """Ties and duplicates, cut between instants into overlapping, repeated and shuffled pieces."""
    rng = np.random.default_rng(seed)
    header, write, _ = STYLES[style]
    ticks = np.sort(rng.integers(400, size=250))
    source = rng.integers(4 + ticks // 30)
    events = np.column_stack([source, source + rng.integers(1, 4, size=250), ticks])
    events = np.repeat(events, rng.choice([1, 1, 1, 2, 3], size=250), axis=0)
    turned = rng.random(len(events)) < 0.4
    events[turned, :2] = events[turned, 1::-1]

    def file(kept):
        lines = [write(*row) for row in rng.permutation(kept).tolist()]
        return "\n".join([header] * bool(header) + lines).encode()

    cuts = [0, *np.sort(rng.choice(np.unique(ticks)[1:], 5, replace=False)), 400]
    spans = [(cuts[k] - rng.choice([0, 0, 30]), cuts[k + 1]) for k in range(6)]
    spans += [spans[rng.integers(6)], (ticks[7], ticks[7] + 1)]
    pieces = [events[(start <= events[:, 2]) & (events[:, 2] < end)] for start, end in spans]
    first = max(range(6), key=lambda k: len(pieces[k]))
    later = [pieces[k] for k in rng.permutation(len(pieces)) if k != first]
    return file(events), [file(piece) for piece in (pieces[first], *later)]
