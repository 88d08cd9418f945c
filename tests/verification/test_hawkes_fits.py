"""Seeded statistical checks of the Hawkes and reply fits, on data from the naive generators."""

import numpy as np
import pytest

from entempo_engine.events import Events
from entempo_engine.events.window import Window
from entempo_engine.numerics.uniformity import ks_test
from entempo_engine.progress import SILENT
from entempo_engine.time_layers import TIME_LAYERS
from entempo_engine.time_layers.hawkes import optima
from entempo_engine.time_layers.partition import Partition
from entempo_engine.time_layers.rescaling import rescaled_gaps
from entempo_engine.time_layers.tables import time_diagnostics
from tests.fitted_layers import fitted_layers, reply_models
from tests.naive import hawkes as naive
from tests.random_events import tied_events
from tests.shared_data import shared_events


def senders_window(rng, mu, eta, beta):
    mu, eta, beta = np.broadcast_arrays(np.atleast_1d(mu), eta, beta)
    sender, time = naive.sender_cascades(rng, mu, eta, beta, 1.0)
    return Window.of(Events.from_arrays(sender, sender + 1, time), fraction=1)


def assert_unbiased_and_covered(fits, truth):
    for name, true in truth.items():
        found = [estimate for fit in fits for estimate in fit.estimates if estimate.name == name]
        errors = np.array([estimate.value - true for estimate in found])
        covered = np.abs(errors) <= 1.96 * np.array([estimate.std_error for estimate in found])
        assert len(found) == len(fits)
        assert abs(errors.mean()) < 3 * errors.std() / len(fits) ** 0.5, name
        assert abs(covered.mean() - 0.95) < 3 * (0.05 * 0.95 / len(fits)) ** 0.5, name


def test_hawkes_parameters_are_recovered_and_their_intervals_cover():
    rng = np.random.default_rng(0)
    fits = [TIME_LAYERS["hawkes"].fit(senders_window(rng, 2000, 0.6, 5000)) for _ in range(200)]
    assert_unbiased_and_covered(fits, {"mu": 2000, "eta": 0.6, "beta": 5000})


def test_reply_parameters_are_recovered_and_their_intervals_cover():
    rng, fits = np.random.default_rng(0), []
    truth = {"mu": 1200, "eta": 0.4, "beta": 3000, "rho": 0.3, "beta_rho": 500}
    for _ in range(200):
        events = Events.from_arrays(*naive.reply_cascades(rng, 12, *truth.values(), 1.0))
        layers = fitted_layers(Window.of(events), ["hawkes"], ["uniform"])
        fits += reply_models(layers, ["hawkes"])
    assert_unbiased_and_covered(fits, truth)


def best_logliks(groups):
    """Each group's optimum before the Poisson fallback, by the naive likelihood."""
    best, times = optima(groups, SILENT), np.split(groups.time, groups.starts[1:-1])
    return [
        (
            time,
            naive.hawkes_loglik(
                time, groups.span, mu if eta else len(time) / groups.span, eta, beta
            ),
        )
        for time, mu, eta, beta in zip(times, best.mu, best.eta, best.beta, strict=True)
        if len(time) >= 8
    ]


@pytest.mark.parametrize("kind", ["tied", "poisson", "two scales"])
def test_no_fit_ends_below_multi_start_nelder_mead(kind):
    rng = np.random.default_rng(1)
    for seed in range(4):
        if kind == "tied":
            window = Window.of(tied_events(seed, count=80, instants=50), fraction=1)
        elif kind == "poisson":
            window = senders_window(rng, np.full(3, 15), 0.0, 1.0)
        else:
            window = senders_window(rng, [4, 20], [0.85, 0.2], [100, 1e5])
        for per_sender in (False, True):
            groups = Partition.of(window, per_sender)
            for time, loglik in best_logliks(groups):
                assert loglik >= naive.nelder_mead_hawkes(time, groups.span) - 0.01


def test_real_senders_whose_two_peaks_lie_between_grid_points_reach_the_higher():
    groups = Partition.of(Window.of(shared_events("snap/CollegeMsg.txt.gz")).training, True)
    chosen = [(time, loglik) for time, loglik in best_logliks(groups) if len(time) in (14, 21, 36)]
    decays = np.exp(np.arange(4, 14, 0.1)) / groups.span
    for time, loglik in chosen:
        for beta in decays:
            x, total = (
                naive.kernel_sums(time, time, beta),
                naive.kernel_integral(groups.span, time, beta),
            )
            eta = np.linspace(0, 0.999, 300)[:, None]
            rates = (len(time) - eta * total) / groups.span + eta * x
            assert loglik >= np.log(rates).sum(axis=1).max() - len(time) - 0.01
    assert len(chosen) > 30


def rejections(name, draw, runs):
    rng, count = np.random.default_rng(2), 0
    for _ in range(runs):
        window = draw(rng)
        count += time_diagnostics(window, {name: TIME_LAYERS[name].fit(window)}).ks[name].p < 0.05
    return count


def skewed_counts(rng):
    """Most senders have a handful of events and a few have hundreds, as in real message data."""
    return np.minimum(rng.lognormal(2.3, 1.5, 400), 800)


def stepped_poisson(rng):
    time = np.concatenate([[0, 1], rng.uniform(0, 1, 400), rng.uniform(0.25, 0.5, 600)])
    return Window.of(Events.from_arrays([0] * len(time), [1] * len(time), time), fraction=1)


TRUE_MODELS = {
    "poisson": ("poisson", lambda rng: senders_window(rng, 1000, 0.0, 1.0)),
    "nhpp": ("nhpp", stepped_poisson),
    "hawkes": ("hawkes", lambda rng: senders_window(rng, 400, 0.6, 2000)),
    "poisson senders": (
        "sender_poisson",
        lambda rng: senders_window(rng, skewed_counts(rng), 0, 1),
    ),
    "calm senders": ("sender_hawkes", lambda rng: senders_window(rng, skewed_counts(rng), 0, 1)),
    "fast senders": (
        "sender_hawkes",
        lambda rng: senders_window(rng, skewed_counts(rng) / 2, 0.5, 5000),
    ),
    "slow senders": (
        "sender_hawkes",
        lambda rng: senders_window(rng, skewed_counts(rng) / 5, 0.8, 50),
    ),
}


@pytest.mark.parametrize("case", TRUE_MODELS)
def test_ks_rejects_true_models_no_more_often_than_its_level(case):
    assert rejections(*TRUE_MODELS[case], runs=60) <= 5


def test_ks_rejects_wrong_models():
    def heavy_tailed_senders(rng):
        time = np.cumsum(rng.lognormal(0, 3, (100, 60)), axis=1)
        sender = np.repeat(np.arange(100), 60)
        events = Events.from_arrays(sender, sender + 1, (time / time[:, -1:]).ravel())
        return Window.of(events, fraction=1)

    assert rejections("poisson", TRUE_MODELS["hawkes"][1], runs=5) == 5
    assert rejections("sender_poisson", TRUE_MODELS["fast senders"][1], runs=5) == 5
    assert rejections("sender_hawkes", heavy_tailed_senders, runs=5) == 5


def test_many_fitted_senders_need_the_allowance():
    window = senders_window(np.random.default_rng(3), np.full(2000, 40), 0.0, 1.0)
    fit = TIME_LAYERS["sender_hawkes"].fit(window)
    assert ks_test(rescaled_gaps(fit.rate, window)).p < 1e-6
    assert time_diagnostics(window, {"sender_hawkes": fit}).ks["sender_hawkes"].p > 0.05
