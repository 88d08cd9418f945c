"""How many events will come, when and between whom, with an interval and a backtest."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from entempo_engine.analyses.common import (
    ModelSetting,
)
from entempo_engine.analyses.declaration import analysis
from entempo_engine.analyses.facts import Facts
from entempo_engine.analyses.on_fit import (
    fitted_model,
    is_simulated,
)
from entempo_engine.analyses.predict.cost import cost
from entempo_engine.analyses.predict.figures import FIGURES
from entempo_engine.analyses.predict.findings import findings
from entempo_engine.analyses.predict.learned import learned_forecast
from entempo_engine.analyses.predict.question import Outlook
from entempo_engine.analyses.predict.simulated import simulated_forecast
from entempo_engine.analyses.predict.surprises import surprises
from entempo_engine.analyses.predict.tables import ForecastTables
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.attributes import named_nodes
from entempo_engine.events.gaps import gap_notices
from entempo_engine.models import Fit
from entempo_engine.models.volume.backtest import DEFAULT_LEVEL
from entempo_engine.numerics.arrays import Flags, Floats
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.headlines import Headline
from entempo_engine.reporting.report import Notice, Report
from entempo_engine.settings import Count, Length, Nodes, Seed
from entempo_engine.surrogates.simulation.simulator import forecast_end

_DEFAULT_SHARE = 0.05  # of the observed span
_MOST_SPANS = 10
_MOST_BINS = 48


def _check_horizon(horizon: float, start: float, span: float) -> None:
    forecast_end(start, start, horizon)
    if horizon > _MOST_SPANS * span:
        raise InputError(
            "bad_horizon",
            f"A horizon of {horizon:g} is over {_MOST_SPANS} times the {span:g} that the events "
            "span. It is a length in the data's time unit (seconds for dates), not an instant.",
        )


def _prepare(settings: Any, facts: Facts) -> Any:
    if settings.horizon is not None:
        _check_horizon(settings.horizon, facts.span, facts.span)
    model = fitted_model(settings.model, facts)
    # Naming a featured model of the paper's would ask for another forecast.
    return settings if is_simulated(model) else settings.changed(model=model)


@analysis(
    question="what_next",
    asks="How many events will come, and between whom?",
    title="Prediction",
    figures=FIGURES,
    action="Predict",
    headline=Headline("pairs"),
    main=("horizon", "after", "nodes", "level"),
    chosen=("horizon",),
    prepare=_prepare,
    cost=cost,
    findings=findings,
)
def predict(
    fit: Fit,
    model: ModelSetting | None = None,
    *,
    horizon: Length | None = None,
    after: Literal["end", "split"] = "end",
    nodes: Nodes | None = None,
    level: Annotated[float, Field(gt=0, lt=1)] = DEFAULT_LEVEL,
    top: Annotated[Count, Field(le=10_000)] = 100,
    seed: Seed = 0,
    progress: Progress = SILENT,
) -> Report:
    """Forecast from a fit's events, and show how such forecasts fared on them before.

    Settings:
        model: Name one of the paper's models to get its own forecast. By default the forecast is
            learned from the data's past, and the featured model scores the test events.
        horizon: How far ahead, up to ten spans. Default: a twentieth of the observed span, or the
            test window after the split.
        after: Predict from the end of the data, given all events, or from the split, given the
            training events. The tables then also show what happened.
        nodes: Only the events with one of these nodes count, in the headline and backtest too.
        level: The chance that the interval holds the count.
        top: How many pairs and surprises to list.
        seed: For the simulations of one of the paper's models.

    >>> import entempo_engine as en
    >>> fit = en.compare_models(en.example_events(days=7), excitations=["reply"])
    >>> tomorrow = en.predict(fit, horizon="1d").summary
    >>> tomorrow["lower"] < tomorrow["expected_events"] < tomorrow["upper"]
    True
    """
    chosen, window = fit.model(model), fit.window
    events = window.events.without_late_strays()
    clock, wanted = events.clock, _wanted(events, nodes)
    from_split = after == "split" and window.split < events.span
    start, past = (window.split, window.training.events) if from_split else (events.span, events)
    if horizon is not None:
        _check_horizon(horizon := clock.length(horizon), start, events.span - events.core[0])
    elif from_split:
        horizon = events.span - start
    else:
        horizon = _DEFAULT_SHARE * events.periods.exposure(0.0, events.span)
    past = replace(past, periods=events.periods, silences=events.silences)
    question = Outlook(past, _bin_edges(events, start, start + horizon), wanted, top, level)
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
        "directed": events.directed,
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
    return Report(summary, tables, tuple(notices))


def _wanted(events: Events, nodes: Sequence[object] | None) -> Flags:
    if not nodes:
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
