"""Finds the endpoints and the time from the values, where no name settles them.

Each reading gets a score, in which 1 is about one clear hint. Endpoints share a vocabulary, are
seldom equal, and stand together near the start. Times are dates or Unix times, are ordered, come
in slots, or have more and larger values than ids do.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from entempo_engine.reading.columns.evidence import FileColumn, Pair

_ENOUGH_ROWS = 20
_MANY_ROWS = 100
_ID_COLUMNS = 10
_FEW_CODES = 12
_LITTLE = 0.2  # of a vocabulary in common
_MARGIN = 1.0
_PLAIN_MARGIN = 0.25  # for "source target time", which needs no more than to be the best


@dataclass(frozen=True)
class Guess:
    pair: Pair
    time: FileColumn
    score: float

    @property
    def plain(self) -> bool:
        return self.pair.indices == (0, 1) and self.time.indices[0] == 2


def possible_pairs(
    columns: list[FileColumn], known: FileColumn | None, known_first: bool
) -> list[Pair]:
    ids = [column for column in columns if column.may_hold_ids and column is not known][
        :_ID_COLUMNS
    ]
    if known is not None:
        return [Pair(known, other) if known_first else Pair(other, known) for other in ids]
    pairs = [Pair(a, b) for a, b in combinations(ids, 2)]
    pairs = [pair for pair in pairs if pair.loops < len(pair.source) or pair.indices == (0, 1)]
    sharing = [p for p in pairs if p.shared > 0.5 and 2 * p.source.distinct < len(p.source)]
    return [pair for pair in pairs if not any(describes(pair, other) for other in sharing)]


def describes(traits: Pair, nodes: Pair) -> bool:
    """Whether one pair is the other's classes or roles."""
    return (
        not set(traits.indices) & set(nodes.indices)
        and traits.source.distinct < nodes.source.distinct
        and nodes.source.determines(traits.source)
        and nodes.target.determines(traits.target)
    )


def rival_pairs(guess: Guess, others: list[Pair], by_content: bool, numbered: bool) -> list[Pair]:
    """The pairs that look more like nodes than a guess does, the likeliest first.

    A guess is in doubt if it loses rows as self-loops or only groups another pair's nodes. So are
    a few codes, and `numbered` names above measurements.
    """
    best = guess.pair
    rows, ends = len(best.source), (best.source, best.target)
    fewest, most = sorted(end.distinct for end in ends)
    few = (most if guess.plain else fewest) <= _FEW_CODES
    codes = by_content and few and (not best.shared or 4 * best.loops > rows)
    measured = numbered and all(end.shape == "number" for end in ends)

    def is_rival(pair: Pair) -> bool:
        new = [end for end in (pair.source, pair.target) if end not in ends]
        if not new or any(end.counts_rows for end in new):
            return False
        nodes = pair.shared >= max(0.5, 0.8 * best.shared) and pair.distinct < rows
        if nodes and (best.loops > max(rows / 10, 2 * pair.loops) or describes(best, pair)):
            return True
        if measured and len(new) == 2 and min(end.distinct for end in new) > 1:
            by_chance = 3 * best.loops > best.loops_by_chance  # nodes seldom meet themselves
            return not best.shared or by_chance or pair.indices == (0, 1)
        return codes and max(end.distinct for end in new) > fewest

    def order(pair: Pair) -> tuple[bool, int, int, float]:
        numbers = sum(end.shape == "number" for end in (pair.source, pair.target))
        return pair.shared < 0.5, numbers, len({*pair.indices} & {*best.indices}), -pair.shared

    return sorted(filter(is_rival, others), key=order)[:3]


def best_guesses(
    pairs: list[Pair], times: list[FileColumn], columns: list[FileColumn]
) -> list[Guess]:
    """The best reading, followed by those that are about as good."""
    guesses = [
        Guess(pair, time, _pair_score(pair, time, columns) + _time_score(time, pair, columns))
        for pair in pairs
        for time in times
        if not set(pair.indices) & set(time.indices)
    ]
    guesses.sort(key=lambda guess: -guess.score)
    return guesses[:1] + [guess for guess in guesses[1:] if _rivals(guess, guesses[0])]


def _rivals(other: Guess, best: Guess) -> bool:
    """Whether a reading is nearly as good as the best, or has a kind of evidence that it lacks."""
    same_pair = other.pair is best.pair
    if best.score - other.score < (_PLAIN_MARGIN if best.plain and not same_pair else _MARGIN):
        return True
    if same_pair or best.time.absolute or best.time.fractional:
        return False
    if best.plain:
        return other.pair.indices == (1, 2) and _suggests_time_first(other, best)
    numbered_rows = other.pair.source.counts_rows and best.time.indices > (0,)
    if not other.plain or other.pair.loops or numbered_rows:
        return False
    return not _clearly_unusual(best, other)


def _clearly_unusual(best: Guess, plain: Guess) -> bool:
    """To overrule "source target time" takes endpoints that match better, or a telling time."""
    pair, time = best.pair, best.time
    if pair.loops > len(time) / 4:
        return False
    shares_more = pair.shared >= plain.pair.shared + _LITTLE
    if pair.indices[1] > pair.indices[0] + 1:
        return shares_more and (time.ordered or _outgrows_ids(time, pair))
    closer = pair.common_range > plain.pair.common_range + 2 * _LITTLE
    return shares_more or (time.ordered and (closer or _alone_in_slots(time, pair)))


