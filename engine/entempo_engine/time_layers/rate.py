"""The fitted form that all time layers share, and its value and integral along some events."""

from dataclasses import dataclass, field, replace

import numpy as np

from entempo_engine.events import Events
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.reporting.report import Convergence, Estimate, Notice
from entempo_engine.time_layers.history import children_until, decayed_counts


@dataclass(frozen=True, eq=False)
class TimeRate:
    """G_g(t) = baseline_g(t) + eta_g beta_g sum over g's events t_k < t of exp(-beta_g (t - t_k)).

    There is one group g, or one for each node as sender. `baseline[g]` holds the rates in equal
    bins of [0, split], and `baseline_after[g]` the rate from then on.
    Time is observed time, which stands still in pauses.
    Where eta is 0, beta is positive but has no meaning.
    """

    per_sender: bool
    split: float
    baseline: Floats
    baseline_after: Floats
    eta: Floats
    beta: Floats

    @property
    def n_groups(self) -> int:
        return len(self.eta)

    @property
    def branching(self) -> float:
        """The branching ratio: the largest mean number of children per event."""
        return float(self.eta.max())

    @property
    def levels(self) -> Floats:
        """Each group's rate in each bin, and in a last column its rate after the split."""
        return np.column_stack([self.baseline, self.baseline_after])

    def scaled(self, c: float) -> "TimeRate":
        baseline, after = c * self.baseline, c * self.baseline_after
        return replace(self, baseline=baseline, baseline_after=after, eta=c * self.eta)

    def groups(self, events: Events) -> Ids:
        return events.source if self.per_sender else np.zeros(len(events), np.int32)

    def baseline_pieces(self, start: float, end: float) -> tuple[Floats, Counts]:
        """Edges and columns: on piece p, g's baseline is levels[g, column[p]]."""
        cuts = bin_edges(self.split, self.baseline.shape[1])
        edges = np.concatenate([[start], cuts[(cuts > start) & (cuts < end)], [end]])
        return edges, self._columns((edges[:-1] + edges[1:]) / 2)

    def at_events(
        self, events: Events, part: slice = slice(None), after: float = -np.inf
    ) -> Floats:
        """The rate of each event's own group, given the strictly earlier events.

        The events of `part` count as later than `after`, even if only a pause lay between.
        """
        time, groups = events.time[: part.stop], self.groups(events)[: part.stop]
        group = groups[part] if self.per_sender else 0
        rate = self.levels[
            group, self._columns(np.maximum(time[part], np.nextafter(after, np.inf)))
        ]
        if self.branching > 0:
            rate += decayed_counts(time, groups, self.beta)[part] * (self.eta * self.beta)[group]
        return rate

    def integral_until(self, events: Events, instants: Floats) -> Floats:
        """The integral of all groups' rates from 0 to each of a few ascending instants."""
        edges, columns = self.baseline_pieces(0.0, float(instants[-1]))
        masses = self.levels.sum(axis=0)[columns] * np.diff(edges)
        total = np.interp(instants, edges, np.concatenate([[0.0], np.cumsum(masses)]))
        if self.branching > 0:
            total += children_until(events.time, self.groups(events), self.eta, self.beta, instants)
        return total

    def _columns(self, times: Floats) -> Counts:
        return np.searchsorted(_bin_starts(self.split, self.baseline.shape[1]), times, "right")


def bin_edges(split: float, bins: int) -> Floats:
    return np.linspace(0.0, split, bins + 1)


def bin_counts(times: Floats, split: float, bins: int) -> Counts:
    """How many of the sorted times fall in each equal bin of [0, split]."""
    return np.diff(np.searchsorted(times, _bin_starts(split, bins)), prepend=0)


def _bin_starts(split: float, bins: int) -> Floats:
    """Where each later bin and the test window begin. A time on an inner edge, to within
    rounding, is in the later bin whatever its unit; the split itself is in the last bin."""
    inner = bin_edges(split, bins)[1:-1] - 4 * np.spacing(split)
    return np.append(inner, np.nextafter(split, np.inf))


@dataclass(frozen=True, eq=False)
class TimeFit:
    name: str
    rate: TimeRate
    n_params: int
    estimates: tuple[Estimate, ...] = ()
    notices: tuple[Notice, ...] = ()
    convergence: Convergence = field(default_factory=Convergence)


@dataclass(frozen=True)
class TimeSettings:
    nhpp_bins: int = 20
