"""The pairs of columns that may hold the source and the target of each event."""

from collections.abc import Collection
from dataclasses import replace
from itertools import combinations

from entempo_engine.errors import InputError
from entempo_engine.reading import names
from entempo_engine.reading.columns.by_content import (
    Guess,
    possible_pairs,
    rival_pairs,
)
from entempo_engine.reading.columns.evidence import Columns, FileColumn, Pair
from entempo_engine.reading.rows import OWNER, matching

_ONE_VOCABULARY = 0.2
_IN_OR_OUT = r"(?i)^(in|out|(in|out)(coming|going|bound).*|sent|received|missed|)$"
_TRUTH = r"(?i)^([01]|true|false|yes|no|)$"


def candidate_pairs(
    columns: Columns, source: int | None, target: int | None, taken: set[int]
) -> tuple[list[Pair], str]:
    if source is not None and target is not None:
        return [Pair(columns[source], columns[target])], "option"
    free = free_columns(columns, taken)
    suggested = names.endpoint_pairs(columns.names)
    if source == OWNER:
        if min(suggested.values(), default=names.AS_OWNER) < names.BY_ROLE:
            message = "This file names both ends of each event, so it needs no owner."
            raise InputError("bad_option", message)
        others = [c for c in free if c.may_hold_ids and names.names_other_party(c.name)]
        others = others or [c for c in free if c.may_hold_ids and not is_flow(c)]
        return [Pair(columns[OWNER], other) for other in others], "header"
    sources, targets = (
        [k for k in side if not _holds_names(columns[k], columns.names)]
        for side in names.endpoint_columns(columns.names)
    )
    named = {
        (s, t): rank
        for (s, t), rank in suggested.items()
        if source in (None, s) and target in (None, t) and not {s, t} & taken
        if not _holds_names(columns[s], columns.names)
    }
    # An initiator or a winner who is now one and now the other of a pair is a direction.
    for k in [*sources, *targets] if source is None and target is None else ():
        loops = (Pair(columns[s], columns[t]).loops for s, t in named if k in (s, t))
        if all(10 * n >= len(columns[k]) for n in loops) and (ends := _either_of(columns[k], free)):
            ends = ends[::-1] if ends[::-1] in named or ends[0] in targets else ends
            named = {pair: rank for pair, rank in named.items() if k not in pair}
            named[ends] = min(named.get(ends, names.AS_NODES), names.AS_NODES)
            (sources if k in sources else targets).remove(k)
    if named and not (
        min(named.values()) == names.AS_ANYTHING
        and any(columns[k].distinct > 1 for k in sources + targets)
    ):
        pairs = _best_named(columns, named)
        if source is not None or target is not None or not _outdone(pairs[0], named, free):
            return pairs, "header"
        free = [c for c in free if not (_are_flags(pairs[0]) and c.indices[0] in pairs[0].indices)]
        return possible_pairs(free, None, True), "content"
    if source is None and target is None:
        source = sources[0] if len(sources) == 1 and not targets else None
        target = targets[0] if len(targets) == 1 and not sources else None
    known = source if source is not None else target
    return possible_pairs(
        free, None if known is None else columns[known], source is not None
    ), "content"


def _are_flags(pair: Pair) -> bool:
    ends = pair.source, pair.target
    if max(end.distinct for end in ends) > 2:
        return False
    truths = all(matching(end.values, _TRUTH).all() for end in ends)
    return truths or pair.loops > len(pair.source) / 3


def _holds_names(column: FileColumn, header: list[str]) -> bool:
    """As an `initiator` does that says `focal` or `partner`."""
    others = {name.casefold() for name in header if len(name) > 2 and name != column.name}
    return column.distinct == 2 and all(
        value.casefold() in others for value in column.values.to_pylist() if value
    )


def free_columns(columns: Columns, taken: Collection[int]) -> list[FileColumn]:
    free = [column for column in columns.judged() if set(column.indices).isdisjoint(taken)]
    if len(free) <= 2 and all(len(column.name) <= 1 for column in free):  # a lone w may be a node
        return free
    return [column for column in free if not names.denies_node(column.name)]


