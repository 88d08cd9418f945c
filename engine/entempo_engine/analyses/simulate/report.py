"""Simulated events as tables, with the user's node labels and clock."""

from dataclasses import asdict

from entempo_engine.events.gaps import gap_notices
from entempo_engine.events.sample import Sample
from entempo_engine.models import Fit, Model
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Report
from entempo_engine.surrogates.draws import drawn_tables, sizes_of
from entempo_engine.surrogates.ensemble import Totals
from entempo_engine.surrogates.realism import Realism
from entempo_engine.surrogates.simulation.backtest import with_backtest
from entempo_engine.surrogates.simulation.notices import count_notices, stability_notices
from entempo_engine.surrogates.simulation.times import Times


def simulation_report(
    fit: Fit,
    model: Model,
    stretch: tuple[float, float],
    times: Times | None,
    realism: Realism,
    progress: Progress,
    totals: Totals,
) -> Report:
    """The stretch starts at 0 for the training window, and at the split for a forecast."""
    (start, end), window = stretch, fit.window
    sizes, clock = sizes_of(totals), window.events.clock
    notices = [*gap_notices(window.events)]
    notices += stability_notices(model)
    if start == 0:
        observed = window.n_train
        notices += count_notices(sizes, observed, "training", "events")
    else:
        notices += window.cut_notices() if end == window.simulated_end else ()
        observed = window.events.count_until(end) - window.n_train
    summary = {
        "model": asdict(model.spec),
        "window": "forecast" if start else "train",
        "times": times,
        "start": clock.instant(start),
        "end": clock.instant(end),
        "replicates": len(sizes),
        "events": int(sizes.sum()),
        "mean_events": float(sizes.mean()),
        "observed_events": observed if end <= window.end + window.events.slack else None,
        "directed": window.events.directed,
        "clock": clock.describe(),
        **realism.summary(),
    }
    tables = drawn_tables(totals, Sample.training(window), realism)
    report = Report(summary, tables, tuple(notices))
    if start and times == "model":
        return with_backtest(report, fit, model, end, progress.part(1.0, 1.0))
    return report
