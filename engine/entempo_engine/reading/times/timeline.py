"""What only the whole column shows: past midnights, repeated hours, and clocks that restart."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from entempo_engine.errors import InputError
from entempo_engine.events.clock import SECONDS_PER_UNIT
from entempo_engine.events.zones import zone_named
from entempo_engine.numerics.arrays import Counts
from entempo_engine.reading.columns.meanings import MAX_SESSIONS, Session
from entempo_engine.reading.log import Log
from entempo_engine.reading.names import unit_in
from entempo_engine.reading.nodes.endpoints import Endpoints
from entempo_engine.reading.options import Decisions, choice, too_large, undecided
from entempo_engine.reading.row_filter import RowFilter
from entempo_engine.reading.scan import Scan
from entempo_engine.reading.times.dates import DAY
from entempo_engine.reading.times.formats import TimeReader
from entempo_engine.reading.times.instants import Times, unix_unit
from entempo_engine.reading.times.midnight import days_to_add
from entempo_engine.reading.times.passes import in_second_pass
from entempo_engine.reading.times.sessions import Sessions
from entempo_engine.reading.times.watches import watches
from entempo_engine.reading.times.zones import RepeatedHour, Unplaced, to_utc
from entempo_engine.reporting.report import Notice

_MOST_UNWATCHED = 0.2  # of the rows


@dataclass
class Timeline:
    """Each row's time on one clock, and what it took."""

    times: Times
    overnight: bool = False
    way: int | None = None  # the `ordering` of the rows, where they have a zone
    settled: list[RepeatedHour] = field(default_factory=list)
    guessed: int = 0  # times of a repeated hour
    guessed_second: int = 0
    sessions: list[dict[str, Any]] = field(default_factory=list)
    unit: str | None = None  # of the numbers as written, where an option or the header states it

    def notices(self, columns: dict[str, Any]) -> Iterator[Notice]:
        if self.overnight:
            yield Notice(
                "past_midnight",
                "The times run past midnight, and those after it count as the next day's. Set "
                "overnight=false to take them as written.",
            )
        if self.guessed:
            passes = {0: "the first", self.guessed: "the second"}
            yield Notice(
                "repeated_hour",
                f"{self.guessed:,} of the times are in an hour that the clocks repeated, and the "
                "order of the rows does not show in which pass. They count as "
                f"{passes.get(self.guessed_second, 'the dataset has them')}; repeated_hour=first "
                "or second settles it.",
            )
        if "watch" in columns:
            strays = sum(not any(session["marked"]) for session in self.sessions)
            yield Notice(
                "watches",
                f"The marks under {columns['watch']['option']} give the observation periods, and "
                "the time between them does not count. "
                + f"Rows at {strays:,} times outside them are kept too. " * bool(strays)
                + "Set watch=none to read one unbroken record.",
            )
        elif len(self.sessions) > 1:
            moved = any(session["shift"] for session in self.sessions)
            how = "Their clocks overlap, so they are put one after another. " if moved else ""
            yield Notice(
                "sessions",
                f"The sessions under {columns['session']['option']} are observation periods: the "
                f"time between them does not count. {how}Set session=none to read one unbroken "
                "record.",
            )


