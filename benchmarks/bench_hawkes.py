"""The Hawkes layers against hawkes-rs."""

from collections.abc import Iterator
from dataclasses import replace

import numba
import numpy as np
from hawkes import univariate

from benchmarks.harness import Row, heavy_tailed_events, measure, passes
from entempo_engine.events import Events
from entempo_engine.events.window import Window
from entempo_engine.models.scoring import Scorer
from entempo_engine.progress import SILENT
from entempo_engine.time_layers import TIME_LAYERS
from entempo_engine.time_layers.decay_profile import DecayProblem, evaluate
from entempo_engine.time_layers.decay_search import SLOWEST
from entempo_engine.time_layers.decays import grid_point, grid_size, own_stream, workspace
from entempo_engine.time_layers.hawkes import LEAST_SENDER_EVENTS, MOST_ETA, optima
from entempo_engine.time_layers.partition import Partition

YEAR = 365 * 86400


def run() -> Iterator[Row]:
    events = heavy_tailed_events()
    yield from _global("unit-rate data", events, 10)
    yield from _global(
        "data in seconds", replace(events, time=events.time * YEAR / events.span), 30
    )
    yield from _per_sender(events)


def _global(data: str, events: Events, times_as_fast: float) -> Iterator[Row]:
    window = Window.of(events, fraction=1)
    ours = measure(lambda: TIME_LAYERS["hawkes"].fit(window), repeats=5)
    peer = measure(lambda: univariate.fit(events.time, window.end), repeats=1)
    lead = (
        Scorer(window.events, 0.0, window.split).time_part(ours.result.rate)
        + peer.result.negative_log_likelihood
    )
    work, ratio = f"global Hawkes fit, {data}", peer.cpu / ours.cpu
    # The peer's cost swings severalfold with the path that its line search takes.
    detail = f"peer: {peer}, {peer.result.objective_evaluations} likelihood evaluations"
    yield passes(work, ours, events.time, 7)
    yield Row(f"{work}, against hawkes-rs", ratio, "times as fast", None, times_as_fast, detail)
    yield Row(f"{work}, log-likelihood above hawkes-rs", lead, "nats", at_least=-0.01)


def _per_sender(events: Events) -> Iterator[Row]:
    window = Window.of(events, fraction=1)
    groups = Partition.of(window, per_sender=True)
    fitted = groups.counts >= LEAST_SENDER_EVENTS
    times = [
        time
        for time in np.split(groups.time, groups.starts[1:-1])
        if len(time) >= LEAST_SENDER_EVENTS
    ]
    ours = measure(lambda: TIME_LAYERS["sender_hawkes"].fit(window))
    peer = measure(lambda: [univariate.fit(time, window.end) for time in times], repeats=1)
    counts, gains = groups.counts[fitted], optima(groups, SILENT).gain[fitted]
    poisson = counts * (np.log(counts / window.end) - 1)
    peer_gains = -np.array([fit.negative_log_likelihood for fit in peer.result]) - poisson
    shortfall = np.array([_fine_search(time, window.end) for time in times]) - gains
    work = "per-sender Hawkes fits"
    detail = f"{ours} against {peer}"
    yield Row(f"{work}, against hawkes-rs", peer.cpu / ours.cpu, "times as fast", None, 4, detail)
    behind = f"hawkes-rs is over 1 below on {np.mean(gains - peer_gains > 1):.1%} of senders"
    yield Row(f"{work}, worst below a fine search", shortfall.max(), "nats", 0.01, detail=behind)


def _fine_search(time: np.ndarray, span: float) -> float:
    """The best gain over decay rates that are 6% apart."""
    stream = own_stream(time, span)
    problem = DecayProblem(stream, np.empty(0), len(time), time, span, MOST_ETA)
    log_betas = np.arange(SLOWEST, grid_point(float(grid_size(stream))), 0.06)
    return _best_gain(problem, log_betas, workspace(len(time)))


@numba.njit
def _best_gain(problem: DecayProblem, log_betas: np.ndarray, work: np.ndarray) -> float:
    best = ratio = 0.0
    for log_beta in log_betas:
        point = evaluate(problem, log_beta, ratio, len(work) < 0, work)[0]
        best, ratio = max(best, point.gain), point.eta / point.background
    return best
