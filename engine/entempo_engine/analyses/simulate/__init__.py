"""Exact simulation of any fitted process, over its training window or as a forecast."""

from typing import Any, Literal, overload

from entempo_engine.analyses.simulate.report import simulation_report
from entempo_engine.errors import InputError
from entempo_engine.events.lengths import Length
from entempo_engine.events.sample import Sample
from entempo_engine.events.window import Window
from entempo_engine.models import AnyProcess, Fit, Model, ModelName, ModelSpec
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Report
from entempo_engine.reporting.status import shows_progress
from entempo_engine.surrogates.draws import draw_replicates
from entempo_engine.surrogates.realism import Realism
from entempo_engine.surrogates.simulation.simulator import Simulator
from entempo_engine.surrogates.simulation.times import Times

Stretch = Literal["train", "forecast"]


@overload
def simulate(
    source: Fit,
    window: Stretch | None = None,
    *,
    model: ModelName | None = None,
    horizon: Length | None = None,
    times: Times | None = None,
    reach_duration: Length | None = None,
    replicates: int = 1,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Report: ...
@overload
def simulate(
    source: Model | AnyProcess,
    window: Window,
    *,
    forecast: bool = False,
    horizon: Length | None = None,
    times: Times | None = None,
    seed: int = 0,
    replicate: int = 0,
) -> Sample: ...
@shows_progress
def simulate(
    source: Fit | Model | AnyProcess, *args: Any, progress: Progress = SILENT, **choices: Any
) -> Report | Sample:
    """Draw events over the training window, or a forecast of the test window or of a horizon.

    `times` is "model", "observed" (the data's times, so only pairs are drawn) or
    "observed_senders". The default is "observed" for motif excitation in its training window.

    From a fit it gives what the `simulate` job does. From one model or hand-built process, and a
    window, it gives one replicate's bare events.

    >>> import entempo_engine as en
    >>> fit = en.compare_models(en.example_events(days=7), excitations=["reply"])
    >>> list(en.simulate(fit, horizon="1d", replicates=3, seed=1).to_pandas("events"))
    ['replicate', 'source', 'target', 'time']
    """
    draw: Any = _report if isinstance(source, Fit) else _one_replicate
    return draw(source, *args, progress=progress, **choices)


def _report(
    fit: Fit,
    window: Stretch | None = None,
    *,
    model: ModelName | None = None,
    horizon: Length | None = None,
    times: Times | None = None,
    reach_duration: Length | None = None,
    replicates: int = 1,
    seed: int = 0,
    progress: Progress,
) -> Report:
    chosen = fit.model(model)
    simulator = simulator_of(chosen, fit.window, is_forecast(window, horizon), horizon, times)
    realism = Realism.of(fit.window.events, simulator.start, simulator.end, reach_duration)
    draws = draw_replicates(simulator, seed, range(replicates), replicates, 1, progress, realism)
    stretch = simulator.start, simulator.end
    times = times or default_times(chosen.spec, simulator.start > 0)
    return simulation_report(fit, chosen, stretch, times, draws, realism, progress)


def _one_replicate(
    model: Model | AnyProcess,
    window: Window,
    *,
    forecast: bool = False,
    horizon: Length | None = None,
    times: Times | None = None,
    seed: int = 0,
    replicate: int = 0,
    progress: Progress,
) -> Sample:
    simulator = simulator_of(model, window, forecast or horizon is not None, horizon, times)
    return simulator.draw(seed, replicate, progress)


def is_forecast(window: Stretch | None, horizon: Length | None) -> bool:
    if window not in (None, "train", "forecast"):
        raise InputError("bad_window", f'window is "train" or "forecast", not {window!r}.')
    if window == "train" and horizon is not None:
        message = 'A horizon belongs to a forecast. Drop it, or set window to "forecast".'
        raise InputError("bad_horizon", message)
    return window == "forecast" or horizon is not None


def default_times(spec: ModelSpec, forecast: bool) -> Times:
    return "observed" if spec.excitation == "motifs" and not forecast else "model"


def simulator_of(
    model: Model | AnyProcess,
    window: Window,
    forecast: bool,
    horizon: Length | None,
    times: Times | None = None,
) -> Simulator:
    if not forecast:
        return Simulator.training(model, window, times)
    length = None if horizon is None else window.events.clock.length(horizon)
    return Simulator.forecast(model, window, length, times)
