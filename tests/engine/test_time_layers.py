from dataclasses import replace

import numpy as np
import pytest

from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.window import Window
from entempo_engine.numerics.vector_math import decay, sum_of_logs
from entempo_engine.progress import SILENT, Progress
from entempo_engine.saving import from_bytes, to_bytes
from entempo_engine.time_layers import TIME_LAYERS, screening
from entempo_engine.time_layers.decays import (
    excitation,
    excitation_on_grid,
    grid_size,
    own_stream,
    workspace,
)
from entempo_engine.time_layers.hawkes import MOST_ETA, optima
from entempo_engine.time_layers.partition import Partition
from entempo_engine.time_layers.rate import TimeSettings
from tests.fitted_layers import time_logliks, values
from tests.naive import hawkes as naive
from tests.random_events import tied_events
from tests.shared_data import REFERENCE_FILES, expected, shared_events


def one_pair(time):
    count = len(time)
    return Window.of(Events.from_arrays(["a"] * count, ["b"] * count, time), fraction=1)


def codes(fit):
    return [notice.code for notice in fit.notices]


def test_decay_is_exp_to_rounding():
    ages = np.concatenate([[0.0], np.geomspace(1e-18, 119, 3000)])
    error = np.array([decay(age) for age in ages]) / np.exp(-ages) - 1
    assert (np.abs(error) <= 2.3e-16 * (2 + ages)).all()
    assert decay(121.0) == decay(np.inf) == 0


def test_sum_of_logs_neither_overflows_nor_underflows():
    logs = np.random.default_rng(0).uniform(-600, 700, 5000)
    assert sum_of_logs(np.exp(logs), 1.0, 0.0) == pytest.approx(logs.sum(), rel=1e-13)
    assert sum_of_logs(np.full(5000, 1.0), 0.999, 1.0) == pytest.approx(5000 * np.log(1.999))


