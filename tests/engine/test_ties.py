"""The latent-tie model against plain formulas, and on awkward data."""

import io
import itertools
import json
from dataclasses import replace
from functools import partial

import networkx
import numpy as np
import pytest
from scipy.special import expit

from benchmarks.planted import Scenario
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.latent import cells, fitting, network, reconstruct, silent
from entempo_engine.latent.rescaling import pair_axes
from entempo_engine.progress import SILENT
from tests.designs import DESIGNS, PERIODS, study
from tests.joined_ties import joined, tables_of
from tests.naive import design
from tests.naive import ties as naive
from tests.random_events import tied_events

PROCESSES = ["poisson", "negative_binomial", "hawkes"]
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


def five_nodes():
    """Bursts on a coarse clock, so that a pair has several events at one instant."""
    rng = np.random.default_rng(0)
    rows = []
    meetings = [0, 1, 0, 1, 1, 2, 24, 26, 22, 0]
    for (a, b), n in zip(itertools.combinations("abcde", 2), meetings, strict=True):
        for start in rng.integers(3000, size=n):
            rows += [
                (*rng.permutation([a, b]), start + lag)
                for lag in rng.integers(4, size=rng.integers(1, 4))
            ]
    return Events.from_arrays(*zip(*rows, strict=True))


def history(events, pair):
    ends = events.labels[np.stack([events.source, events.target], axis=1)]
    return [t for t, row in zip(events.time, ends, strict=True) if set(row) == set(pair)]