def _suggests_time_first(other: Guess, plain: Guess) -> bool:
    time = plain.time
    if other.pair.loops or time.ordered or _outgrows_ids(time, plain.pair):
        return False
    unrelated = plain.pair.shared < _LITTLE and time.distinct > 1
    if unrelated and _outgrows_ids(other.time, other.pair, times=30):
        return True
    varied = other.time.distinct > max(len(time) / 2, 8)
    better_time = other.time.ordered or other.time.distinct > 5 * time.distinct
    better_pair = len(time) >= 5 and other.pair.shared > plain.pair.shared + 2 * _LITTLE
    in_slots = unrelated and _alone_in_slots(other.time, other.pair)
    return better_pair or in_slots or (varied and better_time and unrelated)


def _pair_score(pair: Pair, time: FileColumn, columns: list[FileColumn]) -> float:
    rows = len(pair.source)
    first, second = sorted(pair.indices)
    score = min(4.0, 1 + rows / 4) * pair.shared + pair.common_range - 2 * pair.loops / rows
    if pair.loops == 0:
        score += min(1.5, pair.loops_by_chance / 4)
    others = [c for c in columns if c.distinct and c.indices[0] not in time.indices]
    # A row number or a message id often comes first. Anything else there counts against a reading.
    before = [c for c in others if c.indices[0] < first and not (c.counts_rows or _is_key(c))]
    score += 1.5 * (first == 0) - 1.5 * min(len(before), 2) - 2.5 * (second > first + 1)
    return score - 3 * (pair.source.counts_rows and len(others) > 2)


def _is_key(column: FileColumn) -> bool:
    return column.unique and len(column) >= _ENOUGH_ROWS / 2


def _time_score(time: FileColumn, pair: Pair, columns: list[FileColumn]) -> float:
    if time.shape != "number":
        return 7.0 if time.shape == "date" else 3.0
    has_spare_columns = sum(column.distinct > 0 for column in columns) > 3
    if time.counts_rows and has_spare_columns:
        return -0.5 if time.indices == (0,) else 1.0
    score = 4.0 * time.absolute + time.ordered * min(2.0, time.distinct / 2)
    many = time.distinct > 1.5 * max(pair.source.distinct, pair.target.distinct)
    weak = has_spare_columns and (time.distinct == 1 < len(time) or like_weights(time))
    return score + (many or _outgrows_ids(time, pair)) + 1.5 * _alone_in_slots(time, pair) - weak


def _alone_in_slots(time: FileColumn, pair: Pair) -> bool:
    ends = pair.source, pair.target
    return time.in_slots and not any(end.shape == "number" and end.in_slots for end in ends)


def _outgrows_ids(time: FileColumn, pair: Pair, times: int = 3) -> bool:
    ids = [column.numbers for column in (pair.source, pair.target) if column.shape == "number"]
    largest_id = max((np.abs(numbers).max(initial=1) for numbers in ids), default=0)
    return bool(0 < times * largest_id <= np.abs(time.numbers).max(initial=0))


def like_weights(column: FileColumn) -> bool:
    """Not rising, and either shares of 1, or mostly small and often repeated."""
    if len(column) < _ENOUGH_ROWS or column.shape != "number" or column.absolute:
        return False
    if column.ordered and column.numbers[0] < column.numbers[-1]:
        return False
    sizes = np.abs(column.numbers)
    if column.fractional or column.distinct == 1:
        return bool((sizes <= 1).all())
    return bool((sizes <= 100).mean() > 0.7) and column.distinct < len(column) / 2


def looks_like_ties(guess: Guess) -> bool:
    """Whether the numbers are like weights, and pairs occur once or one number fills the rows."""
    time = guess.time
    if not like_weights(time):
        return False
    crowded = time.distinct > 1 and len(time) >= _MANY_ROWS and 5 * time.counts.max() >= len(time)
    return bool(crowded) or not guess.pair.repeats


def looks_like_lengths(guess: Guess) -> bool:
    """Whether small numbers in no order stand beside pairs that occur once, as delays do."""
    time = guess.time
    small = time.shape == "number" and len(time) > 5 and np.abs(time.numbers).max(initial=0) < 400
    return bool(small and time.distinct > 1 and not time.ordered and not guess.pair.repeats)


def looks_like_attributes(guess: Guess, has_header: bool) -> bool:
    """Whether the first column lists ids once each, beside names or groups."""
    source, target, time = guess.pair.source, guess.pair.target, guess.time
    if guess.pair.shared > _LITTLE / 4 or len(time) < 4:
        return False
    if time.indices < source.indices:
        ids = time.may_hold_ids and not time.absolute and time.distinct > 0.98 * len(time)
        return ids and min(source.distinct, target.distinct) > 1
    grouped = len(time) >= 8 and target.distinct <= len(time) / 2 and not time.ordered
    return source.unique and (has_header or grouped)
