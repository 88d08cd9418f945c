"""Frequencies of drawn marks against their probabilities, by seeded chi-squared tests."""

import numpy as np
import pytest
from scipy.special import chdtrc

from entempo_engine.mark_layers.draws import draw_marks
from entempo_engine.mark_layers.weights import Product
from tests.mark_cases import dense, product_marks, random_mixture

DRAWS = 200_000
LEVEL = 1e-4


def count_draws(sampler, rng, n_nodes, sender):
    source, target = np.full((2, DRAWS), sender, np.int32)
    draw_marks(sampler, rng, source, target, sender < 0)
    return np.bincount(source * n_nodes + target, minlength=n_nodes**2).reshape(n_nodes, n_nodes)


def assert_frequencies(counts, probabilities):
    possible = probabilities > 0
    assert not counts[~possible].any()
    means = DRAWS * probabilities[possible]
    statistic = np.sum((counts[possible] - means) ** 2 / means)
    assert chdtrc(max(len(means) - 1, 1), statistic) > LEVEL


def assert_targets(marks, rng):
    for sender, row in enumerate(dense(marks)):
        assert_frequencies(count_draws(marks.sampler(), rng, len(row), sender)[sender], row)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("shares", [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0.1, 0.6, 0.3)])
@pytest.mark.parametrize("seed", range(3))
def test_draws_follow_the_probabilities(seed, shares, directed):
    rng = np.random.default_rng(seed)
    marks, _ = random_mixture(rng, 10, directed, shares)
    joint = dense(marks) if directed else np.triu(dense(marks))
    assert_frequencies(count_draws(marks.sampler(), rng, 10, -1), joint)
    if directed:
        assert_targets(marks.conditional(), rng)


@pytest.mark.parametrize("y", [[1e30, 1.0, 3.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0]])
def test_a_sender_that_holds_nearly_all_weight_still_finds_a_target(y):
    marks = product_marks(Product.without_blocks(np.ones(len(y)), np.array(y)))
    assert_targets(marks.conditional(), np.random.default_rng(0))
