"""Whether blocks predict the events of pairs that they were not found from.

Whole pairs are held out, since a pair that merely repeats would be predicted by any blocks that
had seen it. Each node is dealt into one of three parts, and the pairs within a part are held out.
Their events within blocks are compared with the strength layer's expectation, which keeps each
node's activity. The standard error takes a pair, not an event, as the unit of evidence.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtr

from entempo_engine.blocks import UNLABELLED, Blocks, compiled_communities
from entempo_engine.events import Events
from entempo_engine.events.details import NO_DETAILS
from entempo_engine.events.possible_pairs import NOBODY, PossiblePairs
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.numerics.arrays import Counts, Flags, Floats
from entempo_engine.numerics.grouping import Pairs
from entempo_engine.progress import Progress

LEVEL = 0.02
LEAST_EXCESS = 0.05  # of the events that activity alone would put between blocks
_PARTS = 3
_MOST_DEALS, _EVENTS_FOR_DEALS = 8, 40_000
_FEWEST_PAIRS = 10


def community_test(
    events: Events, blocks: Blocks, resolution: float, seed: int, progress: Progress
) -> dict[str, Any] | None:
    """The observed and expected share within blocks, over several deals. None if too few pairs.

    A user's labels were not found from the events, so all labelled nodes' pairs test them.
    """
    if blocks.method == "labels":
        labelled = (blocks.names != UNLABELLED)[blocks.of_node]
        known = _only(events, labelled[events.source] & labelled[events.target])
        trials = [_trial(known, blocks, blocks.of_node.astype(np.int64), progress)]
    else:
        rng, trials = np.random.default_rng(seed), []
        for _ in range(np.clip(_EVENTS_FOR_DEALS // len(events), 1, _MOST_DEALS)):
            part = rng.permutation(events.n_nodes) % _PARTS
            out = part[events.source] == part[events.target]
            if out.any() and not out.all():
                found = compiled_communities(_only(events, ~out), resolution, rng)
                held_out = replace(_only(events, out), possible=events.possible.within(part))
                trials.append(_trial(held_out, blocks, found, progress))
    if not (done := [trial for trial in trials if trial]):
        return None
    # The deals share their data, and a mean of z-scores varies no more than one of them.
    within, expected, z = np.mean(done, axis=0).tolist()
    p = float(ndtr(-z))
    real = p <= LEVEL and within - expected >= LEAST_EXCESS * (1 - expected)
    return {"real": real, "within": within, "expected": expected, "p_value": p}


def _only(events: Events, keep: Flags) -> Events:
    """Among the same nodes."""
    kept: Any = {name: getattr(events, name)[keep] for name in ("time", "source", "target")}
    return replace(events, **kept, details=NO_DETAILS)


def _trial(
    events: Events, blocks: Blocks, block: Counts, progress: Progress
) -> tuple[float, float, float] | None:
    """The share of events within a `block`, its expectation, and the z-score of the difference."""
    if len(events) < _FEWEST_PAIRS:
        return None
    ends = events.source, events.target
    pairs = Pairs.of(np.minimum(*ends), np.maximum(*ends), events.n_nodes)
    if len(pairs) < _FEWEST_PAIRS:
        return None
    product = MARK_LAYERS["strength"].fit(events, blocks, progress).marks.product
    assert product is not None
    x, y, everywhere = product.x, product.y, events.possible
    x, inside = x / _total(everywhere, x, y), everywhere.within(block)

    i, j, share = pairs.source, pairs.target, pairs.count / len(events)
    same, mean = block[i] == block[j], x[i] * y[j] + x[j] * y[i]
    within, expected = float(share[same].sum()), _total(inside, x, y)
    # Squared residuals of all possible pairs: as if none had an event, and then corrected.
    of_all, of_inside = (
        _total(p, x**2, y**2) + _total(p, x * y, x * y) for p in (everywhere, inside)
    )
    change = share * (share - 2 * mean)
    variance = (1 - expected) ** 2 * (of_inside + change[same].sum())
    variance += expected**2 * (of_all - of_inside + change[~same].sum())
    return within, expected, (within - expected) / np.sqrt(variance) if variance > 1e-12 else 0.0


def _total(possible: PossiblePairs, x: Floats, y: Floats) -> float:
    """The sum of x_i y_j over the possible pairs, in both orders where both are possible."""
    sent, received = (np.bincount(possible.group, v, possible.n_groups) for v in (x, y))
    sends = possible.reach != NOBODY
    total = np.sum(sent[sends] * received[possible.reach[sends]])
    return float(total if possible.bipartite else total - np.sum(x * y))
