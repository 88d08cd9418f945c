"""Adding a file's events to a dataset. One transaction makes the version and ends the work.

The queue starts one reading of a dataset at a time, so nothing else changes it meanwhile.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import sqlalchemy as sa

from entempo_engine import reading
from entempo_engine.reading import appending
from entempo_engine.reading.options import too_large
from entempo_engine.reading.precedent import as_read, continued
from entempo_service import jobs
from entempo_service.database.schema import datasets
from entempo_service.datasets import versions
from entempo_worker import readings
from entempo_worker.attempt import Attempt, plain

_GAP_NOTICES = {"stray_times", "long_silence"}
# These judge a whole log, and a piece is none.
_NOT_OF_A_PIECE = _GAP_NOTICES | {
    "looks_undirected",
    "two_kinds_of_node",
    "sessions",
    "maybe_weights",
}


def append_events(attempt: Attempt) -> None:
    job, progress = attempt.job, attempt.progress
    dataset = attempt.row(datasets, job.dataset_id)
    progress.step("fetching the dataset")
    stored = attempt.patiently(partial(versions.Stored.of, attempt.database, dataset))
    report = {"directed": dataset.directed} | dataset.reading
    piece = _read(attempt, dataset, report, stored)
    progress.step("comparing the events", 0.8)
    report, log = continued(report, piece.report), piece.log
    if stored.rounded is not None:
        log = appending.aligned(log, stored.rounded, stored.logs[0])
    new = appending.addition(stored.logs, log, report)
    added = appending.size(new.log) if new else 0
    summary = {
        "added": added,
        "already_present": len(piece) - added,
        "version": dataset.version + bool(added),
        "notices": plain([n for n in piece.notices if n.code not in _NOT_OF_A_PIECE]),
    }
    if new is None:
        attempt.patiently(partial(_end_unchanged, attempt, summary))
        return
    if dataset.events + added > attempt.settings.max_events:
        raise too_large("With this file, the dataset", attempt.settings.max_events, "events")
    progress.step("storing the events", 0.9)
    segment, merged = stored.merged_with(new.log)
    coverage = readings.attribute_coverage(attempt, new.nodes)
    changes = {
        "events": dataset.events + added,
        "nodes": len(new.nodes),
        "pairs": dataset.pairs + new.new_pairs,
        "span": new.span,
        "reading": plain(report | {"start": new.start, "end": new.end}),
        "notices": plain(new.gaps) + [n for n in dataset.notices if n["code"] not in _GAP_NOTICES],
    }

    def finish(connection: sa.Connection, blob_id: str) -> None:
        jobs.succeed(connection, job.lease, summary=summary)
        versions.add(connection, dataset, job.params["sha256"], blob_id, merged, changes)
        readings.update_coverage(connection, coverage)

    attempt.store(lambda blob: versions.write_log(blob, segment), finish)


def _read(
    attempt: Attempt, dataset: sa.Row, report: dict[str, Any], stored: versions.Stored
) -> reading.Reading:
    nodes = {label for log in stored.logs for label in log.labels}
    options = replace(as_read(dataset.options, report, nodes), **attempt.job.params["options"])
    with readings.as_file(attempt, attempt.job.upload_id) as path:
        progress = attempt.progress.part(0.1, 0.8)
        return reading.read_events(path, options, progress, readings.limits(attempt))


def _end_unchanged(attempt: Attempt, summary: dict[str, Any]) -> None:
    with attempt.database.write() as connection:
        jobs.succeed(connection, attempt.job.lease, summary=summary)
