"""Variances that allow for the same people meeting again and again.

The information takes every event as fresh evidence. But an attribute is a fact about a few people,
and one pair that talks all day says little about everyone who is like them. So each node's events
are one cluster of a sandwich estimate. An event is in both its nodes' clusters, which errs on the
wide side, and makes up for how narrow a sandwich is when a few clusters hold most events.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from entempo_engine.effects.likelihood import Block, ChoiceSets, Spells, Weights, scores
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.progress import Progress


def clustered_variances(
    blocks: Sequence[Block], theta: Floats, directions: Floats, n_nodes: int, progress: Progress
) -> Floats:
    """`directions` are rows of the inverse information, which turn scores into estimates."""
    influence = np.zeros((len(directions), n_nodes))
    for block in blocks:
        weights = block.weigh(scores(block.x, theta))
        for of_node, direction in zip(influence, directions, strict=True):
            progress.check()
            for ends, residuals in _residuals(block, weights, direction):
                for nodes in ends:
                    np.add.at(of_node, nodes, residuals)
    return (influence**2).sum(axis=1)


def _residuals(
    block: Block, weights: Weights, direction: Floats
) -> Iterator[tuple[tuple[Ids, Ids], Floats]]:
    """What each event adds to the score in that direction, and what each row takes off."""
    assert block.ends
    of_events, of_rows = scores(block.ends.x, direction), scores(block.x, direction)
    if isinstance(block, ChoiceSets | Spells) and weights.means is not None:
        means, sizes = weights.means @ direction, np.diff(block.starts)
        of_events -= means.repeat(block.chosen.astype(int))
        if isinstance(block, Spells) and weights.hazard is not None:
            hazard, summed = (
                weights.hazard,
                np.append(0.0, (means * np.diff(weights.hazard)).cumsum()),
            )
            total, at_risk = (x[block.stops] - x[:-1].repeat(sizes) for x in (summed, hazard))
            of_rows -= total / np.maximum(at_risk, np.finfo(float).tiny)
        else:
            of_rows -= means.repeat(sizes)
    yield block.ends.events, of_events
    yield block.ends.rows, -weights.slope * of_rows
