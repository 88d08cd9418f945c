"""Chooses the source, target and time columns: by option, then by name, then by content."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.reading import names
from entempo_engine.reading.columns.by_content import (
    Guess,
    best_guesses,
    looks_like_attributes,
    looks_like_lengths,
    looks_like_ties,
    possible_pairs,
    rival_pairs,
)
from entempo_engine.reading.columns.clock_parts import ask_about_clock_parts
from entempo_engine.reading.columns.evidence import JUDGED_COLUMNS, Columns, FileColumn, Pair
from entempo_engine.reading.formats.table import Table
from entempo_engine.reading.options import ReadOptions, choice, undecided
from entempo_engine.reading.rows import OWNER, matching, shown

_ONE_VOCABULARY = 0.2
_IN_OR_OUT = r"(?i)^(in|out|(in|out)(coming|going|bound).*|sent|received|missed|)$"
_TRUTH = r"(?i)^([01]|true|false|yes|no|)$"


@dataclass(frozen=True)
class Roles:
    """The columns of each role, and how they were found: by option, header or content.

    `traits` has the source's and the target's column of each node attribute.
    """

    columns: dict[str, tuple[int, ...]]
    by: dict[str, str]
    traits: dict[str, tuple[int, int]] = field(default_factory=dict)

    @property
    def source(self) -> int:
        return self.columns["source"][0]

    @property
    def target(self) -> tuple[int, ...]:
        return self.columns["target"]

    @property
    def time(self) -> tuple[int, ...]:
        return self.columns["time"]

    @property
    def used(self) -> tuple[int, ...]:
        return tuple(k for indices in self.columns.values() for k in indices)


def choose_roles(columns: Columns, options: ReadOptions) -> Roles:
    table = columns.table
    source = None if options.source is None else table.index("source", options.source)
    if table.sample.owner:
        if source is not None:
            raise InputError("bad_option", "Give either source or owner, but not both.")
        source = OWNER
    target = None if options.target is None else table.indices("target", options.target)
    time = None if options.time is None else _stated_time(columns, options.time)
    stated = [
        *([] if source is None else [source]),
        *(target or ()),
        *(time.indices if time else ()),
    ]
    if len(set(stated)) < len(stated):
        raise InputError("bad_option", "source, target and time must be different columns.")
    if table.width < 2:
        raise _not_events("it has only one column")
    times, time_by = ([time], "option") if time else (_named_times(columns, stated), "header")
    if time is None:
        ask_about_clock_parts(columns, times)
    taken = {k for column in times for k in column.indices}
    pairs, endpoints_by = _pairs(columns, source, target[0] if target else None, taken)
    if not times:
        times, time_by = _unnamed_times(columns), "content"
    if "content" in (endpoints_by, time_by):
        guesses = _distinct(best_guesses(pairs, times, columns.judged()))
    else:
        guesses = [Guess(pair, column, 0) for pair in pairs for column in times]
    if not stated and endpoints_by == "content":
        _check_has_owner(columns, guesses, taken)
    first = guesses[:1]
    if len(guesses) == 1 and source is None and target is None:
        guesses = _with_rivals(columns, guesses[0], endpoints_by)
    if first and not stated:
        _check_is_events(table, first[0], guesses, endpoints_by, time_by)
    best = _settled(columns, guesses, bool(times))
    s, t = best.pair.indices
    found = {"source": (s,), "target": target or (t,), "time": best.time.indices}
    return Roles(found, {"source": endpoints_by, "target": endpoints_by, "time": time_by})


def _stated_time(columns: Columns, value: str) -> FileColumn:
    indices = columns.table.indices("time", value)
    return columns.whole_date(indices[0], named=False) if len(indices) == 1 else columns[indices]


def _named_times(columns: Columns, stated: list[int]) -> list[FileColumn]:
    """The columns with the likeliest names for a time, less those that only repeat another."""
    ranks: dict[FileColumn, int] = {}
    for k, rank in enumerate(names.time_ranks(columns.names)):
        if rank is not None and k not in stated and len(ranks) < JUDGED_COLUMNS:
            column = columns.whole_date(k)
            ranks[column] = min(rank, ranks.get(column, rank))
    ranks = _with_calendar_date(columns, ranks)
    timed = {column: rank for column, rank in ranks.items() if column.shape}
    if not timed:  # then the first unreadable value is the best explanation
        return [column for column, rank in ranks.items() if rank == 0][:1]
    best = [column for column, rank in timed.items() if rank == min(timed.values())]
    days = [column for column in timed if column.days_only]
    days = days or [c for c in ranks if names.names_day(c.name) and _numbers_days(c)]
    serial = any(day.serial for day in days)
    clocks = [c for c in best if c.shape == "clock" or (serial and c.time_of_day)]
    if days and not any(column.absolute and not column.days_only for column in best):
        clocks = clocks or [c for c, rank in timed.items() if c.shape == "clock" and rank < 3]
        if clocks:
            return [columns[(*day.indices, *clock.indices)] for day in days for clock in clocks]
    # A day or a time of day says less than a full time, and is in doubt beside any other.
    full = [column for column in timed if column.absolute and not column.days_only]
    if all(column.days_only or column.shape == "clock" for column in best):
        others = [c for c, rank in timed.items() if c not in best and rank < 3 and c.distinct > 1]
        best = [c for c in others if c in full] or best + (others if clocks else [])
    elif any(column in full for column in best):
        best = [column for column in best if column in full]
    return _without_repeats(best)


def _numbers_days(column: FileColumn) -> bool:
    return bool(matching(column.values, r"(?i)^((day ?|d)?\d{1,5}(\.0)?|total|)$").mean() > 0.6)


def _with_calendar_date(columns: Columns, ranks: dict[FileColumn, int]) -> dict[FileColumn, int]:
    """Columns named year, month and day are one date."""
    named = {columns.names[column.indices[0]].casefold(): column for column in ranks}
    parts = [named[name] for name in ("year", "month", "day") if name in named]
    if len(parts) < 3:
        return ranks
    date = columns[tuple(part.indices[0] for part in parts)]
    return {date: 2} | {column: rank for column, rank in ranks.items() if column not in parts}


def _without_repeats(times: list[FileColumn]) -> list[FileColumn]:
    kept: list[FileColumn] = []
    for column in sorted(times, key=lambda column: -column.distinct):
        if not any(_same_times(column, other) for other in kept):
            kept.append(column)
    return kept


def _same_times(a: FileColumn, b: FileColumn) -> bool:
    """Whether two columns are one time in two spellings, or in two zones."""
    if a.cells.equals(b.cells):
        return True
    if len(a.numbers) != len(b.numbers) or not len(a.numbers) or not (a.absolute and b.absolute):
        return False
    return any(np.ptp(a.numbers * 1000.0**k - b.numbers) < max(1000.0**k, 1) for k in range(-3, 4))


def _unnamed_times(columns: Columns) -> list[FileColumn]:
    def allowed(column: FileColumn) -> bool:
        name = columns.names[column.indices[0]]
        index = column.counts_rows and not name and any(columns.names)
        return column.shape == "date" or not (names.denies_time(name) or index)

    return [column for column in columns.judged() if column.shape and allowed(column)]


def _pairs(
    columns: Columns, source: int | None, target: int | None, taken: set[int]
) -> tuple[list[Pair], str]:
    if source is not None and target is not None:
        return [Pair(columns[source], columns[target])], "option"
    free = _free(columns, taken)
    suggested = names.endpoint_pairs(columns.names)
    if source == OWNER:
        if min(suggested.values(), default=names.AS_OWNER) < names.BY_ROLE:
            message = "This file names both ends of each event, so it needs no owner."
            raise InputError("bad_option", message)
        others = [c for c in free if c.may_hold_ids and names.names_other_party(c.name)]
        others = others or [c for c in free if c.may_hold_ids and not _is_flow(c)]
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


def _free(columns: Columns, taken: Collection[int]) -> list[FileColumn]:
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


def _with_rivals(columns: Columns, guess: Guess, by: str) -> list[Guess]:
    """The readings to ask about. Only names such as from and to are beyond doubt."""
    best = guess.pair
    rank = names.endpoint_pairs(columns.names).get(best.indices, names.AS_NODES)
    if by == "header" and rank < names.BY_ROLE:
        return [guess]
    others = possible_pairs(_free(columns, guess.time.indices), None, True)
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


def _is_flow(column: FileColumn) -> bool:
    return bool(column.distinct and matching(column.values, _IN_OR_OUT).all())


def _check_has_owner(columns: Columns, guesses: list[Guess], taken: set[int]) -> None:
    """A phone's log has the other party, and a column that says in or out."""
    free, best = _free(columns, taken), guesses[0].pair if guesses else None
    flows = list(filter(_is_flow, free))
    others = [c for c in free if names.names_other_party(c.name)]
    alone = others and not any(map(names.names_owner, columns.names))
    if best and {best.source, best.target} & set(flows):
        others = others or [c for c in (best.source, best.target) if c not in flows]
    elif not alone or (best and (best.shared or len(columns.names) == 3)):
        return
    if taken and others:
        name = columns.table.option_for(others[0].indices)
        ways = [choice("the log of one person, called me", owner="me", target=name)]
        if best and best.target is others[0] and best.source.distinct > 3:
            ways.append(_way(columns.table, guesses[0]))
        question = f"The column {shown(name)} names one end of each event, and none the other."
        raise undecided("no_owner", question, ways)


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


