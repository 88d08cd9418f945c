"""Calibrated probabilities on networks that are known."""

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.planted import Scenario
from entempo_engine.analyses.reconstruct import reconstruct
from entempo_engine.models.ties.calibration.reliability import reliability
from entempo_engine.models.ties.logistic import Regression
from entempo_engine.models.ties.unordered import thinned_weights

FROM_THE_MODEL = {
    "sharp": ("poisson", Scenario(nodes=120, meetings=(1, 20))),
    "short": ("poisson", Scenario(nodes=150, meetings=(0.05, 1.5))),
    "small cliques": (
        "poisson",
        Scenario(nodes=300, blocks=60, p_within=0.8, p_between=0.001, meetings=(0.005, 2)),
    ),
    "few cliques": (
        "poisson",
        Scenario(nodes=60, blocks=10, p_within=0.9, p_between=0.01, meetings=(0.05, 3)),
    ),
    "overlapping": ("poisson", Scenario(nodes=100, meetings=(4, 9))),
    "uneven": ("negative_binomial", Scenario(nodes=100, meetings=(0.3, 12), shape=(1, 4))),
    "slow bursts": ("hawkes", Scenario(nodes=100, meetings=(0.3, 4), eta=(0.3, 0.5), beta=30)),
}


@pytest.fixture(scope="module")
def contacts():
    return Scenario.lifelike("contacts", 2).draw(1)


@pytest.mark.parametrize("case", FROM_THE_MODEL)
def test_the_posterior_stands_on_data_from_the_model(case):
    process, scenario = FROM_THE_MODEL[case]
    events = scenario.draw(0).events
    default, plain = (
        reconstruct(events, process=process, calibration=x) for x in ("halves", "none")
    )
    assert default.summary["separated"]
    assert default.ties.equals(plain.ties)


@pytest.mark.parametrize("prior", ["neighbourhood", "block", "gilbert"])
def test_halves_mend_a_posterior_that_is_too_sure(contacts, prior):
    settings = {"prior": prior, "known_ties": contacts.pairs[contacts.tied]}
    default, plain = (
        reconstruct(contacts.events, calibration=x, **settings) for x in ("halves", "none")
    )
    assert default.summary["brier"] < 0.7 * plain.summary["brier"]
    assert default.summary["log_loss"] < 0.5 * plain.summary["log_loss"]
    assert default.summary["auc"] > plain.summary["auc"] - 0.01
    mended, sure = (
        x.tables["reliability"].to_pandas().query("against == 'other_half' and pairs > 100")
        for x in (default, plain)
    )
    assert (mended["predicted"] - mended["observed"]).abs().max() < 0.1
    assert (sure["predicted"] - sure["observed"]).abs().max() > 0.15


def surveyed(planted, answers, nodes=70):
    inside = np.isin(planted.pairs, planted.events.labels[:nodes]).all(1)
    known = {
        "known_ties": planted.pairs[inside & answers],
        "known_non_ties": planted.pairs[inside & ~answers],
    }
    return reconstruct(planted.events, calibration="survey", **known), inside


def test_a_survey_sets_the_scale_for_everyone(contacts):
    answers = contacts.tied & (np.random.default_rng(0).random(len(contacts.tied)) < 0.5)
    result, inside = surveyed(contacts, answers)
    assert result.summary["expected_ties"] == pytest.approx(answers.sum(), rel=0.2)
    rest = contacts.pairs[~inside & answers], contacts.pairs[~inside & ~answers]
    assert result.score(*rest).brier < reconstruct(contacts.events).score(*rest).brier
    own = result.score(contacts.pairs[inside & answers], contacts.pairs[inside & ~answers])
    assert (own.auc, own.brier) == (result.summary["auc"], result.summary["brier"])


def test_a_pair_is_scored_without_any_answer_of_its_nodes(contacts):
    node = contacts.events.labels[3]
    own = (contacts.pairs == node).any(1)
    held_out = []
    for answers in (contacts.tied, contacts.tied ^ own):
        result, inside = surveyed(contacts, answers)
        held_out.append(result.calibration._survey.held_out.log_odds)
    assert np.array_equal(*(values[own[inside]] for values in held_out))
    assert not np.allclose(*held_out)


def test_a_survey_of_noise_teaches_nothing(contacts):
    answers = np.random.default_rng(0).random(len(contacts.tied)) < 0.1
    summary = surveyed(contacts, answers)[0].summary
    share = summary["known_ties"] / (summary["known_ties"] + summary["known_non_ties"])
    assert summary["auc"] == pytest.approx(0.5, abs=0.06)
    assert summary["brier"] == pytest.approx(share * (1 - share), rel=0.02)


def test_weak_evidence_does_not_blunt_the_regression():
    rng = np.random.default_rng(0)
    x = rng.normal(size=40_000)
    tied = rng.random(len(x)) < expit(2 * x - 1)
    evidence = rng.poisson(np.where(tied, 2, 0.5)) * np.log(4) - 1.5
    weight = thinned_weights(np.ones(len(x)), 20_000, expit(x), rng)
    rows = Regression({"x": x}, evidence, weight)
    formula, z = rows.fit(), 2 * x - 1
    assert (formula.intercept, formula.slopes["x"]) == pytest.approx((-1, 2), abs=0.15)
    plain = (weight * (np.log(expit(z) * np.exp(evidence) + expit(-z)) - evidence.clip(0))).sum()
    assert rows.loglik(z) == pytest.approx(plain)
    bands = reliability({"truth": (z, evidence, weight)}).to_pandas()
    assert bands["observed"].to_numpy() == pytest.approx(bands["predicted"], abs=0.06)
