"""`reconstruct`, and its result."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from entempo_engine.analyses.reconstruct.network import (
    MAX_EDGES,
    Edges,
    check_threshold,
    to_graphml,
    to_networkx,
)
from entempo_engine.analyses.reconstruct.notices import check_notices, fit_notices
from entempo_engine.analyses.reconstruct.tables import Tables
from entempo_engine.blocks import Blocks, find_blocks
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.subset import Subset
from entempo_engine.models.ties.calibration import CALIBRATIONS
from entempo_engine.models.ties.calibration.outcome import Calibration
from entempo_engine.models.ties.calibration.survey import check_survey
from entempo_engine.models.ties.fitting import LatentFit, fit_gilbert, refit
from entempo_engine.models.ties.histories import Histories
from entempo_engine.models.ties.known import Known, Lookup, NodePairs
from entempo_engine.models.ties.predictive import Check
from entempo_engine.models.ties.priors import PRIORS
from entempo_engine.models.ties.processes import PROCESSES
from entempo_engine.models.ties.processes.process import TIED, UNTIED
from entempo_engine.models.ties.scoring import Scores, score
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice, Report, table
from entempo_engine.reporting.status import shows_progress

if TYPE_CHECKING:
    import networkx
    import pandas

DEFAULT_PRIOR = "neighbourhood"
DEFAULT_PROCESS = "poisson"
DEFAULT_CALIBRATION = "halves"
DEFAULT_THRESHOLD = 0.5
_MAX_GRAPH_EDGES = 5 * 10**6


@shows_progress
def reconstruct(
    events: Events,
    *,
    subset: Subset | Mapping[str, Any] | None = None,
    prior: str = DEFAULT_PRIOR,
    process: str = DEFAULT_PROCESS,
    calibration: str = DEFAULT_CALIBRATION,
    blocks: Mapping[Any, Any] | None = None,
    earlier_blocks: Mapping[Any, Any] | None = None,
    resolution: float = 1.0,
    threshold: float = DEFAULT_THRESHOLD,
    known_ties: NodePairs | None = None,
    known_non_ties: NodePairs | None = None,
    pairs: NodePairs | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> "Reconstruction":
    """Infer which pairs of nodes are tied, from their events. Direction is ignored.

    `known_ties` score the result, and the calibration "survey" also learns from them. `pairs`
    fill the table `asked`. Each is a list of pairs, a file or a DataFrame. `blocks` map nodes to
    labels, or else come from Louvain, numbered like any `earlier_blocks`.

    >>> import entempo_engine as en
    >>> en.reconstruct(en.example_events(days=7)).ties.column_names[:4]
    ['source', 'target', 'events', 'probability']
    """
    check_choices(prior, process, calibration, blocks, known_ties, known_non_ties)
    check_threshold(threshold)
    events, notices = Subset.of(subset).select(events)
    histories = Histories.of(events)
    known = None if known_ties is None else Known.of(histories, known_ties, known_non_ties)
    if known is not None and calibration == "survey":
        check_survey(known)
    lookup = Lookup(histories)
    asked = lookup.possible(lookup.nodes(() if pairs is None else pairs))
    notices += lookup.notices("asked_pairs_skipped", "Asked pairs", "asked")

    def blocks_in(log: Events) -> Blocks:
        found = find_blocks(log, labels=blocks, resolution=resolution, seed=seed, progress=progress)
        return found.numbered_like(log.labels, earlier_blocks)

    gilbert = fit_gilbert(PROCESSES[process](histories), progress.part(0, 0.25))
    pilot = gilbert.as_pilot(blocks_in, seed, progress.part(0.25, 0.7))
    fit = refit(gilbert, PRIORS[prior], pilot, calibration == "survey")
    calibrated = Calibration(calibration, fit, pilot, known, progress.part(0.7, 1))
    answers = Tables(calibrated.odds).asked(*asked, progress)
    return Reconstruction(events, prior, calibrated, answers, threshold, notices)


def check_choices(
    prior: str, process: str, calibration: str, blocks: Any, known_ties: Any, known_non_ties: Any
) -> None:
    for what, name, known in (
        ("prior", prior, PRIORS),
        ("process", process, PROCESSES),
        ("calibration", calibration, CALIBRATIONS),
    ):
        if name not in known:
            message = f"There is no {what} {name!r}. Choose from: {', '.join(known)}."
            raise InputError(f"unknown_{what}", message)
    if blocks is not None and not PRIORS[prior].uses_blocks:
        message = f"The prior {prior} takes no blocks. Choose another prior, or leave them out."
        raise InputError("blocks_unused", message)
    if known_ties is None and known_non_ties is not None:
        message = "known_non_ties cannot score a result alone. List known_ties too."
        raise InputError("no_known_pairs", message)
    if known_ties is None and calibration == "survey":
        message = "A calibration on a survey learns from known_ties. List the survey's ties there."
        raise InputError("no_known_pairs", message)


@dataclass(frozen=True, eq=False, repr=False)
class Reconstruction:
    """A probability of a tie for every pair. Tables are Arrow tables, made when first asked for."""

    events: Events
    prior: str
    calibration: Calibration
    asked: pa.Table
    threshold: float
    input_notices: tuple[Notice, ...]

    def __repr__(self) -> str:
        return repr(self._brief)

    def _repr_html_(self) -> str:
        return self._brief._repr_html_()

    @cached_property
    def tables(self) -> dict[str, pa.Table]:
        """All those of `report`, and so this runs the checks."""
        return self._tables(self.checks(), SILENT)

    def to_pandas(self, name: str | None = None) -> "pandas.DataFrame":
        """The named table, or the ties."""
        tables = {"ties": self.ties} if name in (None, "ties") else self.tables
        return Report({}, tables, kind="reconstruct").to_pandas(name)

    @property
    def _brief(self) -> Report:
        return Report(self.summary, {"ties": self.ties}, self.notices, kind="reconstruct")

    @property
    def fit(self) -> LatentFit:
        return self.calibration.odds.fit

    @cached_property
    def estimates(self) -> dict[str, float | None]:
        """Rates are per pair and unit of observed time. A single state counts as the untied one."""
        fit = self.fit
        rates = fit.process.rates(fit.theta) / fit.histories.span
        values = {"rate_tied": rates[TIED], "rate_untied": rates[UNTIED], "p": fit.mean_prior}
        values |= fit.process.other_estimates(fit.theta)
        values |= fit.prior.estimates(fit.prior_params) if fit.separated else {}
        return {
            name: float(value) if fit.separated or not name.endswith(("_tied", "p")) else None
            for name, value in (values | self.calibration.odds.estimates).items()
        }

    @cached_property
    def summary(self) -> dict[str, Any]:
        fit, events, calibration = self.fit, self.events, self.calibration
        expected_ties = float(calibration.odds.expected_degree.sum() / 2)
        return {
            "prior": self.prior,
            "process": fit.process.name,
            **calibration.summary,
            "separated": fit.separated,
            **{name: self.estimates[name] for name in ("rate_tied", "rate_untied", "p")},
            "expected_ties": expected_ties if calibration.odds.informed else None,
            "events": len(events),
            "nodes": events.n_nodes,
            "pairs": len(fit.histories.pairs),
            "blocks": len(fit.prior.cells.names),
            "block_method": None if fit.prior.blocks is None else fit.prior.blocks.method,
            "span": events.span,
            **events.design(events.span),
            "possible_pairs": fit.histories.n_possible,
            "clock": events.clock.describe(),
            "converged": fit.climb.converged,
            "iterations": len(fit.trace) - 1,
            "starts": fit.starts,
            "loglik": fit.loglik,
            "n_params": fit.n_params,
            "aic": 2 * fit.n_params - 2 * fit.loglik,
            "bic": fit.n_params * math.log(len(events)) - 2 * fit.loglik,
            "two_state_evidence": fit.evidence,
            **({} if calibration.scores is None else asdict(calibration.scores)),
        }

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        return (*self.input_notices, *fit_notices(self.calibration.odds), *self.calibration.notices)

    @cached_property
    def ties(self) -> pa.Table:
        """Every pair with an event, the most probable first."""
        return Tables(self.calibration.odds).ties()

    @cached_property
    def candidates(self) -> pa.Table:
        """The likeliest ties among the pairs that never met."""
        return Tables(self.calibration.odds).candidates()

    @cached_property
    def silent_pairs(self) -> pa.Table:
        """The mean of the silent pairs of each two blocks. Null blocks stand for all others."""
        return Tables(self.calibration.odds).silent_pairs()

    @cached_property
    def nodes(self) -> pa.Table:
        """`partners` counts the nodes met at all, and `expected_degree` the ties."""
        return Tables(self.calibration.odds).nodes()

    @cached_property
    def reliability(self) -> pa.Table:
        """By band of probability, the share of pairs that proved to be tied."""
        return self.calibration.reliability()

    def checks(self, progress: Progress = SILENT) -> dict[str, Check]:
        """The model's goodness of fit, by the name of the table that plots each check."""
        return self.calibration.checks(progress)

    def score(self, ties: NodePairs, non_ties: NodePairs | None = None) -> Scores:
        """Against known pairs. Non-ties default to all other pairs of the nodes in `ties`."""
        known = Known.of(self.fit.histories, ties, non_ties)
        return score(known, self.calibration.scored(known, SILENT))

    def graph(self, threshold: float | None = None) -> "networkx.Graph":
        """The pairs more probable than `threshold`, silent ones included."""
        edges = self._edges(threshold, _MAX_GRAPH_EDGES)
        if len(edges.source) < edges.n_above:
            message = f"{edges.n_above:,} pairs are too many to list. Raise the threshold."
            raise InputError("too_many_edges", message)
        return to_networkx(self.fit, edges)

    def report(self, threshold: float | None = None, progress: Progress = SILENT) -> Report:
        """Everything at once: tables, checks, and the network as GraphML."""
        edges, checks = self._edges(threshold, MAX_EDGES), self.checks(progress)
        rejected = check_notices(self.events, self.fit, checks, self.calibration.replaces_posterior)
        summary = self.summary | {
            "threshold": edges.threshold,
            "ties_above_threshold": edges.n_above,
        }
        progress.step("Making tables", 0.4)
        tables = self._tables(checks, progress)
        progress.step("Writing the network", 0.6)
        files = {"network.graphml": to_graphml(self.fit, edges)}
        notices = (*self.notices, *rejected, *edges.notices)
        return Report(summary, tables, notices, files, "reconstruct")

    def _edges(self, threshold: float | None, limit: int) -> Edges:
        chosen = self.threshold if threshold is None else threshold
        return Edges.above(self.calibration.odds, chosen, limit)

    def _tables(self, checks: dict[str, Check], progress: Progress) -> dict[str, pa.Table]:
        estimates, trace = self.estimates, self.fit.trace
        return {
            "ties": self.ties,
            "candidates": self.candidates,
            "asked": self.asked,
            "silent_pairs": self.silent_pairs,
            "nodes": self.nodes,
            "reliability": self.calibration.reliability(progress),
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
