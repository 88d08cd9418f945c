"""The `predict` job."""

from pydantic import Field

from entempo_engine.prediction import predict
from entempo_engine.prediction.report import DEFAULT_TOP, After, resolve_horizon
from entempo_engine.prediction.simulated import ENOUGH_EVENTS, MOST_PAST_VISITS, MOST_REPLICATES
from entempo_service.kinds.base import (
    LEAST_BYTES,
    LEAST_SECONDS,
    Cost,
    Facts,
    Inputs,
    Kind,
    Outcome,
)
from entempo_service.kinds.common import LENGTH_HELP, Count, Label, Length, Seed
from entempo_service.kinds.replicated import ReplicatedParams, fit_summary, with_model_and_seed


class PredictParams(ReplicatedParams):
    seed: Seed = Field(0, description="For the simulated later generations of events.")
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
    nodes: list[Label] | None = Field(None, description="Only what involves one of these nodes.")
    top: Count = Field(DEFAULT_TOP, le=10_000, description="How many rows each table may have.")


# CPU seconds and bytes, measured by benchmarks/bench_jobs.py.
_SECONDS_FOR_REPLICATE = 3e-4
_SECONDS_FOR_PAST_VISIT = 1.5e-8
_SECONDS_FOR_DRAWN_EVENT = 2e-6
_SECONDS_FOR_EVENT = {"motifs": 2.5e-6, "other": 6e-7}
_SECONDS_FOR_ROW = 2e-4
_BYTES_FOR_EVENT = {"motifs": 330, "other": 200}


class PredictKind(Kind[PredictParams]):
    """The pairs most likely to interact next, and the most surprising test events."""

    name = "predict"
    params = PredictParams

    def prepare(self, params: PredictParams, facts: Facts) -> PredictParams:
        horizon = _horizon(params, facts)
        return with_model_and_seed(params, facts).model_copy(update={"horizon": horizon})

    def cost(self, params: PredictParams, facts: Facts) -> Cost:
        fit = fit_summary(facts)
        events, each = fit["events"], fit["events"] * _horizon(params, facts) / fit["span"]
        replicates = min(
            MOST_REPLICATES, 1 + min(MOST_PAST_VISITS / events, ENOUGH_EVENTS / max(each, 1))
        )
        form = "motifs" if params.model and params.model.excitation == "motifs" else "other"
        seconds = _SECONDS_FOR_REPLICATE + _SECONDS_FOR_DRAWN_EVENT * each
        seconds += _SECONDS_FOR_PAST_VISIT * events * (form == "motifs")
        seconds = replicates * seconds + _SECONDS_FOR_EVENT[form] * events
        memory = _BYTES_FOR_EVENT[form] * (events + replicates * each)
        seconds += LEAST_SECONDS + _SECONDS_FOR_ROW * params.top
        return Cost(seconds, LEAST_BYTES + memory, params.top)

    def run(self, params: PredictParams, inputs: Inputs) -> Outcome:
        report = predict(
            inputs.load_fit(),
            params.spec,
            horizon=params.horizon,
            after=params.after,
            nodes=params.nodes,
            top=params.top,
            seed=params.seed,
            progress=inputs.progress,
        )
        return Outcome(report, params)


def _horizon(params: PredictParams, facts: Facts) -> float:
    fit = fit_summary(facts)
    return resolve_horizon(params.horizon, params.after, fit["train_span"], fit["span"])
