"""A later piece of a log: read as the first was, and added to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events.details import COLUMNS
from entempo_engine.numerics.arrays import Flags
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reading import appending
from entempo_engine.reading.keywords import with_options
from entempo_engine.reading.likeness import check_likeness, stranger_notices
from entempo_engine.reading.log import Log, events_of, is_in_parts, with_parts_joined
from entempo_engine.reading.nodes.two_mode import find_sides
from entempo_engine.reading.options import OF_THE_WHOLE_LOG, USUAL_LIMITS, PieceOptions, ReadLimits
from entempo_engine.reading.precedent import as_read, continued
from entempo_engine.reading.reader import Reading, read_as
from entempo_engine.reading.rows import shown
from entempo_engine.reading.times.midnight import is_one_night
from entempo_engine.reading.times.passes import misplaced
from entempo_engine.reporting.report import Notice

if TYPE_CHECKING:
    import pandas

GAP_NOTICES = {"stray_times", "long_silence"}
_SIDE_NOTICES = {"maybe_two_mode", "became_two_mode", "became_one_mode"}
# These judge a whole log, and a piece is none.
_NOT_OF_A_PIECE = GAP_NOTICES | {
    "looks_undirected",
    "two_kinds_of_node",
    "sessions",
    "maybe_weights",
    "watches",
    "paired_rows",
}


@dataclass(frozen=True, eq=False)
class Growth:
    """How a piece changes a log: the `added` events, and which earlier ones are `kept`, if not all.

    The `report` and the `notices` are those of the whole log, and the `attributes` the piece's.
    """

    added: Log
    kept: Flags | None
    whole: appending.Whole
    report: dict[str, Any]
    notices: tuple[Notice, ...]
    attributes: dict[str, dict[str, str]]


@dataclass(frozen=True)
class SoFar:
    """A log, and how its first file was read. `aligned` gives a piece the log's rounding."""

    logs: Sequence[Log]
    options: Mapping[str, Any]
    report: Mapping[str, Any]
    notices: Sequence[Notice]
    aligned: Callable[[Log], Log] = lambda piece: piece

    @property
    def nodes(self) -> set[str]:
        return {label for log in self.logs for label in log.labels}


def grow(
    so_far: SoFar,
    data: "str | Path | pandas.DataFrame",
    changes: Mapping[str, Any],
    progress: Progress = SILENT,
    limits: ReadLimits = USUAL_LIMITS,
) -> tuple[Growth | None, int, tuple[Notice, ...]]:
    """What a file changes, if anything; how many events it has; and the notices about its rows."""
    piece, notices = _read_piece(so_far, data, changes, progress.part(0.0, 0.9), limits)
    if piece is None:
        return None, 0, notices
    progress.step("Comparing the events", 0.9)
    report, log = continued(so_far.report, piece.report), so_far.aligned(piece.log)
    logs, kept, directed = so_far.logs, None, report["directed"]
    # Where a pair has several events at one time, as on a coarse clock, all details count.
    coarse = not is_in_parts(report) and (report["duplicates"] or piece.report["duplicates"])
    added = appending.new_events(logs, log, directed, COLUMNS if coarse else ("type",))
    in_file = appending.size(with_parts_joined(log, report)[0])
    if appending.size(added) and not changes.get("accept_unlike"):
        check_likeness(logs, log, added, report, len(piece.report["all_columns"]))
        notices += tuple(stranger_notices(so_far.nodes, log))
    if len(wrong := misplaced(log, piece.settled_hours, logs, directed)):
        message = (
            f"This file shows where the clocks went back, and that {len(wrong):,} of the earlier "
            "events were in the wrong pass of the repeated hour. They are put right."
        )
        notices += (Notice("moved_events", message),)
    if not (coarse or is_in_parts(report)) and log.details.duration is not None:
        short, longer = appending.lengthened(logs, log, directed)
        if len(short):
            wrong, added = np.append(wrong, short), appending.joined([added, longer])
            message = f"This file gives {len(short):,} of the earlier events a longer duration."
            notices += (Notice("lengthened_events", message),)
    if len(wrong):
        kept = np.ones(sum(map(appending.size, logs)), bool)
        kept[wrong] = False
    elif not appending.size(added):
        return None, in_file, notices
    sides, said = _sides(so_far, added)
    report |= sides
    whole = appending.whole(logs, added, report)
    if kept is not None:  # an event that moves keeps its pair
        right = appending.whole(appending.selected(logs, kept), added, report)
        whole = replace(right, new_pairs=whole.new_pairs)
    anew = GAP_NOTICES | _SIDE_NOTICES | {notice.code for notice in said}
    of_all = (*whole.gaps, *said, *(n for n in so_far.notices if n.code not in anew))
    report |= whole.bounds | ({"joined_events": whole.events} if is_in_parts(report) else {})
    return Growth(added, kept, whole, report, of_all, piece.attributes), in_file, notices


