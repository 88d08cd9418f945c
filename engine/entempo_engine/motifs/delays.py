"""Delays to the first follow-up of each motif, and the rates that follow from them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from entempo_engine.events import Events
from entempo_engine.events.lengths import Length
from entempo_engine.events.motif_names import CHAIN, REVERSE_CHAIN, motif_names
from entempo_engine.events.sample import Sample
from entempo_engine.motifs.kernels import nothing_upcoming, number_pairs, scan_backward
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids
from entempo_engine.progress import SILENT, Progress

_PIECE = 2**16  # events; their delays are still in the cache when they are counted


def motif_delays(events: Events | Sample, progress: Progress = SILENT) -> Floats:
    """`delays[event, motif]` to the first strictly later follow-up, or infinity if none comes."""
    sample = Sample.of(events)
    delays = np.empty((len(sample), len(motif_names(sample.directed))))
    for first, piece in delay_pieces(sample, progress):
        delays[first : first + len(piece)] = piece
    return delays


def motif_rates(
    events: Events | Sample, delta: Length, progress: Progress = SILENT
) -> dict[str, float | None]:
    """Each motif's share of events with a follow-up within delta, inclusive.

    Only events at least delta before the end are eligible, and with none the rates are None.

    >>> events = Events.from_arrays(list("abab"), list("baba"), [0, 1, 5, 20])
    >>> motif_rates(events, delta=2)["reciprocity"]
    0.3333333333333333
    """
    sample, delta = Sample.of(events), events.clock.length(delta)
    names = motif_names(sample.directed)
    eligible = int(count_eligible(sample, delta))
    followed = np.zeros(len(names), np.int64)
    for first, piece in delay_pieces(sample, progress):
        followed += (piece[: max(eligible - first, 0)] - sample.slack <= delta).sum(axis=0)
    return {
        name: int(count) / eligible if eligible else None
        for name, count in zip(names, followed, strict=True)
    }


def completes_motif(events: Events | Sample, delta: Length, progress: Progress = SILENT) -> Flags:
    """`flags[event, motif]`: it follows, within delta, any earlier event in that relation."""
    sample, delta = Sample.of(events), events.clock.length(delta)
    source, target = sample.source[::-1].copy(), sample.target[::-1].copy()
    rewound = replace(sample, time=-sample.time[::-1], source=source, target=target)
    flags = (motif_delays(rewound, progress) - sample.slack <= delta)[::-1].copy()
    if sample.directed:
        # Seen from its second event, a chain is a reverse chain. The others look the same.
        flags[:, [CHAIN, REVERSE_CHAIN]] = flags[:, [REVERSE_CHAIN, CHAIN]]
    return flags


def count_eligible(sample: Sample, deltas: ArrayLike) -> Counts:
    """How many of the earliest events have t + delta <= the end."""
    return np.searchsorted(sample.time, sample.end + sample.slack - np.asarray(deltas), "right")


def delay_pieces(sample: Sample, progress: Progress) -> Iterator[tuple[int, Floats]]:
    """(first event, delays) of pieces from the last to the first. Each overwrites the previous."""
    pair, n_pairs = _pair_numbers(sample)
    next_of_pair = np.full(2 * n_pairs, np.inf)
    upcoming = nothing_upcoming(sample.n_nodes)
    state = sample.time, sample.source, sample.target, pair, next_of_pair, upcoming
    delays = np.empty((min(len(sample), _PIECE), len(motif_names(sample.directed))))
    unseen = len(sample) - 1
    for first in reversed(range(0, len(sample), _PIECE)):
        progress.check()
        piece = delays[: len(sample) - first]
        unseen = scan_backward(*state, unseen, first, piece)
        yield first, piece


def _pair_numbers(sample: Sample) -> tuple[Ids, int]:
    scratch, pair = np.empty_like(sample.source), np.empty_like(sample.source)
    return pair, number_pairs(sample.source, sample.target, sample.n_nodes, scratch, pair)
