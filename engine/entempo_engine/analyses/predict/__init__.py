"""The `predict` function: a forecast from a saved fit, as a report."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Literal

import numpy as np

from entempo_engine.analyses.predict.learned import learned_forecast
from entempo_engine.analyses.predict.question import Question
from entempo_engine.analyses.predict.simulated import simulated_forecast
from entempo_engine.analyses.predict.surprises import surprises
from entempo_engine.analyses.predict.tables import ForecastTables
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.attributes import listed, named_nodes
from entempo_engine.events.gaps import gap_notices
from entempo_engine.events.lengths import Length
from entempo_engine.models import Fit, ModelName, ModelSpec
from entempo_engine.models.volume.backtest import DEFAULT_LEVEL
from entempo_engine.numerics.arrays import Flags, Floats
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice, Report
from entempo_engine.reporting.status import shows_progress
from entempo_engine.surrogates.simulation.simulator import forecast_end

After = Literal["end", "split"]

DEFAULT_TOP = 100
_DEFAULT_SHARE = 0.05  # of the observed span
_MOST_SPANS = 10
_MOST_BINS = 48


def check_horizon(horizon: float, start: float, span: float) -> None:
    forecast_end(start, start, horizon)
    if horizon > _MOST_SPANS * span:
        raise InputError(
            "bad_horizon",
            f"A horizon of {horizon:g} is over {_MOST_SPANS} times the {span:g} that the events "
            "span. It is a length in the data's time unit (seconds for dates), not an instant.",
        )


def is_simulated(model: ModelSpec | None) -> bool:
    """One of the paper's models forecasts in its own way, but only when it is asked for."""
    return model is not None and model.excitation != "motifs"


@shows_progress
def predict(
    fit: Fit,
    model: ModelName | None = None,
    *,
    horizon: Length | None = None,
    after: After = "end",
    nodes: Sequence[object] | None = None,
    level: float = DEFAULT_LEVEL,
    top: int = DEFAULT_TOP,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Report:
    """How many events `horizon` will hold, when and between whom, and how such forecasts fared.

    The forecast starts `after` the end of the data, given all events, or after the split, given
    the training events. It is learned from those events, unless one of the paper's models is
    named. `nodes` keeps only the events that involve one of them.

    >>> import entempo_engine as en
    >>> fit = en.compare_models(en.example_events(days=7), excitations=["reply"])
    >>> tomorrow = en.predict(fit, horizon="1d").summary
    >>> tomorrow["lower"] < tomorrow["expected_events"] < tomorrow["upper"]
    True
    """
    if top < 1 or after not in ("end", "split") or not 0 < level < 1:
        message = '`top` is at least 1, `after` is "end" or "split", and `level` is like 0.8.'
        raise InputError("bad_prediction", message)
    chosen, window = fit.model(model), fit.window
    events = window.events.without_late_strays()
    clock, wanted = events.clock, _wanted(events, nodes)
    from_split = after == "split" and window.split < events.span
    start, past = (window.split, window.training.events) if from_split else (events.span, events)
    if horizon is not None:
        check_horizon(horizon := clock.length(horizon), start, events.span - events.core[0])
    elif from_split:
        horizon = events.span - start
    else:
        horizon = _DEFAULT_SHARE * events.periods.exposure(0.0, events.span)
    past = replace(past, periods=events.periods, silences=events.silences)
    question = Question(past, _bin_edges(events, start, start + horizon), wanted, top, level)
    if simulated := is_simulated(None if model is None else chosen.spec):
        forecast = simulated_forecast(fit, chosen, question, seed, progress.part(0.0, 0.8))
    else:
        forecast = learned_forecast(question, progress.part(0.0, 0.8))

    progress.step("Scoring the test events", 0.8)
    made = ForecastTables(events, question, forecast)
    tables = {
        "pairs": made.pairs(),
        "timeline": made.timeline(),
        "nodes": made.nodes(),
        "backtest": forecast.backtest.table(clock),
        "surprises": surprises(chosen, window, wanted, top, progress),
    }
    summary = {
        "method": "simulated" if simulated else "learned",
        "model": asdict(chosen.spec),
        "start_time": clock.instant(start),
        "end_time": clock.instant(question.end),
        "horizon": horizon,
        "clock": clock.describe(),
        "expected_events": float(forecast.course.sum()),
        "lower": forecast.lower,
        "upper": forecast.upper,
        "level": level,
        "observed_events": made.observed_events,
        **forecast.backtest.summary(),
        "replicates": forecast.replicates,
    }
    notices = [*gap_notices(window.events), *chosen.refit_notices]
    notices += [*forecast.notices, *forecast.backtest.notices()]
    if not window.n_test:
        message = "The fit trained on all events, so there are no test events to be surprised by."
        notices.append(Notice("no_test_window", message, "surprises", minor=True))
    return Report(summary, tables, tuple(notices), kind="predict")


def _wanted(events: Events, nodes: Sequence[object] | None) -> Flags:
    if nodes is None or not (nodes := listed(nodes)):
        return np.ones(events.n_nodes, bool)
    labels = set(named_nodes(nodes, events))
    if unknown := sorted(labels - set(events.labels)):
        raise InputError(
            "unknown_nodes",
            f"The fit's events lack {len(unknown):,} of the listed nodes, such as {unknown[:5]}. "
            "Choose nodes from the fit's `nodes` table.",
        )
    return np.array([label in labels for label in events.labels])


def _bin_edges(events: Events, start: float, end: float) -> Floats:
    calendar, periods = events.clock.calendar, events.periods
    starts, ends = periods.until(end)
    watched = starts[ends >= start].clip(min=start), ends[ends >= start]
    edges = calendar.round_edges(*watched, _MOST_BINS) if calendar and len(watched[0]) else None
    if edges is None:
        first, last = periods.observed([start, end])
        edges = periods.elapsed(np.linspace(first, last, _MOST_BINS // 2 + 1))[1:-1]
    return np.unique(np.append(edges, [start, end]).clip(start, end))
