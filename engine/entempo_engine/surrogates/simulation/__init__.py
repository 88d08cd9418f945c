"""Exact simulation of any fitted process, over its training window or as a forecast."""

from entempo_engine.events.lengths import Length
from entempo_engine.events.window import Window
from entempo_engine.models import AnyProcess, Model, ModelSpec
from entempo_engine.surrogates.simulation.simulator import Simulator
from entempo_engine.surrogates.simulation.times import Times


def default_times(spec: ModelSpec, forecast: bool) -> Times:
    return "observed" if spec.excitation == "motifs" and not forecast else "model"


def simulator_of(
    model: Model | AnyProcess,
    window: Window,
    forecast: bool = False,
    horizon: Length | None = None,
    times: Times | None = None,
) -> Simulator:
    if not forecast:
        return Simulator.training(model, window, times)
    length = None if horizon is None else window.events.clock.length(horizon)
    return Simulator.forecast(model, window, length, times)
