"""A prediction from a saved fit, as tables."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal

import numpy as np
import pyarrow as pa

from entempo_engine.errors import InputError
from entempo_engine.events import Events, clean_label
from entempo_engine.events.lengths import Length
from entempo_engine.model import Fit, ModelName
from entempo_engine.numerics.arrays import Counts, Flags
from entempo_engine.prediction.question import LikelyPairs, Question
from entempo_engine.prediction.simulated import simulated_forecast
from entempo_engine.prediction.surprises import surprises
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice, Report, table
from entempo_engine.reporting.status import shows_progress
from entempo_engine.simulation.simulator import forecast_end

After = Literal["end", "split"]

DEFAULT_TOP = 100
_DEFAULT_SHARE = 0.05  # of the observed span
_MOST_SPANS = 10


def resolve_horizon(horizon: float | None, after: After, split: float, end: float) -> float:
    """By default the test window when predicting it, and otherwise a twentieth of the span."""
    if horizon is None:
        return end - split if after == "split" and end > split else _DEFAULT_SHARE * end
    forecast_end(end if after == "end" else split, end, horizon)
    if horizon > _MOST_SPANS * end:
        raise InputError(
            "bad_horizon",
            f"A horizon of {horizon:g} is over {_MOST_SPANS} times the {end:g} that the events "
            "span. It is a length in the data's time unit (seconds for dates), not an instant.",
        )
    return horizon


@shows_progress
def predict(
    fit: Fit,
    model: ModelName | None = None,
    *,
    horizon: Length | None = None,
    after: After = "end",
    nodes: Sequence[object] | None = None,
    top: int = DEFAULT_TOP,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Report:
    """The pairs with most expected events within `horizon`, and the least expected test events.

    The prediction starts `after` the end of the data, given all events, or after the split, given
    the training events. `nodes` keeps only what involves one of them.

    >>> import entempo_engine as en
    >>> fit = en.compare_models(en.example_events(days=7), excitations=["reply"])
    >>> en.predict(fit, horizon="1d").summary["horizon"]
    86400.0
    """
    if top < 1 or after not in ("end", "split"):
        raise InputError("bad_prediction", '`top` is at least 1, and `after` "end" or "split".')
    chosen, window, events = fit.model(model), fit.window, fit.window.events
    wanted = _wanted(events, nodes)
    horizon = None if horizon is None else events.clock.length(horizon)
    horizon = resolve_horizon(horizon, after, window.split, window.end)
    start = window.end if after == "end" else window.split
    past = events.first(events.count_until(start))
    question = Question(past, np.array([start, start + horizon]), wanted, top, 0.8)
    forecast = simulated_forecast(chosen, question, seed, progress.part(0.0, 0.8))
    progress.step("Scoring the test events", 0.8)
    ahead = slice(len(past), events.count_until(question.end + events.slack))
    watched = question.end <= window.end + events.slack
    tables = {
        "pairs": _pairs(forecast.pairs, events, ahead, watched),
        "surprises": surprises(chosen, window, wanted, top, progress),
    }
    observed = int(question.involves(events.source[ahead], events.target[ahead]).sum())
    summary = {
        "model": asdict(chosen.spec),
        "start_time": events.clock.instant(start),
        "end_time": events.clock.instant(question.end),
        "horizon": horizon,
        "clock": events.clock.describe(),
        "expected_events": float(forecast.course.sum()),
        "lower": forecast.lower,
        "upper": forecast.upper,
        "observed_events": observed if watched else None,
        "replicates": forecast.replicates,
    }
    notices = list(forecast.notices)
    if not window.n_test:
        message = "The fit trained on all events, so there are no test events to be surprised by."
        notices.append(Notice("no_test_window", message, "surprises"))
    return Report(summary, tables, tuple(notices), kind="predict")


def _wanted(events: Events, nodes: Sequence[object] | None) -> Flags:
    if not nodes:
        return np.ones(events.n_nodes, bool)
    labels = {clean_label(node) for node in nodes}
    if unknown := sorted(labels - set(events.labels)):
        raise InputError(
            "unknown_nodes",
            f"The fit's events lack {len(unknown):,} of the listed nodes, such as {unknown[:5]}. "
            "Choose nodes from the fit's `nodes` table.",
        )
    return np.array([label in labels for label in events.labels])


def _pairs(likely: LikelyPairs, events: Events, ahead: slice, watched: bool) -> pa.Table:
    keys = likely.source.astype(np.int64) * events.n_nodes + likely.target

    def counts(part: slice) -> Counts:
        seen = np.sort(events.source[part].astype(np.int64) * events.n_nodes + events.target[part])
        return np.searchsorted(seen, keys, "right") - np.searchsorted(seen, keys)

    return table(
        source=events.labels[likely.source],
        target=events.labels[likely.target],
        expected_events=likely.expected,
        probability=likely.probability,
        past_events=counts(slice(ahead.start)),
        observed_events=counts(ahead) if watched else pa.nulls(len(keys), pa.int64()),
    )
