"""Reconstruction of known networks, and the level and power of its checks."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.planted import Scenario
from entempo_engine.analyses.reconstruct import reconstruct
from entempo_engine.progress import SILENT
from tests.joined_ties import joined, tables_of
from tests.tie_cases import estimates

TRUE_MODELS = {
    "poisson": Scenario(meetings=(0.3, 4)),
    "negative_binomial": Scenario(meetings=(0.3, 12), shape=(1, 4)),
    "hawkes": Scenario(meetings=(0.3, 4), eta=(0.3, 0.5), beta=30),
}
PARAMETERS = {
    "poisson": {"rate_untied": 0.3, "rate_tied": 4},
    "negative_binomial": {"rate_untied": 0.3, "rate_tied": 12, "shape_untied": 1, "shape_tied": 4},
    "hawkes": {"mu_untied": 0.3, "mu_tied": 4, "eta_untied": 0.3, "eta_tied": 0.5, "beta": 30},
}
MODELS = list(itertools.product(["gilbert", "block"], TRUE_MODELS))


def from_model(prior, process, seed, calibration="none", **changes):
    scenario = replace(TRUE_MODELS[process], **changes)
    if prior == "gilbert":
        scenario = replace(scenario, blocks=1, p_within=0.05)
    planted = scenario.draw(seed)
    blocks = planted.blocks if prior == "block" else None
    return planted, reconstruct(
        planted.events,
        prior=prior,
        process=process,
        calibration=calibration,
        blocks=blocks,
        seed=seed,
    )


def p_values(result):
    return {name: check.p for name, check in result.calibration.checks(SILENT).items()}


@pytest.mark.parametrize(("prior", "process"), MODELS)
def test_planted_networks_are_recovered_with_calibrated_probabilities(prior, process):
    planted, result = from_model(prior, process, seed=0, calibration="halves", nodes=300)
    assert not result.summary["calibrated"]
    assert result.summary["converged"]
    assert np.diff(result.fit.trace).min() >= 0
    assert result.summary["p"] == pytest.approx(planted.tied.mean(), rel=0.05)
    for name, value in PARAMETERS[process].items():
        assert estimates(result)[name] == pytest.approx(
            value, rel=0.15 if "shape" in name else 0.05
        )
    assert result.score(planted.pairs[planted.tied]).auc > 0.96

    probability = joined(tables_of(result), planted.pairs, "probability")
    band = np.digitize(probability, [0.01, 0.1, 0.3, 0.6, 0.9])
    excess = np.bincount(band, planted.tied - probability)
    spread = np.sqrt(np.bincount(band, probability * (1 - probability)))
    # The fitted parameters add an error of about the size of the binomial one.
    assert np.all(np.abs(excess) <= 5 * spread)


def test_louvain_blocks_serve_as_well_as_the_true_ones():
    planted, given = from_model("block", "poisson", seed=1)
    found, plain = (
        reconstruct(planted.events, prior="block"),
        reconstruct(planted.events, prior="gilbert"),
    )
    given, found, plain = (
        x.score(planted.pairs[planted.tied]).brier for x in (given, found, plain)
    )
    assert found < 1.05 * given < 0.9 * plain


@pytest.mark.parametrize(("prior", "process"), MODELS)
def test_checks_accept_data_from_the_model(prior, process):
    runs = [p_values(from_model(prior, process, seed, nodes=90)[1]) for seed in range(10)]
    for name in runs[0]:
        assert sum(run[name] < 0.05 for run in runs) <= 2, name


@pytest.mark.parametrize("rates", [(0.002, 1.5), (0.05, 1.0)])
def test_rescaling_holds_its_level_where_most_pairs_are_silent(rates):
    scenario = Scenario(nodes=250, p_within=0.1, p_between=0.002, meetings=rates)
    drawn = (scenario.draw(seed) for seed in range(15))
    p = [
        p_values(reconstruct(x.events, prior="block", calibration="none", blocks=x.blocks))[
            "rescaled_times"
        ]
        for x in drawn
    ]
    assert stats.kstest(p, "uniform", alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("prior", ["gilbert", "block", "neighbourhood"])
@pytest.mark.parametrize(
    ("scenario", "failing"),
    [
        (Scenario(eta=(0.4, 0.4)), ["rescaled_times", "pair_counts"]),
        (Scenario(meetings=(0.3, 8), shape=(1, 2)), ["pair_counts"]),
        (Scenario(activity=0.4), ["degrees"]),
    ],
    ids=["bursty", "overdispersed", "uneven nodes"],
)
def test_checks_reject_what_poisson_cannot_produce(prior, scenario, failing):
    report = reconstruct(scenario.draw(0).events, prior=prior)
    p = {row["test"]: row["p_value"] for row in report.tables["goodness_of_fit"].to_pylist()}
    assert max(p[name] for name in failing) < 0.01
    assert "model_rejected" in [notice.code for notice in report.notices]


def test_equal_bursty_pairs_are_one_state_under_hawkes():
    events = Scenario(nodes=100, meetings=(0.5, 0.5), eta=(0.6, 0.6)).draw(0).events
    assert not reconstruct(events, process="hawkes").summary["separated"]
