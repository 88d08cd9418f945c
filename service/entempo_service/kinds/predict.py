"""The `predict` job."""

from pydantic import Field

from entempo_engine.analyses.predict import DEFAULT_TOP, After, check_horizon, is_simulated, predict
from entempo_engine.analyses.predict.simulated import ENOUGH_EVENTS, MOST_REPLICATES
from entempo_engine.models.volume.backtest import DEFAULT_LEVEL
from entempo_service.kinds.base import Cost, Facts, Inputs, Kind, Outcome
from entempo_service.kinds.common import LENGTH_HELP, Count, Label, Length, ModelParams, Seed
from entempo_service.kinds.replicated import (
    ReplicatedParams,
    backtest_seconds,
    fit_summary,
    with_model_and_seed,
)


class PredictParams(ReplicatedParams):
    model: ModelParams | None = Field(
        None,
        description="Name one of the paper's models to get its own forecast. By default the "
        "forecast is learned from the data's past, and the featured model scores the test events.",
    )
    seed: Seed = Field(0, description="For the simulations of one of the paper's models.")
    after: After = Field(
        "end",
        description="Predict from the end of the data, given all events, or from the split, "
        "given the training events.",
    )
    horizon: Length | None = Field(
        None,
        description=f"How far ahead. {LENGTH_HELP} "
        "Default: a twentieth of the span, or the test window after the split.",
    )
    nodes: list[Label] | None = Field(None, description="Only events with one of these nodes.")
    level: float = Field(
        DEFAULT_LEVEL, gt=0, lt=1, description="The chance that the interval holds the count."
    )
    top: Count = Field(DEFAULT_TOP, le=10_000, description="How many pairs and surprises to list.")


# CPU seconds and bytes, measured by benchmarks/bench_predict.py.
_SECONDS_TO_LEARN, _BYTES_TO_LEARN = 0.2, 4.5e7
_SECONDS_FOR = {"event": 6e-7, "pair": 4e-7, "node": 2e-6}
_BYTES_FOR = {"event": 60, "pair": 110, "node": 550}
_SECONDS_FOR_REPLICATE = 2e-4
_SECONDS_FOR_DRAWN_EVENT = 2e-7
_BYTES_FOR_DRAWN_EVENT = 80


class PredictKind(Kind[PredictParams]):
    """How many events will come, when and between whom, with an interval and a backtest."""

    name = "predict"
    params = PredictParams

    def prepare(self, params: PredictParams, facts: Facts) -> PredictParams:
        resolved = with_model_and_seed(params, facts)
        # Naming a featured model of the paper's would ask for another forecast.
        model = params.model if is_simulated(resolved.spec) else resolved.model
        if params.horizon is not None:
            check_horizon(params.horizon, facts.span, facts.span)
        return resolved.model_copy(update={"model": model})

    def cost(self, params: PredictParams, facts: Facts) -> Cost:
        fit = fit_summary(facts)
        events, nodes = fit["events"], fit["nodes"]
        sizes = {"event": events, "pair": min(facts.pairs, events), "node": nodes}
        memory = _BYTES_TO_LEARN + sum(_BYTES_FOR[name] * size for name, size in sizes.items())
        seconds = _SECONDS_TO_LEARN + sum(_SECONDS_FOR[name] * size for name, size in sizes.items())
        if is_simulated(params.spec):
            each = fit["test_events"] if params.after == "split" else events / 20
            if params.horizon is not None:
                each = events * params.horizon / fit.get("observed_span", fit["span"])
            replicates = min(MOST_REPLICATES, 1 + ENOUGH_EVENTS // max(each, 1))
            seconds = seconds / 3 + backtest_seconds(params.spec, events)
            seconds += replicates * (_SECONDS_FOR_REPLICATE + _SECONDS_FOR_DRAWN_EVENT * each)
            memory = memory / 2 + _BYTES_FOR_DRAWN_EVENT * replicates * each
        return Cost(seconds, memory, max(params.top, nodes))

    def run(self, params: PredictParams, inputs: Inputs) -> Outcome:
        choices = params.model_dump(exclude={"fit", "model"})
        report = predict(inputs.load_fit(), params.spec, progress=inputs.progress, **choices)
        return Outcome(report, params.model_copy(update={"horizon": report.summary["horizon"]}))
