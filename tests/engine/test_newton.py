from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der, rosen_hess

from entempo_engine.numerics.newton import Expansion, maximise, newton_step, standard_errors


def best_by_trying_every_face(gradient, information, down, up):
    best = 0.0
    for pins in product(range(3), repeat=len(gradient)):
        step, free = np.choose(pins, [0 * down, down, up]), np.array(pins) == 0
        step[free] = np.linalg.solve(
            information[free][:, free], (gradient - information @ step)[free]
        )
        if ((down - 1e-12 <= step) & (step <= up + 1e-12)).all():
            best = max(best, gradient @ step - step @ information @ step / 2)
    return best


@pytest.mark.parametrize("seed", range(20))
def test_a_step_is_the_best_within_its_bounds(seed):
    rng = np.random.default_rng(seed)
    scale = 10.0 ** rng.integers(-4, 5, 4)
    root = rng.normal(size=(5, 4)) * scale
    down, up = rng.random((2, 4)) * (rng.random((2, 4)) < 0.8) / scale * [[-1], [1]]
    problem, step = (rng.normal(size=4) * scale, root.T @ root, down, up), np.empty(4)
    assert newton_step(*problem, step) == pytest.approx(best_by_trying_every_face(*problem))
    assert ((down <= step) & (step <= up)).all()


class Mixture:
    """sum of log(design . theta) - cost . theta."""

    def __init__(self, design, cost):
        self.design, self.cost = design, cost

    def expand(self, theta):
        with np.errstate(divide="ignore", invalid="ignore"):
            rate = self.design @ theta
            shares = self.design / rate[:, None]
            value = np.log(rate).sum() - self.cost @ theta
            return Expansion(value, shares.sum(axis=0) - self.cost, shares.T @ shares)


def test_a_mixture_with_twin_and_useless_columns_reaches_the_maximum():
    design = np.random.default_rng(0).exponential(size=(300, 30)) ** 3
    design[:, 1], design[:, 2] = design[:, 0], 0.0
    problem = Mixture(design, np.linspace(1, 4, 30))
    found = maximise(problem, np.ones(30), lower=0.0)
    rival = minimize(
        lambda theta: tuple(-part for part in problem.expand(theta)[:2]),
        np.ones(30),
        jac=True,
        bounds=[(1e-12, None)] * 30,
    )
    assert found.converged and found.at.value >= -rival.fun - 1e-9
    assert found.theta[1] == found.theta[2] == 0
    assert (np.diff(found.trace) > -1e-9).all()


def test_a_function_that_is_not_concave_is_climbed():
    class Valley:
        def expand(self, theta):
            return Expansion(-rosen(theta), -rosen_der(theta), rosen_hess(theta))

    assert maximise(Valley(), np.array([-1.2, 3.0])).theta == pytest.approx([1, 1], abs=1e-4)
    assert not maximise(Valley(), np.array([-1.2, 3.0]), most_steps=2).converged


def test_standard_errors_exist_at_any_scale_but_not_along_a_flat_direction():
    assert standard_errors(np.diag([1e-20, 4.0])) == pytest.approx((1e10, 0.5))
    assert standard_errors(np.ones((2, 2))) == (None, None)
