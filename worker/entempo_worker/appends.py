"""Adding a file's events to a dataset. One transaction makes the version and ends the work.

The queue starts one reading of a dataset at a time, so nothing else changes it meanwhile.
"""

from functools import partial
from typing import Any

import sqlalchemy as sa

from entempo_engine.reading import appending
from entempo_engine.reading.options import too_large
from entempo_engine.reading.pieces import GAP_NOTICES, read_piece
from entempo_engine.reading.precedent import continued
from entempo_service import jobs
from entempo_service.database.schema import datasets
from entempo_service.datasets import versions
from entempo_worker import readings
from entempo_worker.attempt import Attempt, plain


def append_events(attempt: Attempt) -> None:
    job, progress = attempt.job, attempt.progress
    dataset = attempt.row(datasets, job.dataset_id)
    progress.step("fetching the dataset")
    stored = attempt.patiently(partial(versions.Stored.of, attempt.database, dataset))
    report = {"directed": dataset.directed} | dataset.reading
    nodes = {label for log in stored.logs for label in log.labels}
    with readings.as_file(attempt, job.upload_id) as path:
        as_before = dataset.options, report, nodes, job.params["options"]
        piece, notices = read_piece(
            path, *as_before, progress.part(0.1, 0.8), readings.limits(attempt)
        )
    new = None
    if piece is not None:
        progress.step("comparing the events", 0.8)
        report = continued(report, piece.report)
        new = appending.addition(stored.logs, stored.aligned(piece.log), report)
    added = appending.size(new.log) if new else 0
    summary = {
        "added": added,
        "already_present": len(piece or ()) - added,
        "version": dataset.version + bool(added),
        "notices": plain(notices),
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
        "reading": plain(report | new.bounds),
        "notices": plain(new.gaps) + [n for n in dataset.notices if n["code"] not in GAP_NOTICES],
    }

    def finish(connection: sa.Connection, blob_id: str) -> None:
        jobs.succeed(connection, job.lease, summary=summary)
        versions.add(connection, dataset, job.params["sha256"], blob_id, merged, changes)
        readings.update_coverage(connection, coverage)

    attempt.store(lambda blob: versions.write_log(blob, segment), finish)


def _end_unchanged(attempt: Attempt, summary: dict[str, Any]) -> None:
    with attempt.database.write() as connection:
        jobs.succeed(connection, attempt.job.lease, summary=summary)
