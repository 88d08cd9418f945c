"""The inputs and the result that all forecasting methods share."""

from dataclasses import dataclass
from typing import NamedTuple

from entempo_engine.events import Events
from entempo_engine.models.volume.backtest import Backtest
from entempo_engine.numerics.arrays import Flags, Floats, Ids
from entempo_engine.reporting.report import Notice


@dataclass(frozen=True, eq=False)
class Outlook:
    """The forecast wanted: events after `past`, in the bins of `edges`, with a `wanted` node."""

    past: Events
    edges: Floats
    wanted: Flags
    top: int
    level: float

    @property
    def start(self) -> float:
        return float(self.edges[0])

    @property
    def end(self) -> float:
        return float(self.edges[-1])

    def involves(self, source: Ids, target: Ids) -> Flags:
        return self.wanted[source] | self.wanted[target]


class LikelyPairs(NamedTuple):
    source: Ids
    target: Ids
    expected: Floats
    probability: Floats


@dataclass(frozen=True, eq=False)
class Forecast:
    """`course` has the expected events of each bin, and `nodes` those of each node."""

    course: Floats
    lower: int | None
    upper: int | None
    nodes: Floats
    pairs: LikelyPairs
    backtest: Backtest
    replicates: int = 0
    notices: tuple[Notice, ...] = ()
