import numpy as np
import pytest

from entempo_engine.mark_layers import Marks
from entempo_engine.mark_layers.degrees import expected_out_degrees
from entempo_engine.mark_layers.weights import Product
from tests.mark_cases import dense, product_marks, random_mixture, random_product
from tests.naive import marks as naive

SHARES = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0.1, 0.6, 0.3)]


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("shares", SHARES)
def test_mixtures_are_linear_in_both_forms(shares, directed):
    marks, matrices = random_mixture(np.random.default_rng(0), 9, directed, shares)
    joint = np.tensordot(shares, [naive.joint(w, directed) for w in matrices], 1)
    anyone = naive.joint(matrices[0], directed)
    np.testing.assert_allclose(dense(marks), joint, rtol=1e-12)
    np.testing.assert_allclose(dense(marks.mixed(0.2)), 0.8 * joint + 0.2 * anyone, rtol=1e-12)
    if directed:
        conditional = np.tensordot(shares, [naive.conditional(w) for w in matrices], 1)
        mixed = 0.8 * conditional + 0.2 * matrices[0] / 8
        np.testing.assert_allclose(dense(marks.conditional().mixed(0.2)), mixed, rtol=1e-12)
        np.testing.assert_allclose(dense(marks.mixed(0.2).conditional()), mixed, rtol=1e-12)


def test_a_mixture_refuses_two_products():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="at most one product"):
        Marks.mixture((0.5, product_marks(random_product(rng, 5)[0])) for _ in range(2))


def test_a_dominant_node_costs_no_digits():
    hub = np.array([1e20, 1.0, 3.0])
    conditional = dense(product_marks(Product.without_blocks(hub, hub)).conditional())
    np.testing.assert_allclose(conditional[0], [0, 0.25, 0.75], rtol=1e-14)


@pytest.mark.parametrize("spread", [0.3, 2.0, 25.0])
def test_expected_degrees_equal_the_sum_over_all_pairs(spread):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        product, means = random_product(rng, rng.integers(2, 80), spread=spread)
        chances = -np.expm1(-means)
        found = expected_out_degrees(product), expected_out_degrees(product.transposed())
        np.testing.assert_allclose(found, [chances.sum(1), chances.sum(0)], rtol=1e-12, atol=1e-13)


@pytest.mark.parametrize("form", ["joint", "conditional", "undirected"])
@pytest.mark.parametrize("shares", SHARES)
def test_top_pairs_equal_sorting_all_pairs(shares, form):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        marks, _ = random_mixture(rng, 14, form != "undirected", shares)
        rate = rng.exponential(size=14) if form == "conditional" else None
        marks = marks if rate is None else marks.conditional()
        score = dense(marks) if rate is None else dense(marks) * rate[:, None]
        score = score if marks.directed else np.triu(score)
        nodes = rng.choice(14, seed % 5) if seed % 3 else None
        if nodes is not None:
            wanted = np.isin(np.arange(14), nodes)
            score *= wanted | wanted[:, None]
        count = [0, 1, 5, 30, 400][rng.integers(5)]

        source, target, value = marks.top_pairs(count, nodes, rate)
        np.testing.assert_allclose(value, np.sort(score[score > 0])[::-1][:count], rtol=1e-12)
        np.testing.assert_allclose(value, score[source, target], rtol=1e-12)
        assert len(set(zip(source, target, strict=True))) == len(source)


def test_many_nodes_need_no_dense_matrix():
    x = 1.0 / np.arange(1, 200_001)
    marks = product_marks(Product.without_blocks(x, x**2)).mixed(0.01)
    source, target, _ = marks.top_pairs(3)
    assert (source.tolist(), target.tolist()) == ([1, 2, 0], [0, 0, 1])
    assert marks.top_pairs(1, nodes=[7])[1].tolist() == [0]
