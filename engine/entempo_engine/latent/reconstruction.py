"""`reconstruct`, and the tables of its result."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from scipy.special import expit

from entempo_engine.blocks import Blocks, find_blocks
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.latent.cells import POOLED
from entempo_engine.latent.fitting import LatentFit, fit_pilot, refit
from entempo_engine.latent.histories import Histories
from entempo_engine.latent.network import MAX_EDGES, Edges, descending, to_graphml, to_networkx
from entempo_engine.latent.notices import check_notices, fit_notices
from entempo_engine.latent.predictive import Check, check_degrees, check_pair_counts
from entempo_engine.latent.priors import PRIORS
from entempo_engine.latent.processes import PROCESSES
from entempo_engine.latent.processes.process import TIED, UNTIED
from entempo_engine.latent.rescaling import check_rescaled_time
from entempo_engine.latent.scoring import Known, NodePairs, Scores, score
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice, Report, table
from entempo_engine.reporting.status import shows_progress
from entempo_engine.subset import Subset

if TYPE_CHECKING:
    import networkx

DEFAULT_PRIOR = "block"
DEFAULT_PROCESS = "poisson"
DEFAULT_THRESHOLD = 0.5
_MAX_GRAPH_EDGES = 5 * 10**6


@shows_progress
def reconstruct(
    events: Events,
    *,
    subset: Subset | Mapping[str, Any] | None = None,
    prior: str = DEFAULT_PRIOR,
    process: str = DEFAULT_PROCESS,
    blocks: Mapping[Any, Any] | None = None,
    resolution: float = 1.0,
    seed: int = 0,
    progress: Progress = SILENT,
) -> "Reconstruction":
    """Infer which pairs of nodes are tied, from their events alone. Direction is ignored.

    The block prior takes `blocks` (node to label), or else runs Louvain at this `resolution`.

    >>> import entempo_engine as en
    >>> en.reconstruct(en.example_events()).ties.column_names[:4]
    ['source', 'target', 'events', 'probability']
    """
    check_choices(prior, process, has_blocks=blocks is not None)

    events = Subset.of(subset).apply(events)

    def chosen_blocks() -> Blocks:
        progress.step("Finding blocks", 0.5)
        return find_blocks(
            events, labels=blocks, resolution=resolution, seed=seed, progress=progress
        )

    pilot = fit_pilot(PROCESSES[process](Histories.of(events)), progress.part(0, 0.5))
    fit = refit(pilot, PRIORS[prior].build, chosen_blocks, progress.part(0.7, 1))
    return Reconstruction(fit, prior, seed)


def check_choices(prior: str, process: str, *, has_blocks: bool) -> None:
    for what, name, known in (("prior", prior, PRIORS), ("process", process, PROCESSES)):
        if name not in known:
            message = f"There is no {what} {name!r}. Choose from: {', '.join(known)}."
            raise InputError(f"unknown_{what}", message)
    if has_blocks and not PRIORS[prior].uses_blocks:
        message = f"The prior {prior} takes no blocks. Choose the prior block, or leave them out."
        raise InputError("blocks_unused", message)


@dataclass(frozen=True, eq=False, repr=False)
class Reconstruction:
    """A probability of a tie for every pair. Tables are Arrow tables, made when first asked for."""

    fit: LatentFit
    prior: str
    seed: int

    def __repr__(self) -> str:
        return repr(self._brief)

    def _repr_html_(self) -> str:
        return self._brief._repr_html_()

    @property
    def _brief(self) -> Report:
        return Report(self.summary, {"ties": self.ties}, self.notices, kind="reconstruct")

    @cached_property
    def estimates(self) -> dict[str, float | None]:
        """Rates are per pair and unit of time. A single state is reported as the untied one."""
        fit = self.fit
        rates = fit.process.rates(fit.theta) / fit.histories.events.span
        p = np.average(expit(fit.prior_log_odds), weights=fit.prior.cells.size)
        values = {"rate_tied": rates[TIED], "rate_untied": rates[UNTIED], "p": p}
        return {
            name: float(value) if fit.separated or not name.endswith(("_tied", "p")) else None
            for name, value in (values | fit.process.other_estimates(fit.theta)).items()
        }

    @cached_property
    def summary(self) -> dict[str, Any]:
        fit, events = self.fit, self.fit.histories.events
        return {
            "prior": self.prior,
            "process": fit.process.name,
            "separated": fit.separated,
            **{name: self.estimates[name] for name in ("rate_tied", "rate_untied", "p")},
            "expected_ties": float(fit.expected_degree.sum() / 2) if fit.separated else None,
            "events": len(events),
            "nodes": events.n_nodes,
            "pairs": len(fit.histories.pairs),
            "blocks": len(fit.prior.cells.names),
            "block_method": None if fit.prior.blocks is None else fit.prior.blocks.method,
            "span": events.span,
            "clock": events.clock.describe(),
            "converged": fit.climb.converged,
            "iterations": len(fit.trace) - 1,
            "starts": fit.starts,
            "loglik": fit.loglik,
            "n_params": fit.n_params,
            "aic": 2 * fit.n_params - 2 * fit.loglik,
            "bic": fit.n_params * math.log(len(events)) - 2 * fit.loglik,
            "two_state_evidence": fit.evidence,
        }

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        return tuple(fit_notices(self.fit))

    @cached_property
    def ties(self) -> pa.Table:
        """Every pair with an event, the most probable first."""
        pairs, labels = self.fit.histories.pairs, self._labels
        order = descending(self.fit.log_odds[0])
        return table(
            source=labels.take(pairs.source[order]),
            target=labels.take(pairs.target[order]),
            events=pairs.count[order],
            probability=self._if_separated(self.fit.probability[0][order]),
            log_odds=self._if_separated(self.fit.log_odds[0][order]),
        )

    @cached_property
    def silent_pairs(self) -> pa.Table:
        """Pairs without an event, by their blocks. Null blocks stand for all that have no row."""
        fit, cells = self.fit, self.fit.prior.cells
        (a, b), names = cells.ends, pa.array(cells.names)
        rank = np.argsort(np.argsort(cells.names))
        a, b = np.where(rank[a] <= rank[b], (a, b), (b, a))
        return table(
            block_a=names.take(pa.array(a, mask=a == POOLED)),
            block_b=names.take(pa.array(b, mask=b == POOLED)),
            pairs=fit.mixture.silent,
            probability=self._if_separated(fit.probability[1]),
            log_odds=self._if_separated(fit.log_odds[1]),
            prior_probability=self._if_separated(expit(fit.prior_log_odds)),
        ).filter(cells.size > 0)

    @cached_property
    def nodes(self) -> pa.Table:
        """`partners` counts the nodes met at all, and `expected_degree` the ties."""
        histories, cells = self.fit.histories, self.fit.prior.cells
        return table(
            node=self._labels,
            block=pa.array(cells.names).take(cells.block),
            events=histories.events.strength,
            partners=histories.degree,
            expected_degree=self._if_separated(self.fit.expected_degree),
        )

    def checks(self, progress: Progress = SILENT) -> dict[str, Check]:
        """Goodness of fit, by the name of the table that plots each check."""
        counts, degrees, times = np.random.default_rng(self.seed).spawn(3)
        progress.step("Checking the fit")
        return {
            "pair_counts": check_pair_counts(self.fit, counts),
            "degrees": check_degrees(self.fit, degrees, progress),
            "rescaled_times": check_rescaled_time(self.fit, times, progress),
        }

    def score(self, ties: NodePairs, non_ties: NodePairs | None = None) -> Scores:
        """Against known pairs. Non-ties default to all other pairs of the nodes in `ties`."""
        return score(self.fit, Known.of(self.fit.histories.events, ties, non_ties))

    def graph(self, threshold: float = DEFAULT_THRESHOLD) -> "networkx.Graph":
        """The pairs more probable than `threshold`, silent ones included."""
        edges = Edges.above(self.fit, threshold, _MAX_GRAPH_EDGES)
        if len(edges.source) < edges.n_above:
            message = f"{edges.n_above:,} pairs are too many for networkx. Raise the threshold."
            raise InputError("too_many_edges", message)
        return to_networkx(self.fit, edges)

    def tables(self, checks: dict[str, Check]) -> dict[str, pa.Table]:
        estimates, trace = self.estimates, self.fit.trace
        return {
            "ties": self.ties,
            "silent_pairs": self.silent_pairs,
            "nodes": self.nodes,
            "parameters": table(name=list(estimates), estimate=list(estimates.values())),
            "trace": table(iteration=np.arange(len(trace)), objective=trace),
            "goodness_of_fit": table(
                test=list(checks),
                statistic=[check.statistic for check in checks.values()],
                p_value=[check.p for check in checks.values()],
                size=[check.size for check in checks.values()],
            ),
            **{name: check.plot for name, check in checks.items()},
        }

    def report(
        self,
        threshold: float = DEFAULT_THRESHOLD,
        known: Known | None = None,
        progress: Progress = SILENT,
    ) -> Report:
        """Everything at once: tables, checks, scores, and the network as GraphML."""
        edges = Edges.above(self.fit, threshold, MAX_EDGES)
        checks = self.checks(progress)
        notices = [*self.notices, *check_notices(self.fit, checks), *edges.notices]
        summary = self.summary | {"threshold": threshold, "ties_above_threshold": edges.n_above}
        if known is not None:
            summary |= asdict(score(self.fit, known))
            notices += known.notices
        progress.step("Making tables", 0.4)
        tables = self.tables(checks)
        progress.step("Writing the network", 0.6)
        files = {"network.graphml": to_graphml(self.fit, edges)}
        return Report(summary, tables, tuple(notices), files, "reconstruct")

    @cached_property
    def _labels(self) -> pa.Array:
        return pa.array(self.fit.histories.events.labels, pa.string())

    def _if_separated(self, values: Floats) -> Floats:
        return values if self.fit.separated else np.full(len(values), np.nan)
