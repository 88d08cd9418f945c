"""Lays out the alias tables that marks are drawn from."""

import numpy as np

from entempo_engine.mark_layers.draws import MarkSampler, alias_tables
from entempo_engine.mark_layers.weights import Weighting, block_sums
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.numerics.grouping import group_by

Entries = tuple[Ids, Ids, Floats]  # the table, value and weight of each


def build_sampler(rows: Weighting) -> MarkSampler:
    product, listed, z = rows.product, rows.listed, rows.product.z
    possible, n_nodes = rows.possible, len(product.x)
    nodes = np.arange(n_nodes, dtype=np.int32)
    block_y, other_y = block_sums(product.y, product.block, z.size)
    to_other_block = z.weight * block_y[z.target] * (z.source != z.target)
    parts = [
        rows.listed_scale * listed.row_sums,
        product.x * product.own_z * other_y,
        product.x * np.bincount(z.source, to_other_block, z.size)[product.block],
        rows.floor * possible.receivers,
    ]
    running = np.cumsum(np.stack(parts, axis=1), axis=1)
    total = running[:, 3:]
    cuts = np.divide(running[:, :3], total, out=np.zeros((n_nodes, 3)), where=total > 0)

    heaviest = np.zeros(z.size, np.int32)
    ascending = np.argsort(product.y, kind="stable")
    heaviest[product.block[ascending]] = ascending
    members = n_nodes + 1 + 3 * product.block
    entries: list[Entries] = [
        (listed.source, listed.target, listed.weight),
        (np.full(n_nodes, n_nodes, np.int32), nodes, total[:, 0]),
        (members, nodes, product.y),
        (members + 1, nodes, product.y * (nodes != heaviest[product.block])),
        (n_nodes + 3 + 3 * z.source, z.target, to_other_block),
    ]
    table, value, weight = (np.concatenate(column) for column in zip(*entries, strict=True))
    kept = weight > 0
    order, starts = group_by(table[kept], n_nodes + 1 + 3 * z.size)
    keep, choices = alias_tables(starts, value[kept][order], weight[kept][order])
    grouped, group_starts = possible.members
    first = group_starts[possible.reach[possible.group]]
    receivers = np.column_stack([first, possible.receivers]).astype(np.int32)
    forms = bool(possible.directed), possible.bipartite
    return MarkSampler(
        *forms, cuts, product.block, heaviest, starts, keep, choices, grouped, receivers
    )
