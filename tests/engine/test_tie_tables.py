"""The tables, scores and network of a reconstruction agree with one another."""

import io

import networkx
import numpy as np
import pytest
from scipy.special import expit

from benchmarks.planted import Scenario
from entempo_engine.analyses.reconstruct import network, reconstruct
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.models.ties import cells, silent
from tests.joined_ties import joined, tables_of
from tests.naive import ties as naive
from tests.tie_cases import five_nodes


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
    for row in result.tables["nodes"].to_pylist():
        own = (planted.pairs == row["node"]).any(1)
        assert row["expected_degree"] == pytest.approx(probability[own].sum())
    assert sum(result.tables["silent_pairs"]["pairs"].to_pylist()) + len(result.ties) == len(
        planted.pairs
    )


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
    assert result.tables["nodes"]["expected_degree"].to_numpy() == pytest.approx(degree, rel=error)
    assert result.summary["expected_ties"] == pytest.approx(degree.sum() / 2, rel=error / 10)
    block = result.tables["nodes"].to_pandas().set_index("node")["block"]
    cell = np.sort([block[unmet["source"]], block[unmet["target"]]], axis=0)
    means = unmet.groupby(list(cell))["probability"].agg(["mean", "size"])
    for row in result.tables["silent_pairs"].to_pylist():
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
    again = reconstruct(planted.events, **result.settings | {"threshold": threshold})
    graph = networkx.read_graphml(io.BytesIO(again.files["network.graphml"]))
    assert {frozenset(edge): q for *edge, q in graph.edges(data="probability")} == wanted
    assert {frozenset(edge): q for *edge, q in graph.edges(data="weight")} == wanted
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
    graph = networkx.read_graphml(io.BytesIO(result.files["network.graphml"]))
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
    assert len(result.tables["silent_pairs"]) == rows_without_a_silent_pair + 400 * 399 // 2 + 1
    assert "blocks_pooled" in [notice.code for notice in result.notices]
    assert len(result.graph().edges) == 3000
