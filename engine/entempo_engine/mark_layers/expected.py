"""What a fitted mark layer expects of the training events."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from entempo_engine.events import Events
from entempo_engine.mark_layers.degrees import expected_out_degrees
from entempo_engine.mark_layers.marks import Marks
from entempo_engine.mark_layers.weights import Listed, Product
from entempo_engine.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Expected:
    """Totals of independent Poisson pair counts. Undirected pairs are in `means` both ways."""

    means: Listed | Product
    directed: bool

    @classmethod
    def of(cls, marks: Marks, events: Events) -> "Expected":
        """Means are K p_ij, or the sender's count times p_j|i. `marks` is one unmixed layer."""
        sent = events.out_strength.astype(np.float64)
        rows = marks.rows.times(sent if marks.per_sender else len(events))
        if marks.uniform_share == 1:
            evenly = Product.on_possible(rows.floor, np.ones(marks.n_nodes), marks.possible)
            return cls(evenly, marks.directed)
        if marks.product_share == 1:
            return cls(rows.product, marks.directed)
        if marks.listed_share != 1:
            raise ValueError("Expected totals are for one mark layer, not a mixture.")
        listed = rows.listed
        listed = replace(listed, weight=listed.weight * rows.listed_scale.take(listed.source))
        return cls(listed if marks.directed else listed.both_ways(), marks.directed)

    @cached_property
    def out_degree(self) -> Floats:
        if isinstance(self.means, Product):
            return expected_out_degrees(self.means)
        return self._chances.row_sums

    @cached_property
    def in_degree(self) -> Floats:
        if isinstance(self.means, Product):
            return expected_out_degrees(self.means.transposed())
        return self._chances.column_sums

    @property
    def pairs(self) -> float:
        """The expected number of distinct pairs: sum of 1 - exp(-mean)."""
        return float(self.out_degree.sum()) / (1 if self.directed else 2)

    @cached_property
    def _chances(self) -> Listed:
        assert isinstance(self.means, Listed)
        return replace(self.means, weight=-np.expm1(-self.means.weight))
