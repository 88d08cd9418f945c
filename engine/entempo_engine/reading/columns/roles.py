"""Chooses the source, target and time columns: by option, then by name, then by content."""

from dataclasses import dataclass, field
from typing import Any

from entempo_engine.errors import InputError
from entempo_engine.reading import names
from entempo_engine.reading.columns.by_content import (
    Guess,
    best_guesses,
    looks_like_attributes,
    looks_like_lengths,
    looks_like_ties,
)
from entempo_engine.reading.columns.clock_parts import ask_about_clock_parts
from entempo_engine.reading.columns.endpoint_columns import (
    candidate_pairs,
    free_columns,
    is_flow,
    with_rivals,
)
from entempo_engine.reading.columns.evidence import Columns, Pair
from entempo_engine.reading.columns.time_columns import (
    named_times,
    same_times,
    stated_time,
    unnamed_times,
)
from entempo_engine.reading.formats.table import Table
from entempo_engine.reading.options import ReadOptions, choice, undecided
from entempo_engine.reading.rows import OWNER, shown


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
    time = None if options.time is None else stated_time(columns, options.time)
    stated = [
        *([] if source is None else [source]),
        *(target or ()),
        *(time.indices if time else ()),
    ]
    if len(set(stated)) < len(stated):
        raise InputError("bad_option", "source, target and time must be different columns.")
    if table.width < 2:
        raise _not_events("it has only one column")
    times, time_by = ([time], "option") if time else (named_times(columns, stated), "header")
    if time is None:
        ask_about_clock_parts(columns, times)
    taken = {k for column in times for k in column.indices}
    pairs, endpoints_by = candidate_pairs(columns, source, target[0] if target else None, taken)
    if not times:
        times, time_by = unnamed_times(columns), "content"
    if "content" in (endpoints_by, time_by):
        guesses = _distinct(best_guesses(pairs, times, columns.judged()))
    else:
        guesses = [Guess(pair, column, 0) for pair in pairs for column in times]
    if not stated and endpoints_by == "content":
        _check_has_owner(columns, guesses, taken)
    first = guesses[:1]
    if len(guesses) == 1 and source is None and target is None:
        guesses = with_rivals(columns, guesses[0], endpoints_by)
    if first and not stated:
        _check_is_events(table, first[0], guesses, endpoints_by, time_by)
    best = _settled(columns, guesses, bool(times))
    s, t = best.pair.indices
    found = {"source": (s,), "target": target or (t,), "time": best.time.indices}
    return Roles(found, {"source": endpoints_by, "target": endpoints_by, "time": time_by})


def _check_has_owner(columns: Columns, guesses: list[Guess], taken: set[int]) -> None:
    """A phone's log has the other party, and a column that says in or out."""
    free, best = free_columns(columns, taken), guesses[0].pair if guesses else None
    flows = list(filter(is_flow, free))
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


def _distinct(guesses: list[Guess]) -> list[Guess]:
    if not guesses:
        return []
    best, *rivals = guesses
    return [
        best,
        *(g for g in rivals if g.pair is not best.pair or not same_times(g.time, best.time)),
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
