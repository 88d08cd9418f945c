"""Fitted and made-up marks, and their dense form, for the tests of mark layers."""

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.mark_layers import MARK_LAYERS, Marks
from entempo_engine.mark_layers.weights import Listed, Product
from entempo_engine.progress import SILENT


def events_of(pairs, counts=1, directed=True):
    source, target = np.repeat(np.array(pairs), counts, axis=0).T
    return Events.from_arrays(source, target, np.arange(len(source)), directed=directed)


def fit_all(events, blocks):
    return {name: layer.fit(events, blocks, SILENT) for name, layer in MARK_LAYERS.items()}


def dense(marks):
    source, target = np.indices((marks.n_nodes, marks.n_nodes))
    return marks.probability(source.ravel(), target.ravel()).reshape(source.shape)


def listed_of(matrix):
    source, target = (ends.astype(np.int32) for ends in np.nonzero(matrix))
    return Listed(source, target, matrix[source, target], len(matrix))


def random_product(rng, n_nodes, directed=True, spread=1.0):
    """Multipliers with zeros among them, on uneven blocks; and the weights as a matrix."""
    _, block = np.unique(rng.geometric(0.4, n_nodes), return_inverse=True)

    def multipliers(*shape):
        return rng.lognormal(0, spread, shape) * (rng.random(shape) < 0.8)

    x, y, z = multipliers(n_nodes), multipliers(n_nodes), multipliers(*[block.max() + 1] * 2)
    if not directed:
        y, z = x, z + z.T
    matrix = np.outer(x, y) * z[block][:, block] * (1 - np.eye(n_nodes))
    return Product(x, y, block.astype(np.int32), listed_of(z)), matrix


def random_mixture(rng, n_nodes, directed, shares):
    """Uniform, product and listed marks in these shares; and each one's weights as a matrix."""
    product, product_matrix = random_product(rng, n_nodes, directed)
    anyone = 1 - np.eye(n_nodes)
    listed = rng.exponential(size=anyone.shape) * (rng.random(anyone.shape) < 0.2) * anyone
    listed = listed if directed else np.triu(listed)
    parts = [
        Marks(possible := PossiblePairs.among(n_nodes, directed)),
        Marks.of_product(product, possible),
        Marks.of_listed(listed_of(listed), possible),
    ]
    matrices = [anyone, product_matrix, listed if directed else listed + listed.T]
    return Marks.mixture(zip(shares, parts, strict=True)), matrices


def product_marks(product, directed=True):
    return Marks.of_product(product, PossiblePairs.among(len(product.x), directed))
