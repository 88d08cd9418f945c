"""Chooses the source, target and time columns: by option, then by name, then by content."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.reading import names
from entempo_engine.reading.columns.by_content import (
    Guess,
    best_guesses,
    looks_like_attributes,
    looks_like_ties,
    possible_pairs,
)
from entempo_engine.reading.columns.evidence import Column, Pair
from entempo_engine.reading.formats.table import Table
from entempo_engine.reading.options import ReadOptions, choice, undecided
from entempo_engine.reading.rows import shown
from entempo_engine.reading.times.shapes import date_runs

_JUDGED_COLUMNS = 40


@dataclass(frozen=True)
class Roles:
    """The columns of each role, and how they were found: by option, header or content."""

    source: int
    target: tuple[int, ...]
    time: tuple[int, ...]
    endpoints_by: str
    time_by: str

    @property
    def used(self) -> tuple[int, ...]:
        return (self.source, *self.target, *self.time)


class _Columns:
    """The table's columns, each examined only when it comes into question."""

    def __init__(self, table: Table) -> None:
        self.table, self.names = table, table.names
        self._examined: dict[tuple[int, ...], Column] = {}
        by_spaces = table.source.delimiter == "space"
        runs = date_runs(table.sample[:20].lists(), by_spaces)
        # A named neighbour, such as a duration, is no part of the date unless its name says so.
        self.runs = [
            r
            for r in runs
            if not any(names.denies_time(self.names[k]) for k in r if k < table.width)
        ]

    def __getitem__(self, indices: int | tuple[int, ...]) -> Column:
        key = (indices,) if isinstance(indices, int) else indices
        if key not in self._examined:
            self._examined[key] = Column(self.table.sample, key)
        return self._examined[key]

    def whole_date(self, index: int) -> Column:
        return self[next((run for run in self.runs if index in run), (index,))]

    def judged(self) -> list[Column]:
        indices = range(min(self.table.width, _JUDGED_COLUMNS))
        return list(dict.fromkeys(map(self.whole_date, indices)))


def choose_roles(table: Table, options: ReadOptions) -> Roles:
    columns = _Columns(table)
    source = None if options.source is None else table.index("source", options.source)
    target = None if options.target is None else table.indices("target", options.target)
    time = None if options.time is None else _stated_time(columns, options.time)
    stated = [
        *([] if source is None else [source]),
        *(target or ()),
        *(time.indices if time else ()),
    ]
    if len(set(stated)) < len(stated):
        raise InputError("bad_option", "source, target and time must be different columns.")
    if table.width < 3:
        raise _not_events(f"it has only {table.width} column{'s' * (table.width > 1)}")
    times, time_by = ([time], "option") if time else (_named_times(columns, stated), "header")
    taken = {k for column in times for k in column.indices}
    pairs, endpoints_by = _pairs(columns, source, target[0] if target else None, taken)
    if not times:
        times, time_by = _unnamed_times(columns), "content"
    if "content" in (endpoints_by, time_by):
        guesses = _distinct(best_guesses(pairs, times, columns.judged()))
    else:
        guesses = [Guess(pair, column, 0) for pair in pairs for column in times]
    if guesses and not stated:
        _check_is_events(table, guesses, endpoints_by, time_by)
    best = _settled(table, guesses, bool(times))
    s, t = best.pair.indices
    return Roles(s, target or (t,), best.time.indices, endpoints_by, time_by)


def _stated_time(columns: _Columns, value: str) -> Column:
    indices = columns.table.indices("time", value)
    run = columns.whole_date(indices[0])
    unnamed_rest = not any(columns.names[k] for k in run.indices[1:] if k < columns.table.width)
    by_spaces = columns.table.source.delimiter == "space"
    return run if len(indices) == 1 and unnamed_rest and by_spaces else columns[indices]


def _named_times(columns: _Columns, stated: list[int]) -> list[Column]:
    """The columns with the likeliest names for a time, less those that only repeat another."""
    ranks: dict[Column, int] = {}
    for k, name in enumerate(columns.names):
        rank = names.time_rank(name)
        if rank is not None and k not in stated and len(ranks) < _JUDGED_COLUMNS:
            column = columns.whole_date(k)
            ranks[column] = min(rank, ranks.get(column, rank))
    ranks = _with_calendar_date(columns, ranks)
    timed = {column: rank for column, rank in ranks.items() if column.shape}
    if not timed:  # then the first unreadable value is the best explanation
        return [column for column, rank in ranks.items() if rank == 0][:1]
    best = [column for column, rank in timed.items() if rank == min(timed.values())]
    clocks = [column for column in best if column.shape == "clock"]
    days = [column for column in timed if column.days_only]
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


