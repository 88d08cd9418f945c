"""Spots undirected data that was uploaded as directed."""

import numpy as np

from entempo_engine.events import Events
from entempo_engine.numerics.grouping import NOBODY, Pairs
from entempo_engine.reporting.report import Notice

_LARGE_EVENTS = 1000
_EVENTS_PER_PAIR = 10  # enough in a smaller file: busy pairs would have turned round by then
_LARGE_PAIRS = 20  # few enough that a subset of seven nodes is still judged
_ALMOST_NONE = 0.02
_SAMPLED_PAIRS = 20_000


def direction_notices(events: Events) -> tuple[Notice, ...]:
    if not events.directed or events.possible.bipartite or len(events.pairs) < _LARGE_PAIRS:
        return ()
    if len(events) < min(_LARGE_EVENTS, _EVENTS_PER_PAIR * len(events.pairs)):
        return ()
    if _mutual_share(events.pairs) > _ALMOST_NONE:
        return _mirror_notices(events)
    if not (events.out_strength * events.in_strength).any():
        return ()  # two kinds of node, more likely
    mutual = int((events.pairs.reverse >= 0).sum())
    message = (
        f"Only {mutual:,} of {len(events.pairs):,} pairs occur in both directions. If these are "
        "contacts with no sender, read the file again with directed=false; otherwise replies, "
        "reciprocity and all other motifs but repetition only reflect the order in which each "
        "pair was written. If sources and targets are two kinds of node, set bipartite=true."
    )
    return (Notice("looks_undirected", message),)


def _mutual_share(pairs: Pairs) -> float:
    """Of all pairs or, since every upload waits for this, of an even sample of them."""
    some = slice(None, None, len(pairs) // _SAMPLED_PAIRS + 1)
    return float(np.mean(pairs.find(pairs.target[some], pairs.source[some]) != NOBODY))


def _mirror_notices(events: Events) -> tuple[Notice, ...]:
    """Some files list each contact once from either side, so that every other event is tied."""
    if np.count_nonzero(events.time[1:] == events.time[:-1]) < (0.5 - _ALMOST_NONE) * len(events):
        return ()
    pairs = events.pairs
    timeline = np.bincount(pairs.of_event, events.time), pairs.count
    mirrored = (pairs.reverse >= 0) & np.all([each == each[pairs.reverse] for each in timeline], 0)
    if pairs.count[~mirrored].sum() > _ALMOST_NONE * len(events):
        return ()
    message = (
        "Events occur in both directions at the same instants. If these are contacts with no "
        "sender, read the file again with directed=false, and count each once with a subset's "
        "drop_duplicates; otherwise every repeat also counts as a reply."
    )
    return (Notice("looks_undirected", message),)
