"""What the tests of tie reconstruction share."""

import itertools

import numpy as np

from entempo_engine.events import Events

PROCESSES = ["poisson", "negative_binomial", "hawkes"]


def five_nodes():
    """Bursts on a coarse clock, so that a pair has several events at one instant."""
    rng = np.random.default_rng(0)
    rows = []
    meetings = [0, 1, 0, 1, 1, 2, 24, 26, 22, 0]
    for (a, b), n in zip(itertools.combinations("abcde", 2), meetings, strict=True):
        for start in rng.integers(3000, size=n):
            rows += [
                (*rng.permutation([a, b]), start + lag)
                for lag in rng.integers(4, size=rng.integers(1, 4))
            ]
    return Events.from_arrays(*zip(*rows, strict=True))


def estimates(result):
    return {row["name"]: row["estimate"] for row in result.tables["parameters"].to_pylist()}
