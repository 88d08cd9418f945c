"""Motif excitation recovers the follow-ups that a branching process planted, and no others."""

import numpy as np
import pytest

from benchmarks.planted_motifs import planted
from entempo_engine.events import Events
from entempo_engine.events.window import Window
from entempo_engine.excitations.motif_excitation.findings import motif_excitation_tables
from tests.motif_cases import motif_model

BETA = [0.05, 3.0]
NONE = [0, 0]


def follow_ups_of(events):
    return motif_excitation_tables(motif_model(Window.of(events)))["follow_ups"].to_pydict()


@pytest.mark.parametrize(
    "rho",
    [
        [[0.1, 0.1], [0, 0.25], [0, 0.15], NONE, NONE, NONE],
        [NONE, NONE, NONE, [0, 0.2], [0, 0.15], [0, 0.1]],
        [NONE] * 6,
        [[0.1, 0.2], [0, 0.25]],
    ],
    ids=["conversations", "third nodes", "nothing", "undirected"],
)
def test_planted_follow_ups_are_recovered_and_absent_ones_vanish(rho):
    found = follow_ups_of(planted(rho, BETA, 0, 6000))
    np.testing.assert_allclose(found["mean_follow_ups"], np.sum(rho, axis=1), atol=0.02)
    for (slow, quick), delay in zip(rho, found["median_delay"], strict=True):
        if quick and not slow:
            assert delay == pytest.approx(np.log(2) / BETA[1], rel=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_uneven_activity_does_not_pass_for_follow_ups_in_few_events(seed):
    assert max(follow_ups_of(planted([NONE] * 6, BETA, seed, 1500))["mean_follow_ups"]) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_lasting_ties_do_not_pass_for_repetition(seed):
    events = planted([NONE, [0, 0.3], *[NONE] * 4], BETA, seed, 3000, pair_spread=2.0)
    found = follow_ups_of(events)["mean_follow_ups"]
    np.testing.assert_allclose(found, [0, 0.3, 0, 0, 0, 0], atol=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_noise_does_not_pass_for_slow_chains_when_busy_senders_also_receive_most(seed):
    rng = np.random.default_rng(seed)
    activity = rng.lognormal(0, 1, 40)
    ends = rng.choice(40, (2, 4000), p=activity / activity.sum())
    found = follow_ups_of(Events.from_arrays(*ends, rng.random(4000)))
    assert max(found["mean_follow_ups"]) < 0.02


@pytest.mark.parametrize("motif", [2, 3, 4])
def test_slow_follow_ups_with_a_third_node_are_found_whole(motif):
    """Their mean delay is a 24th of the training window."""
    rho = 0.5 * np.eye(6)[:, [motif]]
    fits = [follow_ups_of(planted(rho, [0.01], seed, 3000)) for seed in range(3)]
    means = np.mean([found["mean_follow_ups"] for found in fits], axis=0)
    np.testing.assert_allclose(means, rho.ravel(), atol=0.06)


def test_intervals_cover_the_planted_weights():
    rho = [[0, 0.2], [0, 0.3], [0, 0.15], NONE, NONE, NONE]
    fits = [follow_ups_of(planted(rho, BETA, seed, 800)) for seed in range(15)]
    means, errors = (
        np.array([f[name][:3] for f in fits]) for name in ("mean_follow_ups", "std_error")
    )
    z = (means - np.sum(rho, axis=1)[:3]) / errors
    assert 0.7 < np.sqrt(np.mean(z**2)) < 1.3 and np.mean(abs(z) < 1.96) > 0.88


def test_a_steady_background_is_not_taken_for_self_excitation():
    for rho in [NONE] * 6, [NONE, [0, 0.3], *[NONE] * 4]:
        causes = motif_excitation_tables(motif_model(Window.of(planted(rho, BETA, 7, 2000))))
        shares = dict(
            zip(
                *causes["event_causes"].select(["cause", "share"]).to_pydict().values(), strict=True
            )
        )
        assert shares["baseline"] == pytest.approx(1 - np.sum(rho), abs=0.03)
