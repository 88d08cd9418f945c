"""Exponentially decayed sums over earlier events on a grid of decays, and their Hawkes rate."""

from dataclasses import dataclass

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.activity import ActivityClock
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.lanes import LANES, add_product, fade, padded, set_decay
from entempo_engine.time_layers.decays import exposure

_RATIO = 3.0
_MOST_DECAYS = LANES - 2


def decay_grid(time: Floats, slack: float, slowest: float) -> Floats:
    """Decays in equal ratios, from `slowest` up to e over the 1st percentile of positive gaps.

    Too wide a range stretches all ratios but the first, so that the slow end is alike in any log.
    """
    gaps = np.diff(time)
    gaps = gaps[gaps > slack]
    fastest = max(np.e / np.quantile(gaps, 0.01), slowest) if len(gaps) else slowest
    steps = round(float(np.log(fastest / slowest) / np.log(_RATIO)))
    if steps < _MOST_DECAYS:
        return np.geomspace(slowest, fastest, steps + 1)
    return np.append(slowest, np.geomspace(_RATIO * slowest, fastest, _MOST_DECAYS - 1))


def exposures(time: Floats, beta: Floats, end: float) -> Floats:
    """By decay, the compensator of a unit kernel: sum of 1 - exp(-beta (end - t_k)), t_k < end."""
    past = time[: np.searchsorted(time, end)]
    return np.array([exposure(past, end, b * end)[0] if len(past) else 0.0 for b in beta])


def decayed_sums(
    time: Floats,
    beta: Floats,
    heights: Floats,
    rows: Ids,
    parent: Ids | None = None,
    child: Ids | None = None,
) -> Floats:
    """[h, n] = sum over s, and over t_k < t, of heights[h, s] exp(-beta_s (t - t_k)), at rows[n].

    With groups, event k counts for the events whose `child` group is its `parent` group. Where
    beta_0 is 0, that sum is divided by the number of earlier events.
    """
    one = np.zeros(len(time), np.int32)
    parent, child = one if parent is None else parent, one if child is None else child
    sums = np.zeros((max(parent.max(), child.max()) + 1, LANES))
    found, factor = np.empty((len(heights), len(rows))), np.zeros(LANES)
    when, beta = np.zeros(len(sums)), np.pad(beta, (0, LANES - len(beta)), "edge")
    sum_up(time, beta, padded(heights), rows, parent, child, sums, when, factor, found)
    return found


@kernel(lean=True)
def age(sums: Floats, gap: float, beta: Floats, factor: Floats) -> None:
    """Multiply each row of `sums` by exp(-beta gap). `factor` is scratch."""
    if gap > 0.0:
        set_decay(factor, beta, gap)
        for row in range(len(sums)):
            fade(sums[row], factor)


@kernel(lean=True, reorder=True)
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for s in range(LANES):
        total += a[s] * b[s]
    return total


@kernel(lean=True)
def sum_up(
    time: Floats,
    beta: Floats,
    heights: Floats,
    rows: Ids,
    parent: Ids,
    child: Ids,
    sums: Floats,
    when: Floats,
    factor: Floats,
    found: Floats,
) -> None:
    earlier = 0
    for n in range(len(rows)):
        now = time[rows[n]]
        while time[earlier] < now:
            g = parent[earlier]
            age(sums[g : g + 1], time[earlier] - when[g], beta, factor)
            add_product(sums[g], 1.0, 1.0)
            when[g] = time[earlier]
            earlier += 1
        g = child[rows[n]]
        age(sums[g : g + 1], now - when[g], beta, factor)
        when[g] = now
        slowest = sums[g, 0]
        sums[g, 0] /= max(earlier, 1) if beta[0] == 0 else 1
        for h in range(len(heights)):
            found[h, n] = dot(heights[h], sums[g])
        sums[g, 0] = slowest


@dataclass(frozen=True, eq=False)
class SumExpRate:
    """G(t) = c(t) [mu(tau) + sum_s eta_s beta_s sum over t_k < t of exp(-beta_s (tau - tau_k))].

    tau and c are the activity clock and its profile. mu is `baseline[b]` from `starts[b]` on.
    """

    clock: ActivityClock
    starts: Floats
    baseline: Floats
    eta: Floats
    beta: Floats

    per_sender = False

    @property
    def branching(self) -> float:
        return float(self.eta.sum())

    def at_events(self, events: Events, part: slice) -> Floats:
        tau = self.clock.tau(events.time[: part.stop])
        rows = np.arange(part.start, part.stop, dtype=np.int32)
        rate = decayed_sums(tau, self.beta, (self.eta * self.beta)[None], rows)[0]
        rate += self.baseline[np.searchsorted(self.starts[1:], tau[part], "right")]
        return rate * self.clock.profile(events.time[part])

    def integral(self, events: Events, start: float, end: float) -> float:
        tau, (first, last) = self.clock.tau(events.time), self.clock.tau([start, end])
        children = exposures(tau, self.beta, last) - exposures(tau, self.beta, first)
        return float(self.baseline @ np.diff(self.edges(first, last)) + self.eta @ children)

    def edges(self, first: float, last: float) -> Floats:
        """The edges of the piecewise constant baseline, between two values of tau."""
        return np.append(np.clip(self.starts, first, last), last)
