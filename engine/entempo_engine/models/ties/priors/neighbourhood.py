"""The neighbourhood prior: logit p = u + v log(proximity + 0.001 / N), with v >= 0.

Blocks that the user gives add a term for sharing one. Louvain's only arrange the tables.
"""

import numpy as np

from entempo_engine.blocks import UNLABELLED
from entempo_engine.models.ties.cells import Cells
from entempo_engine.models.ties.logistic import CERTAIN, Covariates, Regression, least_coefficients
from entempo_engine.models.ties.priors.prior import Pilot, Prior, PriorFamily, Traits
from entempo_engine.models.ties.proximity import Proximity, proximity_in
from entempo_engine.models.ties.silent import SilentSample
from entempo_engine.models.ties.unordered import PairSample
from entempo_engine.numerics.arrays import Floats
from entempo_engine.numerics.newton import maximise
from entempo_engine.progress import Progress

_FLOORS = {"proximity": 0.001, "closeness": 0.01}  # over N, added before a logarithm is taken
# Where pairs are many, log proximity is rounded, so that EM takes them in groups.
_MOST_UNROUNDED, _ROUNDING = 4096, 1 / 256


class NeighbourhoodPrior(Prior):
    """The parameters are u, v and, with the user's blocks, the term for sharing one."""

    def __init__(self, pilot: Pilot) -> None:
        histories, progress = pilot.histories, pilot.progress
        self._histories, self.blocks = histories, pilot.find_blocks(histories.events)
        self.cells = Cells.of(self.blocks, histories.possible)
        progress.step("Measuring proximity", 0.3)
        self._proximity = proximity_in(histories)
        rng = np.random.default_rng(pilot.seed)
        self.silent = silent = SilentSample.draw(
            histories, self.cells, self._proximity, rng, progress
        )
        every, n_met = self.traits(histories.met + silent.pairs, progress), len(histories.pairs)
        self.met = {name: values[:n_met] for name, values in every.items()}
        self.unmet = {name: values[n_met:] for name, values in every.items()}

        terms = self._terms(every)
        code = terms["log_proximity"] + 1000 * terms.get("same_block", 0)
        levels = np.unique(code)
        stratum = np.searchsorted(levels, code).astype(np.int32)
        example = np.empty(len(levels), np.int64)
        example[stratum] = np.arange(len(stratum))
        self._strata = {name: values[example] for name, values in terms.items()}
        self.stratum_of_pair = stratum[:n_met]
        self.silent_in_stratum = np.bincount(stratum[n_met:], silent.size, len(levels)).astype(
            float
        )
        self._least, self.n_params = least_coefficients(terms, 0.0), 1 + len(terms)

    def flat(self, log_odds: float) -> Floats:
        return np.append(log_odds, np.zeros(self.n_params - 1))

    def feasible(self, params: Floats) -> Floats:
        return np.maximum(params, self._least)

    def by_stratum(self, params: Floats) -> Floats:
        return _linear(params, self._strata)

    def maximise(self, params: Floats, non_ties: Floats, ties: Floats) -> Floats:
        twice = {name: np.tile(values, 2) for name, values in self._strata.items()}
        evidence = np.repeat([-CERTAIN, CERTAIN], len(ties))
        problem = Regression(twice, evidence, np.append(non_ties, ties))
        return maximise(problem, params, lower=self._least, longest_step=8.0, most_steps=2).theta

    def estimates(self, params: Floats) -> dict[str, float]:
        names = ("intercept", *self._strata)
        return {f"prior_{name}": x for name, x in zip(names, params.tolist(), strict=True)}

    def traits(self, pairs: PairSample, progress: Progress) -> Traits:
        ends = {"lower": pairs.lower, "higher": pairs.higher}
        return self._traits_in(self._proximity, pairs, progress) | ends

    def log_odds(self, params: Floats, traits: Traits) -> Floats:
        return _linear(params, self._terms(traits))

    def covariates(self, params: Floats, traits: Traits) -> Covariates:
        logs = {f"log_{name}": self._log(traits, name) for name in _FLOORS}
        return logs | self._shared_block(traits)

    def covariates_on(self, part: Pilot, pairs: PairSample) -> Covariates:
        proximity = proximity_in(part.histories)
        return self.covariates(np.zeros(0), self._traits_in(proximity, pairs, part.progress))

    def without_own_events(self, covariates: Covariates) -> Covariates:
        """Closeness is then proximity, over its own higher floor."""
        higher = (_FLOORS["closeness"] - _FLOORS["proximity"]) / self._histories.events.n_nodes
        closeness = np.log(np.exp(covariates["log_proximity"]) + higher)
        return {**covariates, "log_closeness": closeness}

    def node_covariates(self, traits: Traits) -> Covariates:
        graph = self._proximity.graph
        logs = {"log_strengths": np.log(graph.strength), "log_partners": np.log(graph.degree)}
        return {name: x[traits["lower"]] + x[traits["higher"]] for name, x in logs.items()}

    def _traits_in(self, proximity: Proximity, pairs: PairSample, progress: Progress) -> Traits:
        values = proximity.of(pairs.lower, pairs.higher, progress)
        traits: Traits = dict(zip(("proximity", "closeness"), values, strict=True))
        if self.blocks is not None and self.blocks.method == "labels":
            a, b = self.cells.block[pairs.lower], self.cells.block[pairs.higher]
            traits["same_block"] = (a == b) & (self.cells.names != UNLABELLED)[a]
        return traits

    def _log(self, traits: Traits, name: str) -> Floats:
        return np.log(traits[name] + _FLOORS[name] / self._histories.events.n_nodes)

    def _shared_block(self, traits: Traits) -> dict[str, Floats]:
        return {"same_block": traits["same_block"] * 1.0} if "same_block" in traits else {}

    def _terms(self, traits: Traits) -> dict[str, Floats]:
        level = self._log(traits, "proximity")
        if self._histories.n_possible > _MOST_UNROUNDED:
            level = np.rint(level / _ROUNDING) * _ROUNDING
        return {"log_proximity": level} | self._shared_block(traits)


def _linear(params: Floats, terms: Covariates) -> Floats:
    return params[0] + sum(x * term for x, term in zip(params[1:], terms.values(), strict=True))


NEIGHBOURHOOD = PriorFamily(
    "neighbourhood",
    "The closer two nodes are through everyone else, the likelier their tie.",
    NeighbourhoodPrior,
    uses_blocks=True,
)
