"""`predict`: shares against a dense twin, known rates, every design, and the paper's models."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from entempo_engine.analyses.fit import compare_models
from entempo_engine.analyses.motifs import analyse_motifs
from entempo_engine.analyses.predict import predict
from entempo_engine.analyses.predict.habits import Habits
from entempo_engine.analyses.predict.shares import ONE_NEWCOMER
from entempo_engine.analyses.simulate import simulate
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.models import Replies
from entempo_engine.models.scoring import Scorer
from entempo_engine.progress import SILENT
from tests.designs import DESIGNS, Study, study
from tests.generated_logs import DAY, dated, stationary
from tests.known_processes import fit_of
from tests.naive import forecasts as naive
from tests.random_events import tied_events

PLAIN = "poisson,strength,none"


def plain_fit(events, **choices):
    layers = {"time_layers": ["poisson"], "mark_layers": ["strength"], "excitations": ["none"]}
    return compare_models(events, **layers | choices)


@cache
def bursty_fit():
    events = dated(*stationary(0, branching=0.6))
    return plain_fit(events, time_layers=["hawkes"], excitations=["reply"])


def case(design):
    if design in DESIGNS:
        return study(design)
    return Study(tied_events(2, 300, 9, directed=design == "directed"), ~np.eye(9, dtype=bool))


@pytest.mark.parametrize("design", ["directed", "undirected", *DESIGNS])
def test_shares_are_those_of_a_dense_mixture(design):
    events, allowed = case(design)
    habits = Habits.learn(events, 30.0, SILENT)
    terms = naive.pair_terms(events, habits.memory.stride, allowed)
    dense = np.tensordot(habits.weights[:ONE_NEWCOMER], terms, 1)
    newcomers = habits.weights[ONE_NEWCOMER] * habits.now.nodes.hosts

    everyone = np.ones(events.n_nodes, bool)
    pairs = habits.likely_pairs(everyone, 1000, 30.0, np.full(1, 30.0))
    assert len(pairs.source) == events.possible.count
    np.testing.assert_allclose(pairs.expected, 30 * dense[pairs.source, pairs.target], rtol=1e-9)
    of_nodes = habits.now.of_nodes(events, habits.weights)
    np.testing.assert_allclose(of_nodes, dense.sum(0) + dense.sum(1) + newcomers, rtol=1e-9)
    wanted = np.arange(events.n_nodes) % 4 == 0
    share = dense[wanted[:, None] | wanted].sum() + newcomers[wanted].sum()
    cuts = np.array([len(events), events.count_until(events.time[100])])
    assert habits.shares_of(wanted, cuts)[0] == pytest.approx(share)


@pytest.mark.parametrize("model", [None, PLAIN])
@pytest.mark.parametrize("design", DESIGNS)
def test_no_impossible_pair_and_nothing_in_a_pause(design, model):
    events, allowed = study(design)
    report = predict(plain_fit(events, split=0.6), model, after="split", top=1000)
    pairs, position = report.tables["pairs"].to_pydict(), list(events.labels).index
    assert pairs["source"] and all(
        allowed[position(i), position(j)]
        for i, j in zip(pairs["source"], pairs["target"], strict=True)
    )
    timeline = report.to_pandas("timeline")
    (across,) = timeline.query("start <= 1700 and end >= 5000").expected
    assert across == pytest.approx(timeline.expected.mean(), rel=0.5)
    # With the pause as exposure, it would be over five times as many.
    assert 0.5 < report.summary["expected_events"] / report.summary["observed_events"] < 2


def test_probabilities_come_true_on_bursty_logs_where_poisson_ones_would_not():
    rows = []
    for seed in range(4):
        fit = plain_fit(dated(*stationary(seed, 12_000, branching=0.7)), split=0.95)
        rows.append(predict(fit, after="split", top=400).to_pandas("pairs"))
    stated, expected, observed = (
        np.concatenate([pairs[name] for pairs in rows])
        for name in ("probability", "expected_events", "observed_events")
    )
    for low, high in (0, 0.3), (0.3, 0.6), (0.6, 1):
        alike = (low < stated) & (stated <= high)
        error = np.sqrt(np.sum(stated[alike] * (1 - stated[alike])))
        assert abs((observed[alike] > 0).sum() - stated[alike].sum()) < 3.5 * error
    assert np.sum(-np.expm1(-expected)) > 1.5 * (observed > 0).sum()
    assert expected.sum() == pytest.approx(observed.sum(), rel=0.12)


def test_the_tables_add_up_to_the_headline_and_to_what_happened():
    fit = bursty_fit()
    report = predict(fit, after="split", top=10_000)
    summary, (pairs, timeline, nodes) = (
        report.summary,
        (report.to_pandas(name) for name in ("pairs", "timeline", "nodes")),
    )
    assert timeline.expected.sum() == pytest.approx(summary["expected_events"])
    assert 0.97 < pairs.expected_events.sum() / summary["expected_events"] <= 1
    assert 1.97 < nodes.expected_events.sum() / summary["expected_events"] <= 2
    assert timeline.observed.sum() == summary["observed_events"] == fit.window.n_test
    assert nodes.observed_events.sum() == 2 * pairs.observed_events.sum() == 2 * fit.window.n_test
    assert pairs.past_events.sum() == fit.window.n_train
    assert pairs.expected_events.is_monotonic_decreasing
    assert (pairs.probability <= pairs.expected_events).all()
    wider = predict(fit, after="split", level=0.95).summary
    assert wider["lower"] < summary["lower"] < summary["upper"] < wider["upper"]


def test_a_forecast_from_the_end_uses_every_event_and_one_from_the_split_no_later_one():
    events = bursty_fit().window.events
    early, whole = (predict(plain_fit(events, split=split)) for split in (0.3, 1.0))
    assert early.summary == whole.summary and early.tables["pairs"] == whole.tables["pairs"]
    assert whole.summary["observed_events"] is None
    assert [notice.code for notice in whole.notices] == ["no_test_window"]

    split = predict(plain_fit(events, split={"events": 3000}), after="split", horizon="1d")
    cut = predict(plain_fit(events, subset={"max_events": 3000}), horizon="1d")
    assert split.tables["backtest"] == cut.tables["backtest"]
    for name in ("probability", "expected_events"):
        assert split.to_pandas()[name].to_numpy() == pytest.approx(cut.to_pandas()[name], rel=1e-4)


def test_with_a_filter_the_headline_and_the_backtest_are_for_those_nodes():
    fit = bursty_fit()
    everyone = predict(fit, top=10_000)
    node, expected = everyone.to_pandas("nodes").iloc[3][["node", "expected_events"]]
    report = predict(fit, nodes=[node], top=10)
    assert report.summary["expected_events"] == pytest.approx(expected)
    assert report.summary["lower"] < expected < report.summary["upper"] < everyone.summary["lower"]
    own = everyone.to_pandas().query("source == @node or target == @node")
    assert set(report.to_pandas().probability.round(9)) == set(
        own.probability.nlargest(10).round(9)
    )
    last = report.to_pandas("backtest").iloc[-1]
    events = fit.window.events.to_pandas().query("source == @node or target == @node")
    assert last.observed == (events.time > last.start).sum()


def test_a_node_without_a_past_gets_no_interval_and_is_told_why():
    events = Events.from_arrays(["a"] * 99 + ["late"], ["b"] * 100, np.arange(100))
    report = predict(plain_fit(events), after="split", nodes=["late"])
    assert (report.summary["expected_events"], report.summary["upper"]) == (0, None)
    assert report.notices[0].code == "no_past"


@pytest.mark.parametrize("times", [[0, 1], [0, 0, 5], [0, 1, 1, 1, 1, 1, 1, 1, 1, 1e9]])
@pytest.mark.parametrize("horizon", [None, 1e-3, 9])
def test_the_smallest_logs_get_a_wide_answer(times, horizon):
    events = Events.from_arrays(np.arange(len(times)) % 2, [2] * len(times), times)
    report = predict(plain_fit(events, split=1.0), horizon=horizon)
    assert report.summary["lower"] <= report.summary["expected_events"] <= report.summary["upper"]
    assert np.isfinite(report.to_pandas().probability).all()


def test_many_nodes_need_no_list_of_all_pairs():
    n = 50_000
    events = Events.from_arrays(np.arange(n), np.arange(n) + n, np.arange(n))
    report = predict(plain_fit(events))
    assert report.summary["expected_events"] == pytest.approx(n / 20, rel=0.01)
    assert report.to_pandas().probability.max() < 0.01


def test_a_named_model_of_the_paper_forecasts_its_own_rate_and_is_refitted_in_its_backtest():
    fit = bursty_fit()
    window, report = fit.window, predict(fit, PLAIN, horizon="1d")
    mean = window.n_train / window.split * DAY
    assert report.summary["expected_events"] == pytest.approx(mean, rel=0.01)
    assert report.summary["upper"] == pytest.approx(mean + 1.28 * mean**0.5, abs=3)
    pairs = report.to_pandas()
    assert pairs.probability.to_numpy() == pytest.approx(
        -np.expm1(-pairs.expected_events), abs=0.05
    )
    start = window.end - DAY * np.arange(10, 0, -1)
    rates = np.searchsorted(window.events.time, start) / start
    assert report.to_pandas("backtest").expected.to_numpy() == pytest.approx(rates * DAY, rel=0.03)
    assert report.summary["backtest_coverage"] < predict(fit).summary["backtest_coverage"]


def test_surprises_are_the_test_events_of_lowest_intensity():
    fit = bursty_fit()
    window, found = fit.window, predict(fit, top=5).to_pandas("surprises")
    values = Scorer(window.events, window.split, window.end).intensities(fit.model().after_split)
    least = np.argsort(values)[:5]
    np.testing.assert_allclose(found.log_intensity, np.log(values[least]))
    assert found.time.tolist() == window.events.to_pandas().time[window.n_train + least].tolist()


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"nodes": ["nobody"]}, "unknown_nodes"),
        ({"horizon": 1e9}, "bad_horizon"),
        ({"horizon": 1e-300}, "bad_horizon"),
    ],
)
def test_bad_requests_name_their_cause(options, code):
    with pytest.raises(InputError) as caught:
        predict(bursty_fit(), **options)
    assert caught.value.code == code


def test_an_exploding_model_is_refused():
    fit = bursty_fit()
    process = replace(fit.model().process, replies=Replies(3.0, 0.01))
    exploding = fit_of(fit.window, process)
    with pytest.raises(InputError, match="explodes"):
        predict(exploding, exploding.featured)


def test_simulate_and_motifs_forecast_the_volume_and_spread_that_predict_does():
    events = dated(*stationary(0, 1500, branching=0.6))
    fit = plain_fit(events, time_layers=["hawkes"], excitations=["motifs"])
    forecast = predict(fit, after="split")
    expected, *interval = (forecast.summary[key] for key in ("expected_events", "lower", "upper"))
    drawn, motifs = simulate(fit, "forecast", replicates=200), analyse_motifs(fit, replicates=40)
    sizes = drawn.to_pandas("replicates").events
    assert sizes.mean() == pytest.approx(expected, rel=0.06)
    assert sizes.quantile([0.1, 0.9]).tolist() == pytest.approx(interval, rel=0.12)
    assert motifs.to_pandas("forecast").mean_events[0] == pytest.approx(expected, rel=0.15)
    assert drawn.tables["backtest"] == motifs.tables["backtest"] == forecast.tables["backtest"]

    own = predict(fit, PLAIN, after="split").tables["backtest"]
    assert simulate(fit, "forecast", model=PLAIN).tables["backtest"] == own
    assert len(own) and own != forecast.tables["backtest"]
