"""A log's own times, with pairs that have nothing to do with them or that follow a planted rule."""

import numpy as np

from entempo_engine.events import Events


def independent_pairs(events, seed, planted=None, share=0.1):
    """Pairs are drawn from the log's own. A share of events then follow the latest earlier one."""
    rng = np.random.default_rng(seed)
    drawn = rng.integers(len(events), size=len(events))
    source, target = events.source[drawn], events.target[drawn]
    previous = np.searchsorted(events.time, events.time) - 1
    for k in np.flatnonzero((rng.random(len(events)) < share) & (previous >= 0) & bool(planted)):
        i, j = source[previous[k]], target[previous[k]]
        follow_ups = {"repetition": (i, j), "reciprocity": (j, i), "broadcast": (i, target[k])}
        source[k], target[k] = follow_ups[planted]
    return Events.from_codes(
        source, target, events.time, events.labels, events.clock, events.directed
    )


def verdicts(report):
    """The motifs of either table that are called over- or under-represented."""
    rows = report.tables["rates"].to_pylist() + report.tables["three_events"].to_pylist()
    return [row["motif"] for row in rows if row["over_represented"] or row["under_represented"]]


def conversations(events, seed, share=0.3, audience=0.0, chains=0.0):
    """A share of the log's instants repeat or answer an event of the one before.

    The others draw a pair from the log's own. `audience` is the share of those that write to up to
    three more people at once. A share `chains` of all instants pass the previous event on.
    """
    rng = np.random.default_rng(seed)
    order, starts = events.by_sender

    def receiver(sender):
        own = order[starts[sender] : starts[sender + 1]]
        return events.target[rng.choice(own) if len(own) else rng.integers(len(events))]

    rows, before, now = [], [], []
    instants = np.unique(events.time) if audience else events.time
    for k, (time, draw) in enumerate(zip(instants, rng.random(len(instants)), strict=True)):
        if k and time > instants[k - 1]:
            before, now = now, []
        if before and draw < share + chains:
            i, j = before[rng.integers(len(before))]
            pairs = [
                (j, receiver(j)) if draw < chains else (i, j) if rng.random() < 0.4 else (j, i)
            ]
        else:
            drawn = rng.integers(len(events))
            i, more = events.source[drawn], rng.integers(1, 4) * (rng.random() < audience)
            pairs = [(i, j) for j in sorted({events.target[drawn], *map(receiver, [i] * more)})]
        now += pairs
        rows += [(i, j, time) for i, j in pairs]
    source, target, time = map(np.array, zip(*rows, strict=True))
    return Events.from_codes(source, target, time, events.labels, events.clock, events.directed)


def third_node_verdicts(report):
    one_pair = {"repetition", "reciprocity", "01 01 01", "01 01 10", "01 10 01", "01 10 10"}
    return [motif for motif in verdicts(report) if motif not in one_pair]