@with_options(PieceOptions, but=OF_THE_WHOLE_LOG)
def append_events(
    events: Reading,
    data: "str | Path | pandas.DataFrame",
    *,
    progress: Progress = SILENT,
    **changes: Any,
) -> Reading:
    """What `read_events` gave, with the events that a later file adds. Overlaps count once.

    >>> from entempo_engine import read_events
    >>> _ = Path("may.csv").write_text("from,to,day\\nann,bo,1\\nbo,cy,30\\n")
    >>> _ = Path("june.csv").write_text("from,to,day\\nbo,cy,30\\ncy,ann,45\\n")
    >>> append_events(read_events("may.csv"), "june.csv")
    <Events: 3 directed events among 3 nodes, from 1 to 45>
    """
    if not isinstance(events, Reading):
        raise InputError("not_appendable", "Only what `read_events` gives knows how it was read.")
    so_far = SoFar([events.log], events.options, events.report, events.notices)
    given = {name: value for name, value in changes.items() if value is not None}
    growth, _, notices = grow(so_far, data, given, progress)
    if growth is None:
        return events
    logs = so_far.logs if growth.kept is None else appending.selected(so_far.logs, growth.kept)
    log = appending.joined([*logs, growth.added])
    said = tuple({notice.code: notice for notice in growth.notices + notices}.values())
    known = {
        name: events.attributes.get(name, {}) for name in (*events.attributes, *growth.attributes)
    }
    attributes = {name: growth.attributes.get(name, {}) | values for name, values in known.items()}
    how = {"report": growth.report, "log": log, "options": events.options}
    return Reading.of(events_of(log, growth.report), notices=said, attributes=attributes, **how)


def _read_piece(
    so_far: SoFar,
    data: "str | Path | pandas.DataFrame",
    changes: Mapping[str, Any],
    progress: Progress,
    limits: ReadLimits,
) -> tuple[Reading | None, tuple[Notice, ...]]:
    """None for a sound file with no event in it."""
    options, report = so_far.options, so_far.report
    choices = replace(as_read(options, report, so_far.nodes), earlier=so_far.logs, **changes)
    if report.get("sides_from_appends"):
        choices = replace(choices, bipartite=False)
    try:
        piece = read_as(data, choices, progress, limits)
    except InputError as error:
        header = [column["name"] or "" for column in report["all_columns"]]
        quiet = error.details.get("skipped_rows") == 0 or error.details.get("header") == header
        if error.code == "no_events" and quiet:
            return None, (Notice("no_events", error.message),)
        if error.code == "unknown_column" and not changes:
            cause = "A piece is read by the first file's columns, and this one lacks one of them"
            raise InputError(error.code, f"{cause}: {error.message}", **error.details) from error
        raise
    if marks := ({"status", "watch"} & piece.report["columns"].keys()) - report["columns"].keys():
        message = f"The first file was read without {min(marks)}. Upload the whole log with it."
        raise InputError("bad_option", message)
    if (seen := piece.report["time_unit"]) != report["time_unit"]:
        raise InputError(
            "other_time_unit",
            f"This file's times count {seen} since 1970, and the earlier ones "
            f"{report['time_unit'] or 'do not'}. Write them as the first file does.",
        )
    undated = report["time_format"] == "clock" and not report.get("time_origin")
    if undated and {**options, **changes}.get("overnight") is None:
        _check_same_day(piece, report)
    return piece, tuple(notice for notice in piece.notices if notice.code not in _NOT_OF_A_PIECE)


def _sides(so_far: SoFar, added: Log) -> tuple[dict[str, Any], tuple[Notice, ...]]:
    """Unless the first file or an option has settled it, the whole log's ids decide anew."""
    report = so_far.report
    was = bool(report.get("bipartite"))
    settled = so_far.options.get("bipartite") is not None or (
        was and not report.get("sides_from_appends")
    )
    if settled and not was:
        return {}, ()
    labels, source, target = appending.endpoints([*so_far.logs, added])
    names = [(report["columns"][role]["name"] or "").casefold() for role in ("source", "target")]
    sides = find_sides(
        labels, source, target, settled or None, names == ["u", "i"], report["directed"]
    )
    if was and sides.overlap:
        both = shown(labels[np.intersect1d(source, target)[0]])
        if settled:
            raise InputError(
                "not_two_mode",
                f"The dataset is two-mode, but with this file {both!r} would be both a source and "
                "a target. Upload the whole log as a new dataset, and say with bipartite=true or "
                "false what it is.",
            )
        message = f"{both!r} is now both a source and a target, so the log is no longer two-mode."
        return {"bipartite": False}, (Notice("became_one_mode", message),)
    if settled:
        return {}, ()
    if was or (sides.two_mode and not sides.overlap):
        message = (
            "With the appended events it is clear that sources and targets are two kinds of node, "
            "so events now only go from one kind to the other. If they are of one kind, upload the "
            "whole log with bipartite=false."
        )
        return {"bipartite": True, "sides_from_appends": True}, (
            Notice("became_two_mode", message),
        )
    if sides.two_mode:  # keeping the two numberings apart would rename every node
        message = (
            "Sources and targets now seem to number different things, such as users and items, and "
            "equal numbers are wrongly one node. Upload the whole log with bipartite=true."
        )
        return {}, (Notice("two_numberings", message),)
    if doubt := sides.question:
        advice = doubt.message.replace("read the file again", "upload the whole log")
        return {}, (replace(doubt, message=advice),)
    return {}, ()


def _check_same_day(piece: Reading, report: Mapping[str, Any]) -> None:
    if is_one_night(np.append(piece.log.whole, [int(report["start"]), int(report["end"])])):
        raise InputError(
            "not_appendable",
            "With this file the times seem to run past midnight, and no date says so. Upload the "
            "whole log again, or set overnight=false if all of it is one day.",
        )