def in_state(formula, result, state):
    names, values = FORMULAS[result.summary["process"]][2], result.estimates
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
    assert result.nodes["expected_degree"].to_pylist() == pytest.approx(degree)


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
    result = reconstruct(events, pairs=itertools.combinations(events.labels, 2), **settings)
    report, start = result.report(1e-300), float(events.clock.origin)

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
    assert result.nodes["expected_degree"].to_pylist() == pytest.approx(degree)
    n_silent = len(pairs) - len(result.ties)
    assert sum(result.silent_pairs["pairs"].to_pylist()) == n_silent > 0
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
    assert min(check.p for check in result.checks().values()) > 0.01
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
    first, second = (reconstruct(each, process=process).report() for each in (events, other))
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
    report = reconstruct(INSEPARABLE[case](), process=process).report()
    assert "cannot_separate_states" in [notice.code for notice in report.notices]
    assert report.summary["p"] is report.summary["rate_tied"] is None
    assert set(report.tables["ties"]["probability"].to_pylist()) == {None}
    assert not networkx.read_graphml(io.BytesIO(report.files["network.graphml"])).edges
    json.dumps(report.summary, allow_nan=False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_tiny_data_give_finite_results(seed):
    rng = np.random.default_rng(seed)
    events = tied_events(seed, int(rng.integers(6, 200)), int(rng.integers(2, 8)), 2 + seed**2)
    for process in PROCESSES:
        report = reconstruct(events, process=process).report()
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
        "unknown_process": lambda: reconstruct(events, process="gamma"),
        "blocks_unused": lambda: reconstruct(events, prior="gilbert", blocks={"a": 1}),
        "unknown_calibration": lambda: reconstruct(events, calibration="platt"),
        "bad_pairs": lambda: reconstruct(events, pairs=["ab", "cd"]),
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


@pytest.fixture(params=[3, 400], ids=["pooled", "not pooled"])
def many_blocks(request, monkeypatch):
    monkeypatch.setattr(cells, "MAJOR_BLOCKS", request.param)
    planted = Scenario(nodes=45, blocks=8, p_within=0.8, p_between=0.1, meetings=(0.1, 2.5)).draw(0)
    return planted, reconstruct(
        planted.events, prior="block", blocks=planted.blocks | {"n0000": "alone"}
    )


def test_tables_give_every_pair_and_add_up(many_blocks):
    planted, result = many_blocks
    probability = joined(tables_of(result), planted.pairs, "probability")
    for row in result.nodes.to_pylist():
        own = (planted.pairs == row["node"]).any(1)
        assert row["expected_degree"] == pytest.approx(probability[own].sum())
    assert sum(result.silent_pairs["pairs"].to_pylist()) + len(result.ties) == len(planted.pairs)


@pytest.mark.parametrize("sampled", [False, True])
def test_neighbourhood_tables_agree_with_the_asked_pairs(sampled, monkeypatch):
    if sampled:
        monkeypatch.setattr(silent, "MOST_LISTED", 0)
        monkeypatch.setattr(silent, "_LEAST_HELD", 4500)
    planted = Scenario(nodes=200, p_between=0.002, meetings=(0.01, 3), eta=(0.6, 0.6)).draw(0)
    result = reconstruct(planted.events, pairs=planted.pairs[:, ::-1])
    asked, error = result.asked.to_pandas(), 0.2 if sampled else 1e-9
    assert result.summary["calibrated"]
    assert asked["source"].tolist() == planted.pairs[:, 1].tolist()
    by_pair = asked.set_index(["target", "source"])
    for table in (result.ties, result.candidates):
        listed = table.to_pandas().set_index(["source", "target"])
        assert by_pair.loc[listed.index].equals(listed)
    unmet = asked[asked["events"] == 0]
    assert result.candidates["log_odds"].to_pylist() == unmet["log_odds"].nlargest(1000).tolist()
    degree = sum(
        asked.groupby(end)["probability"].sum().reindex(planted.events.labels, fill_value=0)
        for end in ("source", "target")
    )
    assert result.nodes["expected_degree"].to_numpy() == pytest.approx(degree, rel=error)
    assert result.summary["expected_ties"] == pytest.approx(degree.sum() / 2, rel=error / 10)
    block = result.nodes.to_pandas().set_index("node")["block"]
    cell = np.sort([block[unmet["source"]], block[unmet["target"]]], axis=0)
    means = unmet.groupby(list(cell))["probability"].agg(["mean", "size"])
    for row in result.silent_pairs.to_pylist():
        mean, size = means.loc[row["block_a"], row["block_b"]]
        assert (row["probability"], row["pairs"]) == (pytest.approx(mean, rel=error), size)
    least = unmet["probability"].quantile(0.95)
    assert len(result.graph(least).edges) == (asked["probability"] > least).sum()
    if sampled:
        with pytest.raises(InputError, match="Raise the threshold"):
            result.graph(unmet["probability"].median())


def test_scores_equal_the_plain_ones(many_blocks):
    planted, result = many_blocks
    ties = planted.pairs[planted.tied][:15]
    among = planted.pairs[np.isin(planted.pairs, ties).all(1)]
    tied = np.array([pair in ties.tolist() for pair in among.tolist()])
    wanted = naive.scores(joined(tables_of(result), among, "log_odds"), tied)
    untidy = [*ties, *ties[:, ::-1], ("nobody", ties[0, 0])]
    for found in (result.score(ties, among[~tied]), result.score(untidy)):
        assert (found.auc, found.average_precision, found.brier, found.log_loss) == pytest.approx(
            wanted
        )
        assert (found.known_ties, found.known_non_ties) == (15, len(among) - 15)


@pytest.mark.parametrize("threshold", [1e-6, 0.05, 0.5])
def test_the_graph_holds_all_pairs_above_the_threshold(many_blocks, threshold):
    planted, result = many_blocks
    probability = expit(joined(tables_of(result), planted.pairs, "log_odds"))
    above = probability > threshold
    wanted = dict(zip(map(frozenset, planted.pairs[above]), probability[above], strict=True))
    graph = networkx.read_graphml(io.BytesIO(result.report(threshold).files["network.graphml"]))
    assert {frozenset(edge): q for *edge, q in graph.edges(data="probability")} == wanted
    assert networkx.utils.edges_equal(graph.edges, result.graph(threshold).edges)


def test_a_cut_network_keeps_the_most_probable_ties(many_blocks):
    _, result = many_blocks
    edges = network.Edges.above(result.calibration.odds, 0.5, limit=10)
    assert edges.log_odds.tolist() == result.ties["log_odds"].to_pylist()[:10]
    assert [notice.code for notice in edges.notices] == ["network_truncated"]


def test_graphml_is_valid_for_any_label():
    events = five_nodes()
    labels = np.array(
        ['<a href="x">&amp;', "bell\x07", "bell\\x07", "two\nlines", "\ufffe😀"], object
    )
    events = Events.from_arrays(labels[events.source], labels[events.target], events.time)
    result = reconstruct(
        events,
        calibration="none",
        blocks=dict(zip(labels, ["]]>\x00"] * 3 + ["<b>"] * 2, strict=True)),
    )
    graph = networkx.read_graphml(io.BytesIO(result.report().files["network.graphml"]))
    assert set(graph) == {labels[0], "bell\\x07'", "bell\\x07", "two\nlines", "\\ufffe😀"}
    assert len(graph.edges) == 3


@pytest.mark.parametrize("prior", ["block", "neighbourhood"])
def test_thousands_of_blocks_need_no_square_table(prior):
    nodes = np.arange(6000)
    source = np.concatenate([np.repeat(nodes[::2], 5), nodes[2:]])
    target = np.concatenate([np.repeat(nodes[1::2], 5), nodes[:-2]])
    events = Events.from_arrays(source, target, np.random.default_rng(0).random(len(source)))
    result = reconstruct(events, prior=prior, blocks={node: node // 2 for node in nodes})
    rows_without_a_silent_pair = 3000 * (prior == "block")
    assert len(result.silent_pairs) == rows_without_a_silent_pair + 400 * 399 // 2 + 1
    assert "blocks_pooled" in [notice.code for notice in result.notices]
    assert len(result.graph().edges) == 3000