def _either_of(actor: FileColumn, free: list[FileColumn]) -> tuple[int, int] | None:
    """The two columns of which this one repeats now the one and now the other."""
    loops = {
        c: n for c in free if c is not actor and (n := Pair(actor, c).loops) and c.distinct > 1
    }
    for a, b in combinations(loops, 2):
        if min(loops[a], loops[b]) > (pair := Pair(a, b)).loops and pair.has_one_named_by(actor):
            return pair.indices
    return None


def with_rivals(columns: Columns, guess: Guess, by: str) -> list[Guess]:
    """The readings to ask about. Only names such as from and to are beyond doubt."""
    best = guess.pair
    rank = names.endpoint_pairs(columns.names).get(best.indices, names.AS_NODES)
    if by == "header" and rank < names.BY_ROLE:
        return [guess]
    others = possible_pairs(free_columns(columns, guess.time.indices), None, True)
    numbered = rank == names.AS_ANYTHING or best.source.name.casefold() == "x"
    rivals = rival_pairs(guess, others, by == "content", numbered)
    # Order alone does not show the source, if the second is the focal one or the first always new.
    ends = best.source.name, best.target.name
    tree = best.source.unique and not best.target.unique and len(best.source) > 5
    turned = tree or names.names_owner(ends[1]) > names.names_owner(ends[0])
    if (
        by == "content"
        and turned
        and best.shared > 0.3
        and ends[0]
        and not any(names.endpoint_columns([*ends]))
    ):
        rivals.insert(0, Pair(best.target, best.source))
    return [*(replace(guess, pair=pair) for pair in rivals), guess]


def is_flow(column: FileColumn) -> bool:
    return bool(column.distinct and matching(column.values, _IN_OR_OUT).all())


def _outdone(best: Pair, ranks: dict[tuple[int, int], int], free: list[FileColumn]) -> bool:
    """Whether the names mislead: they are those of flags, or say little and lose to other ids."""
    rank, flags = ranks[best.indices], _are_flags(best)
    if not flags and rank not in (names.AS_KINDS, names.AS_ANYTHING):
        return False
    return any(
        flags or pair.source is best.source or rank == names.AS_ANYTHING
        for pair in possible_pairs(free, None, True)
        if pair.indices < best.indices
        or (flags and pair.indices != best.indices)
        or (rank == names.AS_KINDS and _names_people_too(pair))
        if pair.shared > _ONE_VOCABULARY and not (pair.loops or pair.source.counts_rows)
    )


def _names_people_too(pair: Pair) -> bool:
    """A rating shares small numbers with the users too, but would at times equal its user."""
    return pair.target.shape != "number" or pair.loops_by_chance >= 3


def _best_named(columns: Columns, named: dict[tuple[int, int], int]) -> list[Pair]:
    pairs = {Pair(columns[s], columns[t]): rank for (s, t), rank in named.items()}
    if len(pairs) > 1:
        # "source" may name where the data came from, and "from" the start of a period.
        keys = {
            pair: (
                any(end.distinct and not end.may_hold_ids for end in (pair.source, pair.target)),
                rank == names.AS_ANYTHING,
                not pair.shared and min(pair.source.distinct, pair.target.distinct) <= 1,
                rank >= names.BY_ROLE,
                not pair.shared and rank not in (names.AS_OWNER, names.AS_KINDS),
                rank,
            )
            for pair, rank in pairs.items()
        }
        best = min(keys, key=keys.__getitem__)
        # Two-mode ids are not shared, so that alone does not rule out a pair as well named.
        pairs = {
            pair: 0
            for pair, key in keys.items()
            if key == keys[best]
            or (
                key[:4] == keys[best][:4]
                and key[5] <= pairs[best] < names.BY_ROLE
                and not set(pair.indices) & set(best.indices)
            )
        }
    first, *others = sorted(
        pairs, key=lambda p: {"id", "address", "email"}.isdisjoint(names.words(p.source.name))
    )
    return [first, *(pair for pair in others if not _names_of(pair, first))]


def _names_of(pair: Pair, ids: Pair) -> bool:
    return (
        ids.source.determines(pair.source)
        and ids.target.determines(pair.target)
        and not (set(pair.indices) & set(ids.indices))
    )
