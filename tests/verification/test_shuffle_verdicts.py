"""Default verdicts are raised by planted motifs, and not by the times alone."""

from bisect import bisect_left
from functools import partial

import numpy as np
import pytest
from scipy import stats

from entempo_engine import analyse_motifs, example_events
from entempo_engine.events.subset import Subset
from entempo_engine.surrogates.significance import holm, p_value
from tests.planted_motifs import conversations, independent_pairs, third_node_verdicts, verdicts
from tests.shared_data import shared_events

FILES = [
    ("snap/CollegeMsg.txt.gz", True),
    ("konect/out.radoslaw_email_email", True),
    ("sociopatterns/hospital_lyon_contacts.dat.gz", False),
    ("sociopatterns/HighSchool2013_proximity_net.csv.gz", True),
]


def opening_of(name, directed):
    return Subset(max_events=2000).apply(shared_events(name, directed))


def test_real_times_with_independent_pairs_raise_no_verdict():
    logs = [opening_of(*file) for file in FILES]
    runs = [analyse_motifs(independent_pairs(log, s), seed=s) for log in logs for s in range(5)]
    assert sum(bool(verdicts(report)) for report in runs) <= 1
    z = np.concatenate([report.tables["rates"]["null_z"] for report in runs])
    assert abs(np.nanmean(z)) < 0.4 and 0.75 < np.nanstd(z) < 1.3
    paper = analyse_motifs(independent_pairs(logs[0], 0), null="poisson")
    assert paper.summary["over_represented"]


@pytest.mark.parametrize("motif", ["repetition", "reciprocity", "broadcast"])
def test_a_planted_motif_is_found(motif):
    report = analyse_motifs(independent_pairs(opening_of(*FILES[0]), 0, motif, share=0.15))
    assert report.summary["over_represented"] == [motif]


def test_replies_and_repeats_raise_no_verdict_on_a_third_node():
    logs = [opening_of(*file) for file in FILES[:3]]
    planted = [conversations(log, seed) for log in logs for seed in range(3)]
    planted += [conversations(log, seed, audience=0.3) for log in logs[:2] for seed in range(3)]
    runs = [analyse_motifs(events) for events in planted]
    assert all("repetition" in report.summary["over_represented"] for report in runs)
    assert sum(bool(third_node_verdicts(report)) for report in runs) <= 1
    assert third_node_verdicts(analyse_motifs(planted[0], null="time_shuffle"))


@pytest.mark.parametrize("audience", [0.0, 0.3])
def test_chains_among_replies_and_repeats_are_found(audience):
    events = Subset(max_events=8000).apply(shared_events(*FILES[0]))
    report = analyse_motifs(conversations(events, 0, audience=audience, chains=0.05))
    assert "chain" in report.summary["over_represented"]


def test_the_example_has_the_motifs_that_were_planted_and_no_other():
    summary = analyse_motifs(example_events()).summary
    assert summary["over_represented"] == ["repetition", "reciprocity", "broadcast"]
    assert summary["under_represented"] == []


@pytest.mark.parametrize(
    ("law", "heavy_tail"),
    [
        (stats.norm(1000, 30), False),
        (stats.poisson(0.3), False),
        (stats.expon(scale=1000), False),
        (stats.nbinom(0.05, 0.02), True),
        (stats.pareto(1.5, scale=1000), True),
    ],
    ids=lambda value: value.dist.name if hasattr(value, "dist") else "",
)
def test_p_values_beyond_the_replicates_are_not_too_small(law, heavy_tail):
    """For each set of replicates, the exact chance of a value whose p is at most the level."""
    level, rng = 0.002, np.random.default_rng(0)
    chances = np.geomspace(0.02, 1e-7, 60)
    values, false = np.rint(law.isf(chances)), []
    for replicates in np.rint(law.rvs((150, 100), random_state=rng)):
        test = partial(p_value, replicates=replicates, step=1, heavy_tail=heavy_tail)
        first = bisect_left(values, -level, key=lambda value, test=test: -test(value))
        false.append(law.sf(values[first] - 0.5) if first < len(values) else 0.0)
    assert 0 < np.mean(false) <= 1.3 * level / 2


def test_within_the_replicates_a_p_value_is_twice_the_rank():
    replicates = np.arange(99.0)
    assert [p_value(v, replicates, 1) for v in (95, 2, 49)] == pytest.approx([0.1, 0.08, 1])
    assert p_value(3, np.full(99, 3.0), 1) == 1 and np.isnan(p_value(3, replicates[:1], 1))


def test_holm_skips_what_was_not_tested():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.011, 0.6]))
    assert adjusted == pytest.approx([0.08, np.nan, 0.04, 0.04, 0.6], nan_ok=True)
