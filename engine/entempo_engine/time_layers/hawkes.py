"""A self-exciting rate for each group: mu + eta beta sum over t_k < t of exp(-beta (t - t_k))."""

from dataclasses import dataclass

import numpy as np

from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.numerics.jit import kernel
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Convergence, Estimate, Notice
from entempo_engine.time_layers.decay_profile import DecayProblem
from entempo_engine.time_layers.decay_search import TOLERANCE, Peak, find_peak, search
from entempo_engine.time_layers.decays import (
    excitation_on_grid,
    grid_size,
    own_history,
    own_stream,
    workspace,
)
from entempo_engine.time_layers.partition import Partition
from entempo_engine.time_layers.rate import TimeFit, TimeSettings
from entempo_engine.time_layers.screening import SAMPLE_SIZE, grid_exposures, sample_events, screen

MOST_ETA = 1 - 1e-6
LEAST_DECAYS = 2.0  # beta Ts below this is a trend over the whole window, not a burst
LEAST_SENDER_EVENTS = 8
_BATCH_EVENTS = 500_000


@dataclass(frozen=True, eq=False)
class Optima:
    """Each group's global optimum, before any fallback. `gain` is over the Poisson fit."""

    gain: Floats
    mu: Floats
    eta: Floats
    beta: Floats
    errors: tuple[float | None, ...]
    convergence: Convergence


def fit_hawkes(name: str, groups: Partition, _: TimeSettings, progress: Progress) -> TimeFit:
    best = optima(groups, progress)
    bursty = (best.eta > 0) & (best.beta * groups.span >= LEAST_DECAYS)
    mu, eta = np.where(bursty, best.mu, groups.mean_rate), np.where(bursty, best.eta, 0.0)
    rate, n_params = groups.rate(mu, eta, best.beta), groups.n_active + 2 * int(bursty.sum())
    estimates: tuple[Estimate, ...] = ()
    if groups.per_sender:
        notices = _sender_notices(groups, eta)
    elif bursty[0]:
        values = {"mu": mu[0], "eta": eta[0], "beta": best.beta[0]}
        estimates, notices = with_errors(values, best.errors), bound_notices(eta[0])
    else:
        estimates = with_errors({"mu": mu[0], "eta": 0.0}, (len(groups.time) ** -0.5, None))
        notices = (fallback_notice(best.eta[0] > 0, "time_layers"),)
    if not best.convergence.converged:
        notices += (unsettled_notice("time_layers"),)
    return TimeFit(name, rate, n_params, estimates, notices + groups.notices(), best.convergence)


def optima(groups: Partition, progress: Progress) -> Optima:
    """Long sequences are screened and searched one by one, and short ones in batches."""
    counts, span = groups.counts, groups.span
    long = counts > (SAMPLE_SIZE if groups.per_sender else 0)
    found = np.zeros((len(counts), 6))  # gain, log beta, b, eta, steps, unsettled
    errors: tuple[float | None, ...] = ()
    for g in np.flatnonzero(long):
        peak = _search_long(groups.time[groups.starts[g] : groups.starts[g + 1]], span, progress)
        errors, convergence = peak.errors, peak.convergence
        found[g] = *peak.point[:4], convergence.iterations, not convergence.converged
    if groups.per_sender:
        short = np.flatnonzero(~long & (counts >= LEAST_SENDER_EVENTS))
        batch = np.cumsum(counts[short]) // _BATCH_EVENTS
        for chosen in np.split(short, np.flatnonzero(np.diff(batch)) + 1):
            progress.check()
            _search_short(groups.time, groups.starts, chosen, span, workspace(SAMPLE_SIZE), found)
        errors, convergence = (), _pooled_convergence(found, len(short) + int(long.sum()))
    gain, log_beta, background, eta = found.T[:4]
    return Optima(gain, background / span, eta, np.exp(log_beta) / span, errors, convergence)


