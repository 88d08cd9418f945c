"""Delays to the first follow-up of each motif, and the rates that follow from them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.lengths import Length
from entempo_engine.events.motif_names import CHAIN, REVERSE_CHAIN, motif_names, possible_motifs
from entempo_engine.events.periods import Periods
from entempo_engine.events.sample import Sample
from entempo_engine.motifs.kernels import nothing_upcoming, numbered_pairs, scan_backward
from entempo_engine.numerics.arrays import Flags, Floats, Ids
from entempo_engine.progress import SILENT, Progress

_PIECE = 2**16  # events; their delays are still in the cache when they are counted


def motif_delays(events: Events | Sample, progress: Progress = SILENT) -> Floats:
    """`delays[event, motif]` to the first strictly later follow-up, or infinity if none is seen."""
    sample = Sample.of(events)
    delays = np.empty((len(sample), len(motif_names(sample.directed))))
    for first, piece in delay_pieces(sample, progress):
        delays[first : first + len(piece)] = piece
    return delays


def motif_rates(
    events: Events | Sample, delta: Length, progress: Progress = SILENT
) -> dict[str, float | None]:
    """Each motif's share of events with a follow-up within delta, inclusive.

    An event is eligible if delta fits between it and the end of its period, and with none the
    rates are None. Motifs that cannot occur are left out.

    >>> events = Events.from_arrays(list("abab"), list("baba"), [0, 1, 5, 20])
    >>> motif_rates(events, delta=2)["reciprocity"]
    0.3333333333333333
    """
    sample, delta = Sample.of(events), events.clock.length(delta)
    names = motif_names(sample.directed)
    eligible, followed = 0, np.zeros(len(names), np.int64)
    for first, piece in delay_pieces(sample, progress):
        fits = room_after(sample, sample.time[first : first + len(piece)]) > delta
        eligible += int(fits.sum())
        followed += (piece[fits] - sample.slack <= delta).sum(axis=0)
    return {
        names[motif]: int(followed[motif]) / eligible if eligible else None
        for motif in possible_motifs(sample.possible)
    }


def completes_motif(events: Events | Sample, delta: Length, progress: Progress = SILENT) -> Flags:
    """`flags[event, motif]`: it follows, within delta, any earlier event in that relation."""
    sample, delta = Sample.of(events), events.clock.length(delta)
    source, target = sample.source[::-1].copy(), sample.target[::-1].copy()
    periods = Periods(-sample.periods.resumes[::-1], -sample.periods.stops[::-1])
    rewound = replace(
        sample, time=-sample.time[::-1], source=source, target=target, periods=periods
    )
    flags = (motif_delays(rewound, progress) - sample.slack <= delta)[::-1].copy()
    if sample.directed:
        # Seen from its second event, a chain is a reverse chain. The others look the same.
        flags[:, [CHAIN, REVERSE_CHAIN]] = flags[:, [REVERSE_CHAIN, CHAIN]]
    return flags


def room_after(sample: Sample, time: Floats) -> Floats:
    """A hair more than the time for which anybody went on watching after each of these times."""
    return np.minimum(period_ends(sample, time), sample.end) - time + sample.slack


def period_ends(sample: Sample, time: Floats) -> Floats | float:
    periods = sample.periods
    return np.inf if periods.continuous else periods.ends[periods.number(time)]


def delay_pieces(
    sample: Sample, progress: Progress, pairs: tuple[Ids, int] | None = None
) -> Iterator[tuple[int, Floats]]:
    """(first event, delays) of pieces from the last to the first. Each overwrites the previous.

    No follow-up is seen across a pause, since an earlier one may have come during it.
    """
    pair, n_pairs = pairs or numbered_pairs(sample)
    next_of_pair = np.full(2 * n_pairs, np.inf)
    upcoming = nothing_upcoming(sample.n_nodes)
    state = sample.time, sample.source, sample.target, pair, next_of_pair, upcoming
    delays = np.empty((min(len(sample), _PIECE), len(motif_names(sample.directed))))
    unseen = len(sample) - 1
    for first in reversed(range(0, len(sample), _PIECE)):
        progress.check()
        piece = delays[: len(sample) - first]
        unseen = scan_backward(*state, unseen, first, piece)
        if not sample.periods.continuous:
            time = sample.time[first : first + len(piece)]
            piece[piece > (period_ends(sample, time) - time)[:, None]] = np.inf
        yield first, piece
