"""How a model's forecasts would have fared. The paper's are fitted anew at each earlier origin."""

from dataclasses import replace

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events.window import Window
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.models import ChoiceProcess, Fit, Model, ModelSpec
from entempo_engine.models.excitations import EXCITATIONS
from entempo_engine.models.layers import LayerFits
from entempo_engine.models.volume.backtest import DEFAULT_LEVEL, Backtest
from entempo_engine.models.volume.origins import Origins
from entempo_engine.models.volume.rule import Volume
from entempo_engine.models.volume.spread import around, tails
from entempo_engine.numerics.arrays import Flags
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Report
from entempo_engine.surrogates.simulation.limit import EXPLOSIVE
from entempo_engine.surrogates.simulation.simulator import Simulator
from entempo_engine.time_layers import TIME_LAYERS
from entempo_engine.time_layers.rate import TimeSettings

MOST_REFITS = 10
MOST_REFITTED_EVENTS = 500_000

_REPLICATES = 20, 100
_EVENTS_FOR_TRIAL = 100_000


def with_backtest(report: Report, fit: Fit, model: Model, end: float, progress: Progress) -> Report:
    """For a report on the model's forecast from the split until `end`."""
    window = fit.window
    past = window.training.events
    if isinstance(model.process, ChoiceProcess):
        backtest = Volume(past, window.split, end, progress).backtest(DEFAULT_LEVEL)
    else:
        origins, everyone = Origins.before(past, window.split, end), np.ones(past.n_nodes, bool)
        backtest = model_backtest(fit, model, origins, everyone, DEFAULT_LEVEL, progress)
    return replace(
        report,
        summary=report.summary | {"level": DEFAULT_LEVEL} | backtest.summary(),
        tables=report.tables | {"backtest": backtest.table(past.clock)},
    )


def model_backtest(
    fit: Fit, model: Model, origins: Origins, wanted: Flags, level: float, progress: Progress
) -> Backtest:
    """Of the events that involve a wanted node, at the latest origins that a fixed work allows."""
    events = fit.window.events
    most = min(MOST_REFITS, MOST_REFITTED_EVENTS // events.count_until(origins.starts[0]))
    tried, forecasts = origins.tried[::-1][:most][::-1], {}
    for done, index in enumerate(tried):
        progress.step("Forecasting from earlier origins", done / len(tried))
        start, end = float(origins.starts[index]), float(origins.ends[index])
        window = Window(events.first(events.count_until(start)), start, start)
        silent = Progress(check=progress.check)
        simulator = Simulator.forecast(_refit(fit, model, window, silent), window, end - start)
        replicates = int(np.clip(_EVENTS_FOR_TRIAL / (1 + simulator.expected), *_REPLICATES))
        try:
            draws = (simulator.draw(index, replicate, silent) for replicate in range(replicates))
            sizes = [int((wanted[draw.source] | wanted[draw.target]).sum()) for draw in draws]
        except InputError as error:
            if error.code != EXPLOSIVE:
                raise
            forecasts[index] = np.nan, np.nan, np.nan
        else:
            forecasts[index] = float(np.mean(sizes)), *interval(sizes, level)
    return Backtest.of(
        origins, events.time[wanted[events.source] | wanted[events.target]], forecasts
    )


def interval(sizes: list[int], level: float) -> tuple[int, int]:
    """The central share `level` of the replicates' counts."""
    return around(float(np.mean(sizes)), np.quantile(sizes, tails(level), method="inverted_cdf"))


def _refit(fit: Fit, model: Model, window: Window, progress: Progress) -> Model:
    """The blocks stay the fit's. Without replies, the marks cannot change the number of events."""
    time, marks, excitation = model.spec.time, model.spec.marks, model.spec.excitation
    marks = "uniform" if excitation == "none" else marks
    times = {
        name: TIME_LAYERS[name].fit(window, TimeSettings(), progress) for name in {time, "poisson"}
    }
    marked = {marks: MARK_LAYERS[marks].fit(window.events, fit.blocks, progress)}
    layers = LayerFits(window, fit.blocks, times, marked, model.kappa)
    return next(EXCITATIONS[excitation].fit(layers, [ModelSpec(time, marks, excitation)], progress))
