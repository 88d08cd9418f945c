"""The `replay` job, which the dashboard's raster and animation draw."""

from pydantic import Field

from entempo_engine.analyses.replay import DEFAULT_EVENTS, DEFAULT_NODES, replay
from entempo_engine.motifs.delta import check_delta
from entempo_service.kinds.base import (
    LEAST_BYTES,
    LEAST_SECONDS,
    Cost,
    Facts,
    Inputs,
    Kind,
    Outcome,
)
from entempo_service.kinds.common import LENGTH_HELP, Count, Instant, Length
from entempo_service.kinds.replicated import (
    ReplicatedParams,
    choice_seconds,
    fit_summary,
    simulated_test_events,
    with_model_and_seed,
)


class ReplayParams(ReplicatedParams):
    top_nodes: Count = Field(
        DEFAULT_NODES, ge=2, le=300, description="Show so many of the nodes busiest in training."
    )
    start: Instant | None = Field(
        None, description="Where the animation begins. Default: the first event."
    )
    max_events: Count = Field(
        DEFAULT_EVENTS, le=30_000, description="The animation ends before a series passes this."
    )
    delta: Length | None = Field(
        None,
        description=f"An event completes a motif this soon after another. {LENGTH_HELP} "
        "Default: as in the motifs job.",
    )


# CPU seconds and bytes, measured by benchmarks/bench_jobs.py.
_SECONDS_FOR_NODE_PAIR = 8e-6
_SECONDS_FOR_EVENT = 2.5e-7
_BYTES_FOR_EVENT = 42
_RASTER_ROWS_FOR_NODE = 640


class ReplayKind(Kind[ReplayParams]):
    """Put the data beside one simulation of a model, binned for a raster and cut for animation."""

    name = "replay"
    params = ReplayParams

    def prepare(self, params: ReplayParams, facts: Facts) -> ReplayParams:
        if params.delta is not None:
            check_delta(params.delta, fit_summary(facts)["train_span"])
        return with_model_and_seed(params, facts)

    def cost(self, params: ReplayParams, facts: Facts) -> Cost:
        fit = fit_summary(facts)
        events = fit["events"] + 2 * (fit["train_events"] + simulated_test_events(fit))
        nodes = min(params.top_nodes, fit["nodes"])
        seconds = _SECONDS_FOR_NODE_PAIR * nodes**2 + _SECONDS_FOR_EVENT * events
        return Cost(
            LEAST_SECONDS
            + seconds
            + choice_seconds(params.spec, fit["events"], fit["train_events"]),
            LEAST_BYTES + _BYTES_FOR_EVENT * events,
            min(max(3 * params.max_events, _RASTER_ROWS_FOR_NODE * nodes), 4 * events),
        )

    def run(self, params: ReplayParams, inputs: Inputs) -> Outcome:
        assert params.seed is not None
        report = replay(
            inputs.load_fit(),
            params.spec,
            top_nodes=params.top_nodes,
            start=params.start,
            max_events=params.max_events,
            delta=params.delta,
            seed=params.seed,
            progress=inputs.progress,
        )
        return Outcome(report, params.model_copy(update={"delta": report.summary["delta"]}))
