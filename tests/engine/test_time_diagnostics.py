import numpy as np
import pytest
from scipy import stats

from entempo_engine.events import Events
from entempo_engine.events.window import Window
from entempo_engine.numerics.uniformity import ks_test, quantile_plot
from entempo_engine.time_layers import TIME_LAYERS
from entempo_engine.time_layers.rescaling import rescaled_gaps
from entempo_engine.time_layers.tables import time_diagnostics
from tests.fitted_layers import integrals
from tests.naive import hawkes as naive
from tests.random_events import tied_events


def fit_all(window):
    return {name: layer.fit(window.training) for name, layer in TIME_LAYERS.items()}


@pytest.mark.parametrize("count", [10, 100, 5000])
def test_ks_equals_scipy(count):
    for seed in range(10):
        u = np.random.default_rng(seed).random(count) ** (1 + 1 / count**0.5)
        reference, found = stats.kstest(u, "uniform"), ks_test(u)
        assert found.statistic == pytest.approx(reference.statistic, rel=1e-12)
        assert found.p == pytest.approx(reference.pvalue, abs=0.03 / count)


@pytest.mark.parametrize("allowance", [0.0, 0.01])
def test_the_plot_leaves_its_band_exactly_when_the_test_rejects(allowance):
    rejections = []
    for seed in range(60):
        u = np.random.default_rng(seed).random(1000) ** 1.1
        plot = quantile_plot(u, allowance)
        outside = (plot["difference"] < plot["lower"]) | (plot["difference"] > plot["upper"])
        rejections.append(ks_test(u, allowance).p < 0.05)
        assert outside.any() == rejections[-1]
        assert len(outside) <= 201
    assert 0 < sum(rejections) < 60


@pytest.mark.parametrize("name", TIME_LAYERS)
def test_rescaled_gaps_equal_the_formulas(name):
    training = Window.of(tied_events(2)).training
    rate, time, source = (
        TIME_LAYERS[name].fit(training).rate,
        training.events.time,
        training.events.source,
    )
    group, wanted = source * rate.per_sender, np.empty(len(time))
    for g in np.unique(group):
        own = group == g
        *passed, whole = (
            naive.group_integral(rate, g, time, source, t) for t in [*time[own], rate.split]
        )
        gaps = np.diff(passed, prepend=0)
        wanted[own] = 1 - ((1 - gaps / whole) ** own.sum() if rate.per_sender else np.exp(-gaps))
    found = rescaled_gaps(rate, training)
    np.testing.assert_allclose(found, wanted if rate.per_sender else wanted[1:], atol=1e-10)


def test_activity_splits_the_events_and_integrals_at_the_split():
    window = Window.of(tied_events(4))
    fits = fit_all(window)
    result = time_diagnostics(window, fits)
    activity = result.tables["activity"].to_pandas().drop(columns=["start", "end"])
    totals = activity.groupby("window").sum().loc[["train", "test"]]
    assert totals["observed"].tolist() == [window.n_train, window.n_test]
    for name, fit in fits.items():
        assert totals[f"expected_{name}"].tolist() == pytest.approx(integrals(fit.rate, window))
    assert {"ks_conservative", "tied_times", "ks_allowance"} == {n.code for n in result.notices}


def test_senders_table_holds_each_senders_fit():
    window = Window.of(tied_events(4))
    fits, labels = fit_all(window), window.events.labels.tolist()
    rows = time_diagnostics(window, fits).tables["senders"].to_pylist()
    assert sum(row["train_events"] for row in rows) == window.n_train
    assert sum(row["test_events"] for row in rows) == window.n_test
    assert {row["process"] for row in rows} >= {"hawkes", "poisson"}
    for row in rows:
        assert row["eta"] == fits["sender_hawkes"].rate.eta[labels.index(row["node"])]
        assert (row["beta"] is None) == (row["process"] != "hawkes")


def test_one_training_event_has_nothing_to_test():
    window = Window.of(Events.from_arrays(["a", "b"], ["b", "a"], [0, 10]), time=5)
    result = time_diagnostics(window, fit_all(window))
    assert result.ks["hawkes"] == (None, None)
    assert set(result.tables["quantiles"]["layer"].to_pylist()) == {
        "sender_poisson",
        "sender_hawkes",
    }
    assert sum(result.tables["activity"]["observed"].to_pylist()) == 2
