"""A later piece of a log: read as the first was, and added to it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reading import appending
from entempo_engine.reading.log import events_of
from entempo_engine.reading.options import OF_THE_WHOLE_LOG, ReadLimits
from entempo_engine.reading.precedent import as_read, continued
from entempo_engine.reading.reader import Reading, read_events
from entempo_engine.reading.times.instants import unix_unit
from entempo_engine.reading.times.midnight import is_one_night
from entempo_engine.reporting.report import Notice
from entempo_engine.reporting.status import shows_progress

if TYPE_CHECKING:
    import pandas

GAP_NOTICES = {"stray_times", "long_silence"}
# These judge a whole log, and a piece is none.
_NOT_OF_A_PIECE = GAP_NOTICES | {
    "looks_undirected",
    "two_kinds_of_node",
    "sessions",
    "maybe_weights",
}


def read_piece(
    data: "str | Path | pandas.DataFrame",
    options: Mapping[str, Any],
    report: Mapping[str, Any],
    nodes: Collection[str],
    changes: Mapping[str, Any],
    progress: Progress = SILENT,
    limits: ReadLimits = ReadLimits(),  # noqa: B008
) -> tuple[Reading | None, tuple[Notice, ...]]:
    """With a log's options, report and nodes so far. None for a sound file with no event in it."""
    if fixed := sorted(changes.keys() & set(OF_THE_WHOLE_LOG)):
        raise InputError("bad_option", f"{fixed[0]} is the same for all pieces of a log.")
    try:
        piece = read_events(
            data, replace(as_read(options, report, nodes), **changes), progress, limits
        )
    except InputError as error:
        header = [column["name"] or "" for column in report["all_columns"]]
        quiet = error.details.get("skipped_rows") == 0 or error.details.get("header") == header
        if error.code == "no_events" and quiet:
            return None, (Notice("no_events", error.message),)
        if error.code == "unknown_column" and not changes:
            cause = "A piece is read by the first file's columns, and this one lacks one of them"
            raise InputError(error.code, f"{cause}: {error.message}", **error.details) from error
        raise
    _check_unit(piece, report["time_unit"])
    if report["time_format"] == "clock" and {**options, **changes}.get("overnight") is None:
        _check_same_day(piece, report)
    return piece, tuple(notice for notice in piece.notices if notice.code not in _NOT_OF_A_PIECE)


@shows_progress
def append_events(
    events: Reading,
    data: "str | Path | pandas.DataFrame",
    progress: Progress = SILENT,
    **changes: Any,
) -> Reading:
    """What `read_events` gave, with the events that a later file adds. Overlaps count once.

    >>> _ = Path("may.csv").write_text("from,to,day\\nann,bo,1\\nbo,cy,30\\n")
    >>> _ = Path("june.csv").write_text("from,to,day\\nbo,cy,30\\ncy,ann,45\\n")
    >>> append_events(read_events("may.csv"), "june.csv")
    <Events: 3 directed events among 3 nodes, from 1 to 45>
    """
    if not isinstance(events, Reading):
        raise InputError("not_appendable", "Only what `read_events` gives knows how it was read.")
    piece, notices = read_piece(
        data, events.options, events.report, events.labels, changes, progress
    )
    if piece is None:
        return events
    report = continued(events.report, piece.report)
    if (new := appending.addition([events.log], piece.log, report)) is None:
        return events
    log, report = appending.joined([events.log, new.log]), report | new.bounds
    return Reading.of(events_of(log, report), report, new.gaps + notices, log, events.options)


def _check_same_day(piece: Reading, report: Mapping[str, Any]) -> None:
    if is_one_night(np.append(piece.log.whole, [int(report["start"]), int(report["end"])])):
        raise InputError(
            "not_appendable",
            "With this file the times seem to run past midnight, and no date says so. Upload the "
            "whole log again, or set overnight=false if all of it is one day.",
        )


def _check_unit(piece: Reading, unit: str | None) -> None:
    """Milliseconds among seconds would lie in the year 55,000, and no append can be taken back."""
    seen = piece.report["time_unit"]
    if unit and piece.report["time_format"] == "number":
        seen = unix_unit(piece.log.whole) or unit
    if seen != unit:
        raise InputError(
            "other_time_unit",
            f"This file's times count {seen} since 1970, and the earlier ones {unit or 'do not'}. "
            "Write them as the first file does.",
        )
