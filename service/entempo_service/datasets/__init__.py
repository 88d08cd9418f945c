"""Datasets: storing an upload, queueing its reading, and saying how that went."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import count
from typing import Any

import sqlalchemy as sa

from entempo_engine.errors import InputError
from entempo_service import jobs
from entempo_service.accounts import quotas, sharing
from entempo_service.accounts.access import DATASETS, Row
from entempo_service.database import Database, schema, storage
from entempo_service.database.schema import attributes, datasets, new_id
from entempo_service.datasets import attached, history
from entempo_service.datasets.files import Upload, receive
from entempo_service.errors import Refusal
from entempo_service.jobs.idempotency import KeyedRequest, made_with
from entempo_service.settings import Settings

_IS_READING = schema.jobs.c.role.in_(jobs.READING_ROLES)
_OF_THE_FILE = ("resolved", "sessions")
_NAME_PARTS = re.compile(r"(.+?)(?: \(reading (\d{1,6})\))?((?:\.[A-Za-z]\w{0,6}){0,2})", re.DOTALL)
_LONGEST_STEM = 160


def create(
    database: Database,
    settings: Settings,
    user_id: str,
    upload: Upload,
    options: dict[str, Any],
    key: str | None,
) -> str:
    """Store a file and queue its reading. If the pieces raise, nothing is kept."""
    with database.read() as connection:
        repeated = made_with(connection, datasets, user_id, key) is not None
    with storage.BlobWriter(database) as blob:
        sha256, size = receive(database, settings, user_id, None if repeated else blob, upload)
        attempt = KeyedRequest.of(user_id, key, sha256, upload.name, options)
        with database.write() as connection:
            if earlier := attempt.earlier(connection, datasets):
                return earlier
            if repeated:
                raise storage.Gone
            storage.check_quota(connection, settings, user_id, blob.stored_bytes)
            file = {
                "upload_id": blob.publish(connection),
                "sha256": sha256,
                "bytes": size,
                "name": upload.name,
            }
            return _add(connection, settings, attempt, options, file)


def read_again(
    connection: sa.Connection,
    settings: Settings,
    original: Row,
    name: str | None,
    changes: dict[str, Any],
    key: str | None,
    keep_sharing: bool = False,
) -> str:
    """A new dataset from the same stored file and attributes, with some options changed."""
    request = original.id, name, changes, *(["keep_sharing"] if keep_sharing else [])
    attempt = KeyedRequest.of(original.owner_id, key, *request)
    if earlier := attempt.earlier(connection, datasets):
        return earlier
    if original.version > 1 and history.version(connection, original).sha256 != original.sha256:
        message = (
            "Only this dataset's first file is kept, so reading it again would lose the appended "
            "events. Upload the whole log with the new options, or download the events as CSV and "
            "upload those."
        )
        raise Refusal(409, "dataset_has_grown", message)
    storage.check_quota(connection, settings, original.owner_id)
    file = {column: getattr(original, column) for column in ("upload_id", "sha256", "bytes")}
    options = {k: v for k, v in (original.options | changes).items() if v is not None}
    file["name"] = name or _name_of_rereading(connection, original)
    dataset_id = _add(connection, settings, attempt, options, file)
    added = attributes.select().where(~attributes.c.part.startswith(attached.FOUND_PART))
    for row in connection.execute(added.filter_by(dataset_id=original.id)).all():
        copied = row._asdict() | {"id": new_id(), "dataset_id": dataset_id}
        connection.execute(attributes.insert().values(copied))
    if keep_sharing:
        sharing.copy(connection, DATASETS, original, dataset_id)
    return dataset_id


def _name_of_rereading(connection: sa.Connection, original: Row) -> str:
    """Such as "mail (reading 2).csv". The first reading that worked keeps the plain name."""
    others = sa.select(datasets.c.name).filter_by(upload_id=original.upload_id)
    taken = set(connection.scalars(others.where(datasets.c.status != "failed")))
    if original.name not in taken:
        return str(original.name)
    parts = _NAME_PARTS.fullmatch(original.name)
    assert parts
    stem, extension = parts[1][:_LONGEST_STEM], parts[3]
    numbers = count(int(parts[2] or 1) + 1)
    return next(name for k in numbers if (name := f"{stem} (reading {k}){extension}") not in taken)


def attach_attributes(
    database: Database,
    settings: Settings,
    user_id: str,
    dataset_id: str,
    upload: Upload,
    options: dict[str, Any],
) -> str:
    """Store a file of attributes, and give the id of the work that reads it."""
    with database.read() as connection:
        require_ready(DATASETS.owned(connection, user_id, dataset_id))
    with storage.BlobWriter(database) as blob:
        receive(database, settings, user_id, blob, upload)
        with database.write() as connection:
            DATASETS.owned(connection, user_id, dataset_id)
            storage.check_quota(connection, settings, user_id, blob.stored_bytes)
            quotas.check_queue(connection, settings, user_id, jobs.READING_ROLES)
            upload_id = blob.publish(connection)
            file = {"dataset_id": dataset_id, "upload_id": upload_id}
            return jobs.submit_file(connection, jobs.Role.ATTRIBUTES, options, user_id, **file)


def is_being_read(connection: sa.Connection, dataset_id: str) -> bool:
    work = schema.jobs.c
    unfinished = (work.dataset_id == dataset_id, _IS_READING, work.status.in_(jobs.UNFINISHED))
    return connection.scalar(sa.select(work.id).where(*unfinished).limit(1)) is not None


def require_ready(dataset: Row) -> None:
    if dataset.status == "reading":
        message = "The dataset is still being read. Add ?wait=60 to wait for it."
        raise Refusal(409, "dataset_not_ready", message, retry_after=1)
    if dataset.status == "failed":
        message = "The dataset could not be read; its `error` says why. Read it with other options."
        raise InputError("dataset_failed", message)


def present(connection: sa.Connection, user_id: str, rows: Sequence[Row]) -> list[dict[str, Any]]:
    """Datasets with their attributes, and the state of the latest reading of each sort."""
    ids = [row.id for row in rows]
    listed = defaultdict(list)
    of_these = attributes.select().where(attributes.c.dataset_id.in_(ids))
    for attribute in connection.execute(of_these.order_by(attributes.c.name)):
        field, entry = attached.shown(attribute)
        listed[attribute.dataset_id, field].append(entry)
    work = schema.jobs.c
    sort = (work.dataset_id, work.role)
    newest = sa.select(*sort, sa.func.max(work.created_at)).group_by(*sort).correlate(None)
    newest = newest.where(work.dataset_id.in_(ids), _IS_READING)
    readings = schema.jobs.select().where(sa.tuple_(*sort, work.created_at).in_(newest))
    latest = {(row.dataset_id, row.role): row._asdict() for row in connection.execute(readings)}
    version = schema.versions.c
    grown = sa.select(version.dataset_id, version.created_at).join(datasets)
    grown = grown.where(datasets.c.id.in_(ids), version.number == datasets.c.version)
    grown_at = dict(connection.execute(grown).all())
    shown = DATASETS.present(connection, user_id, rows)
    for dataset in shown:
        events = latest.get((dataset["id"], jobs.Role.EVENTS), {})
        dataset["progress"], dataset["step"] = events.get("progress", 1.0), events.get("step")
        for field in ("attributes", "pair_attributes"):
            dataset[field] = listed[dataset["id"], field]
        file = latest.get((dataset["id"], jobs.Role.ATTRIBUTES))
        dataset["attribute_reading"] = file and file | {"of_pairs": "of_pairs" in file["params"]}
        append = latest.get((dataset["id"], jobs.Role.APPEND))
        dataset["appended"] = append and appended(append)
        dataset["updated_at"] = grown_at.get(dataset["id"], dataset["created_at"])
        dataset["bipartite"] = dataset["reading"] and dataset["reading"].get("bipartite", False)
        if not dataset["mine"]:
            _hide_the_file(dataset)
    return shown


def appended(work: dict[str, Any]) -> dict[str, Any]:
    return work | (work["summary"] or {})


def _hide_the_file(dataset: dict[str, Any]) -> None:
    """Sharing shares the events, but not what else the file holds, such as messages' text."""
    dataset["attribute_reading"] = dataset["appended"] = None
    if reading := dataset["reading"]:
        shared = {key: value for key, value in reading.items() if key not in _OF_THE_FILE}
        dataset["reading"] = shared | {"sample_rows": []}
    if dataset["error"]:
        message = "The file could not be read. Its owner can see why."
        dataset["error"] = dataset["error"] | {"message": message, "details": {}}


def _add(
    connection: sa.Connection,
    settings: Settings,
    attempt: KeyedRequest,
    options: dict[str, Any],
    file: dict[str, Any],
) -> str:
    quotas.check_queue(connection, settings, attempt.owner_id, jobs.READING_ROLES)
    dataset_id = new_id()
    row = {"id": dataset_id, "options": options, **file, **asdict(attempt)}
    connection.execute(datasets.insert().values(row))
    jobs.submit_reading(connection, dataset_id)
    return dataset_id