def timeline_of(
    found: Scan, row_filter: RowFilter, ends: Endpoints, choices: Decisions
) -> Timeline:
    reader, session = row_filter.times, row_filter.meanings.get("session")
    line, codes = Timeline(found.times), found.values.get("session")
    wall = found.times.whole
    if reader.format == "clock" or (reader.gives_dates and len(row_filter.roles.time) > 1):
        together = np.ones(len(wall) - 1, bool) if codes is None else np.diff(codes) == 0
        by_node = any(map(_in_runs, (found.source, found.target)))
        days = days_to_add(wall, together, reader.gives_dates, by_node, choices.overnight)
        if days is not None:
            wall, line.overnight = wall + DAY * days, True
    shared = reader.gives_dates or (reader.format == "number" and bool(unix_unit(wall)))
    stated = choices.time_unit if choices.time_unit != "none" else None
    line.unit = (
        (stated or unit_in(found.table.name(row_filter.roles.time[0])))
        if reader.format == "number"
        else "seconds"
    )
    if choices.time_origin:
        found = replace(
            found, times=_dated(replace(found.times, whole=wall), reader, line.unit, choices)
        )
        wall = found.times.whole
    if reader.zone and found.times.zoned is not None:
        zone = zone_named(reader.zone)
        wall, line.way, line.settled, unplaced = to_utc(wall, found.times.zoned, zone, choices.way)
        for some in unplaced:
            later = _second_pass(some, replace(found.times, whole=wall), line.way, ends, choices)
            wall[later] += some.hour.length
            if choices.repeated_hour is None and (choices.earlier or not some.run_out):
                line.guessed += len(some.rows)
                line.guessed_second += len(later)
    line.times = replace(found.times, whole=wall)
    if isinstance(session, Session) and codes is not None and len(session.numbers) <= MAX_SESSIONS:
        sessions = Sessions(list(session.numbers), codes, line.times, shared)
        # A recording's clock starts near 0:00, and a watch in the field does not.
        times_of_day = reader.format == "clock" and wall.min() >= 3600
        column = found.table.option_for(session.column.indices)
        if choices.session or sessions.are_periods(column, times_of_day):
            line.sessions, shifts = sessions.laid_out(choices.sessions, times_of_day)
            line.times = replace(line.times, whole=wall + shifts)
    elif (marks := found.values.get("watch")) is not None:
        line.sessions, outside = watches(marks, line.times, choices.sessions)
        if outside > _MOST_UNWATCHED and not choices.watch:
            column = found.table.option_for(row_filter.roles.columns["watch"])
            ways = [
                choice("observation periods", watch=column),
                choice("one unbroken record", watch="none"),
            ]
            question = (
                f"The column {column} may mark watches, but {outside:.0%} of rows are in none."
            )
            raise undecided("ambiguous_watch", question, ways)
        if len(line.sessions) > MAX_SESSIONS:
            raise too_large("The file", MAX_SESSIONS, "sessions")
    return line


def _dated(times: Times, reader: TimeReader, unit: str | None, choices: Decisions) -> Times:
    """Numbers count the time that has passed since the origin, and a clock shows the wall's."""
    dates = TimeReader("date", zone=reader.zone)
    origin, scale = (
        dates.read(pa.array([str(choices.time_origin)])),
        SECONDS_PER_UNIT[unit or "seconds"],
    )
    if (
        reader.gives_dates
        or not origin.readable[0]
        or np.abs(times.floats()).max() * float(scale) > 3e10
    ):
        raise InputError(
            "bad_option",
            "time_origin is a date such as 2024-05-31T08:00, for times that have no dates and lie "
            "within 900 years of it. Check it, and time_unit.",
        )
    if not reader.zone or origin.zoned is None:
        return times.after(origin, scale)
    on_the_wall = (reader.format == "clock" or unit == "days") and not origin.zoned[0]
    if not on_the_wall:
        origin = replace(
            origin, whole=to_utc(origin.whole, origin.zoned, zone_named(reader.zone))[0]
        )
    return replace(times.after(origin, scale), zoned=np.full(len(times.whole), not on_the_wall))


def _second_pass(
    some: Unplaced, times: Times, way: int, ends: Endpoints, choices: Decisions
) -> Counts:
    """Which of these rows are in it."""
    if choices.repeated_hour:
        return some.rows if choices.repeated_hour == "second" else some.rows[:0]
    row = np.arange(len(times.whole)) if ends.rows is None else ends.rows
    events = np.flatnonzero(np.isin(row, some.rows))
    if not len(events) or not any(log.whole.min() < some.hour.end for log in choices.earlier):
        return some.rows if some.run_out else some.rows[:0]
    piece = Log(ends.labels, ends.source, ends.target, times.whole[row], times.fraction[row])
    later = in_second_pass(piece, events, some.hour, choices.earlier, bool(choices.directed), way)
    return some.rows if later.all() else np.unique(row[events[later]])


def _in_runs(nodes: np.ndarray) -> bool:
    """Whether the rows are sorted by these nodes, of which there are several with several rows."""
    runs = int(np.count_nonzero(np.diff(nodes))) + 1
    return 1 < runs <= len(nodes) / 3 and runs == len(np.unique(nodes))
