"""A term of history is beyond its shuffle where order matters, and not where only habit does."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import entempo_engine as en
from entempo_engine.progress import SILENT
from entempo_engine.surrogates.shuffles.methods import Shuffle
from tests.engine.effects.test_clustering import habits
from tests.planted_effects import independent, with_closure, with_replies

fit = partial(en.fit_effects, statistics_rows=0, progress=SILENT)


def beyond(report):
    return {
        row["effect"] for row in report.tables["coefficients"].to_pylist() if row["beyond_shuffle"]
    }


@pytest.mark.parametrize(
    "data, settings",
    [("directed", {}), ("undirected", {"timing": "exact"}), ("two-mode", {"controls": 5})],
)
def test_busy_pairs_alone_are_significant_but_not_beyond_the_shuffle(data, settings):
    reports = [
        fit(habits(seed, 10, 500, data=data)[0], seed=seed, **settings) for seed in range(20)
    ]
    inertia = [report.to_pandas().set_index("effect").p_value["inertia"] for report in reports]
    assert np.mean(np.array(inertia) < 0.05) > 0.7
    assert np.mean([bool(beyond(report)) for report in reports]) <= 0.07


@pytest.mark.parametrize("seed", range(3))
def test_planted_replies_are_found_and_pass_for_no_closure(seed):
    rng = np.random.default_rng(seed)
    events = habits(seed, 20, 1500)[0]
    events = independent(replace(events, time=100 * events.time), rng)
    found = beyond(fit(with_replies(events, rng, 0.15, 30.0)))
    assert "ab_ba" in found and not found & {"transitivity", "sender_out", "receiver_in"}


@pytest.mark.parametrize("seed", range(3))
def test_planted_closure_is_found(seed):
    rng = np.random.default_rng(seed)
    events = en.Events.from_arrays(*rng.integers(40, size=(2, 1500)), np.arange(1500))
    assert "transitivity" in beyond(fit(with_closure(events, rng, 0.5))) - beyond(fit(events))


@pytest.mark.parametrize("half_life, subset", [(None, {}), (100.0, {"start": 80})])
def test_each_term_has_the_mean_of_whole_fits_to_its_own_shuffle(half_life, subset):
    events, coin = habits(0, 8, 600, spread=0.8)
    events = with_replies(events, np.random.default_rng(0), 0.3, 1.0)
    effects = ["reciprocity", "inertia*same:coin", "receiver_in", "inertia*sender_out", "same:coin"]
    model = {
        "attributes": {"coin": dict(enumerate(coin))},
        "half_life": half_life,
        "subset": subset,
    }
    report = fit(events, effects, replicates=4, **model)
    found = report.to_pandas()
    for method, terms in ("time_shuffle", slice(2)), ("burst_shuffle", slice(2, 4)):
        surrogate = Shuffle.of(events, events.span, method).surrogate()
        copies = [surrogate.draw(0, k).to_events() for k in range(4)]
        fits = [fit(c, effects, replicates=0, errors="model", **model).to_pandas() for c in copies]
        gap = found.shuffled_estimate - np.mean([each.estimate for each in fits], axis=0)
        assert (gap.abs() < 0.25 * fits[0].std_error)[terms].all()
    assert found.iloc[-1][["shuffled_estimate", "beyond_shuffle"]].isna().all()
    assert report.summary["replicates"] == 4


def test_the_shuffles_can_be_skipped_and_change_no_other_number():
    events = habits(0, 10, 500)[0]
    usual, without = (fit(events, controls=5, **k).to_pandas() for k in ({}, {"replicates": 0}))
    columns = ["shuffled_estimate", "beyond_shuffle"]
    assert usual[columns].notna().all(axis=None) and without[columns].isna().all(axis=None)
    assert usual.drop(columns=columns).equals(without.drop(columns=columns))
