"""Recovered ties as a report."""

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from entempo_engine.analyses.reconstruct.network import MAX_EDGES, Edges, to_graphml, to_networkx
from entempo_engine.analyses.reconstruct.notices import check_notices, fit_notices
from entempo_engine.analyses.reconstruct.tables import Tables
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.models.ties.calibration.outcome import Calibration
from entempo_engine.models.ties.fitting import LatentFit
from entempo_engine.models.ties.known import Known, NodePairs
from entempo_engine.models.ties.processes.process import TIED, UNTIED
from entempo_engine.models.ties.scoring import Scores, score
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice, Report, table

if TYPE_CHECKING:
    import networkx

_MAX_GRAPH_EDGES = 5 * 10**6


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reconstruction(Report):
    """A report that can also score and list any other pairs, from its `calibration`."""

    calibration: Calibration

    @property
    def fit(self) -> LatentFit:
        return self.calibration.odds.fit

    @property
    def ties(self) -> pa.Table:
        """Every pair with an event, the most probable first."""
        return self.tables["ties"]

    @property
    def candidates(self) -> pa.Table:
        """The likeliest ties among the pairs that never met."""
        return self.tables["candidates"]

    @property
    def asked(self) -> pa.Table:
        return self.tables["asked"]

    def score(self, ties: NodePairs, non_ties: NodePairs | None = None) -> Scores:
        """Against known pairs. Non-ties default to all other pairs of the nodes in `ties`."""
        known = Known.of(self.fit.histories, ties, non_ties)
        return score(known, self.calibration.scored(known, SILENT))

    def graph(self, threshold: float | None = None) -> "networkx.Graph":
        """The pairs more probable than `threshold`, silent ones included."""
        odds, least = (
            self.calibration.odds,
            self.summary["threshold"] if threshold is None else threshold,
        )
        edges = Edges.above(odds, least, _MAX_GRAPH_EDGES)
        if len(edges.source) < edges.n_above:
            message = f"{edges.n_above:,} pairs are too many to list. Raise the threshold."
            raise InputError("too_many_edges", message)
        return to_networkx(odds.fit, edges)

    def report(self) -> Self:
        return self


def tie_report(
    events: Events,
    prior: str,
    calibration: Calibration,
    asked: pa.Table,
    threshold: float,
    notices: tuple[Notice, ...],
    progress: Progress,
) -> Reconstruction:
    odds, fit, estimates = calibration.odds, calibration.odds.fit, _estimates(calibration)
    edges, checks, made = (
        Edges.above(odds, threshold, MAX_EDGES),
        calibration.checks(progress),
        Tables(odds),
    )
    summary = {"prior": prior, **_summary(events, calibration, estimates)}
    summary |= {"threshold": edges.threshold, "ties_above_threshold": edges.n_above}
    progress.step("Making tables", 0.4)
    tables = {
        "ties": made.ties(),
        "candidates": made.candidates(),
        "asked": asked,
        "silent_pairs": made.silent_pairs(),
        "nodes": made.nodes(),
        "reliability": calibration.reliability(progress),
        "parameters": table(name=list(estimates), estimate=list(estimates.values())),
        "trace": table(iteration=np.arange(len(fit.trace)), objective=fit.trace),
        "goodness_of_fit": table(
            test=list(checks),
            statistic=[check.statistic for check in checks.values()],
            p_value=[check.p for check in checks.values()],
            size=[check.size for check in checks.values()],
        ),
        **{name: check.plot for name, check in checks.items()},
    }
    notices += (*fit_notices(odds), *calibration.notices)
    notices += (*check_notices(events, fit, checks, calibration.replaces_posterior), *edges.notices)
    progress.step("Writing the network", 0.6)
    files = {"network.graphml": to_graphml(fit, edges)}
    return Reconstruction(summary, tables, notices, files, calibration=calibration)


def _estimates(calibration: Calibration) -> dict[str, float | None]:
    """Rates are per pair and unit of observed time. A single state counts as the untied one."""
    fit = calibration.odds.fit
    rates = fit.process.rates(fit.theta) / fit.histories.span
    values = {"rate_tied": rates[TIED], "rate_untied": rates[UNTIED], "p": fit.mean_prior}
    values |= fit.process.other_estimates(fit.theta)
    values |= fit.prior.estimates(fit.prior_params) if fit.separated else {}
    return {
        name: float(value) if fit.separated or not name.endswith(("_tied", "p")) else None
        for name, value in (values | calibration.odds.estimates).items()
    }


def _summary(
    events: Events, calibration: Calibration, estimates: dict[str, float | None]
) -> dict[str, Any]:
    fit = calibration.odds.fit
    expected_ties = float(calibration.odds.expected_degree.sum() / 2)
    return {
        "process": fit.process.name,
        **calibration.summary,
        "separated": fit.separated,
        **{name: estimates[name] for name in ("rate_tied", "rate_untied", "p")},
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
