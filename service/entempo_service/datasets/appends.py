"""Asking a worker for a dataset's next version: with more events, or like an earlier one."""

from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from entempo_service import jobs
from entempo_service.accounts import quotas
from entempo_service.accounts.access import DATASETS, Row
from entempo_service.database import NOW, Database, schema, storage
from entempo_service.datasets import history, require_ready
from entempo_service.datasets.files import Upload, receive
from entempo_service.errors import not_found
from entempo_service.jobs.idempotency import KeyedRequest, made_with
from entempo_service.settings import Settings

_KEPT_SECONDS = 3600
_APPENDS = schema.jobs.c.role == jobs.Role.APPEND


def submit(
    database: Database,
    settings: Settings,
    user_id: str,
    dataset_id: str,
    upload: Upload,
    options: dict[str, Any],
    key: str | None,
) -> str:
    """The id of the work that reads it, or of that which this key made before."""
    with database.read() as connection:
        require_ready(DATASETS.owned(connection, user_id, dataset_id))
        repeated = made_with(connection, schema.jobs, user_id, key) is not None
    with storage.BlobWriter(database) as blob:
        sha256, _ = receive(database, settings, user_id, None if repeated else blob, upload)
        attempt = KeyedRequest.of(user_id, key, dataset_id, sha256, options)
        with database.write() as connection:
            DATASETS.owned(connection, user_id, dataset_id)
            if earlier := attempt.earlier(connection, schema.jobs):
                return earlier
            if repeated:
                raise storage.Gone
            storage.check_quota(connection, settings, user_id, blob.stored_bytes)
            params = {"sha256": sha256, "options": options}
            file = blob.publish(connection)
            return _queue(connection, settings, attempt, dataset_id, params, upload_id=file)


def revert(
    connection: sa.Connection, settings: Settings, dataset: Row, number: int, key: str | None
) -> str:
    """Like `submit`. It stores no event, so it needs no room."""
    require_ready(dataset)
    attempt = KeyedRequest.of(dataset.owner_id, key, dataset.id, number)
    if earlier := attempt.earlier(connection, schema.jobs):
        return earlier
    history.version(connection, dataset, number)
    return _queue(connection, settings, attempt, dataset.id, {"version": number})


def _queue(
    connection: sa.Connection,
    settings: Settings,
    attempt: KeyedRequest,
    dataset_id: str,
    params: dict[str, Any],
    **columns: Any,
) -> str:
    quotas.check_queue(connection, settings, attempt.owner_id, jobs.READING_ROLES)
    old = schema.jobs.delete().where(_APPENDS, schema.jobs.c.finished_at < NOW - _KEPT_SECONDS)
    connection.execute(old.filter_by(dataset_id=dataset_id))
    columns |= {"dataset_id": dataset_id, **asdict(attempt)}
    return jobs.submit_file(connection, jobs.Role.APPEND, params, **columns)


def find(connection: sa.Connection, dataset: Row, append_id: str) -> Row:
    query = schema.jobs.select().where(_APPENDS).filter_by(id=append_id, dataset_id=dataset.id)
    if (work := connection.execute(query).first()) is None:
        raise not_found("append")
    return work
