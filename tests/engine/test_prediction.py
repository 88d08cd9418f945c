"""Predicted counts against the dense mean field, and surprises against the likelihood."""

from dataclasses import replace

import numpy as np
import pytest

from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.window import Window
from entempo_engine.mark_layers.weights import Product
from entempo_engine.model import Process
from entempo_engine.model.follow_ups import FollowUps
from entempo_engine.model.third_nodes import ThirdNodes
from entempo_engine.prediction import pieces, predict
from tests.fitted_layers import fitted_layers
from tests.known_processes import fit_of, rows, time_rate
from tests.mark_cases import product_marks
from tests.motif_cases import dense_marks, every_follow_up
from tests.naive import motif_excitation as naive
from tests.random_events import tied_events


def case(excitation, directed=True, eta=0.0, per_sender=False, marks="block", nodes=7):
    window = Window.of(tied_events(2, 200, nodes, instants=600, directed=directed))
    events = window.training.events
    follow_ups = {"reply": FollowUps.replies(0.6, 0.3), "motifs": every_follow_up(events)}
    senders = np.arange(1, events.n_nodes + 1) if per_sender else np.ones(1)
    rate = time_rate(window.split, 0.5 / senders[:, None], eta, 0.5 * senders)
    form = fitted_layers(window, [], [marks]).form(marks, per_sender).mixed(0.05)
    return fit_of(window, Process(rate, form, follow_ups.get(excitation)))


def matrix(report, events):
    counts, position = np.zeros((events.n_nodes,) * 2), list(events.labels).index
    for row in report.tables["pairs"].to_pylist():
        counts[position(row["source"]), position(row["target"])] = row["expected_events"]
    return counts


@pytest.mark.parametrize("after", ["end", "split"])
@pytest.mark.parametrize(
    ("settings", "exact"),
    [
        ({"excitation": "none"}, True),
        ({"excitation": "reply", "marks": "edge_poisson"}, True),
        ({"excitation": "reply", "eta": 0.3, "per_sender": True}, False),
        ({"excitation": "motifs", "eta": 0.2}, False),
        ({"excitation": "motifs", "directed": False, "marks": "edge_poisson"}, False),
    ],
    ids=str,
)
def test_expected_counts_hold_every_generation(settings, exact, after):
    fit = case(**settings)
    window, process, events = fit.window, fit.model().process, fit.window.events
    start = window.end if after == "end" else window.split
    past = [row for row in rows(events) if row[0] <= start]
    third = (process.follow_ups and process.follow_ups.third) or ThirdNodes.uniform(events.n_nodes)
    marks = dense_marks(process.marks)
    expected = naive.expected_counts(process, marks, past, start, start + 20, third)

    report = predict(fit, horizon=20, after=after)
    np.testing.assert_allclose(matrix(report, events), expected, rtol=1e-3 if exact else 0.04)
    assert report.summary["expected_events"] == pytest.approx(matrix(report, events).sum())
    assert (report.summary["replicates"] == 0) == exact


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("nodes", [None, ["3", 11]])
def test_the_top_pairs_are_those_of_the_full_list(nodes, directed, monkeypatch):
    fit = case("motifs", directed, nodes=25)
    everything = predict(fit, horizon=5, top=600).tables["pairs"].to_pylist()
    wanted = [r for r in everything if not nodes or {r["source"], r["target"]} & {"3", "11"}]
    monkeypatch.setattr(pieces, "_FIRST_DEPTH", 1)
    monkeypatch.setattr(pieces, "_ENTRIES_AT_ONCE", 16)
    assert predict(fit, horizon=5, top=3, nodes=nodes).tables["pairs"].to_pylist() == wanted[:3]
    assert len(everything) == fit.window.events.possible.count


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(pieces, "_FIRST_DEPTH", 1)
    monkeypatch.setattr(pieces, "_LAST_DEPTH", 1)
    report = predict(case("motifs", marks="uniform", nodes=25), horizon=500, top=1)
    assert [notice.code for notice in report.notices] == ["ranking_cut_short"]


def test_many_nodes_need_no_list_of_all_pairs():
    n = 100_000
    events = Events.from_arrays(np.arange(n), (np.arange(n) + 1) % n, np.arange(n))
    window, weight = Window.of(events), 1.0 / np.arange(1, n + 1)
    marks = product_marks(Product.without_blocks(weight, weight**2))
    process = Process(time_rate(window.split, 1.0), marks, FollowUps.replies(0.1, 1.0))
    first = predict(fit_of(window, process), top=1).tables["pairs"].to_pylist()[0]
    assert (first["source"], first["target"]) == tuple(events.labels[[1, 0]])


def test_surprises_are_the_test_events_of_lowest_intensity():
    fit = case("motifs", eta=0.2)
    window, process, events = fit.window, fit.model().process, fit.window.events
    values = (
        process.rate.at_events(window.events)
        * dense_marks(process.marks)[events.source, events.target]
    )
    values += naive.follow_up_terms(events, process.follow_ups, [])[0]
    least = window.n_train + np.argsort(values[window.n_train :])[:5]
    found = predict(fit, top=5).tables["surprises"].to_pydict()
    np.testing.assert_allclose(found["log_intensity"], np.log(values[least]), rtol=1e-10)
    assert found["source"] == events.labels[events.source[least]].tolist()
    assert found["time"] == events.clock.column(events.time[least]).to_pylist()


def test_a_prediction_of_the_test_window_stands_beside_what_happened():
    fit = case("reply")
    report, ahead = predict(fit, after="split"), predict(fit)
    pairs = report.tables["pairs"].to_pydict()
    assert sum(pairs["observed_events"]) == report.summary["observed_events"] == fit.window.n_test
    assert sum(pairs["past_events"]) == fit.window.n_train
    assert ahead.summary["observed_events"] is None
    assert set(ahead.tables["pairs"]["observed_events"].to_pylist()) == {None}


def test_a_fit_to_all_events_predicts_but_has_no_surprises():
    fit = case("reply")
    whole = replace(fit, window=Window.of(fit.window.events, fraction=1))
    report = predict(whole)
    assert len(report.tables["pairs"]) and not len(report.tables["surprises"])
    assert [notice.code for notice in report.notices] == ["no_test_window"]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"nodes": ["nobody"]}, "unknown_nodes"),
        ({"horizon": 1e9}, "bad_horizon"),
        ({"horizon": 1e-300}, "bad_horizon"),
        ({"top": 0}, "bad_prediction"),
    ],
)
def test_bad_requests_name_their_cause(options, code):
    with pytest.raises(InputError) as caught:
        predict(case("none"), **options)
    assert caught.value.code == code


def test_an_exploding_model_is_refused():
    fit = case("none")
    exploding = replace(fit.model().process, follow_ups=FollowUps.replies(3.0, 5.0))
    with pytest.raises(InputError, match="explodes"):
        predict(fit_of(fit.window, exploding), horizon=500)


def test_a_quiet_test_window_does_not_make_a_stable_model_explode():
    time = np.append(np.arange(200.0), 400_000.0)
    window = Window.of(Events.from_arrays([0, 1] * 100 + [0], [1, 0] * 100 + [1], time), count=200)
    marks = fitted_layers(window, [], ["uniform"]).form("uniform", False)
    fit = fit_of(window, Process(time_rate(window.split, np.array([[0.5]]), 0.5, 1.0), marks))
    assert predict(fit).summary["expected_events"] == pytest.approx(20_000, rel=0.02)
