"""The `unusual` job."""

from pydantic import Field

from entempo_engine.analyses.unusual import find_unusual
from entempo_engine.analyses.unusual.grid import MOST_PERIODS, check_period, usual_periods
from entempo_engine.analyses.unusual.nodes import MOST_LISTED
from entempo_service.kinds.base import (
    LEAST_BYTES,
    LEAST_SECONDS,
    Cost,
    Facts,
    Inputs,
    Kind,
    Outcome,
    Params,
)
from entempo_service.kinds.common import LENGTH_HELP, Length, Seed, SubsetParams


class UnusualParams(Params):
    subset: SubsetParams = SubsetParams()
    period: Length | None = Field(
        None,
        description=f"The length of the periods that are judged. {LENGTH_HELP} "
        "Default: a day, or an hour or a week where days would be too few or too many.",
    )
    seed: Seed = Field(0, description="Changes nothing, since nothing is drawn at random.")


# CPU seconds and bytes, measured by benchmarks/bench_predict.py.
_SECONDS_FOR = {"period": 7e-4, "event": 1e-7, "node": 4e-7, "cell": 2.5e-7}
_BYTES_FOR = {"period": 2e4, "event": 40, "node": 100, "cell": 80}


class UnusualKind(Kind[UnusualParams]):
    """Find the periods, and the nodes in them, that departed from what their past predicted."""

    name = "unusual"
    params = UnusualParams

    def prepare(self, params: UnusualParams, facts: Facts) -> UnusualParams:
        if params.period is not None and params.subset == SubsetParams() and not facts.silences:
            check_period(params.period, facts.span)
        return params

    def cost(self, params: UnusualParams, facts: Facts) -> Cost:
        periods = usual_periods(facts.span, facts.clock)
        if params.period is not None:
            periods = min(facts.span / params.period, MOST_PERIODS)
        # A node's first period makes no cell.
        cells = max(min(2 * facts.events - facts.nodes, facts.nodes * periods), 0) / 2
        sizes = {"period": periods, "event": facts.events, "node": facts.nodes, "cell": cells}
        return Cost(
            LEAST_SECONDS + sum(_SECONDS_FOR[name] * size for name, size in sizes.items()),
            LEAST_BYTES + sum(_BYTES_FOR[name] * size for name, size in sizes.items()),
            max(periods, MOST_LISTED),
        )

    def run(self, params: UnusualParams, inputs: Inputs) -> Outcome:
        report = find_unusual(
            inputs.load_events(),
            subset=params.subset.to_engine(inputs),
            period=params.period,
            progress=inputs.progress,
        )
        return Outcome(report, params.model_copy(update={"period": report.summary["period"]}))
