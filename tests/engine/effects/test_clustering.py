"""Errors clustered by node: against a dense sandwich, and on attributes that mean nothing."""

import numpy as np
import pytest

import entempo_engine as en
from entempo_engine.progress import SILENT
from tests.naive import effects as naive


def habits(seed, nodes, count):
    """Some pairs meet far more often than others, for no reason that a model could know."""
    rng = np.random.default_rng(seed)
    weight = (rng.lognormal(0, 1.5, (nodes, nodes)) * (1 - np.eye(nodes))).ravel()
    ends = np.divmod(rng.choice(nodes**2, count, p=weight / weight.sum()), nodes)
    events = en.Events.from_arrays(*ends, rng.integers(count // 2, size=count))
    return events, rng.integers(2, size=events.n_nodes)


def fit(events, coin, effects, **settings):
    attributes = {"coin": dict(zip(events.labels, coin, strict=True))}
    settings |= {"attributes": attributes, "statistics_rows": 0, "progress": SILENT}
    return en.fit_effects(events, effects, **settings)


def dense_errors(events, coin, theta, timing, choice):
    log, n = (events.source, events.target, events.time), events.n_nodes
    by_pair, information = np.zeros((n, n, len(theta))), 0.0
    instants, timed = np.unique(events.time), timing == "exact"
    for now, wait in zip(instants, np.diff(instants, prepend=0), strict=True):
        answered = naive.statistics(log, ~np.eye(n, dtype=bool), now)["reciprocity"]
        x = np.dstack([np.ones((n, n))] * timed + [answered, coin[:, None] == coin])
        for k, (i, j) in enumerate(np.transpose(log[:2])[events.time == now]):
            rate = np.exp(x @ theta) * (1 - np.eye(n))
            if choice == "receiver":
                rate[np.arange(n) != i] = 0
            rate *= wait * (k == 0) if timed else 1 / rate.sum()
            centred = x if timed else x - np.tensordot(rate, x)
            by_pair -= rate[..., None] * centred
            by_pair[i, j] += centred[i, j]
            information += np.einsum("ij,ijp,ijq", rate, centred, centred)
    influence = (by_pair.sum(0) + by_pair.sum(1)) @ np.linalg.inv(information)
    return np.sqrt((influence**2).sum(0))


@pytest.mark.parametrize("controls, tolerance", [(None, 1e-4), (2000, 0.1)])
@pytest.mark.parametrize(
    "timing, choice", [("order", "pair"), ("order", "receiver"), ("exact", "pair")]
)
def test_clustered_errors_equal_a_dense_sandwich(timing, choice, controls, tolerance):
    events, coin = habits(2, 12, 400)
    settings = {"timing": timing, "choice": choice, "controls": controls}
    found = fit(events, coin, ["reciprocity", "same:coin"], **settings).to_pandas()
    expected = dense_errors(events, coin, found.estimate.to_numpy(), timing, choice)[-1]
    assert expected > found.std_error.iloc[-1] and found.clustered_std_error[:-1].isna().all()
    assert found.clustered_std_error.iloc[-1] == pytest.approx(expected, rel=tolerance)


def test_a_coin_toss_seldom_passes_for_an_effect_once_clustered():
    reports = [fit(*habits(seed, 30, 3000), ["same:coin"]) for seed in range(60)]
    plain, clustered = (
        np.array([report.to_pandas()[p][0] for report in reports]) <= 0.05
        for p in ("p_value", "clustered_p_value")
    )
    assert plain.mean() > 0.5 and clustered.mean() <= 0.05
    told = ["effects_of_few_nodes" in [n.code for n in report.notices] for report in reports]
    assert told == list(plain & ~clustered)
