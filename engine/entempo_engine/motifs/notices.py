"""The caveats of a motif analysis."""

from collections.abc import Iterator

import numpy as np

from entempo_engine.events.direction import direction_notices
from entempo_engine.motifs.study import FORECASTS, MODEL, Study, Totals
from entempo_engine.motifs.tally import Tally
from entempo_engine.reporting.report import Notice
from entempo_engine.simulation.notices import count_notices, stability_notices

_ENOUGH_REPLICATES = 39  # the fewest whose extremes span a 95% interval
_MANY_TIES = 0.05


def motif_notices(
    study: Study, totals: Totals, training: Tally, test: Tally | None
) -> Iterator[Notice]:
    yield from direction_notices(study.fit.window.events)
    yield from stability_notices(study.model)
    yield from count_notices(totals.events(MODEL), training.events, "training", "rates")
    yield from _about_ties(study)
    yield from _about_forecasts(study, totals, test)
    for layer, gaps in zip(study.layers, totals.sums["layer_gaps"], strict=True):
        if gaps[-1]:
            message = f"The time layer {layer.spec.time} exploded, so it has no simulated gaps."
            yield Notice("side_model_exploded", message, "gaps")
    if study.replicates < _ENOUGH_REPLICATES:
        yield Notice(
            "few_replicates",
            f"With fewer than {_ENOUGH_REPLICATES} replicates, z-scores are rough and forecast "
            "intervals are narrower than 95%. Use 100 or more for results to quote.",
        )


def _about_ties(study: Study) -> Iterator[Notice]:
    time = study.fit.window.training.events.time
    tied = float(np.count_nonzero(time[1:] == time[:-1]) / len(time))
    if tied >= _MANY_TIES:
        yield Notice(
            "tied_events",
            f"{tied:.0%} of training events share their time with the one before. Simultaneous "
            "events never follow one another, and simulated events are never simultaneous, so "
            "short delays are commoner in simulations. Gaps of 0 count in the first bin of `gaps`.",
            "rates",
        )


def _about_forecasts(study: Study, totals: Totals, test: Tally | None) -> Iterator[Notice]:
    if test is None:
        message = (
            "The fit trained on all events, so nothing is forecast. Fit with an earlier split."
        )
        yield Notice("no_test_window", message, "forecast")
    elif not test.eligible:
        yield Notice(
            "no_eligible_test_events",
            f"No test event lies delta = {study.bins.delta:g} or more before the end, so no "
            "forecast can be judged. Give a smaller delta, or fit with an earlier split.",
            "forecast",
        )
    else:
        yield from count_notices(totals.events(FORECASTS), test.events, "test", "forecast")
    for run, (role, model) in enumerate(study.forecasts, start=FORECASTS):
        if totals.exploded(run):
            message = f"{model.spec} exploded in the test window, so its forecasts are empty."
            yield Notice("side_model_exploded", message, "forecast")
        elif role != "model":
            yield from stability_notices(model, "forecast")
