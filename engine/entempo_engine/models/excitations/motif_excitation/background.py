"""Marks that describe the background: the events that follow no other by a motif.

Marks that are fitted to all events describe the follow-ups too. Slow chains, say, make receivers
look like senders, and then nothing is left for the chains to explain. So the marks' multipliers
are fitted again with the weights, by EM.
"""

from dataclasses import replace
from functools import reduce

import numpy as np

from entempo_engine.mark_layers.marks import Marks
from entempo_engine.mark_layers.weights import Product, product_totals
from entempo_engine.models.excitations.motif_excitation.mixture import TOLERANCE
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.vector_math import sum_of_logs

_PSEUDOCOUNT = 0.5  # background events for each node, so that none is left without a chance


class BackgroundMarks:
    """Marks p_ij = x_i y_j z_g(i)g(j) of background events. `multipliers` joins x, y and z."""

    def __init__(self, marks: Marks, source: Ids, target: Ids) -> None:
        assert marks.product is not None
        self._marks, self._product, n = marks, marks.product, marks.n_nodes
        self.directed = marks.directed
        z, block = self._product.z, self._product.block
        numbered = replace(z, weight=np.arange(2.0 * n, 2 * n + len(z.weight)))
        cell = numbered.at(block[source], block[target]).astype(np.int32)
        self.slots = np.array([source, n + target, cell])
        # Where each multiplier goes when all pairs are reversed.
        self.mirror = np.r_[n : 2 * n, :n, 2 * n + np.argsort(z.target, kind="stable")]
        strength = np.bincount(source, minlength=n) + np.bincount(target, minlength=n)
        self.pseudocount = _PSEUDOCOUNT / 2 * (1 / strength[source] + 1 / strength[target])
        self.multipliers = np.concatenate([self._product.x, self._product.y, z.weight])
        self._normalise()

    @property
    def marks(self) -> Marks:
        x, y, z = self._split(self.multipliers.copy())
        product = Product(x, y, self._product.block, replace(self._product.z, weight=z))
        return replace(self._marks, product=product)

    @property
    def p(self) -> Floats:
        return reduce(np.multiply, map(self.multipliers.take, self.slots))

    def climb(self, level: Floats, rest: Floats, most_steps: int) -> None:
        """Maximise sum log(level p + rest) by EM, with proportional fitting as the M step."""
        n, directed = self._marks.n_nodes, self.directed
        own, before = np.empty(len(level)), -np.inf
        for _ in range(most_steps):
            counts = _count(self.multipliers, self.slots, level, rest, self.pseudocount, own)
            if abs((value := sum_of_logs(own, 1.0, 0.0)) - before) < TOLERANCE / 2:
                break
            before, counts = value, counts if directed else counts + counts[self.mirror]
            for part in slice(n), slice(n, 2 * n), slice(2 * n, None):
                if part.stop is None and not directed:
                    self.multipliers = np.sqrt(self.multipliers * self.multipliers[self.mirror])
                totals = self._totals()[part]
                wanted = counts[part] * (totals.sum() / counts[part].sum())
                self.multipliers[part] *= wanted / np.where(totals > 0, totals, 1.0)
            self._normalise()

    def _normalise(self) -> None:
        cells = slice(2 * self._marks.n_nodes, None)
        self.multipliers[cells] *= (2 - self.directed) / self._totals()[cells].sum()

    def _totals(self) -> Floats:
        (x, y, z), cells = self._split(self.multipliers), self._product.z
        return product_totals(x, y, z, self._product.block, cells.source, cells.target, cells.size)

    def _split(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        n = self._marks.n_nodes
        return values[:n], values[n : 2 * n], values[2 * n :]


@kernel
def _count(
    multipliers: Floats, slots: Ids, level: Floats, rest: Floats, pseudocount: Floats, own: Floats
) -> Floats:
    """The E step: each multiplier's background count plus pseudocount. Fills in level p + rest."""
    counts = np.zeros(len(multipliers))
    for n in range(len(level)):
        i, j, cell = slots[0, n], slots[1, n], slots[2, n]
        fresh = level[n] * multipliers[i] * multipliers[j] * multipliers[cell]
        own[n] = fresh + rest[n]
        count = fresh / own[n] + pseudocount[n]
        counts[i] += count
        counts[j] += count
        counts[cell] += count
    return counts
