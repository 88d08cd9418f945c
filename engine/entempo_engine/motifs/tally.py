"""Everything that is measured on one sample, in bins that the data and all replicates share."""

import math
from dataclasses import dataclass

import numpy as np

from entempo_engine.events.motif_names import motif_names
from entempo_engine.events.sample import Sample
from entempo_engine.events.window import Window
from entempo_engine.motifs.delays import count_eligible, delay_pieces
from entempo_engine.motifs.kernels import count_by_node, count_octaves
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.progress import Progress
from entempo_engine.surrogates.moments import ratio

_TIME_BINS = 48
_SHORT_GAPS = 0.01  # the share of positive gaps that may lie below the first octave


@dataclass(frozen=True, eq=False)
class Bins:
    """`octaves` are upper ends that double, with delta at `at_delta`. The first bin starts at 0.

    `instants` cut the subset into bins of nearly equal length, and the split is one of them.
    """

    octaves: Floats
    at_delta: int
    instants: Floats

    @classmethod
    def of(cls, window: Window, delta: float) -> "Bins":
        gaps = np.diff(window.events.time[: window.n_train])
        gaps = gaps[gaps > window.events.slack]
        short = np.quantile(gaps, _SHORT_GAPS) if len(gaps) else delta
        below = max(math.floor(math.log2(delta / short)), 0)
        above = max(math.ceil(math.log2(window.split / delta)), 0)
        return cls(np.ldexp(delta, np.arange(-below, above + 1)), below, window.edges(_TIME_BINS))

    @property
    def delta(self) -> float:
        return float(self.octaves[self.at_delta])

    def count_gaps(self, sample: Sample) -> Counts:
        """Gaps between consecutive events, by octave. Ties fall in the first."""
        counts = np.zeros((1, 1, len(self.octaves) + 1), np.int64)
        gaps = np.diff(sample.time)[:, None]
        count_octaves(gaps, 0, np.array([0, len(gaps)]), self.octaves[0], sample.slack, counts)
        return counts[0, 0, :-1]


@dataclass(frozen=True, eq=False)
class Tally:
    """Rates are [motif] or [motif, bin], and NaN where no event is eligible.

    `delays` are shares of all events. `by_node[node]` counts, for each motif, the node's eligible
    events that have a follow-up, and then all its eligible events; it is empty unless asked for.
    """

    events: int
    eligible: int
    rates: Floats
    by_delta: Floats
    delays: Floats
    by_time: Floats
    events_by_time: Counts
    by_node: Ids


def tally(sample: Sample, bins: Bins, progress: Progress, *, by_node: bool = False) -> Tally:
    """Every rate concerns a range of events, so one pass counts delays between the ranges' ends."""
    eligible = count_eligible(sample, bins.octaves)
    n_eligible = int(eligible[bins.at_delta])
    inner = bins.instants[(bins.instants > sample.start) & (bins.instants < sample.end)]
    time_bounds = np.concatenate([[0], np.searchsorted(sample.time, inner, "right"), [len(sample)]])
    bounds = np.union1d(eligible, time_bounds)
    counts, node_counts = _count(sample, bins, bounds, n_eligible if by_node else None, progress)

    # within[b, motif, octave]: the events before bounds[b] that are followed by the octave's end
    within = np.concatenate([np.zeros_like(counts, shape=(1, *counts.shape[1:])), counts])
    within = within.cumsum(axis=0).cumsum(axis=2)
    followed = within[np.searchsorted(bounds, eligible), :, np.arange(len(eligible))]
    by_delta = ratio(followed.T, eligible)
    eligible_bounds = np.minimum(time_bounds, n_eligible)
    followed = within[np.searchsorted(bounds, eligible_bounds), :, bins.at_delta]
    return Tally(
        events=len(sample),
        eligible=n_eligible,
        rates=by_delta[:, bins.at_delta],
        by_delta=by_delta,
        delays=ratio(counts.sum(axis=0)[:, :-1], len(sample)),
        by_time=ratio(np.diff(followed.T), np.diff(eligible_bounds)),
        events_by_time=np.diff(time_bounds),
        by_node=node_counts,
    )


def _count(
    sample: Sample, bins: Bins, bounds: Counts, for_nodes: int | None, progress: Progress
) -> tuple[Counts, Ids]:
    """Delays by segment and octave, and by node for the first `for_nodes` events."""
    n_motifs = len(motif_names(sample.directed))
    counts = np.zeros((len(bounds) - 1, n_motifs, len(bins.octaves) + 1), np.int64)
    by_node = np.zeros((0 if for_nodes is None else sample.n_nodes, n_motifs + 1), np.int32)
    owners = [sample.source] if sample.directed else [sample.source, sample.target]
    for first, delays in delay_pieces(sample, progress):
        count_octaves(delays, first, bounds, bins.octaves[0], sample.slack, counts)
        for owner in owners if for_nodes else ():
            nodes = owner[:for_nodes][first : first + len(delays)]
            count_by_node(delays, nodes, bins.delta, sample.slack, by_node)
    return counts, by_node
