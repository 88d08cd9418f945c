"""The tables of pairs and nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.special import expit

from entempo_engine.analyses.reconstruct.network import descending
from entempo_engine.models.ties.cells import POOLED
from entempo_engine.models.ties.odds import Described, Odds
from entempo_engine.models.ties.unordered import PairSample
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import table

LEAST_CANDIDATES = 1000  # or one for each node


@dataclass(frozen=True, eq=False)
class Tables:
    odds: Odds

    def ties(self) -> pa.Table:
        pairs, order = self.odds.fit.histories.pairs, descending(self.odds.met)
        described = Described.met(self.odds.fit)[order]
        return self._pairs(
            pairs.source[order], pairs.target[order], described, self.odds.met[order]
        )

    def asked(self, a: Ids, b: Ids, progress: Progress) -> pa.Table:
        pairs = PairSample.whole(np.minimum(a, b), np.maximum(a, b))
        described = Described.of(self.odds.fit, pairs, progress)
        return self._pairs(a, b, described, self.odds.of(described))

    def candidates(self) -> pa.Table:
        """The likeliest ties among silent pairs. Empty if all of those are equally likely."""
        fit, log_odds = self.odds.fit, self.odds.unmet
        limit = max(LEAST_CANDIDATES, fit.histories.events.n_nodes)
        alike = fit.prior.blocks is None
        pairs, classes = fit.prior.silent.listed(descending(log_odds), 0 if alike else limit)
        described = Described.unmet(fit)[classes]
        return self._pairs(pairs.lower, pairs.higher, described, log_odds[classes])

    def silent_pairs(self) -> pa.Table:
        fit, cells, silent = self.odds.fit, self.odds.fit.prior.cells, self.odds.fit.prior.silent
        (a, b), names = cells.ends, pa.array(cells.names)
        rank = np.argsort(np.argsort(cells.names))
        a, b = np.where(rank[a] <= rank[b], (a, b), (b, a))
        log_odds = silent.mean_by_cell(self.odds.unmet)
        prior = silent.mean_by_cell(fit.prior_log_odds(fit.prior.unmet))
        return table(
            block_a=names.take(pa.array(a, mask=a == POOLED)),
            block_b=names.take(pa.array(b, mask=b == POOLED)),
            pairs=silent.in_cell,
            probability=self._if_informed(expit(log_odds)),
            log_odds=self._if_informed(log_odds),
            prior_probability=self._prior_probability(prior),
        ).filter((cells.size > 0) & ~np.isnan(log_odds))

    def nodes(self) -> pa.Table:
        histories, cells = self.odds.fit.histories, self.odds.fit.prior.cells
        return table(
            node=self._labels,
            block=pa.array(cells.names).take(cells.block),
            events=histories.events.strength,
            partners=histories.degree,
            expected_degree=self._if_informed(self.odds.expected_degree),
        )

    def _pairs(self, a: Ids, b: Ids, pairs: Described, log_odds: Floats) -> pa.Table:
        fit = self.odds.fit
        source, target = fit.histories.possible.oriented(a, b)
        return table(
            source=self._labels.take(source),
            target=self._labels.take(target),
            events=np.where(pairs.position >= 0, fit.histories.pairs.count[pairs.position], 0),
            probability=self._if_informed(expit(log_odds)),
            log_odds=self._if_informed(log_odds),
            prior_probability=self._prior_probability(fit.prior_log_odds(pairs.traits)),
            proximity=pairs.traits.get("proximity", pa.nulls(len(a), pa.float64())),
        )

    @cached_property
    def _labels(self) -> pa.Array:
        return pa.array(self.odds.fit.histories.events.labels, pa.string())

    def _if_informed(self, values: Floats) -> Floats:
        return values if self.odds.informed else np.full(len(values), np.nan)

    def _prior_probability(self, log_odds: Floats) -> Floats:
        return expit(log_odds) if self.odds.fit.separated else np.full(len(log_odds), np.nan)
