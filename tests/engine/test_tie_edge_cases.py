"""Reconstruction where data are tiny, hold no network, or come with bad settings."""

import io
import itertools
import json

import networkx
import numpy as np
import pytest

from benchmarks.planted import Scenario
from entempo_engine.analyses.reconstruct import reconstruct
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from tests.random_events import tied_events
from tests.tie_cases import PROCESSES, five_nodes


def all_pairs(nodes, times):
    rows = [(a, b, t + a / 100) for a, b in itertools.combinations(range(nodes), 2) for t in times]
    return Events.from_arrays(*zip(*rows, strict=True))


INSEPARABLE = {
    "one pair": lambda: Events.from_arrays([0, 0, 1], [1, 1, 0], [0, 1, 5]),
    "two events": lambda: Events.from_arrays([0, 2], [1, 3], [0, 1]),
    "equal counts": lambda: all_pairs(8, [0, 1, 2]),
    "equal rates": lambda: Scenario(nodes=60, meetings=(2, 2)).draw(0).events,
    "equal low rates": lambda: Scenario(nodes=300, meetings=(0.02, 0.02)).draw(0).events,
    "no repeat": lambda: Events.from_arrays(range(99), range(1, 100), range(99)),
    "only duplicates": lambda: Events.from_arrays(
        *np.repeat([range(50), range(1, 51), range(50)], 3, 1)
    ),
    "only returns": lambda: Events.from_arrays(
        [*range(50), *range(1, 51)], [*range(1, 51), *range(50)], range(100)
    ),
}


@pytest.mark.parametrize("process", PROCESSES)
@pytest.mark.parametrize("case", INSEPARABLE)
def test_no_network_is_invented(case, process):
    report = reconstruct(INSEPARABLE[case](), process=process)
    assert "cannot_separate_states" in [notice.code for notice in report.notices]
    assert report.summary["p"] is report.summary["rate_tied"] is None
    assert set(report.tables["ties"]["probability"].to_pylist()) == {None}
    assert not networkx.read_graphml(io.BytesIO(report.files["network.graphml"])).edges
    json.dumps(report.summary, allow_nan=False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("prior", ["neighbourhood", "block", "gilbert"])
def test_a_survey_needs_no_second_state(prior):
    """No pair meets twice, but those in one of eight groups meet far more often than others."""
    rng, pairs = np.random.default_rng(0), np.column_stack(np.triu_indices(120, 1))
    tied = np.ptp(pairs % 8, axis=1) == 0
    met = pairs[rng.random(len(pairs)) < np.where(tied, 0.5, 0.01)]
    events, inside = Events.from_arrays(*met.T, rng.random(len(met))), pairs[:, 1] < 60
    result = reconstruct(events, prior=prior, calibration="survey", known_ties=pairs[tied & inside])
    report, rest = result, result.score(pairs[tied & ~inside], pairs[~tied & ~inside])
    assert not report.summary["separated"]
    assert report.summary["loglik"] == pytest.approx(reconstruct(events).summary["loglik"])
    assert report.summary["expected_ties"] == pytest.approx(tied.sum(), rel=0.2)
    assert min(rest.auc, report.summary["auc"]) > (0.95 if prior == "neighbourhood" else 0.7)
    assert result.ties["probability"].null_count == 0
    assert result.ties["prior_probability"].null_count == len(met)
    assert result.graph().edges
    json.dumps(report.summary, allow_nan=False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_tiny_data_give_finite_results(seed):
    rng = np.random.default_rng(seed)
    events = tied_events(seed, int(rng.integers(6, 200)), int(rng.integers(2, 8)), 2 + seed**2)
    for process in PROCESSES:
        report = reconstruct(events, process=process)
        json.dumps(report.summary, allow_nan=False)
        assert np.diff(report.tables["trace"]["objective"]).min(initial=0) >= 0
        assert report.tables["goodness_of_fit"]["p_value"].null_count == 0
        if report.summary["separated"]:
            assert report.summary["rate_tied"] > report.summary["rate_untied"]
            assert report.tables["ties"]["log_odds"].null_count == 0
            assert report.tables["silent_pairs"]["log_odds"].null_count == 0


def test_bad_input_is_named():
    events = five_nodes()
    refusals = {
        "no_time_span": lambda: reconstruct(Events.from_arrays([0, 1], [1, 2], [3, 3])),
        "blocks_unused": lambda: reconstruct(events, prior="gilbert", blocks={"a": 1}),
        "survey_too_small": lambda: reconstruct(
            events, calibration="survey", known_ties=[("a", "b")]
        ),
        "bad_threshold": lambda: reconstruct(events).graph(50),
        "no_known_pairs": lambda: reconstruct(events).score([(1, 2)]),
        "conflicting_known_ties": lambda: reconstruct(events).score([("a", "b")], [("b", "a")]),
    }
    for code, attempt in refusals.items():
        with pytest.raises(InputError) as refusal:
            attempt()
        assert refusal.value.code == code