def _distinct(guesses: list[Guess]) -> list[Guess]:
    if not guesses:
        return []
    best, *rivals = guesses
    return [
        best,
        *(g for g in rivals if g.pair is not best.pair or not _same_times(g.time, best.time)),
    ]


def _check_is_events(
    table: Table, best: Guess, guesses: list[Guess], endpoints_by: str, time_by: str
) -> None:
    filled = sum(map(bool, table.names))
    if time_by == "content" and looks_like_ties(best):
        reason = "the numbers that could be times are small and in no order, like weights of ties"
    elif (
        best.time.name and not names.surely_names_time(best.time.name) and looks_like_lengths(best)
    ):
        reason = f"the numbers under {shown(best.time.name)} are small and in no order, like delays"
    elif endpoints_by == "content" and looks_like_attributes(best, filled > 0):
        reason = "each row has an id of its own, as in a table of node attributes"
    elif endpoints_by == "content" and filled > len(best.time.indices) + 2 and not best.pair.shared:
        reason = "no two columns are named as endpoints or have an id in common"
    elif endpoints_by == "content" and len(guesses) == 1 and _loses_rows(best.pair, table.width):
        reason = "the two columns that could be endpoints are equal in many rows"
    else:
        return
    question = f"This does not look like a list of events: {reason}."
    raise undecided("not_events", question, [_way(table, guess) for guess in guesses[:4]])


