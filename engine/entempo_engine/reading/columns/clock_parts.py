"""A time of day that stands in columns of its own, as hour, minute and second, beside a date."""

from itertools import takewhile

from entempo_engine.reading import names
from entempo_engine.reading.columns.evidence import Columns, FileColumn
from entempo_engine.reading.options import choice, undecided
from entempo_engine.reading.times.dates import parse_by_pattern

_PARTS = {"%H": {"hour", "hr", "hh"}, "%M": {"minute", "min"}, "%S": {"second", "sec"}}
_DAYS = ("%Y-%m-%d", "%Y %m %d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y")
_TRIED_ROWS = 1000


def ask_about_clock_parts(columns: Columns, times: list[FileColumn]) -> None:
    """An `hour` may also be how long something took, so the user has to say."""
    day = next((column for column in times if column.days_only), None)
    if day is None or any(column.absolute and not column.days_only for column in times):
        return
    named = {
        code: k
        for code, spellings in _PARTS.items()
        for k, name in enumerate(columns.names)
        if "".join(names.words(name)) in spellings
    }
    codes = list(takewhile(named.__contains__, _PARTS))
    whole, table = columns[(*day.indices, *map(named.__getitem__, codes))], columns.table
    ways = [
        choice(f"times as {pattern}", time=table.option_for(whole.indices), time_format=pattern)
        for pattern in (" ".join([date, *codes]) for date in _DAYS if codes)
        if parse_by_pattern(whole.cells[:_TRIED_ROWS], pattern).instants.readable.mean() > 0.9
    ]
    if ways:
        question = f"The column {columns.names[named['%H']]} may hold each date's time of day."
        alone = choice("the dates alone", time=table.option_for(day.indices))
        raise undecided("ambiguous_columns", question, [*ways, alone])
