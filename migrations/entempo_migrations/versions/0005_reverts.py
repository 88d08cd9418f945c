"""Versions can leave events out, jobs know their attributes, and unshared datasets stay closed."""

import hashlib
import json
import time

import pyarrow as pa
import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_JOBS = sa.table(
    "jobs",
    *map(sa.column, ("id", "role", "owner_id", "fit_id", "parent_id", "status", "step")),
    *map(sa.column, ("lease", "lease_until", "finished_at")),
    *(sa.column(name, sa.JSON) for name in ("history", "attribute_sha256")),
)
_CHUNKS = "SELECT size, data FROM chunks WHERE blob_id = :blob AND part = :part ORDER BY start"
_RESULTS = """
    SELECT id, result_id FROM jobs WHERE role = 'job' AND result_id IS NOT NULL AND fit_id IS NULL
"""
# Nothing recorded who once read a dataset. A job that a user made from it proves that they did.
_LEFT_OPEN = """
    SELECT DISTINCT own.id, own.visibility, own.owner_id, theirs.owner_id AS reader
    FROM datasets
    JOIN jobs AS own ON own.dataset_id = datasets.id AND own.owner_id = datasets.owner_id
    JOIN jobs AS theirs ON theirs.dataset_id = datasets.id AND theirs.owner_id != datasets.owner_id
    WHERE datasets.visibility != 'lab' AND own.role = 'job' AND theirs.role = 'job'
    AND theirs.borrows_dataset AND NOT theirs.borrows_fit
    AND NOT EXISTS (
        SELECT 1 FROM dataset_shares WHERE dataset_id = datasets.id AND user_id = theirs.owner_id
    )
"""
_NAME_THE_LAB = """
    INSERT INTO job_shares (job_id, user_id) SELECT :id, id FROM users WHERE id != :owner_id
    AND id NOT IN (SELECT user_id FROM job_shares WHERE job_id = :id)
"""


def upgrade() -> None:
    op.drop_column("versions", "reading")
    for name in ("ranges", "undo"):
        op.add_column("versions", sa.Column(name, sa.JSON()))
    op.add_column("versions", sa.Column("reverted_to", sa.Integer()))
    op.add_column("attributes", sa.Column("sha256", sa.Text()))
    op.add_column("jobs", sa.Column("attribute_sha256", sa.JSON()))
    for name in ("keep", "pinned"):
        op.add_column(
            "jobs", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    _record_attributes(op.get_bind())
    _close_unshared_datasets(op.get_bind())


def _record_attributes(connection: sa.Connection) -> None:
    def read(blob: str, part: str) -> bytes:
        chunks = connection.execute(sa.text(_CHUNKS), {"blob": blob, "part": part})
        return b"".join(pa.decompress(data, size, "zstd", asbytes=True) for size, data in chunks)

    for row in connection.execute(sa.text("SELECT id, values_id, part FROM attributes")).all():
        values = {"id": row.id, "sha256": hashlib.sha256(read(row.values_id, row.part)).hexdigest()}
        connection.execute(sa.text("UPDATE attributes SET sha256 = :sha256 WHERE id = :id"), values)
    for job in connection.execute(sa.text(_RESULTS)).all():
        overview = json.loads(read(job.result_id, "overview"))
        if used := overview["provenance"].get("attribute_sha256"):
            connection.execute(_JOBS.update().filter_by(id=job.id).values(attribute_sha256=used))


def _close_unshared_datasets(connection: sa.Connection) -> None:
    left_open = connection.execute(sa.text(_LEFT_OPEN)).all()
    for job_id, owner_id in {(j.id, j.owner_id) for j in left_open if j.visibility == "lab"}:
        connection.execute(sa.text(_NAME_THE_LAB), {"id": job_id, "owner_id": owner_id})
        private = sa.text("UPDATE jobs SET visibility = 'private' WHERE id = :id")
        connection.execute(private, {"id": job_id})
    for job in left_open:
        unshare = sa.text("DELETE FROM job_shares WHERE job_id = :id AND user_id = :reader")
        connection.execute(unshare, {"id": job.id, "reader": job.reader})
        _cancel_jobs_on(connection, job.id, job.reader)


def _cancel_jobs_on(connection: sa.Connection, fit_id: str, owner_id: str) -> None:
    now = time.time()
    entry = {"at": now, "status": "cancelled", "note": "its data is no longer shared with you"}
    ended = {"status": "cancelled", "step": None, "lease": None, "lease_until": None}
    on_it = _JOBS.select().filter_by(role="job", fit_id=fit_id, owner_id=owner_id)
    for job in connection.execute(on_it.where(_JOBS.c.status.in_(("queued", "running")))).all():
        change = _JOBS.update().filter_by(id=job.id)
        connection.execute(change.values(**ended, finished_at=now, history=[*job.history, entry]))
        connection.execute(_JOBS.delete().filter_by(parent_id=job.id))
