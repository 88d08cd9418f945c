"""Proximity against the dense inverse."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logit

from benchmarks.planted import Scenario
from entempo_engine.analyses.reconstruct import reconstruct
from entempo_engine.events import Events
from entempo_engine.models.ties import proximity
from entempo_engine.models.ties.histories import Histories
from entempo_engine.models.ties.proximity import CountMatrix, Solved, Walked
from entempo_engine.numerics.grouping import pair_ends
from entempo_engine.progress import SILENT
from tests.naive import ties as naive
from tests.random_events import tied_events
from tests.tie_cases import estimates

SPARSE = Scenario(nodes=90, p_within=0.12, p_between=0.002, meetings=(0.002, 9), activity=0.8)
LOGS = {
    "dense": lambda: tied_events(0, 900, 20, 50),
    "sparse, in pieces": lambda: SPARSE.draw(0).events,
    "a star and a lone pair": lambda: Events.from_arrays([0] * 40 + [50], range(1, 42), range(41)),
}


def measured(method, events):
    a, b = np.array(np.triu_indices(events.n_nodes, 1), np.int32)
    return (a, b), *method(CountMatrix(Histories.of(events))).of(a, b, SILENT)


def with_more(events, a, b, count):
    ends = np.append(events.source, [a] * count), np.append(events.target, [b] * count)
    return Events.from_arrays(*events.labels[np.array(ends, int)], np.arange(len(ends[0])))


@pytest.mark.parametrize("log", LOGS)
def test_solved_proximities_equal_the_dense_ones(log):
    events = LOGS[log]()
    counts, (pairs, without, with_own) = naive.pair_counts(events), measured(Solved, events)
    assert without == pytest.approx(naive.proximities(counts)[pairs], rel=0, abs=1e-10)
    assert with_own == pytest.approx(naive.green(counts)[pairs], rel=0, abs=1e-10)


@pytest.mark.parametrize("log", LOGS)
def test_walks_tend_to_the_dense_proximities(log, monkeypatch):
    events = LOGS[log]()
    counts = naive.pair_counts(events)
    for reach, error in ((256, 1e-2), (500_000, 1e-4)):
        monkeypatch.setattr(proximity, "_MOST_REACH", reach)
        monkeypatch.setattr(proximity, "_REACH_OF_NODE", 2e7)
        pairs, without, with_own = measured(Walked, events)
        assert without == pytest.approx(naive.proximities(counts)[pairs], rel=0, abs=error)
        assert with_own == pytest.approx(naive.green(counts)[pairs], rel=0, abs=error)


def test_walks_rank_pairs_as_the_solution_does(monkeypatch):
    monkeypatch.setattr(proximity, "_MOST_REACH", 256)
    events = Scenario(nodes=400, blocks=20, p_within=0.4, meetings=(0.01, 4)).draw(0).events
    solved, walked = (measured(method, events)[1] for method in (Solved, Walked))
    assert stats.spearmanr(solved, walked).statistic > 0.9
    assert np.median(np.abs(np.log(walked / solved))) < 0.3


@pytest.mark.parametrize("method", [Solved, Walked])
def test_a_pairs_own_events_do_not_raise_its_proximity(method, monkeypatch):
    monkeypatch.setattr(proximity, "_MOST_REACH", 1024)
    events, rng = SPARSE.draw(0).events, np.random.default_rng(0)
    met = np.column_stack([events.pairs.source, events.pairs.target])
    for a, b in np.sort([*rng.choice(met, 6), *rng.permutation(events.n_nodes)[:8].reshape(4, 2)]):
        graphs = (CountMatrix(Histories.of(with_more(events, a, b, n))) for n in (0, 3, 30, 300))
        values = [method(graph).of(a[None], b[None], SILENT)[0][0] for graph in graphs]
        assert np.diff(values).max() <= 1e-10


@pytest.mark.parametrize("method", [Solved, Walked])
def test_the_closest_silent_pairs_are_found(method):
    events = SPARSE.draw(0).events
    counts = naive.pair_counts(events)
    closeness = np.triu(naive.green(counts) * (counts == 0), 1)
    found = method(CountMatrix(Histories.of(events))).closest_silent(40, SILENT)
    assert len(found) == 40
    assert (
        closeness[pair_ends(found)].min()
        >= np.sort(closeness, axis=None)[-40] * (1 if method is Solved else 0.95) - 1e-10
    )


@pytest.mark.parametrize(("nodes", "rounding"), [(60, 1e-6), (120, 1 / 512 + 1e-6)])
def test_the_prior_is_linear_in_log_proximity(nodes, rounding):
    planted = Scenario(nodes=nodes, p_within=0.5, meetings=(0.02, 6)).draw(0)
    result = reconstruct(planted.events, calibration="none", pairs=planted.pairs)
    dense = naive.proximities(naive.pair_counts(planted.events))[np.triu_indices(nodes, 1)]
    u, v = estimates(result)["prior_intercept"], estimates(result)["prior_log_proximity"]
    assert v > 0.5
    assert result.asked["proximity"].to_numpy() == pytest.approx(dense, abs=1e-10)
    found = logit(result.asked["prior_probability"].to_numpy())
    assert found == pytest.approx(u + v * np.log(dense + 0.001 / nodes), abs=v * rounding)


def test_proximity_that_says_nothing_leaves_the_gilbert_prior():
    events = Scenario(blocks=1, p_within=0.05).draw(0).events
    default, plain = reconstruct(events), reconstruct(events, prior="gilbert")
    assert 0 <= estimates(default)["prior_log_proximity"] < 0.1
    assert default.summary["loglik"] == pytest.approx(plain.summary["loglik"], abs=3)


def test_given_blocks_add_what_proximity_misses():
    planted = Scenario(meetings=(0.05, 1.5)).draw(0)
    given, plain = (reconstruct(planted.events, blocks=x) for x in (planted.blocks, None))
    assert estimates(given)["prior_same_block"] == pytest.approx(logit(0.2) - logit(0.01), abs=0.4)
    ties = planted.pairs[planted.tied]
    assert given.score(ties).auc > plain.score(ties).auc + 0.01