def _loses_rows(pair: Pair, width: int) -> bool:
    return width > 3 and pair.indices != (0, 1) and 3 * pair.loops > len(pair.source) > 5


def _settled(columns: Columns, guesses: list[Guess], has_time: bool) -> Guess:
    table = columns.table
    if not guesses:
        if has_time:
            raise _not_events("no two columns beside the time hold node ids")
        numbers = [shown(c.name) for c in columns.judged() if c.shape and c.name][-3:]
        passed = f", and {' or '.join(numbers)} is not the name of a time" * bool(numbers)
        raise _not_events(f"no column holds times, as in a list of ties or attributes{passed}")
    if len(guesses) > 1:
        question = "The columns can be read in more than one way."
        raise undecided("ambiguous_columns", question, [_way(table, g) for g in guesses[:4]])
    return guesses[0]


def _way(table: Table, guess: Guess) -> dict[str, Any]:
    parts = {"source": guess.pair.source, "target": guess.pair.target, "time": guess.time}
    options = {
        role: table.option_for(c.indices) for role, c in parts.items() if c.indices != (OWNER,)
    }
    row = int(guess.pair.are_events.argmax())
    titles = [shown(c.name) or f"column {c.indices[0] + 1}" for c in parts.values()]
    cells = [shown(c.cells[row].as_py()) or "empty" for c in parts.values()]
    source, target, time = map("{} ({})".format, titles, cells)
    return choice(f"events from {source} to {target}, timed by {time}", **options)


def _not_events(reason: str) -> InputError:
    return InputError(
        "not_events",
        f"This is not a list of events: {reason}. Each row needs a source, a target and a time. "
        "If it has them, say so with source, target, time, time_format or delimiter.",
    )
