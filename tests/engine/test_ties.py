"""The latent-tie model and its fit against plain formulas."""

import itertools
from dataclasses import replace
from functools import partial

import networkx
import numpy as np
import pytest

from benchmarks.planted import Scenario
from entempo_engine.analyses.reconstruct import reconstruct
from entempo_engine.events import Events
from entempo_engine.models.ties import cells, fitting
from entempo_engine.models.ties.rescaling import pair_axes
from entempo_engine.progress import SILENT
from tests.designs import DESIGNS, PERIODS, study
from tests.naive import design
from tests.naive import ties as naive
from tests.tie_cases import PROCESSES, estimates, five_nodes

MODELS = list(itertools.product(["gilbert", "block", "neighbourhood"], PROCESSES))
FORMULAS = {
    "poisson": (naive.poisson_loglik, naive.poisson_intensity, ["rate"]),
    "negative_binomial": (naive.gamma_loglik, naive.gamma_intensity, ["rate", "shape"]),
    "hawkes": (naive.hawkes_loglik, naive.hawkes_intensity, ["mu", "eta", "beta"]),
}


@pytest.fixture
def always_two_states(monkeypatch):
    """Ten pairs are too few to show two gamma distributions."""
    monkeypatch.setattr(fitting, "_MOST_PENALTY", 0.0)


def history(events, pair):
    ends = events.labels[np.stack([events.source, events.target], axis=1)]
    return [t for t, row in zip(events.time, ends, strict=True) if set(row) == set(pair)]


def in_state(formula, result, state):
    names, values = FORMULAS[result.summary["process"]][2], estimates(result)
    return partial(formula, **{x: values.get(f"{x}_{state}", values.get(x)) for x in names})


def fit_five(prior, process):
    blocks = dict(zip("abcde", "xxxyy", strict=True)) if prior == "block" else None
    settings = {"prior": prior, "process": process, "calibration": "none", "blocks": blocks}
    return reconstruct(five_nodes(), pairs=itertools.combinations("abcde", 2), **settings)


@pytest.mark.parametrize(("prior", "process"), MODELS)
def test_posteriors_equal_enumeration_over_all_graphs(prior, process, always_two_states):
    events, result = five_nodes(), fit_five(prior, process)
    pairs = list(itertools.combinations("abcde", 2))
    p = result.asked["prior_probability"].to_numpy()
    logliks = [
        np.array([loglik(history(events, pair), events.span) for pair in pairs])
        for loglik in (in_state(FORMULAS[process][0], result, s) for s in ("untied", "tied"))
    ]
    posterior, loglik = naive.enumerate_graphs(p, *logliks)
    assert result.asked["probability"].to_numpy() == pytest.approx(posterior, rel=1e-7)
    assert result.summary["loglik"] == pytest.approx(loglik, rel=1e-10)
    degree = [
        sum(q for pair, q in zip(pairs, posterior, strict=True) if x in pair) for x in "abcde"
    ]
    assert result.tables["nodes"]["expected_degree"].to_pylist() == pytest.approx(degree)


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize(("prior", "process"), MODELS)
def test_each_design_gives_the_naive_sums(prior, process, name, monkeypatch):
    monkeypatch.setattr(fitting, "_MOST_PENALTY", -1.0)
    monkeypatch.setattr(cells, "MAJOR_BLOCKS", 3)
    whole, allowed = study(name)
    events = whole.select((whole.source + whole.target) % 5 > 0)  # so that some pairs are silent
    allowed = allowed[np.ix_(*[np.isin(whole.labels, events.labels)] * 2)]
    pairs = events.labels[np.argwhere(np.triu(allowed | allowed.T))]
    blocks = None if prior == "gilbert" else {x: k % 4 for k, x in enumerate(events.labels)}
    settings = {"prior": prior, "process": process, "calibration": "none", "blocks": blocks}
    result = reconstruct(
        events, pairs=itertools.combinations(events.labels, 2), threshold=1e-300, **settings
    )
    report, start = result, float(events.clock.origin)

    def watched(time):
        return design.watched(PERIODS, start, start + time)

    p = result.asked["prior_probability"].to_numpy()
    untied, tied = (
        np.array([loglik([*map(watched, history(events, x))], watched(events.span)) for x in pairs])
        for loglik in (in_state(FORMULAS[process][0], result, s) for s in ("untied", "tied"))
    )
    each = np.logaddexp(np.log1p(-p) + untied, np.log(p) + tied)
    posterior, tables = np.exp(np.log(p) + tied - each), report.tables
    assert report.summary["loglik"] == pytest.approx(each.sum(), rel=1e-9)
    assert report.summary["p"] == pytest.approx(p.mean())
    assert result.asked["probability"].to_numpy() == pytest.approx(posterior, rel=1e-6)
    degree = [posterior[(pairs == node).any(1)].sum() for node in events.labels]
    assert result.tables["nodes"]["expected_degree"].to_pylist() == pytest.approx(degree)
    n_silent = len(pairs) - len(result.ties)
    assert sum(result.tables["silent_pairs"]["pairs"].to_pylist()) == n_silent > 0
    assert len(result.candidates) == n_silent * (prior != "gilbert")
    assert tables["pair_counts"]["observed"][0].as_py() == n_silent
    assert sum(tables["pair_counts"]["expected"].to_pylist()) == pytest.approx(len(pairs))
    for table in (result.ties, result.candidates, result.asked):
        ends = [
            np.searchsorted(events.labels, table[end].to_pylist()) for end in ("source", "target")
        ]
        assert allowed[ends[0].astype(int), ends[1].astype(int)].all()
    assert networkx.utils.edges_equal(result.graph(1e-300).edges, pairs.tolist())
    scores = result.score(pairs[::2])
    named = np.isin(pairs, pairs[::2]).all(1).sum()
    assert scores.known_ties + scores.known_non_ties == named
    assert "asked_pairs_skipped" in [notice.code for notice in report.notices]


