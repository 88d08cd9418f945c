"""One attempt at a job, with what every kind of work needs from the worker."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

from entempo_engine.progress import Progress
from entempo_service import jobs
from entempo_service.database import Database, DatabaseUnavailable, storage
from entempo_service.settings import Settings

T = TypeVar("T")

_PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Attempt:
    settings: Settings
    database: Database
    job: jobs.Job
    progress: Progress

    def patiently(self, action: Callable[[], T]) -> T:
        """Repeat while the database is away, so that its restart wastes no finished work."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return action()
            except DatabaseUnavailable:
                if time.monotonic() > deadline:
                    raise
            self.progress.check()
            time.sleep(0.5)

    def rows(self, query: sa.Select[Any]) -> list[sa.Row[Any]]:
        def fetch() -> list[sa.Row[Any]]:
            with self.database.read() as connection:
                return list(connection.execute(query))

        return self.patiently(fetch)

    def row(self, table: sa.Table, row_id: str | None) -> sa.Row[Any]:
        """A row that this job needs. Whoever deletes one also ends the job."""
        if not (found := self.rows(table.select().filter_by(id=row_id))):
            raise storage.Gone
        return found[0]

    def load(self, blob_id: str, part: str) -> bytes:
        return self.patiently(lambda: storage.read(self.database, blob_id, part))

    def store(
        self,
        fill: Callable[[storage.BlobWriter], None],
        finish: Callable[[sa.Connection, str], None],
    ) -> None:
        """Write a blob, then end the job with its id in the transaction that publishes it."""

        def write() -> None:
            with storage.BlobWriter(self.database) as blob:
                fill(blob)
                with self.database.write() as connection:
                    finish(connection, blob.publish(connection))
                    # Afterwards, so that what the blob replaces no longer counts.
                    storage.check_quota(connection, self.settings, self.job.owner_id)

        self.patiently(write)


def to_json(value: Any) -> bytes:
    """NaN and infinities become null."""
    return msgspec.json.encode(value, enc_hook=_builtin)


def _builtin(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def plain(value: Any) -> Any:
    """As a JSON column takes it: no numpy types, dataclasses or NaN."""
    return msgspec.json.decode(to_json(value))
