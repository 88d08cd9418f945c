"""Logs in many spellings, whole and in pieces."""

from datetime import datetime, timedelta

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
