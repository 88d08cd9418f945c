"""Each node's likeliest next partners, after the last event."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from entempo_engine.analyses.recommend.memory import Indexes
from entempo_engine.analyses.recommend.recommender import RANKED_ROWS
from entempo_engine.analyses.recommend.signals import Signals
from entempo_engine.models.relational.candidates import Candidates, batches, offsets
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.grouping import Pairs, pair_ends, pair_keys, ranges
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import table

LISTED_ROWS = 30_000_000
SHORTLIST = 300  # rows for each node, beside its partners and `top`
_PROMINENT, _STRATA, _PROBES = 120, 60, 9
_LATEST, _THEIR_LATEST = 8, 15

# Rows in sets by sender, where each set starts, and how many receivers each row stands for.
Sets = Iterator[tuple[Candidates, Counts, Floats | float]]


def lists_everyone(memory: Indexes, nodes: Ids) -> bool:
    rows = int(memory.history.study.events.possible.receivers[nodes].sum())
    return rows <= max(LISTED_ROWS, 2 * SHORTLIST * len(nodes))


def partner_table(
    memory: Indexes,
    theta: Floats,
    nodes: Ids,
    top: int,
    rng: np.random.Generator,
    progress: Progress,
) -> pa.Table:
    """`nodes` ascend. A probability is that of the partner, were the node to send now."""
    events, signals, found = memory.history.study.events, Signals(memory), []
    if lists_everyone(memory, nodes):
        sets = _everyone(memory, nodes)
    else:
        sets = _shortlists(memory, nodes, _prominent(memory, signals, theta, nodes, top, rng), rng)
    for rows, starts, stands_for in sets:
        progress.step("finding the partners", np.searchsorted(nodes, rows.source[0]) / len(nodes))
        score, sizes = signals.scores(rows, theta), np.diff(starts)
        weight = np.exp(score - np.repeat(np.maximum.reduceat(score, starts[:-1]), sizes))
        chance = weight / np.repeat(np.add.reduceat(weight * stands_for, starts[:-1]), sizes)
        counts = np.minimum(sizes, top)
        best = np.concatenate(
            [
                start + _highest(score[start : start + size], count)
                for start, size, count in zip(starts, sizes, counts, strict=False)
            ]
        )
        rank, new = ranges(np.ones_like(counts), counts), ~signals.met(rows)[best]
        found.append((rows.source[best], rank, rows.target[best], chance[best], new))
    node, rank, partner, chance, new = map(np.concatenate, zip(*found, strict=True))
    labels = pa.array(events.labels, pa.large_string())
    return table(
        node=labels.take(node),
        rank=rank,
        partner=labels.take(partner),
        probability=chance,
        new_pair=new,
    )


def _highest(score: Floats, count: int) -> Counts:
    """Equal scores come in the order of their labels."""
    high = np.flatnonzero(score >= np.partition(score, -count)[-count])
    return high[np.argsort(-score[high], kind="stable")[:count]]


def _now(memory: Indexes, source: Ids | Counts, target: Ids | Counts) -> Candidates:
    study = memory.history.study
    time, seen = np.full(len(source), study.end), np.full(len(source), len(study.events), np.int32)
    return Candidates(time, seen, source.astype(np.int32), target.astype(np.int32))


def _everyone(memory: Indexes, nodes: Ids) -> Sets:
    possible = memory.history.study.events.possible
    for some in batches(possible.receivers[nodes], RANKED_ROWS):
        yield *_now(memory, nodes[some], nodes[some]).with_every_receiver(possible), 1.0


def _prominent(
    memory: Indexes, signals: Signals, theta: Floats, nodes: Ids, top: int, rng: np.random.Generator
) -> tuple[Ids, Counts, Counts]:
    """In each group, the strangers whom a typical sender would choose: a run's start and size."""
    possible = memory.history.study.events.possible
    everyone = np.arange(possible.n_nodes)
    scores = [
        signals.scores(_now(memory, np.full(len(everyone), probe), everyone), theta)
        for probe in rng.choice(nodes, _PROBES)
    ]
    order = np.lexsort((-np.median(scores, axis=0), possible.group)).astype(np.int32)
    return order, possible.members[1], np.minimum(possible.sizes, _PROMINENT + top)


def _shortlists(
    memory: Indexes, nodes: Ids, prominent: tuple[Ids, Counts, Counts], rng: np.random.Generator
) -> Sets:
    """A node's partners, its latest partners' latest, the prominent, and a sample of the rest."""
    both, possible = memory.history.both_ways, memory.history.study.events.possible
    n_nodes, (entries, own_starts) = both.n_nodes, both.by_source
    pairs, (by_promise, group_starts, n_prominent) = (
        Pairs.of(both.source, both.target, n_nodes),
        prominent,
    )
    degree = np.bincount(pairs.source, minlength=n_nodes)
    pair_starts = offsets(degree)

    def latest(owner: Ids, of: Ids, most: int) -> tuple[Ids, Ids]:
        sizes = np.minimum(own_starts[of + 1] - own_starts[of], most)
        return np.repeat(owner, sizes), both.target[
            entries[ranges(own_starts[of + 1] - sizes, sizes)]
        ]

    for some in batches(degree[nodes] + SHORTLIST, RANKED_ROWS):
        senders = nodes[some]
        reached, own = possible.reach[possible.group[senders]], degree[senders]
        lists = [
            (np.repeat(senders, own), pairs.target[ranges(pair_starts[senders], own)]),
            latest(*latest(senders, senders, _LATEST), _THEIR_LATEST),
            (
                np.repeat(senders, n_prominent[reached]),
                by_promise[ranges(group_starts[reached], n_prominent[reached])],
            ),
        ]
        listed = sum(len(source) for source, _ in lists)
        # One draw from each stratum of the less prominent, which widen as their scores level off.
        first, last = n_prominent[reached], possible.sizes[reached]
        edges = np.rint(np.geomspace(first, last, _STRATA + 1, axis=1)).astype(np.int64)
        owner, stratum = np.nonzero(widths := np.diff(edges))
        place = edges[owner, stratum] + rng.integers(widths[owner, stratum])
        lists.append((senders[owner], by_promise[group_starts[reached[owner]] + place]))
        source, target = map(np.concatenate, zip(*lists, strict=True))
        stands_for = np.append(np.ones(listed), widths[owner, stratum])
        allowed = possible.allows(source, target)
        keys, kept = np.unique(pair_keys(source, target)[allowed], return_index=True)
        rows = _now(memory, *pair_ends(keys))
        starts = np.append(np.searchsorted(rows.source, senders), len(rows))
        yield rows, starts, stands_for[allowed][kept]
