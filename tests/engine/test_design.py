"""Possible pairs and observation periods, in the paper's models."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import entempo_engine as en
from entempo_engine.events.periods import Periods
from entempo_engine.saving import from_bytes, to_bytes
from tests.designs import DESIGNS, PERIODS, study
from tests.known_processes import one_draw, rows
from tests.mark_cases import dense
from tests.naive import design as naive

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
each_design = pytest.mark.parametrize("design", DESIGNS)


@cache
def fitted(design):
    """With blocks that cut across the teams."""
    case = study(design)
    blocks = {label: number // 8 for number, label in enumerate(case.events.labels)}
    excitations = ["none", "reply"] if design == "teams" else ["none"]
    return case, en.compare_models(case.events, blocks=blocks, excitations=excitations, kappa=0.1)


@each_design
def test_the_possible_pairs_are_counted_tested_and_drawn_evenly(design):
    events, allowed = study(design)
    possible, n = events.possible, events.n_nodes
    assert (possible.allows(*np.indices((n, n)).reshape(2, -1)) == allowed.ravel()).all()
    once = allowed if events.directed else np.triu(allowed)
    assert possible.count == once.sum()
    drawn = np.zeros((n, n))
    np.add.at(drawn, possible.draw(20_000, np.random.default_rng(0)), 1)
    assert not drawn[~once].any()
    assert chisquare(drawn[once]).pvalue > 1e-3


@each_design
@pytest.mark.parametrize("layer", ["uniform", "strength", "block"])
def test_marks_equal_a_dense_fit_on_the_possible_pairs(design, layer):
    (events, allowed), fit = fitted(design)
    training, counts = fit.window.training.events, np.zeros(allowed.shape)
    np.add.at(counts, (training.source, training.target), 1)
    counts = counts if events.directed else counts + counts.T
    block = fit.blocks.of_node * (layer == "block")
    weight = allowed if layer == "uniform" else naive.scaled_to_totals(counts, allowed, block)
    expected = weight / weight.sum() * (1 if events.directed else 2)
    marks = fit.model(f"poisson,{layer}").process.marks
    np.testing.assert_allclose(dense(marks), expected, atol=1e-6)
    pairs = fit.to_pandas("mark_layers").set_index(["layer", "form"])["expected_pairs"]
    distinct = -np.expm1(-len(training) * expected).sum() / (1 if events.directed else 2)
    assert pairs[layer, "joint"] == pytest.approx(distinct, rel=1e-5)
    member = np.eye(2)[fit.blocks.of_node]
    totals = len(training) * member.T @ expected @ member
    for row in fit.to_pandas("block_totals").query("layer == @layer").itertuples():
        a, b = int(row.source_block), int(row.target_block)
        twice = a == b and not events.directed
        assert row.expected == pytest.approx(totals[a, b] / (1 + twice), rel=1e-4)


@pytest.mark.parametrize("design", ["teams", "two_mode", "two_mode_teams"])
@pytest.mark.parametrize("layer", ["strength", "block"])
def test_parameters_are_counted_as_the_rank_of_the_constraints(design, layer):
    (_, allowed), fit = fitted(design)
    training, block = fit.window.training.events, fit.blocks.of_node * (layer == "block")
    used = allowed & np.outer(training.out_strength, training.in_strength).astype(bool)
    seen = np.zeros((2, 2), bool)
    seen[block[training.source], block[training.target]] = True
    i, j = np.nonzero(used & seen[block][:, block])
    nodes = np.eye(len(allowed))
    rank = np.linalg.matrix_rank(
        np.hstack([nodes[i], nodes[j], np.eye(4)[2 * block[i] + block[j]]])
    )
    # One of them is the total, which the time layer's one parameter stands for.
    assert fit.model(f"poisson,{layer}").n_params == rank


@each_design
def test_likelihoods_equal_a_sum_over_the_possible_pairs_and_the_periods(design):
    (events, allowed), fit = fitted(design)
    window, orders = fit.window, 1 if events.directed else 2
    models = [
        m for m in fit.models if m.spec.time in ("poisson", "hawkes") and m.spec.marks == "block"
    ]
    assert any(model.process.branching for model in models)
    for model in models:
        rate, replies, marks = (
            model.process.rate,
            model.process.replies,
            dense(model.process.marks),
        )
        terms = [rate.baseline[0, 0], rate.eta[0], rate.beta[0]]
        terms += [replies.rho, replies.beta] if replies else []
        mixed = 0.9 * marks + 0.1 * orders * allowed / allowed.sum()
        train = naive.loglik(rows(events), PERIODS, -1, window.split, marks, *terms)
        test = naive.loglik(rows(events), PERIODS, window.split, window.end, mixed, *terms)
        assert (model.train_loglik, model.test_loglik) == pytest.approx((train, test), rel=1e-8)


def test_a_sender_is_scored_over_its_own_possible_receivers():
    (events, allowed), fit = fitted("two_mode_teams")
    window, model = fit.window, fit.model("sender_poisson,uniform")
    sent = window.training.events.out_strength
    rate = np.where(sent > 0, sent, 0.5 * allowed.any(axis=1)) / naive.watched(
        PERIODS, 0, window.split
    )
    senders = events.source[window.n_train :]
    logs = np.log(rate[senders] / allowed.sum(axis=1)[senders]).sum()
    exposure = naive.watched(PERIODS, window.split, window.end)
    assert model.test_loglik == pytest.approx(logs - rate.sum() * exposure)


@each_design
def test_nothing_impossible_is_simulated_or_ranked_even_from_a_saved_fit(design):
    case, original = fitted(design)
    fit = from_bytes(to_bytes(original.fit))
    for model in fit.models:
        for forecast in (False, True):
            drawn = one_draw(model, fit.window, forecast=forecast, seed=1)
            assert len(drawn) and case.holds(drawn.source, drawn.target, drawn.time)
    marks = fit.model("poisson,strength").after_split.marks
    source, target, _ = marks.top_pairs(10**3)
    assert len(source) == case.events.possible.count and case.allowed[source, target].all()


def test_two_mode_data_has_no_replies():
    with pytest.raises(en.InputError, match="two-mode"):
        en.compare_models(study("two_mode").events, excitations=["reply"])


def test_a_poisson_stream_watched_two_hours_a_day_has_no_bursts():
    days = 86_400 * np.arange(40)

    def branching(seed, **subset):
        rng = np.random.default_rng(seed)
        time, source = rng.choice(days, 4000) + 7200 * rng.random(4000), rng.integers(10, size=4000)
        events = en.Events.from_arrays(source, (source + rng.integers(1, 10, 4000)) % 10, time)
        layers = {"time_layers": ["hawkes"], "mark_layers": ["uniform"], "excitations": ["none"]}
        return en.compare_models(events, subset=subset, **layers).model().process.branching

    assert branching(0) > 0.8
    for subset in ({"periods": np.column_stack([days, days + 7200])}, {"max_silence": 3600}):
        assert np.median([branching(seed, **subset) for seed in range(9)]) < 0.02


def test_events_outside_the_periods_or_between_groups_are_left_out():
    events = en.Events.from_arrays(list("ababcx"), list("bacbda"), [0.1, 0.3, 0.7, 2, 3, 4])
    subset = en.Subset(periods=[[3, 9], [0.1 + 0.2, 0.7]], within={"a": 1, "b": 1, "c": 2, "d": 2})
    kept = subset.apply(events)
    assert kept.to_table().to_pylist() == [
        {"source": "b", "target": "a", "time": pytest.approx(0.3)},
        {"source": "c", "target": "d", "time": pytest.approx(3)},
    ]
    assert (kept.possible.count, kept.periods.exposure(0, kept.span)) == (4, pytest.approx(0.4))
    assert "2 of the dataset's 5" in subset.notices(events)[0].message


@pytest.mark.parametrize("periods", [[], [[5, 1]], [[1, 2, 3]], ["12"]])
def test_bad_periods_are_refused(periods):
    with pytest.raises(en.InputError) as refusal:
        en.Subset(periods=periods).apply(study("teams").events)
    assert (
        refusal.value.code in ("bad_periods", "invalid_parameters")
        and "period" in refusal.value.message
    )


intervals = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 6)), max_size=6)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(intervals, intervals)
def test_periods_join_overlap_and_count_watched_time(first, second):
    middles, held, both = np.arange(50) + 0.5, True, Periods()
    for chosen in (first, second):
        starts, lengths = np.array([(0, 1), *chosen, (45, 5)]).T
        held &= ((middles > starts[:, None]) & (middles < (starts + lengths)[:, None])).any(axis=0)
        both = both.overlap(Periods.of(starts, starts + lengths))
    assert (both.hold(middles) == held).all()
    assert (both.observed(middles + 0.5) == np.cumsum(held)).all()
    assert (both.elapsed(both.observed(middles[held])) == middles[held]).all()
