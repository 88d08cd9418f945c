"""What a person plots to judge the time layers: activity, rescaled gaps and each sender's fit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from entempo_engine.events.window import Window
from entempo_engine.numerics.uniformity import KsTest, ks_test, quantile_plot
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice, table
from entempo_engine.time_layers import TIME_LAYERS
from entempo_engine.time_layers.rate import TimeFit
from entempo_engine.time_layers.rescaling import fitting_allowance, rescaled_gaps

_MOST_BINS = 200
_FEWEST_BINS = 10
_EVENTS_PER_BIN = 5

_CONSERVATIVE = Notice(
    "ks_conservative",
    "The KS test uses the events that the parameters were fitted to, so its p-values are too "
    "large: a small one is evidence against a layer, and a large one is weak evidence for it.",
    "time_layers",
    minor=True,
)


@dataclass(frozen=True)
class TimeDiagnostics:
    tables: dict[str, pa.Table]
    ks: dict[str, KsTest]
    notices: tuple[Notice, ...]


def time_diagnostics(
    window: Window, fits: Mapping[str, TimeFit], progress: Progress = SILENT
) -> TimeDiagnostics:
    """The tables `activity`, `quantiles` and `senders`, and each layer's KS test."""
    training, tests, plots = window.observed_training, {}, []
    notices = [_CONSERVATIVE, *_tie_notices(window.training)]
    for name, fit in fits.items():
        progress.check()
        u, allowance = rescaled_gaps(fit.rate, training), fitting_allowance(fit.rate, training)
        u.sort()
        tests[name], plot = ks_test(u, allowance), quantile_plot(u, allowance)
        plots.append(table(layer=np.full(len(plot["uniform"]), name, object), **plot))
        if allowance:
            notices.append(_allowance_notice(name, allowance))
    tables = {
        "activity": _activity(window, fits, progress),
        "quantiles": pa.concat_tables(plots),
        "senders": _senders(window, fits.get("sender_hawkes")),
    }
    return TimeDiagnostics(tables, tests, tuple(notices))


def _activity(window: Window, fits: Mapping[str, TimeFit], progress: Progress) -> pa.Table:
    """Events in each bin, and each layer's integral there given the events so far."""
    events = window.events
    bins = window.bins(int(np.clip(len(events) // _EVENTS_PER_BIN, _FEWEST_BINS, _MOST_BINS)))
    edges = bins.edges
    watched = events.in_observed_time, events.periods.observed(edges.clip(0.0, window.end))
    expected = {f"expected_{name}": pa.nulls(len(edges) - 1, pa.float64()) for name in TIME_LAYERS}
    for name, fit in fits.items():
        progress.check()
        expected[f"expected_{name}"] = np.diff(fit.rate.integral_until(*watched))
    return table(
        start=events.clock.column(edges[:-1]),
        end=events.clock.column(edges[1:]),
        window=np.where(np.arange(len(bins)) < bins.n_train, "train", "test"),
        observed=np.bincount(bins.of(events.time), minlength=len(bins)),
        **expected,
        bin_start=events.clock.column(bins.opening),
    )


def _senders(window: Window, hawkes: TimeFit | None) -> pa.Table:
    """Busiest first. `rate` is the Poisson fit; mu, eta and beta need the sender_hawkes layer."""
    events = window.events
    counts = window.training.events.out_strength
    shown = np.argsort(-counts, kind="stable")[: events.n_nodes if events.directed else 0]
    shown = shown[events.out_strength[shown] > 0]
    mu = eta = beta = np.full(events.n_nodes, np.nan)
    if hawkes is not None:
        mu, eta = hawkes.rate.baseline[:, 0], hawkes.rate.eta
        beta = np.where(eta > 0, hawkes.rate.beta, np.nan)
    process = np.select([counts == 0, eta > 0], ["silent", "hawkes"], "poisson")
    return table(
        node=events.labels[shown],
        train_events=counts[shown],
        test_events=(events.out_strength - counts)[shown],
        process=process[shown].astype(object),
        rate=counts[shown] / window.observed_training.split,
        mu=mu[shown],
        eta=eta[shown],
        beta=beta[shown],
    )


def _tie_notices(training: Window) -> list[Notice]:
    time = training.events.time
    if not (tied := int(np.count_nonzero(time[1:] == time[:-1]))):
        return []
    message = (
        f"{tied:,} of {len(time):,} training events share their time with the one before. Such "
        "events never excite each other, and their rescaled gap is 0, which alone gives the global "
        f"layers a KS statistic of at least {tied / (len(time) - 1):.2g}."
    )
    return [Notice("tied_times", message, "time_layers")]


def _allowance_notice(name: str, allowance: float) -> Notice:
    message = (
        f"Fitting every sender separately can move the KS statistic of {name} by about "
        f"{allowance:.2g} even when the layer is right. Its p-value and band allow for that, so "
        "smaller faults go unseen."
    )
    return Notice("ks_allowance", message, "time_layers", minor=True)
