"""Log-odds by a formula in a pair's own record and its prior's covariates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entempo_engine.models.ties.fitting import LatentFit
from entempo_engine.models.ties.histories import Histories, LogPart
from entempo_engine.models.ties.logistic import Covariates, Formula
from entempo_engine.models.ties.odds import Described, Odds
from entempo_engine.numerics.arrays import Floats, Ids

RUNS = 8


@dataclass(frozen=True, eq=False)
class Runs:
    """The log cut into runs of equally many events. An instant is never divided."""

    histories: Histories

    @cached_property
    def of_event(self) -> np.ndarray:
        """Numbered from 0 without a gap. There are two at least, as there are two instants."""
        time = self.histories.events.time
        cuts = time[np.arange(1, RUNS) * len(time) // RUNS]
        before, after = (np.searchsorted(time, cuts, side) for side in ("left", "right"))
        wanted = np.arange(1, RUNS) * len(time) / RUNS
        nearer = np.where(wanted - before <= after - wanted, before, after)
        edges = np.unique([0, *nearer, len(time)])
        return np.repeat(np.arange(len(edges) - 1, dtype=np.int8), np.diff(edges))

    def __len__(self) -> int:
        return int(self.of_event[-1]) + 1

    def every(self, step: int, first: int = 0) -> LogPart:
        time, starts = self.histories.events.time, np.flatnonzero(np.diff(self.of_event)) + 1
        edges = np.array([0, *(time[starts - 1] + time[starts]) / 2, time[-1]]) / time[-1]
        stretches = np.column_stack([edges[:-1], edges[1:]])[first::step]
        return LogPart(self.histories, self.of_event % step == first, stretches)

    @cached_property
    def whole(self) -> LogPart:
        return self.every(1)

    def record(self, part: LogPart, position: Ids) -> dict[str, Floats]:
        """Of pairs by position, in some of the runs. Counts are scaled to half of the log."""
        met = np.zeros((len(self), len(part.count)), bool)
        met[self.of_event[part.kept], self.histories.pairs.of_event[part.kept]] = True
        count = part.count[position]
        return {
            "log_events": np.log1p(count / (2 * part.share)),
            "met": (count > 0) * 1.0,
            "share_of_runs": met.sum(0, np.int8)[position] / len(part.stretches),
        }


def covariates_of(fit: LatentFit, runs: Runs, pairs: Described, of_nodes: bool) -> Covariates:
    around = fit.prior.covariates(fit.prior_params, pairs.traits)
    nodes = fit.prior.node_covariates(pairs.traits) if of_nodes else {}
    return {**runs.record(runs.whole, pairs.position), **around, **nodes}


@dataclass(frozen=True, eq=False)
class Calibrated(Odds):
    runs: Runs
    formula: Formula
    uses_nodes: bool = False

    def of(self, pairs: Described) -> Floats:
        covariates = covariates_of(self.fit, self.runs, pairs, self.uses_nodes)
        return self.formula.log_odds(covariates, len(pairs.position))

    @property
    def estimates(self) -> dict[str, float]:
        terms = {"intercept": self.formula.intercept, **self.formula.slopes}
        return {f"calibration_{name}": value for name, value in terms.items()}