@pytest.mark.parametrize("beta", [0.5, 64.0, 4096.0])
def test_decayed_sums_and_their_derivatives_equal_the_formula(beta):
    events = tied_events(1, count=1500, instants=900)
    time, stream, work = (
        events.time / events.span,
        own_stream(events.time, events.span),
        workspace(1500),
    )
    excitation(stream, beta, np.empty(0), True, work)
    low, middle, high = (naive.kernel_sums(time, time, beta * np.exp(h)) for h in (-1e-3, 0, 1e-3))
    np.testing.assert_allclose(work[0], middle, rtol=1e-10, atol=1e-40)
    np.testing.assert_allclose(work[1], (high - low) / 2e-3, atol=1e-5 * middle.max())
    np.testing.assert_allclose(work[2], (high - 2 * middle + low) / 1e-6, atol=1e-5 * middle.max())
    steps = np.array([0, 1, 2, 40, 41, 700, 1499])
    on_grid = excitation_on_grid(stream, steps, grid_size(stream))[round(np.log2(2 * beta))]
    np.testing.assert_allclose(on_grid, middle[steps], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", TIME_LAYERS)
def test_rates_and_integrals_equal_the_formulas(name, seed):
    window = Window.of(tied_events(seed))
    time, source, instants = window.events.time, window.events.source, np.linspace(0, window.end, 9)
    rate = TIME_LAYERS[name].fit(window.training).rate.scaled(0.7)
    at_events = naive.rate_at_events(rate, time, source)
    np.testing.assert_allclose(rate.at_events(window.events), at_events, rtol=1e-10)
    integrals = [naive.rate_integral(rate, time, source, until) for until in instants]
    np.testing.assert_allclose(rate.integral_until(window.events, instants), integrals, rtol=1e-10)


@pytest.mark.parametrize("unit", [1, 0.1, 0.7, 3600])
def test_nhpp_bins_do_not_depend_on_the_unit_when_events_sit_on_their_edges(unit):
    window = one_pair(np.arange(11) * unit)
    fit = TIME_LAYERS["nhpp"].fit(window, TimeSettings(nhpp_bins=10))
    np.testing.assert_allclose(fit.rate.at_events(window.events) * unit, [1] * 9 + [2, 2])
    assert fit.n_params == 10


@pytest.mark.parametrize("name", TIME_LAYERS)
def test_test_events_change_no_parameter_and_fits_survive_saving(name):
    events = tied_events(5)
    window = Window.of(events)
    later = np.where(events.time > window.split, 2 * events.time, events.time)
    changed = Window.of(replace(events, time=later), count=window.n_train)
    fit = TIME_LAYERS[name].fit(window)
    assert to_bytes(vars(TIME_LAYERS[name].fit(changed))) == to_bytes(vars(fit))
    assert time_logliks(from_bytes(to_bytes(fit.rate)), window) == time_logliks(fit.rate, window)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_a_change_of_unit_only_rescales_the_hawkes_fit(unit):
    time = tied_events(2).time
    fit, scaled = (values(TIME_LAYERS["hawkes"].fit(one_pair(t))) for t in (time, time * unit))
    wanted = {"mu": fit["mu"] / unit, "eta": fit["eta"], "beta": fit["beta"] / unit}
    assert scaled == pytest.approx(wanted, rel=1e-8, abs=0)


def test_standard_errors_equal_those_of_a_numeric_hessian():
    window = one_pair(tied_events(3).time)
    estimates = TIME_LAYERS["hawkes"].fit(window).estimates

    def loglik(*parameters):
        return naive.hawkes_loglik(window.events.time, window.end, *parameters)

    errors = naive.numeric_errors(loglik, [estimate.value for estimate in estimates])
    assert [estimate.std_error for estimate in estimates] == pytest.approx(errors, rel=1e-4)


@pytest.mark.parametrize(
    ("time", "cause"),
    [
        (np.arange(50.0), "does not beat"),
        (np.repeat(np.arange(50.0), 3), "does not beat"),
        (np.array([0.0, 1.0]), "does not beat"),
        (np.log1p(np.arange(3000) / 2000), "a trend"),
    ],
    ids=["regular", "ties never excite", "two events", "slow growth"],
)
def test_hawkes_falls_back_to_poisson_and_says_why(time, cause):
    window = one_pair(time)
    fit, poisson = (TIME_LAYERS[name].fit(window) for name in ("hawkes", "poisson"))
    assert (fit.n_params, values(fit)) == (1, {"mu": values(poisson)["mu"], "eta": 0})
    assert time_logliks(fit.rate, window) == time_logliks(poisson.rate, window)
    assert codes(fit) == ["poisson_fallback"]
    assert cause in fit.notices[0].message


def test_explosive_growth_stops_at_the_bound_without_standard_errors():
    window = one_pair(np.log(np.arange(1, 200)))
    fit = TIME_LAYERS["hawkes"].fit(window)
    assert values(fit)["eta"] == MOST_ETA
    assert [estimate.std_error for estimate in fit.estimates] == [None] * 3
    assert codes(fit) == ["eta_at_bound"]
    assert (
        time_logliks(fit.rate, window)[0]
        > naive.nelder_mead_hawkes(window.events.time, window.end) - 1e-6
    )


def test_senders_need_eight_events_and_silent_ones_get_a_rate_on_the_test_window_only():
    burst = np.array([0, 0.1, 0.2, 0.3, 50, 50.1, 50.2, 50.3])
    source = ["a"] * 8 + ["b"] * 7 + ["c", "d"]
    events = Events.from_arrays(source, ["e"] * 17, [*burst, *burst[:7], 100, 200])
    fit = TIME_LAYERS["sender_hawkes"].fit(Window.of(events, count=16))
    assert (fit.rate.eta > 0).tolist() == [True, False, False, False, False]
    assert fit.n_params == 3 + 1 + 1
    assert fit.rate.baseline[1:, 0].tolist() == [0.07, 0.01, 0, 0]
    assert fit.rate.baseline_after[1:].tolist() == [0.07, 0.01, 0.005, 0.005]
    assert codes(fit) == ["poisson_senders", "silent_senders"]


def test_sender_layers_refuse_undirected_events():
    with pytest.raises(InputError, match="undirected"):
        TIME_LAYERS["sender_poisson"].fit(Window.of(tied_events(0, directed=False)))


@pytest.mark.parametrize("kind", ["two scales", "rare twins", "no bursts"])
def test_screening_by_a_sample_changes_no_answer(kind, monkeypatch):
    rng = np.random.default_rng(1)
    time = rng.uniform(0, 1e5, 100_000)
    if kind == "two scales":
        slow = np.repeat(time[:400], 150) + rng.exponential(8, 60_000)
        time = np.concatenate([time[:30_000], slow, slow[:5000] + rng.exponential(1e-5, 5000)])
    elif kind == "rare twins":
        time = np.append(time, time[:6] + 1e-9)
    groups = Partition.of(one_pair(time), per_sender=False)
    screened = optima(groups, SILENT)
    monkeypatch.setattr(screening, "_RARE_EVENTS", np.inf)
    complete = optima(groups, SILENT)
    settings = complete.convergence.settings
    assert settings["decays_scanned"] == settings["decays"]
    assert screened.gain == pytest.approx(complete.gain, abs=1e-5)
    assert screened.beta == pytest.approx(complete.beta, rel=1e-5)
    if kind == "two scales":
        assert screened.convergence.settings["decays_scanned"] < settings["decays"] / 2


@pytest.mark.parametrize("name", ["hawkes", "sender_hawkes"])
def test_a_fit_can_be_stopped(name):
    def stop():
        raise TimeoutError

    with pytest.raises(TimeoutError):
        TIME_LAYERS[name].fit(Window.of(tied_events(0)), progress=Progress(check=stop))


@pytest.mark.parametrize("name", REFERENCE_FILES)
def test_real_files_give_the_reference_values(name):
    window, wanted = Window.of(shared_events(name)), expected(name)
    poisson, hawkes = (TIME_LAYERS[layer].fit(window.training) for layer in ("poisson", "hawkes"))
    scores = wanted["poisson"]["train_loglik"], wanted["poisson"]["test_loglik"]
    assert time_logliks(poisson.rate, window) == pytest.approx(scores, rel=1e-9)
    train, test = time_logliks(hawkes.rate, window)
    found = {**values(hawkes), "train_loglik": train, "test_loglik": test}
    assert found == pytest.approx(wanted["hawkes"], rel=1e-3)
    assert train >= wanted["hawkes"]["train_loglik"] - 0.01
    assert hawkes.convergence.converged