def _with_calendar_date(columns: _Columns, ranks: dict[Column, int]) -> dict[Column, int]:
    """Columns named year, month and day are one date."""
    named = {columns.names[column.indices[0]].casefold(): column for column in ranks}
    parts = [named[name] for name in ("year", "month", "day") if name in named]
    if len(parts) < 3:
        return ranks
    date = columns[tuple(part.indices[0] for part in parts)]
    return {date: 2} | {column: rank for column, rank in ranks.items() if column not in parts}


def _without_repeats(times: list[Column]) -> list[Column]:
    kept: list[Column] = []
    for column in sorted(times, key=lambda column: -column.distinct):
        if not any(_same_times(column, other) for other in kept):
            kept.append(column)
    return kept


def _same_times(a: Column, b: Column) -> bool:
    """Whether two columns are one time in two spellings, or in two zones."""
    if a.cells.equals(b.cells):
        return True
    if len(a.numbers) != len(b.numbers) or not len(a.numbers) or not (a.absolute and b.absolute):
        return False
    return any(np.ptp(a.numbers * 1000.0**k - b.numbers) < max(1000.0**k, 1) for k in range(-3, 4))


def _unnamed_times(columns: _Columns) -> list[Column]:
    def allowed(column: Column) -> bool:
        name = columns.names[column.indices[0]]
        index = column.counts_rows and not name and any(columns.names)
        return column.shape == "date" or not (names.denies_time(name) or index)

    return [column for column in columns.judged() if column.shape and allowed(column)]


def _pairs(
    columns: _Columns, source: int | None, target: int | None, taken: set[int]
) -> tuple[list[Pair], str]:
    if source is not None and target is not None:
        return [Pair(columns[source], columns[target])], "option"
    named = {
        (s, t): rank
        for (s, t), rank in names.endpoint_pairs(columns.names).items()
        if source in (None, s) and target in (None, t) and not {s, t} & taken
    }
    if named:
        return _best_named(columns, named), "header"
    if source is None and target is None:
        sources, targets = names.endpoint_columns(columns.names)
        source = sources[0] if len(sources) == 1 and not targets else None
        target = targets[0] if len(targets) == 1 and not sources else None
    known = source if source is not None else target
    free = [
        column
        for column in columns.judged()
        if not taken & set(column.indices)
        and not names.denies_node(columns.names[column.indices[0]])
    ]
    return possible_pairs(
        free, None if known is None else columns[known], source is not None
    ), "content"


def _best_named(columns: _Columns, named: dict[tuple[int, int], int]) -> list[Pair]:
    pairs = {Pair(columns[s], columns[t]): rank for (s, t), rank in named.items()}
    if len(pairs) > 1:
        # "source" may name where the data came from, and "from" the start of a period.
        keys = {
            pair: (
                not (pair.source.may_hold_ids and pair.target.may_hold_ids),
                not pair.shared,
                rank,
            )
            for pair, rank in pairs.items()
        }
        pairs = {pair: 0 for pair, key in keys.items() if key == min(keys.values())}
    first, *others = sorted(
        pairs, key=lambda p: "id" not in names.words(columns.names[p.indices[0]])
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


def _check_is_events(table: Table, guesses: list[Guess], endpoints_by: str, time_by: str) -> None:
    best, filled = guesses[0], sum(map(bool, table.names))
    if time_by == "content" and looks_like_ties(best):
        reason = "the numbers that could be times are small and in no order, like weights of ties"
    elif endpoints_by == "content" and looks_like_attributes(best, filled > 0):
        reason = "each row has an id of its own, as in a table of node attributes"
    elif endpoints_by == "content" and filled > len(best.time.indices) + 2 and not best.pair.shared:
        reason = "no two columns are named as endpoints or have an id in common"
    else:
        return
    question = f"This does not look like a list of events: {reason}."
    raise undecided("not_events", question, [_way(table, guess) for guess in guesses[:4]])


def _settled(table: Table, guesses: list[Guess], has_time: bool) -> Guess:
    if not guesses:
        if has_time:
            raise _not_events("no two columns beside the time hold node ids")
        raise _not_events("no column holds times, as in a list of ties or of node attributes")
    if len(guesses) > 1:
        rows = " / ".join(shown(" ".join(row)) for row in table.sample[:3].lists())
        question = f"The columns can be read in more than one way. The first rows are: {rows}."
        raise undecided("ambiguous_columns", question, [_way(table, g) for g in guesses[:4]])
    return guesses[0]


def _way(table: Table, guess: Guess) -> dict[str, Any]:
    parts = {"source": guess.pair.source, "target": guess.pair.target, "time": guess.time}
    source, target, time = (shown(column.cells[0].as_py()) for column in parts.values())
    options = {role: table.option_for(column.indices) for role, column in parts.items()}
    return choice(f"{source} to {target} at time {time}", **options)


def _not_events(reason: str) -> InputError:
    return InputError(
        "not_events",
        f"This is not a list of events: {reason}. Each row needs a source, a target and a time. "
        "If it has them, say so with source, target, time, time_format or delimiter.",
    )
