"""The one fitted form of every mark layer: which pair an event falls on."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.mark_layers.draws import MarkSampler
from entempo_engine.mark_layers.ranking import leading_pairs
from entempo_engine.mark_layers.sampler import build_sampler
from entempo_engine.mark_layers.weights import Listed, Product, Weighting
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.reporting.report import Convergence, Notice


@dataclass(frozen=True, eq=False)
class Marks:
    """A mixture of uniform, product and listed weights, each normalised and given its share.

    No weight may lie outside the `possible` pairs.
    The joint form is p_ij = w_ij / sum w. The conditional form (`per_sender`) is
    p_j|i = w_ij / sum_j w_ij in each component, uniform for a sender with no weight in it.
    Undirected marks have a symmetric product, and list each pair once with source < target.
    """

    possible: PossiblePairs
    per_sender: bool = False
    uniform_share: float = 1.0
    product_share: float = 0.0
    listed_share: float = 0.0
    product: Product | None = None
    listed: Listed | None = None

    @classmethod
    def of_product(cls, product: Product, possible: PossiblePairs) -> "Marks":
        return cls(possible, uniform_share=0.0, product_share=1.0, product=product)

    @classmethod
    def of_listed(cls, listed: Listed, possible: PossiblePairs) -> "Marks":
        return cls(possible, uniform_share=0.0, listed_share=1.0, listed=listed)

    @classmethod
    def mixture(cls, parts: Iterable[tuple[float, "Marks"]]) -> "Marks":
        """The mean of (share, marks) parts of one form, with one product and one list at most."""
        parts = [(share, marks) for share, marks in parts if share > 0]
        products = {marks.product for _, marks in parts} - {None}
        lists = {marks.listed for _, marks in parts} - {None}
        forms = {(marks.possible, marks.per_sender) for _, marks in parts}
        if len(products) > 1 or len(lists) > 1 or len(forms) != 1:
            raise ValueError("A mixture needs one form, and at most one product and one list.")
        total = sum(share for share, _ in parts)
        return cls(
            *forms.pop(),
            uniform_share=sum(share * marks.uniform_share for share, marks in parts) / total,
            product_share=sum(share * marks.product_share for share, marks in parts) / total,
            listed_share=sum(share * marks.listed_share for share, marks in parts) / total,
            product=next(iter(products), None),
            listed=next(iter(lists), None),
        )

    @property
    def n_nodes(self) -> int:
        return self.possible.n_nodes

    @property
    def directed(self) -> bool:
        return self.possible.directed

    def mixed(self, kappa: float) -> "Marks":
        """(1 - kappa) p + kappa uniform."""
        uniform = Marks(self.possible, self.per_sender)
        return Marks.mixture([(1 - kappa, self), (kappa, uniform)])

    def conditional(self) -> "Marks":
        if not self.directed:
            raise ValueError("Undirected pairs have no sender to condition on.")
        return replace(self, per_sender=True)

    @cached_property
    def rows(self) -> Weighting:
        """The probabilities, with every share and normaliser folded in."""
        n = self.n_nodes
        product = self.product or Product.without_blocks(np.zeros(n), np.zeros(n))
        listed = self.listed or Listed.empty(n)
        orders = 1 if self.directed else 2
        product_scale, product_rest = self._scale(self.product_share, product.row_sums / orders)
        listed_scale, listed_rest = self._scale(self.listed_share, listed.row_sums)
        floor = (self.uniform_share + product_rest + listed_rest) * self.possible.uniform(
            self.per_sender
        )
        product = replace(product, x=product.x * product_scale)
        return Weighting(self.possible, floor, product, listed, listed_scale)

    @cached_property
    def sender_shares(self) -> Floats:
        """The sum of each sender's row."""
        rows = self.rows
        listed = rows.listed_scale * rows.listed.row_sums
        return rows.floor * self.possible.receivers + rows.product.row_sums + listed

    def _scale(self, share: float, row_sums: Floats) -> tuple[Floats, Floats]:
        """Each sender's factor on a component, and the share that it leaves to uniform marks."""
        total = row_sums if self.per_sender else np.full(self.n_nodes, row_sums.sum())
        scale = np.divide(share, total, out=np.zeros(self.n_nodes), where=total > 0)
        return scale, share * (total == 0)

    def probability(self, source: ArrayLike, target: ArrayLike) -> Floats:
        """p_ij or p_j|i for arrays of node positions. Undirected pairs may come in either order."""
        i, j = np.array(source, np.int32), np.array(target, np.int32)
        if not self.directed:
            i, j = np.minimum(i, j), np.maximum(i, j)
        return self.rows.at(i, j)

    def sampler(self) -> MarkSampler:
        return self._sampler

    @cached_property
    def _sampler(self) -> MarkSampler:
        rows = self.rows
        if not self.directed:
            # The floor and the product reach a pair from both ends, and the list from one.
            rows = replace(rows, listed_scale=2 * rows.listed_scale)
        return build_sampler(rows)

    def top_pairs(
        self, count: int, nodes: ArrayLike | None = None, sender_rate: Floats | None = None
    ) -> tuple[Ids, Ids, Floats]:
        """Source, target and probability of the likeliest pairs, or of those touching `nodes`.

        With `sender_rate`, which the conditional form needs to compare senders, pairs are ranked
        by, and come with, sender_rate[i] p_j|i. Impossible pairs are left out.
        """
        rows = self.rows if sender_rate is None else self.rows.times(sender_rate)
        wanted = np.full(self.n_nodes, nodes is None)
        if nodes is not None:
            wanted[np.asarray(nodes, np.int32)] = True
        return leading_pairs(rows, count, wanted)


@dataclass(frozen=True, eq=False)
class MarkFit:
    """`marks` is the joint form. Undirected events have no other, and equal parameter counts."""

    name: str
    marks: Marks
    n_params: int
    n_params_conditional: int
    notices: tuple[Notice, ...] = ()
    convergence: Convergence = field(default_factory=Convergence)
