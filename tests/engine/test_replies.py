from dataclasses import replace

import numpy as np
import pytest

from entempo_engine.events import Events
from entempo_engine.events.window import Window
from entempo_engine.time_layers import screening
from tests.fitted_layers import fitted_layers, probabilities, reply_models, values
from tests.naive import hawkes as naive
from tests.random_events import tied_events


def conversation(seed, nodes=5, mu=100, eta=0.3, beta=300, rho=0.35, beta_rho=900):
    rng = np.random.default_rng(seed)
    return Events.from_arrays(*naive.reply_cascades(rng, nodes, mu, eta, beta, rho, beta_rho, 1.0))


def uniform_models(window):
    models = reply_models(fitted_layers(window, ["hawkes"], ["uniform"]))
    return {model.spec.time: model for model in models}


def naive_logliks(layers, model):
    events, found = layers.window.events, values(model)
    p = probabilities(layers, model.spec.marks, model.process.rate.per_sender)
    replies = found["rho"], found.get("beta_rho", 1.0)
    columns = events.time, events.source, events.target
    return naive.reply_logliks(model.process.rate, p, *replies, *columns)


def codes(model):
    return {notice.code for notice in model.notices}


@pytest.mark.parametrize("events", [tied_events(0), tied_events(1), conversation(0)])
def test_likelihoods_of_all_25_models_equal_the_quadratic_formula(events):
    layers = fitted_layers(Window.of(events), kappa=0.1)
    models = reply_models(layers)
    assert len({model.spec for model in models}) == 25
    for model in models:
        plain, found = layers.model(model.spec.time, model.spec.marks), values(model)
        scores = model.train_loglik, model.test_loglik
        assert scores == pytest.approx(naive_logliks(layers, model), abs=1e-8)
        assert model.train_loglik >= plain.train_loglik - 1e-8
        assert model.n_params == plain.n_params + 2
        assert model.stable == (model.process.rate.eta.max() + found["rho"] < 1)
        assert ("unstable_model" in codes(model)) != model.stable
        assert ("reply_two_stage" in codes(model)) == (model.spec.time != "hawkes")
        if found["rho"]:
            replies = model.process.replies
            assert (replies.rho, replies.beta) == (found["rho"], found["beta_rho"])


@pytest.mark.parametrize("time", ["hawkes", "sender_hawkes"])
def test_standard_errors_equal_those_of_a_numeric_hessian(time):
    window = Window.of(conversation(1), fraction=1)
    layers, events = fitted_layers(window, [time], ["strength"]), window.events
    (model,) = reply_models(layers, [time])
    free = [estimate for estimate in model.estimates if estimate.std_error is not None]
    p = probabilities(layers, "strength", model.process.rate.per_sender)

    def loglik(*parameters):
        rate, first = layers.time[time].rate.scaled(parameters[0]), np.array(parameters)[:, None]
        if time == "hawkes":
            rate = replace(rate, baseline=first[:1], eta=first[1], beta=first[2])
        columns = events.time, events.source, events.target
        return naive.reply_logliks(rate, p, *parameters[-2:], *columns)[0]

    assert len(free) == (5 if time == "hawkes" else 3)
    errors = naive.numeric_errors(loglik, [estimate.value for estimate in free])
    assert [estimate.std_error for estimate in free] == pytest.approx(errors, rel=1e-3)


@pytest.mark.parametrize(
    "events",
    [
        tied_events(3, count=100, nodes=3),
        conversation(2, nodes=2, mu=50, beta=20, beta_rho=3000),
        conversation(3, nodes=2, mu=50, beta=3000, beta_rho=20),
    ],
    ids=["tied", "slow bursts and fast replies", "fast bursts and slow replies"],
)
def test_no_point_of_a_grid_of_decays_beats_the_fit(events):
    window = Window.of(events, fraction=1)
    models, p = uniform_models(window), np.full(len(events), 1 / events.possible.count)
    problem = p, window.end, events.time, events.source, events.target, window.end
    for time, best in [
        ("poisson", naive.grid_replies(*problem)),
        ("hawkes", naive.grid_replies(*problem, p, 14)),
    ]:
        assert best - 1e-6 <= models[time].train_loglik < best + 2


@pytest.mark.parametrize(("eta", "rho"), [(0.3, 0.3), (0.0, 0.3), (0.3, 0.001)])
def test_screening_by_a_sample_changes_no_answer(eta, rho, monkeypatch):
    window = Window.of(conversation(4, 30, 20_000, eta, 3e4, rho, 1e5), fraction=1)
    screened = uniform_models(window)
    monkeypatch.setattr(screening, "SAMPLE_SIZE", len(window.events))
    for time, model in uniform_models(window).items():
        assert screened[time].train_loglik == pytest.approx(model.train_loglik, abs=1e-4)


def test_without_bursts_hawkes_is_reported_as_poisson_with_replies():
    asked = np.arange(40.0)
    source, time = ["a"] * 40 + ["b"] * 40, [*asked, *(asked + 0.01 + asked / 1000)]
    models = uniform_models(Window.of(Events.from_arrays(source, source[::-1], time)))
    hawkes, poisson = models["hawkes"], models["poisson"]
    assert "poisson_fallback" in codes(hawkes)
    assert (hawkes.n_params, hawkes.train_loglik) == (3, poisson.train_loglik)
    assert hawkes.test_loglik == pytest.approx(poisson.test_loglik)
    assert values(hawkes)["mu"] == pytest.approx(poisson.process.rate.baseline[0, 0])
    assert (values(hawkes)["c"], values(hawkes)["eta"]) == (1, 0)


def test_one_way_or_simultaneous_events_are_no_replies():
    time = tied_events(0).time
    source = ["a"] * 200 + ["c", "d"]
    events = Events.from_arrays(source, ["b"] * 200 + ["d", "c"], [*time, time[9], time[9]])
    layers = fitted_layers(Window.of(events), marks=["strength"])
    for model in reply_models(layers):
        plain = layers.model(model.spec.time, "strength")
        assert (values(model)["rho"], model.process.replies) == (0, None)
        assert "no_replies" in codes(model)
        assert model.train_loglik == pytest.approx(plain.train_loglik)
        assert model.test_loglik == pytest.approx(plain.test_loglik)


def test_test_events_change_no_estimate():
    events = conversation(5)
    window = Window.of(events)
    later = np.where(events.time > window.split, 2 * events.time, events.time)
    changed = Window.of(replace(events, time=later), count=window.n_train)
    for time, model in uniform_models(window).items():
        assert uniform_models(changed)[time].estimates == model.estimates


@pytest.mark.filterwarnings("error")
def test_tiny_and_extreme_data_give_finite_and_right_scores():
    rng = np.random.default_rng(0)
    for _ in range(40):
        count, nodes = rng.integers(2, 14), rng.integers(2, 4)
        source = rng.integers(nodes, size=count)
        gaps = rng.choice([0, 1e-13, 1e-6, 1, 1, 1e3], count - 2)
        time = np.cumsum([0, *gaps, 1]) * rng.choice([1e-9, 1, 1e15])
        events = Events.from_arrays(source, (source + rng.integers(1, nodes, count)) % nodes, time)
        window = Window.of(events, time=events.span * rng.choice([0.5, 0.9999, 1]))
        layers = fitted_layers(window, marks=["uniform", "edge_poisson"])
        for model in reply_models(layers):
            scores = model.train_loglik, model.test_loglik or 0.0
            assert scores == pytest.approx(naive_logliks(layers, model), abs=1e-6)
            assert np.isfinite([(e.value, e.std_error or 0) for e in model.estimates]).all()
            assert model.convergence.converged
