"""The `motifs` job."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from entempo_engine.analyses.motifs import motif_report
from entempo_engine.analyses.motifs.nulls import AUTO, POISSON
from entempo_engine.analyses.motifs.study import GAP_REPLICATES, Settings, Study
from entempo_engine.events.subset import Subset
from entempo_engine.motifs.delta import check_delta
from entempo_engine.surrogates.runs import Totals, add_up
from entempo_engine.surrogates.shuffles.methods import METHODS
from entempo_service.kinds.base import (
    LEAST_BYTES,
    LEAST_SECONDS,
    Cost,
    EnsembleKind,
    Facts,
    Inputs,
    Outcome,
    Params,
)
from entempo_service.kinds.common import (
    LENGTH_HELP,
    Count,
    Length,
    ModelParams,
    Seed,
    SubsetParams,
    settled_seed,
)
from entempo_service.kinds.replicated import (
    backtest_seconds,
    check_model,
    choice_seconds,
    fit_summary,
    simulated_test_events,
    threads_for,
)
from entempo_service.kinds.shuffle import METHOD_HELP, ShuffleWindow

if TYPE_CHECKING:
    NullName = str
else:
    NullName = Literal[AUTO, *METHODS, POISSON]


class MotifsParams(Params):
    fit: str | None = Field(
        None,
        description="The id of a finished fit job, to judge a model too, on its training events. "
        "Without one, all events of `subset` count.",
    )
    subset: SubsetParams = SubsetParams()
    null: NullName = Field(
        AUTO,
        description=f"{AUTO}: time_shuffle for motifs on one pair, and burst_shuffle for those "
        f"with a third node. {METHOD_HELP} {POISSON}: Is there any timing at all? Keeps "
        "activity and communities, at a constant rate, so nights and bursts alone exceed it.",
    )
    window: ShuffleWindow = None
    delta: Length | None = Field(
        None,
        description=f"How soon a follow-up must come. {LENGTH_HELP} "
        "Default: chosen from the events.",
    )
    replicates: Count = Field(100, description="Draws of the null, and of each model.")
    model: ModelParams | None = Field(None, description="Default: the fit's featured model.")
    also_forecast: list[ModelParams] = Field(
        [],
        max_length=100,
        description="Models to forecast besides the model and its unexcited and Poisson twins.",
    )
    seed: Seed | None = Field(None, description="Default: drawn at random, and recorded.")

    def to_engine(self, subset: Subset) -> Settings:
        return Settings(
            **self.model_dump(include={"null", "window", "delta", "replicates", "seed"}),
            subset=subset,
            model=self.model.to_engine() if self.model else None,
            also_forecast=[other.to_engine() for other in self.also_forecast],
        )


# CPU seconds and bytes, measured by benchmarks/bench_jobs.py.
_SECONDS_FOR_RUN = 6e-4
_SECONDS_FOR_NULL_EVENT = 2.5e-7
_SECONDS_FOR_MODEL_EVENT = 2e-7
_SECONDS_FOR_GAP = 1e-7
_BYTES_FOR_REPLICATE = 2000
_BYTES_FOR_EVENT_IN_THREAD = 55
_BYTES_FOR_EVENT = 50
_BYTES_FOR_FITTED_EVENT = 65


class MotifsKind(EnsembleKind[MotifsParams]):
    """Test two- and three-event motifs against a shuffle and, with a fit, against a model."""

    name = "motifs"
    params = MotifsParams

    def prepare(self, params: MotifsParams, facts: Facts) -> MotifsParams:
        asked = params.to_engine(Subset(**params.subset.model_dump()))
        asked.check(params.fit is not None, facts.directed)
        model, seed = None, settled_seed(params.seed)
        if params.fit is not None:
            model = params.model or ModelParams(**fit_summary(facts)["featured"])
            for each in (model, *params.also_forecast):
                check_model(each, facts)
            if params.delta is not None:
                check_delta(params.delta, fit_summary(facts)["train_span"])
        return params.model_copy(update={"model": model, "seed": seed})

    def cost(self, params: MotifsParams, facts: Facts) -> Cost:
        train, test, each, gaps, stored = facts.events, 0.0, 0.0, 0.0, _BYTES_FOR_EVENT
        if params.model is not None:
            fit, model = fit_summary(facts), params.model.to_engine()
            train, test = fit["train_events"], simulated_test_events(fit)
            others = {other.to_engine() for other in params.also_forecast}
            forecasts = len({model, model.unexcited, model.null} | others) if test else 0
            each = (1 + forecasts) * _SECONDS_FOR_RUN
            each += (train + forecasts * test) * _SECONDS_FOR_MODEL_EVENT
            each += choice_seconds(model, train + test, train if test else 0)
            layers = 1 + len({row["time"] for row in fit["models"]} | {model.null.time})
            gaps = layers * min(params.replicates, GAP_REPLICATES) * train * _SECONDS_FOR_GAP
            gaps += backtest_seconds(model, train) if test else 0.0
            stored += _BYTES_FOR_FITTED_EVENT
        each += (1 + (params.null == AUTO)) * (_SECONDS_FOR_RUN + train * _SECONDS_FOR_NULL_EVENT)
        largest = max(train, test)
        memory = min(threads_for(largest), params.replicates) * largest * _BYTES_FOR_EVENT_IN_THREAD
        memory += facts.events * stored + params.replicates * _BYTES_FOR_REPLICATE
        # Setting up and measuring the data take about as long as two replicates.
        seconds = LEAST_SECONDS + (params.replicates + 2) * each + gaps
        return Cost(seconds, LEAST_BYTES + memory, 6 * min(facts.nodes, train / 10))

    def run(self, params: MotifsParams, inputs: Inputs) -> Outcome:
        study = _study(params, inputs)
        return _outcome(params, study, _run(study, inputs, range(params.replicates)), inputs)

    def run_share(self, params: MotifsParams, inputs: Inputs, replicates: range) -> Totals:
        return _run(_study(params, inputs), inputs, replicates)

    def combine(self, params: MotifsParams, inputs: Inputs, shares: Iterator[Any]) -> Outcome:
        return _outcome(params, _study(params, inputs), add_up(shares), inputs)


def _study(params: MotifsParams, inputs: Inputs) -> Study:
    source = inputs.load_events() if params.fit is None else inputs.load_fit()
    return Study.of(source, params.to_engine(params.subset.to_engine(inputs)), inputs.progress)


def _run(study: Study, inputs: Inputs, replicates: range) -> Totals:
    window = study.window
    largest = window.n_train * max(1.0, window.end / window.split - 1)
    return study.run(replicates, threads_for(largest, inputs.threads), inputs.progress)


def _outcome(params: MotifsParams, study: Study, totals: Totals, inputs: Inputs) -> Outcome:
    report = motif_report(study, totals, inputs.progress)
    resolved = {name: report.summary.get(name) for name in ("delta", "window")}
    return Outcome(report, params.model_copy(update=resolved))
