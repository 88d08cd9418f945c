"""When the data come from the model itself, z-scores and forecast intervals mean what they say."""

import numpy as np
import pytest

from entempo_engine.analyses.motifs import analyse_motifs
from entempo_engine.mark_layers.weights import Product
from entempo_engine.models import Process, Replies
from tests.known_processes import fit_of, time_rate, window_of
from tests.mark_cases import product_marks
from tests.naive import thinning

N, SPLIT, END, DATASETS = 6, 200.0, 300.0, 80
X, Y = np.arange(1.0, N + 1), np.arange(N + 1.0, 1, -1)
TRUTH = Process(
    time_rate(SPLIT, 0.6, 0.3, 0.5),
    product_marks(Product.without_blocks(X, Y)),
    Replies(0.25, 2.0),
)


@pytest.fixture(scope="module")
def reports():
    weights, rate, replies = np.outer(X, Y) * (1 - np.eye(N)), TRUTH.rate, TRUTH.replies
    layers = np.array([0.6]), rate.eta, rate.beta, weights / weights.sum()
    dense = thinning.Dense(lambda t: layers[0], *layers, replies.rho, replies.beta)
    found = []
    for seed, events in enumerate(
        thinning.simulate(dense, np.random.default_rng(1), 0, END, DATASETS)
    ):
        fit = fit_of(window_of(events, N, SPLIT, END), TRUTH)
        found.append(analyse_motifs(fit, delta=1.0, replicates=40, seed=seed).tables)
    return found


def column(reports, table, name):
    """[dataset, motif], for the model itself."""
    return np.array([tables[table][name].to_pylist()[:6] for tables in reports], float)


def test_z_scores_are_standard(reports):
    z = column(reports, "rates", "model_z")
    assert np.abs(z.mean(axis=0)).max() < 3.5 / np.sqrt(DATASETS)
    assert 0.9 < z.std() < 1.18  # 1.04 for Student's t with 40 replicates
    assert 0.9 < column(reports, "rates", "reproduced").mean() < 0.98


def test_forecast_intervals_cover(reports):
    assert 0.915 < column(reports, "forecast", "passed").mean() < 0.98


def test_planted_replies_are_over_represented(reports):
    assert column(reports, "rates", "over_represented")[:, 1].all()