def test_teams_that_cannot_meet_are_not_a_network():
    """Everyone meets all of their team equally often, and nobody else."""
    events = Scenario(nodes=60, blocks=4, p_within=1, p_between=0, meetings=(0, 3)).draw(0)
    assert reconstruct(events.events).summary["separated"]
    assert not reconstruct(events.events, subset={"within": events.blocks}).summary["separated"]


def test_checks_accept_the_model_under_a_design():
    planted = Scenario(nodes=150, blocks=3, meetings=(0.3, 4)).draw(0)
    events, day = planted.events, np.minimum(planted.events.time // 0.2, 4)
    paused = Events.from_arrays(
        events.labels[events.source], events.labels[events.target], events.time + day
    )
    periods = [[1.2 * k, 1.2 * k + 0.2] for k in range(5)]
    subset = {"within": planted.blocks, "periods": periods, "nodes": [*events.labels, "nobody"]}
    result = reconstruct(paused, subset=subset)
    assert min(check.p for check in result.calibration.checks(SILENT).values()) > 0.01
    assert result.summary["rate_tied"] == pytest.approx(4, rel=0.1)
    assert not result.summary["calibrated"]
    assert {"unknown_nodes", "events_between_groups"} == {n.code for n in result.notices}


@pytest.mark.parametrize("process", PROCESSES)
def test_rescaled_axes_equal_numerical_integration(process, always_two_states):
    events = five_nodes()
    if process == "negative_binomial":  # whose likelihood counts a repeated instant twice
        events = replace(events, time=events.time + np.arange(len(events)) / 1000)
    result = reconstruct(events, prior="gilbert", process=process)
    states = [in_state(FORMULAS[process][1], result, state) for state in ("untied", "tied")]
    gaps, tails = pair_axes(result.fit, SILENT)
    pairs = result.fit.histories.pairs
    for pair in np.argsort(pairs.count)[[0, -4, -3]]:
        times = history(events, events.labels[[pairs.source[pair], pairs.target[pair]]])
        wanted = naive.rescaled_axis(times, events.span, result.summary["p"], *states)
        found = [*gaps[pairs.starts[pair] : pairs.starts[pair + 1]], tails[pair]]
        assert found == pytest.approx(wanted, rel=1e-4, abs=1e-7)


@pytest.mark.parametrize(("prior", "process"), MODELS)
def test_no_em_step_loses_from_any_point(prior, process, always_two_states):
    mixture, rng = fit_five(prior, process).fit.mixture, np.random.default_rng(1)
    size = (2, len(mixture.process.least))
    for _ in range(6):
        theta = rng.normal(0, 2, size)
        theta[:, 2:] = rng.uniform(1, 8)
        point, trace = mixture.point(theta, rng.normal(size=mixture.prior.n_params)), []
        for _ in range(8):
            objective, point = mixture.step(point)
            trace.append(objective)
        assert np.diff(trace).min() > -1e-9


@pytest.mark.parametrize("process", PROCESSES)
def test_the_fit_is_a_local_maximum(process):
    scenario = Scenario(nodes=60, shape=(2, 3), eta=(0.2, 0.4), beta=10, meetings=(0.3, 12))
    climb = reconstruct(scenario.draw(0).events, process=process).fit.climb
    mixture, rng = climb.mixture, np.random.default_rng(0)
    for _ in range(30):
        theta, log_odds = mixture.parts(climb.point + rng.normal(0, 0.01, len(climb.point)))
        theta[0, 2:] = theta[1, 2:]
        assert mixture.step(mixture.point(theta, log_odds))[0] < climb.objective + 1e-3


@pytest.mark.parametrize("seed", range(4))
def test_more_events_never_make_a_tie_less_likely(seed):
    events = Scenario.lifelike("contacts", seed).draw(seed).events
    ties = reconstruct(
        events, prior="gilbert", process="negative_binomial", calibration="none"
    ).ties
    assert np.diff(ties["events"]).max() <= 0


@pytest.mark.parametrize("process", PROCESSES)
def test_direction_row_order_and_unit_change_nothing(process):
    events = Scenario(nodes=40, meetings=(0.3, 12), slots=(2, 2)).draw(0).events
    order = np.random.default_rng(0).permutation(len(events))
    ends = events.labels[events.target[order]], events.labels[events.source[order]]
    other = Events.from_arrays(*ends, events.time[order] * 1024, directed=False)
    first, second = (reconstruct(each, process=process) for each in (events, other))
    assert first.summary["separated"]
    for name in (
        "ties",
        "candidates",
        "silent_pairs",
        "nodes",
        "reliability",
        "goodness_of_fit",
        "degrees",
    ):
        assert first.tables[name].equals(second.tables[name])
    assert first.summary["rate_tied"] == pytest.approx(1024 * second.summary["rate_tied"])
