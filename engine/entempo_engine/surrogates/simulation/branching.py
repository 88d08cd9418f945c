"""The kernels of the branching construction: every event gets its pair, then its children."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from entempo_engine.mark_layers.draws import MarkSampler, draw_marks
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.jit import kernel

FRESH, REPLY = -1, 1  # an event's pair comes from the mark layer, or is its parent's reversed
_BATCH = 1024  # events whose pairs are drawn together


class Brood(NamedTuple):
    """Events in order of birth. Until its pair is drawn, a child holds its parent's.

    `cause` is FRESH or REPLY.
    """

    time: Floats
    source: Ids
    target: Ids
    cause: NDArray[np.int8]

    def part(self, events: slice) -> "Brood":
        return Brood(
            self.time[events], self.source[events], self.target[events], self.cause[events]
        )

    def enlarged(self, size: int) -> "Brood":
        return Brood._make(_with_room(np.asarray(column), size) for column in self)


def _with_room(column: NDArray[Any], size: int) -> NDArray[Any]:
    larger = np.empty(size, column.dtype)
    larger[: len(column)] = column
    return larger


class Offspring(NamedTuple):
    """An event has Poisson(eta) fresh children and Poisson(rho) replies.

    `eta` and `beta` are by sender or global. `width` is the largest mean number of children.
    """

    per_sender: bool
    width: float
    eta: Floats
    beta: Floats
    rho: float
    beta_rho: float


@kernel
def grow(
    brood: Brood,
    offspring: Offspring,
    marks: MarkSampler,
    rng: np.random.Generator,
    start: float,
    end: float,
    state: tuple[int, int, int, float],
    stop: int,
) -> tuple[int, int, int, float]:
    """Add children in (start, end] until none is due, the brood is full or parent `stop` is next.

    Each parent owns `width` of a line, and divides it among its kinds of children by their means;
    any rest is void. A unit-rate Poisson process on that line gives independent Poisson counts of
    each kind, at no cost for a childless parent. `state` is (parents done, pairs drawn, events,
    distance from the next parent's start to the next point).
    """
    time, source, target, cause = brood
    per_sender, width, eta, beta, rho, beta_rho = offspring
    per_width = 1 / width
    parent, drawn, count, point = state
    scratch = np.empty((3, _BATCH), np.int32)
    while parent < min(count, stop):
        batch = min(count, stop, parent + _BATCH)
        if drawn < batch:
            _draw_pairs(brood, drawn, batch, marks, rng, not per_sender, scratch)
            drawn = batch
        while point < (batch - parent) * width:
            passed = min(int(point * per_width), batch - parent - 1)
            parent, point = parent + passed, max(point - passed * width, 0.0)
            if count == len(time):
                return parent, drawn, count, point
            group = source[parent] if per_sender else 0
            cause[count], rate = (FRESH, beta[group]) if point >= rho else (REPLY, beta_rho)
            born = time[parent] + rng.standard_exponential() / rate
            time[count], source[count], target[count] = born, source[parent], target[parent]
            count += (point < rho + eta[group]) & (start < born) & (born <= end)
            point += rng.standard_exponential()
        parent, point = batch, point - (batch - parent) * width
    return parent, drawn, count, point


@kernel(lean=True)
def _draw_pairs(
    brood: Brood,
    first: int,
    stop: int,
    marks: MarkSampler,
    rng: np.random.Generator,
    joint: bool,
    scratch: Ids,
) -> None:
    _, source, target, cause = brood
    fresh, senders, receivers = scratch[0], scratch[1], scratch[2]
    n_fresh = 0
    for k in range(first, stop):
        if cause[k] == FRESH:
            fresh[n_fresh], senders[n_fresh] = k, source[k]
            n_fresh += 1
        else:
            source[k], target[k] = target[k], source[k]
    draw_marks(marks, rng, senders[:n_fresh], receivers[:n_fresh], joint)
    for row in range(n_fresh):
        source[fresh[row]], target[fresh[row]] = senders[row], receivers[row]


@kernel
def pack_keys(time: Floats, start: float, length: float, bits: int, keys: Counts) -> None:
    """Rounded times above `bits` bits of position, as sorting is far faster than arg-sorting."""
    scale = float(1 << (62 - bits))
    for k in range(len(keys)):
        keys[k] = (np.int64((time[k] - start) / length * scale) << bits) | k


@kernel
def unpack_sorted(
    brood: Brood, keys: Counts, bits: int, time: Floats, source: Ids, target: Ids
) -> None:
    """Copy events in the order of the sorted keys, mending the rare swaps that rounding made."""
    position = (1 << bits) - 1
    for k in range(len(keys)):
        born = keys[k] & position
        time[k], source[k], target[k] = brood.time[born], brood.source[born], brood.target[born]
    for k in range(1, len(keys)):
        place = k
        while place and time[place - 1] > time[place]:
            time[place - 1], time[place] = time[place], time[place - 1]
            source[place - 1], source[place] = source[place], source[place - 1]
            target[place - 1], target[place] = target[place], target[place - 1]
            place -= 1
