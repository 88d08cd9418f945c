"""Motif excitation recovers planted follow-ups, and generates as many events as it saw."""

import numpy as np
import pytest

from entempo_engine.compare import FitSettings, compare_models
from entempo_engine.events import Events
from entempo_engine.events.window import Window
from entempo_engine.example import example_events
from entempo_engine.excitations.motif_excitation.findings import motif_excitation_tables
from entempo_engine.mark_layers.weights import Product
from entempo_engine.model import Process
from entempo_engine.model.follow_ups import FollowUps
from entempo_engine.model.third_nodes import ThirdNodes
from entempo_engine.simulation.simulator import Simulator, generate
from tests.known_processes import time_rate
from tests.mark_cases import product_marks
from tests.motif_cases import motif_model

NODES = 80
BETA = np.array([0.05, 3.0])


def planted(rho, seed, baseline=1.0, span=8000, beta=BETA):
    rng, directed = np.random.default_rng(seed), len(rho) == 6
    sending = rng.lognormal(0, 0.7, NODES)
    receiving = rng.lognormal(0, 0.7, NODES) if directed else sending
    marks = product_marks(Product.without_blocks(sending, receiving), directed)
    follow_ups = FollowUps(np.array(rho), beta, ThirdNodes.by_weight(receiving, sending), directed)
    process = Process(time_rate(span, baseline), marks, follow_ups)
    labels = [f"n{node:02}" for node in range(NODES)]
    return Window.of(generate(process, labels, seed=seed))


def follow_ups_of(window):
    return motif_excitation_tables(motif_model(window))["follow_ups"].to_pydict()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "rho",
    [
        [[0.1, 0.1], [0, 0.25], [0, 0.15], [0, 0], [0, 0], [0, 0]],
        [[0, 0], [0, 0], [0, 0], [0, 0.2], [0, 0.15], [0, 0.1]],
        [[0, 0]] * 6,
        [[0.1, 0.2], [0, 0.25]],
    ],
    ids=["conversations", "third nodes", "nothing", "undirected"],
)
def test_planted_follow_ups_are_recovered_and_absent_ones_vanish(rho, seed):
    found = follow_ups_of(planted(rho, seed))
    np.testing.assert_allclose(found["mean_follow_ups"], np.sum(rho, axis=1), atol=0.03)
    for (slow, quick), delay in zip(rho, found["median_delay"], strict=True):
        if quick and not slow:
            assert delay == pytest.approx(np.log(2) / BETA[1], rel=0.4)


@pytest.mark.parametrize("seed", range(6))
def test_uneven_activity_does_not_pass_for_follow_ups_in_few_events(seed):
    assert max(follow_ups_of(planted([[0, 0]] * 6, seed, span=1500))["mean_follow_ups"]) < 0.06


@pytest.mark.parametrize("seed", range(6))
def test_noise_does_not_pass_for_slow_chains_when_busy_senders_also_receive_most(seed):
    rng = np.random.default_rng(seed)
    activity = rng.lognormal(0, 1, 40)
    ends = rng.choice(40, (2, 4000), p=activity / activity.sum())
    found = follow_ups_of(Window.of(Events.from_arrays(*ends, rng.random(4000))))
    assert max(found["mean_follow_ups"]) < 0.05


def test_slow_chains_that_are_there_are_found_though_the_marks_absorb_part_of_them():
    rho = [[0, 0], [0, 0], [0, 0], [0, 0], [0.5, 0], [0, 0]]
    found = follow_ups_of(planted(rho, 0, span=3000, beta=np.array([0.01, 3.0])))
    assert 0.2 < found["mean_follow_ups"][4] < 0.6
    assert found["median_delay"][4] > 24  # a hundredth of the training window


def test_standard_errors_match_the_spread_between_datasets():
    rho = [[0, 0.2], [0, 0.3], [0, 0.15], [0, 0], [0, 0], [0, 0]]
    fits = [follow_ups_of(planted(rho, seed, span=1500)) for seed in range(15)]
    means, errors = (
        np.array([f[name][:3] for f in fits]) for name in ("mean_follow_ups", "std_error")
    )
    z = (means - np.sum(rho, axis=1)[:3]) / errors
    assert 0.7 < np.sqrt(np.mean(z**2)) < 1.3


@pytest.mark.parametrize("time", ["hawkes", "nhpp", "sender_hawkes"])
def test_simulations_hold_the_observed_count_when_activity_fades(time):
    rho = [[0.4, 0.1], [0, 0.3], [0.1, 0], [0, 0], [0, 0], [0, 0]]
    window = planted(rho, 0, baseline=[3, 0.3, 0.1, 0.1], span=1000, beta=np.array([0.01, 3.0]))
    model = motif_model(window, time)
    simulator = Simulator.training(model, window)
    counts = [len(simulator.draw(0, replicate)) for replicate in range(100)]
    assert model.stable and np.mean(counts) == pytest.approx(window.n_train, rel=0.05)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_daily_rhythm_is_not_taken_for_a_rising_baseline(seed):
    settings = FitSettings(time_layers=["hawkes"], mark_layers=["block"], excitations=["motifs"])
    fit = compare_models(example_events(seed=seed), settings).fit
    forecasts = Simulator.forecast(fit.model(), fit.window)
    mean = np.mean([len(forecasts.draw(0, replicate)) for replicate in range(20)])
    assert fit.model().process.rate.cycle is not None
    assert mean == pytest.approx(fit.window.n_test, rel=0.3)
