"""Sums over tall designs, packed and sketched, against plain matrix products."""

import numpy as np
import pytest

from entempo_engine.numerics import columns


@pytest.mark.parametrize(("n_rows", "error"), [(5001, 1e-6), (columns.PACKED_ROWS + 77, 2**-8)])
def test_sums_over_a_design_equal_matrix_products(n_rows, error):
    rng = np.random.default_rng(0)
    values = rng.lognormal(0, 6, (n_rows, 4)).astype(np.float32)
    values[:, 1], values[::3, 2] = 0.3, 0.0
    design, theta = columns.empty_columns(4, n_rows), np.array([0.5, 2.0, 1.0, 0.0])
    columns.store(values, design)
    np.testing.assert_allclose(columns.combine(design, theta), values @ theta, rtol=error)
    assert not columns.combine(design, np.eye(4)[2])[::3].any()

    factor, total = rng.random(n_rows, np.float32), np.ones(n_rows, np.float32)
    columns.add_combined(design, theta, factor, total)
    np.testing.assert_allclose(total, 1 + factor * (values @ theta), rtol=error)
    # Rounding has no bias, even in the constant column.
    weight = 1 / values.sum(axis=1, dtype=float)
    np.testing.assert_allclose(columns.dots(design, weight), weight @ values, rtol=3e-5)


def test_a_sketch_keeps_the_variance_in_every_direction_and_an_outlying_row():
    scores = np.random.default_rng(0).normal(1, 1, (4, 200_001)).astype(np.float32)
    scores[1], scores[3, -1] = scores[0] + 0.05 * scores[1], 5000.0
    plain = scores.astype(float) @ scores.T
    np.testing.assert_allclose(columns.gram(scores), plain, rtol=1e-5)
    small = columns.sketch(scores)
    assert small.shape == (4, columns.SKETCH_ROWS)
    ratios = np.linalg.eigvals(np.linalg.solve(plain, columns.gram(small)))
    np.testing.assert_allclose(ratios, 1, atol=0.03)
