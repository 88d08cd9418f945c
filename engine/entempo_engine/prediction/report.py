"""A prediction from a saved fit, as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from entempo_engine.errors import InputError
from entempo_engine.events import Events, clean_label
from entempo_engine.events.lengths import Length
from entempo_engine.events.window import Window
from entempo_engine.model import Fit, Model, ModelName
from entempo_engine.model.scoring import Scorer
from entempo_engine.numerics.arrays import Counts, Flags
from entempo_engine.prediction.expectation import Expectation, draw_futures
from entempo_engine.prediction.pieces import Ranking, rank
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice, Report, table
from entempo_engine.reporting.status import shows_progress
from entempo_engine.simulation.simulator import EXPLOSIVE, Simulator, forecast_end

After = Literal["end", "split"]

DEFAULT_TOP = 100
_DEFAULT_SHARE = 0.05  # of the observed span
_MOST_SPANS = 10
_MOST_EVENTS = 1e12
_FEW_REPLICATES = 20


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
    known = replace(window, split=window.end) if after == "end" else window
    expectation = _expect(chosen, known, horizon, seed, progress.part(0.0, 0.4))
    progress.step("Ranking pairs", 0.5)
    ranking = rank(expectation.pieces(), top, wanted, events.directed, progress)
    progress.step("Scoring the test events", 0.8)
    tables = {
        "pairs": _pairs(ranking, known, expectation.end),
        "surprises": _surprises(chosen, window, wanted, top, progress),
    }
    summary = {
        "model": asdict(chosen.spec),
        "start_time": events.clock.instant(expectation.start),
        "end_time": events.clock.instant(expectation.end),
        "horizon": horizon,
        "clock": events.clock.describe(),
        "expected_events": expectation.total,
        "observed_events": _watched_until(known, expectation.end),
        "replicates": expectation.futures.replicates,
    }
    return Report(
        summary, tables, tuple(_notices(chosen, window, expectation, ranking)), kind="predict"
    )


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


def _expect(
    model: Model, known: Window, horizon: float, seed: int, progress: Progress
) -> Expectation:
    simulator = Simulator.forecast(model, known, horizon)
    process = model.after_split
    futures = draw_futures(process, simulator, known.n_train, seed, progress)
    stretch = simulator.start, simulator.end
    expectation = Expectation(process, known.training.events, *stretch, futures, progress)
    with np.errstate(over="ignore", invalid="ignore"):
        if not expectation.total < _MOST_EVENTS:
            message = (
                "The model explodes within this horizon. Shorten it, or choose a stable model."
            )
            raise InputError(EXPLOSIVE, message)
    return expectation


def _watched_until(known: Window, end: float) -> int | None:
    """How many events fell in the predicted stretch, or None if the data ends before it does."""
    events = known.events
    if end > known.end + events.slack:
        return None
    return events.count_until(end + events.slack) - known.n_train


def _pairs(ranking: Ranking, known: Window, end: float) -> pa.Table:
    events, watched = known.events, _watched_until(known, end)
    keys = ranking.source.astype(np.int64) * events.n_nodes + ranking.target

    def counts(part: slice) -> Counts:
        seen = np.sort(events.source[part].astype(np.int64) * events.n_nodes + events.target[part])
        return np.searchsorted(seen, keys, "right") - np.searchsorted(seen, keys)

    observed = counts(slice(known.n_train, known.n_train + (watched or 0)))
    return table(
        source=events.labels[ranking.source],
        target=events.labels[ranking.target],
        expected_events=ranking.value,
        past_events=counts(slice(known.n_train)),
        observed_events=pa.nulls(len(keys), pa.int64()) if watched is None else observed,
    )


def _surprises(
    model: Model, window: Window, wanted: Flags, top: int, progress: Progress
) -> pa.Table:
    events, pairs = window.events, window.events.pairs
    test = np.arange(window.n_train, len(events))
    test = test[wanted[events.source[test]] | wanted[events.target[test]]]
    scorer = Scorer(events, window.split, window.end, progress)
    values = scorer.intensities(model.after_split)[test - window.n_train] if len(test) else test
    least = np.argsort(values, kind="stable")[:top]
    chosen = test[least]
    first_of_pair = pairs.order[pairs.starts[pairs.of_event[chosen]]]
    with np.errstate(divide="ignore"):  # an impossible event comes first, with a null
        logs = np.log(values[least])
    return table(
        source=events.labels[events.source[chosen]],
        target=events.labels[events.target[chosen]],
        time=events.clock.column(events.time[chosen]),
        log_intensity=logs,
        new_pair=events.time[first_of_pair] == events.time[chosen],
    )


def _notices(
    model: Model, window: Window, expectation: Expectation, ranking: Ranking
) -> Iterator[Notice]:
    if not window.n_test:
        message = "The fit trained on all events, so there are no test events to be surprised by."
        yield Notice("no_test_window", message, "surprises")
    if not model.stable:
        message = f"{model.spec} is unstable, so its expected counts grow without bound."
        yield Notice("unstable_model", message, "pairs")
    if 0 < (replicates := expectation.futures.replicates) < _FEW_REPLICATES:
        message = (
            f"Later generations of events are averaged over only {replicates} simulations, so "
            "small expected counts are rough. A shorter horizon allows more."
        )
        yield Notice("few_replicates", message, "pairs")
    if ranking.unseen:
        message = (
            "So many pairs are almost equally likely that the search was cut short. A pair that "
            f"is not listed may expect up to {ranking.unseen:.3g} events."
        )
        yield Notice("ranking_cut_short", message, "pairs")
