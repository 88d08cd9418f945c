"""The `motifs` job."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from entempo_engine.motifs.analysis import motif_report
from entempo_engine.motifs.delta import check_delta
from entempo_engine.motifs.study import GAP_REPLICATES, Study, Totals, add_up
from entempo_service.kinds.base import (
    LEAST_BYTES,
    LEAST_SECONDS,
    Cost,
    EnsembleKind,
    Facts,
    Inputs,
    Outcome,
)
from entempo_service.kinds.common import LENGTH_HELP, Count, Length, ModelParams
from entempo_service.kinds.replicated import (
    ReplicatedParams,
    check_model,
    fit_summary,
    threads_for,
    with_model_and_seed,
)


class MotifsParams(ReplicatedParams):
    delta: Length | None = Field(
        None,
        description=f"How soon a follow-up must come. {LENGTH_HELP} "
        "Default: chosen from the training events.",
    )
    replicates: Count = Field(100, description="Simulations of each model.")
    also_forecast: list[ModelParams] = Field(
        [],
        max_length=100,
        description="Models to forecast besides the model, its unexcited twin and the null.",
    )


# CPU seconds and bytes, measured by benchmarks/bench_jobs.py.
_SECONDS_FOR_RUN = 6e-4
_SECONDS_FOR_EVENT = 1.8e-7
_SECONDS_FOR_GAP = 1e-7
_BYTES_FOR_REPLICATE = 700
_BYTES_FOR_EVENT_IN_THREAD = 60
_BYTES_FOR_FITTED_EVENT = 85


class MotifsKind(EnsembleKind[MotifsParams]):
    """Compare motif rates with a structure-only null, and with a model and its forecasts."""

    name = "motifs"
    params = MotifsParams

    def prepare(self, params: MotifsParams, facts: Facts) -> MotifsParams:
        for other in params.also_forecast:
            check_model(other, facts)
        if params.delta is not None:
            check_delta(params.delta, fit_summary(facts)["train_span"])
        return with_model_and_seed(params, facts)

    def cost(self, params: MotifsParams, facts: Facts) -> Cost:
        assert params.model is not None
        fit, model = fit_summary(facts), params.model.to_engine()
        train = fit["train_events"]
        test = train * (fit["span"] / fit["train_span"] - 1)
        others = {other.to_engine() for other in params.also_forecast}
        forecasts = len({model, model.unexcited, model.null} | others) if test else 0
        each = (2 + forecasts) * _SECONDS_FOR_RUN + (
            2 * train + forecasts * test
        ) * _SECONDS_FOR_EVENT
        layers = len({row["time"] for row in fit["models"]} | {model.null.time})
        gaps = layers * min(params.replicates, GAP_REPLICATES) * train * _SECONDS_FOR_GAP
        largest = max(train, test)
        memory = min(threads_for(largest), params.replicates) * largest * _BYTES_FOR_EVENT_IN_THREAD
        memory += fit["events"] * _BYTES_FOR_FITTED_EVENT + params.replicates * _BYTES_FOR_REPLICATE
        # The data itself is measured about as fast as one replicate.
        seconds = LEAST_SECONDS + (params.replicates + 1) * each + gaps
        return Cost(seconds, LEAST_BYTES + memory, 6 * min(fit["nodes"], train / 10))

    def run(self, params: MotifsParams, inputs: Inputs) -> Outcome:
        study = _study(params, inputs)
        return _outcome(params, inputs, study, _run(study, inputs, range(params.replicates)))

    def run_share(self, params: MotifsParams, inputs: Inputs, replicates: range) -> Totals:
        return _run(_study(params, inputs), inputs, replicates)

    def combine(self, params: MotifsParams, inputs: Inputs, shares: Iterator[Any]) -> Outcome:
        return _outcome(params, inputs, _study(params, inputs), add_up(shares))


def _study(params: MotifsParams, inputs: Inputs) -> Study:
    assert params.seed is not None
    return Study.of(
        inputs.load_fit(),
        params.spec,
        params.delta,
        [other.to_engine() for other in params.also_forecast],
        params.replicates,
        params.seed,
        inputs.progress,
    )


def _run(study: Study, inputs: Inputs, replicates: range) -> Totals:
    window = study.fit.window
    largest = window.n_train * max(1.0, window.end / window.split - 1)
    return study.run(replicates, threads_for(largest, inputs.threads), inputs.progress)


def _outcome(params: MotifsParams, inputs: Inputs, study: Study, totals: Totals) -> Outcome:
    report = motif_report(study, totals, inputs.progress)
    return Outcome(report, params.model_copy(update={"delta": study.bins.delta}))