def _search_long(time: Floats, span: float, progress: Progress) -> Peak:
    stream = own_stream(time, span)
    scanned = np.ones(grid_size(stream), bool)
    if len(time) > SAMPLE_SIZE:
        sample = sample_events(len(time))
        totals = grid_exposures(time[sample], span, len(scanned))
        # The sample stands for a sparser sequence with the same branching.
        x = excitation_on_grid(stream, sample, len(scanned))
        x *= len(sample) / len(time)
        scanned = screen(x, totals, MOST_ETA)
    problem = DecayProblem(stream, np.empty(0), len(time), time, span, MOST_ETA)
    progress.check()
    return find_peak(problem, scanned, workspace(len(time)))


@kernel
def _search_short(
    time: Floats, starts: Counts, chosen: Counts, span: float, work: Floats, found: Floats
) -> None:
    room = work.shape[1]
    gap, added, slot = np.empty(room), np.empty(room, np.int32), np.empty(room, np.int32)
    no_weight = np.empty(0)
    for g in chosen:
        own = time[starts[g] : starts[g + 1]]
        stream = own_history(own, span, gap, added, slot)
        problem = DecayProblem(stream, no_weight, len(own), own, span, MOST_ETA)
        best, _, gains, converged = search(problem, np.ones(grid_size(stream), np.bool_), work)
        found[g, 4], found[g, 5] = len(gains), not converged
        found[g, 0], found[g, 1] = best.gain, best.log_beta
        found[g, 2], found[g, 3] = best.background, best.eta


def _pooled_convergence(found: Floats, searched: int) -> Convergence:
    steps = found[:, 4].astype(np.int64)
    still_climbing = np.cumsum(np.bincount(steps)[::-1])[::-1][1:]
    settings = {"senders": searched, "least_events": LEAST_SENDER_EVENTS, "tolerance": TOLERANCE}
    trace = tuple(still_climbing.astype(float).tolist())
    return Convergence(settings, len(trace), not found[:, 5].any(), "senders_unsettled", trace)


def with_errors(values: dict[str, float], errors: tuple[float | None, ...]) -> tuple[Estimate, ...]:
    """Estimates from values and their relative standard errors."""
    return tuple(
        Estimate(name, float(value), None if error is None else float(value * error))
        for (name, value), error in zip(values.items(), errors, strict=True)
    )


def fallback_notice(too_slow: bool, table: str) -> Notice:
    cause = (
        f"its best decay is slower than half the training window (beta Ts < {LEAST_DECAYS:g}), "
        "which describes a trend and not bursts"
        if too_slow
        else "self-excitation does not beat a constant rate"
    )
    message = f"hawkes is reported as poisson, with eta = 0 and no beta, because {cause}."
    return Notice("poisson_fallback", message, table)


def bound_notices(eta: float) -> tuple[Notice, ...]:
    if eta < MOST_ETA:
        return ()
    message = (
        "The branching eta is at its upper bound, just below 1, so there are no standard errors. "
        "Activity that grows or shifts over the window often causes this; try a shorter subset."
    )
    return (Notice("eta_at_bound", message, "parameters"),)


def unsettled_notice(table: str) -> Notice:
    message = "A search stopped at its step limit, and may be short of the optimum."
    return Notice("not_converged", message, table)


def _sender_notices(groups: Partition, eta: Floats) -> tuple[Notice, ...]:
    notices = []
    few = int(((groups.counts > 0) & (groups.counts < LEAST_SENDER_EVENTS)).sum())
    if plain := groups.n_active - int((eta > 0).sum()):
        message = (
            f"sender_hawkes reports {plain:,} of {groups.n_active:,} senders as Poisson: "
            f"those with fewer than {LEAST_SENDER_EVENTS} training events ({few:,}), and any whose "
            "self-excitation does not beat Poisson or is slower than half the training window."
        )
        notices.append(Notice("poisson_senders", message, "senders", minor=True))
    if at_bound := int((eta == MOST_ETA).sum()):
        message = f"For {at_bound:,} of the senders, eta is at its upper bound, just below 1."
        notices.append(Notice("sender_eta_at_bound", message, "senders", minor=True))
    return tuple(notices)
