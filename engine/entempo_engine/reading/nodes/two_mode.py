"""Tells whether sources and targets are two kinds of node, as editors and pages are."""

from dataclasses import dataclass

import numpy as np

from entempo_engine.numerics.arrays import Counts, Flags, Ids, Labels
from entempo_engine.numerics.sorting import mark_used
from entempo_engine.reporting.report import Notice

# A node with k partners lies on one side by chance once in 2^(k - 1). These are sums of k - 1.
_CLEAR, _SUGGESTIVE = 40, 6
_SAMPLE = 100_000
_FILLED = 0.6  # of a range of numbers
_MANY_IDS = 100
_MANY_LOOPS = 10


@dataclass(frozen=True)
class Sides:
    """`overlap` says that some id is both a source and a target."""

    two_mode: bool
    overlap: bool
    question: Notice | None = None


def find_sides(
    labels: Labels, source: Ids, target: Ids, said: bool | None, hinted: bool, directed: bool
) -> Sides:
    """What an option or the header has `said` holds. Otherwise the ids decide, or raise a doubt."""
    sends, receives = (mark_used(ends, np.zeros(len(labels), bool)) for ends in (source, target))
    overlap = bool((sends & receives).any())
    if said is not None or not len(source):
        return Sides(bool(said), overlap)
    if overlap:
        return _numbered_apart(labels, source, target, (sends, receives), hinted)
    pairs = _pairs(source[:_SAMPLE], target[:_SAMPLE])
    evidence = 2 * len(pairs[0]) - sum(len(np.unique(ends)) for ends in pairs)
    if (
        evidence >= (_SUGGESTIVE if hinted else _CLEAR)
        and min(sends.sum(), receives.sum()) > 2
        and directed
    ):
        return Sides(True, False)
    message = (
        "No node is both a source and a target. If they are two kinds of node, such as users and "
        "items, read the file again with bipartite=true: the models then join only the two kinds."
    )
    return Sides(
        False, False, Notice("maybe_two_mode", message) if evidence >= _SUGGESTIVE else None
    )


def _numbered_apart(
    labels: Labels, source: Ids, target: Ids, used: tuple[Flags, Flags], hinted: bool
) -> Sides:
    """Two numberings fill two ranges from 0 or 1, and equal numbers have nothing in common."""
    one_mode = Sides(False, True)
    if not all(label.isdecimal() and len(label) < 10 for label in labels):
        return one_mode
    numbers = labels.astype(np.int64)
    fewer, more = sorted((numbers[side] for side in used), key=np.max)
    filled = all(ids.min() <= 2 and len(ids) >= _FILLED * ids.max() for ids in (fewer, more))
    beyond = (more > fewer.max()).sum()
    unequal = beyond >= max(5, 0.15 * len(fewer))
    if not filled or len(fewer) < 5 or not (unequal or _loops_by_chance(source, target)):
        return one_mode
    i, j = _pairs(source, target)
    if (numbers[i] < numbers[j]).all() or (numbers[i] > numbers[j]).all():
        return one_mode
    sent, got = (np.bincount(ends, minlength=len(labels)) for ends in (i, j))
    mutual = np.isin((j << 32 | i)[i != j], i << 32 | j).sum()
    expected = np.minimum(sent[j] * got[i] / len(i), 1).sum()
    if mutual > expected + min(expected, 0.1 * expected + 5 * expected**0.5) + 10:
        return one_mode
    # Among people, writing to oneself is barred or is a habit. Between numberings it is chance.
    loops, by_chance = (i == j).sum(), np.minimum(sent * got / len(i), 1).sum()
    chance_loops = by_chance >= 2 and by_chance / 4 <= loops <= 3 * by_chance
    counted_up = all(
        (np.diff(np.unique(numbers[ends], return_index=True)[1]) > 0).all()
        for ends in (source, target)
    )
    many = min(len(fewer), 2 * beyond) >= _MANY_IDS
    if unequal and (hinted or (many and (chance_loops or counted_up))):
        return Sides(True, True)
    message = (
        f"One side has the ids {fewer.min()} to {fewer.max()}, and the other runs to {more.max()}. "
        "If they number different things, such as users and items, equal numbers are wrongly one "
        "node: read the file again with bipartite=true."
    )
    return Sides(False, True, Notice("two_numberings", message))


def _loops_by_chance(source: Ids, target: Ids) -> bool:
    """Whether rows hold one number twice about as often as unrelated columns would."""
    source, target = source[:_SAMPLE], target[:_SAMPLE]
    expected = np.bincount(source, minlength=target.max() + 1)[target].sum() / len(source)
    return bool(_MANY_LOOPS <= (loops := (source == target).sum()) <= 2 * expected <= 4 * loops)


def _pairs(source: Ids, target: Ids) -> tuple[Counts, Counts]:
    keys = np.sort(source.astype(np.int64) << 32 | target)
    return np.divmod(keys[np.diff(keys, prepend=-1) > 0], 2**32)
