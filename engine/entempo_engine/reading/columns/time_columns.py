"""The columns that may hold the time of each event."""

import numpy as np

from entempo_engine.reading import names
from entempo_engine.reading.columns.evidence import JUDGED_COLUMNS, Columns, FileColumn
from entempo_engine.reading.rows import matching


def stated_time(columns: Columns, value: str) -> FileColumn:
    indices = columns.table.indices("time", value)
    return columns.whole_date(indices[0], named=False) if len(indices) == 1 else columns[indices]


def named_times(columns: Columns, stated: list[int]) -> list[FileColumn]:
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
        if not any(same_times(column, other) for other in kept):
            kept.append(column)
    return kept


def same_times(a: FileColumn, b: FileColumn) -> bool:
    """Whether two columns are one time in two spellings, or in two zones."""
    if a.cells.equals(b.cells):
        return True
    if len(a.numbers) != len(b.numbers) or not len(a.numbers) or not (a.absolute and b.absolute):
        return False
    return any(np.ptp(a.numbers * 1000.0**k - b.numbers) < max(1000.0**k, 1) for k in range(-3, 4))


def unnamed_times(columns: Columns) -> list[FileColumn]:
    def allowed(column: FileColumn) -> bool:
        name = columns.names[column.indices[0]]
        index = column.counts_rows and not name and any(columns.names)
        return column.shape == "date" or not (names.denies_time(name) or index)

    return [column for column in columns.judged() if column.shape and allowed(column)]
