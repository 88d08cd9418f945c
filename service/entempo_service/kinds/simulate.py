"""The `simulate` job."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from entempo_engine.analyses.simulate import default_times, is_forecast, simulator_of
from entempo_engine.analyses.simulate.report import simulation_report
from entempo_engine.models import Fit, Model
from entempo_engine.surrogates.draws import Draws, draw_replicates, join
from entempo_engine.surrogates.realism import Realism
from entempo_engine.surrogates.simulation.simulator import forecast_end
from entempo_engine.surrogates.simulation.times import Times
from entempo_service.kinds.base import (
    LEAST_BYTES,
    LEAST_SECONDS,
    Cost,
    EnsembleKind,
    Facts,
    Inputs,
    Outcome,
)
from entempo_service.kinds.common import LENGTH_HELP, Count, Length
from entempo_service.kinds.replicated import (
    ReplicatedParams,
    backtest_seconds,
    choice_seconds,
    fit_summary,
    simulated_test_events,
    threads_for,
    training_rate,
    with_model_and_seed,
)


class SimulateParams(ReplicatedParams):
    window: Literal["train", "forecast"] | None = Field(
        None,
        description="The training window from scratch, or a forecast given the training events. "
        "Default: train, or forecast if there is a horizon.",
    )
    horizon: Length | None = Field(
        None,
        description=f"How far to forecast after the split. {LENGTH_HELP} Default: the test window.",
    )
    times: Times | None = Field(
        None,
        description="Draw the times from the model, keep the data's, or keep each sender's too. "
        "Default: observed for motif excitation in its training window, and otherwise model.",
    )
    reach_duration: Length | None = Field(
        None,
        description=f"How long a path may take, for `reach` in `realism`. {LENGTH_HELP} "
        "Default: a day, or a tenth of the time without a daily rhythm.",
    )
    replicates: Count = Field(1, description="How many independent simulations to draw.")


# CPU seconds and bytes, measured by benchmarks/bench_jobs.py.
_SECONDS_FOR_REPLICATE = 3e-4
_SECONDS_FOR_EVENT = 7e-7
_BYTES_FOR_REPLICATE = 700
_BYTES_FOR_EVENT = 70
_BYTES_FOR_FITTED_EVENT = 100


class SimulateKind(EnsembleKind[SimulateParams]):
    """Draw events from a fitted model: over its training window, or as a forecast."""

    name = "simulate"
    params = SimulateParams

    def prepare(self, params: SimulateParams, facts: Facts) -> SimulateParams:
        window = "forecast" if is_forecast(params.window, params.horizon) else "train"
        params, fit = with_model_and_seed(params, facts), fit_summary(facts)
        assert params.spec is not None
        times = params.times or default_times(params.spec, window == "forecast")
        params = params.model_copy(update={"window": window, "times": times})
        _stretch(params, fit["train_span"], fit["span"])
        return params

    def cost(self, params: SimulateParams, facts: Facts) -> Cost:
        fit = fit_summary(facts)
        start, end = _stretch(params, fit["train_span"], fit["span"])
        events = training_rate(fit) * (end - start) if start else fit["train_events"]
        if start and params.horizon is None:
            events = simulated_test_events(fit)
        seconds = _SECONDS_FOR_REPLICATE + _SECONDS_FOR_EVENT * events
        seconds += choice_seconds(params.spec, events, fit["train_events"] if start else 0)
        memory = params.replicates * (_BYTES_FOR_REPLICATE + _BYTES_FOR_EVENT * events)
        memory += LEAST_BYTES + _BYTES_FOR_FITTED_EVENT * fit["events"]
        seconds = LEAST_SECONDS + params.replicates * seconds
        if start and params.times == "model":
            seconds += backtest_seconds(params.spec, fit["train_events"])
        return Cost(seconds, memory, params.replicates * max(events, 1))

    def run(self, params: SimulateParams, inputs: Inputs) -> Outcome:
        fit = inputs.load_fit()
        return _outcome(params, fit, _draw(params, fit, inputs, range(params.replicates)), inputs)

    def run_share(self, params: SimulateParams, inputs: Inputs, replicates: range) -> Draws:
        return _draw(params, inputs.load_fit(), inputs, replicates)

    def combine(self, params: SimulateParams, inputs: Inputs, shares: Iterator[Any]) -> Outcome:
        return _outcome(params, inputs.load_fit(), join(shares), inputs)


def _stretch(params: SimulateParams, split: float, end: float) -> tuple[float, float]:
    if params.window == "train":
        return 0.0, split
    return split, forecast_end(split, end, params.horizon)


def _model(params: SimulateParams, fit: Fit) -> Model:
    return fit.model(params.spec)


def _realism(params: SimulateParams, fit: Fit) -> Realism:
    start, end = _stretch(params, fit.window.split, fit.window.simulated_end)
    return Realism.of(fit.window.events, start, end, params.reach_duration)


def _draw(params: SimulateParams, fit: Fit, inputs: Inputs, replicates: range) -> Draws:
    assert params.seed is not None
    forecast = params.window == "forecast"
    simulator = simulator_of(
        _model(params, fit), fit.window, forecast, params.horizon, params.times
    )
    threads = threads_for(simulator.expected, inputs.threads)
    given = replicates, params.replicates, threads, inputs.progress, _realism(params, fit)
    return draw_replicates(simulator, params.seed, *given)


def _outcome(params: SimulateParams, fit: Fit, draws: Draws, inputs: Inputs) -> Outcome:
    assert params.times is not None
    stretch, realism = (
        _stretch(params, fit.window.split, fit.window.simulated_end),
        _realism(params, fit),
    )
    report = simulation_report(
        fit, _model(params, fit), stretch, params.times, draws, realism, inputs.progress
    )
    return Outcome(report, params)
