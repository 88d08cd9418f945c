"""Simulated events as tables, with the user's node labels and clock."""

from dataclasses import asdict

from entempo_engine.events.sample import Sample
from entempo_engine.events.window import Window
from entempo_engine.model import Model
from entempo_engine.reporting.report import Report
from entempo_engine.simulation.notices import count_notices, stability_notices
from entempo_engine.surrogates.draws import Draws


def simulation_report(
    model: Model, window: Window, start: float, end: float, draws: Draws
) -> Report:
    """`start` is 0 for the training window, and the split for a forecast."""
    sizes, clock = draws.sizes, window.events.clock
    notices = stability_notices(model)
    if start == 0:
        observed = window.n_train
        notices += count_notices(sizes, observed, "training", "events")
    else:
        observed = window.events.count_until(end) - window.n_train
    summary = {
        "model": asdict(model.spec),
        "window": "forecast" if start else "train",
        "start": clock.instant(start),
        "end": clock.instant(end),
        "replicates": len(sizes),
        "events": len(draws.time),
        "mean_events": float(sizes.mean()),
        "observed_events": observed if end <= window.end + window.events.slack else None,
        "directed": window.events.directed,
        "clock": clock.describe(),
    }
    return Report(summary, draws.tables(Sample.training(window)), tuple(notices), kind="simulate")
