"""Reconstruction on public files, against reference values and a friendship survey."""

import numpy as np
import pytest

from benchmarks.accuracy_ties import contradictions
from entempo_engine.analyses.reconstruct import reconstruct
from entempo_engine.events.subset import Subset
from entempo_engine.models.ties.em import Climb
from entempo_engine.progress import SILENT
from tests.shared_data import REFERENCE_FILES, expected, shared_events, shared_path


@pytest.mark.parametrize("name", REFERENCE_FILES)
def test_simple_pair_model_equals_the_reference(name):
    settings = {"prior": "gilbert", "calibration": "none", "subset": {"max_silence": "none"}}
    summary = reconstruct(shared_events(name), **settings).summary
    for parameter, value in expected(name)["simple_pair"].items():
        assert summary[parameter] == pytest.approx(value, rel=1e-6, abs=0)


def test_hawkes_finds_the_higher_of_two_peaks_in_the_decay():
    events = shared_events("snap/email-Eu-core-temporal-Dept3.txt.gz")
    fit = reconstruct(events, prior="gilbert", process="hawkes", calibration="none").fit
    for log_beta in (5, 11):
        theta = np.column_stack([fit.theta[:, :2], [log_beta] * 2])
        other = Climb(fit.mixture, fit.mixture.point(theta, fit.prior_params)).run(50, SILENT)
        assert other.objective < fit.climb.objective + 0.01


SCHOOL = "sociopatterns/HighSchool2013_proximity_net.csv.gz"
FRIENDS = "sociopatterns/HighSchool2013_friendship_network.csv.gz"


def test_contacts_reveal_reported_friendships():
    events, friends = shared_events(SCHOOL, directed=False), shared_path(FRIENDS)
    simple = reconstruct(events, prior="gilbert", calibration="none").score(friends)
    default = reconstruct(events).score(friends)
    assert simple.known_ties + simple.known_non_ties == 134 * 133 // 2
    assert (simple.auc, simple.brier) == pytest.approx((0.907, 0.034), abs=5e-4)
    assert default.auc >= 0.952
    assert default.brier <= 0.029


def test_a_survey_extends_to_those_it_did_not_ask():
    events, friends = shared_events(SCHOOL, directed=False), shared_path(FRIENDS)
    assert reconstruct(events, calibration="survey", known_ties=friends).summary["brier"] <= 0.024


def test_messages_say_something_of_pairs_that_never_wrote():
    friends = shared_path("copenhagen/fb_friends.csv")
    assert reconstruct(shared_events("copenhagen/sms.csv")).score(friends).auc >= 0.72


@pytest.mark.parametrize("name", [SCHOOL, "other/cls33_10_16_96_edges.tsv"])
def test_halves_seldom_contradict_each_other(name):
    events = shared_events(name)
    assert all(flipped <= sure / 10 and sure for flipped, sure in contradictions(events))


def test_merging_slots_gives_the_hospital_episodes():
    events = shared_events("sociopatterns/hospital_lyon_contacts.dat.gz", directed=False)
    slots = shared_events(
        "sociopatterns/hospital_lyon_contacts.dat.gz", directed=False, slot="none"
    )
    assert len(Subset(merge_gap=20).apply(slots)) == 14_037
    merged, episodes = (Subset(merge_gap=100).apply(each) for each in (events, slots))
    assert merged.to_table().drop("duration") == episodes.to_table()
    assert merged.details.duration.sum() == 648_480


def test_ratings_given_once_yield_no_network():
    assert not reconstruct(shared_events("snap/soc-sign-bitcoinotc.csv.gz")).summary["separated"]
