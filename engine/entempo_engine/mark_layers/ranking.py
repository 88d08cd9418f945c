"""The pairs of highest weight, found without visiting all pairs."""

import numpy as np

from entempo_engine.mark_layers.weights import Product, Weighting
from entempo_engine.numerics.arrays import Flags, Floats, Ids
from entempo_engine.numerics.grouping import pair_keys


def leading_pairs(rows: Weighting, count: int, wanted: Flags) -> tuple[Ids, Ids, Floats]:
    """The `count` heaviest pairs with a wanted node at either end, heaviest first."""
    listed, n_nodes, directed = rows.listed, len(wanted), rows.possible.directed
    touching = wanted[listed.source] | wanted[listed.target]
    ordered = count if directed else 2 * count
    # A pair that leads without being listed also leads when the list is ignored.
    candidates = [
        (listed.source[touching], listed.target[touching]),
        _leading_unlisted(rows, ordered, wanted, np.ones(n_nodes, bool)),
        _leading_unlisted(rows, ordered, ~wanted, wanted),
    ]
    source, target = rows.possible.canonical(*map(np.concatenate, zip(*candidates, strict=True)))
    weight = rows.at(source, target)
    # No pair is a candidate more than three times.
    heaviest = largest(weight, 3 * count)
    distinct = heaviest[np.unique(pair_keys(source, target)[heaviest], return_index=True)[1]]
    best = distinct[largest(weight[distinct], count)]
    best = best[weight[best] > 0]
    return source[best], target[best], weight[best]


def _leading_unlisted(
    rows: Weighting, count: int, senders: Flags, targets: Flags
) -> tuple[Ids, Ids]:
    """The top of floor_i + x_i y_j z_g(i)g(j): senders in turn, until none can reach it."""
    product, z, possible = rows.product, rows.product.z, rows.possible
    top_y, top_affinity = np.zeros(z.size), np.zeros(z.size)
    np.maximum.at(top_y, product.block[targets], product.y[targets])
    np.maximum.at(top_affinity, z.source, z.weight * top_y[z.target])
    bound = (rows.floor + product.x * top_affinity[product.block]) * senders

    favourites: dict[tuple[int, int], tuple[Ids, Floats]] = {}
    found = [(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0))]
    n_found, bar = 0, 0.0
    for i in np.argsort(-bound, kind="stable"):
        if bound[i] <= bar or not count:
            break
        key = block, reached = product.block[i], possible.reach[possible.group[i]]
        if key not in favourites:
            within_reach = targets & (possible.group == reached)
            favourites[key] = _favourite_targets(product, block, within_reach, count + 1)
        target, affinity = favourites[key]
        weight = rows.floor[i] + product.x[i] * affinity
        kept = (weight > bar) & (target != i)
        found.append((np.full(kept.sum(), i, np.int32), target[kept], weight[kept]))
        n_found += kept.sum()
        if n_found >= 2 * count:
            found, n_found = [_heaviest_of(found, count)], count
            bar = found[0][2][-1]
    return _heaviest_of(found, count)[:2]


def _favourite_targets(
    product: Product, block: int, targets: Flags, count: int
) -> tuple[Ids, Floats]:
    """The targets j with the highest y_j z_block,g(j), and those values."""
    target = np.flatnonzero(targets).astype(np.int32)
    z = product.z.at(np.full(len(target), block, np.int32), product.block[target])
    affinity = product.y[target] * z
    best = largest(affinity, count)
    return target[best], affinity[best]


def _heaviest_of(found: list[tuple[Ids, Ids, Floats]], count: int) -> tuple[Ids, Ids, Floats]:
    source, target, weight = (np.concatenate(column) for column in zip(*found, strict=True))
    best = largest(weight, count)
    return source[best], target[best], weight[best]


def largest(values: Floats, count: int) -> np.ndarray:
    """Positions of the largest values in falling order, and of equals in their own order."""
    bar = np.partition(values, -count)[-count] if 0 < count < len(values) else -np.inf
    reaching = np.flatnonzero(values >= bar)
    return reaching[np.argsort(-values[reaching], kind="stable")[:count]]
