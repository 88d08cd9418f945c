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
