"""Jobs record what was asked and whether their data is borrowed. Token resets are recorded."""

import secrets
import time

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_JOBS = sa.table(
    "jobs",
    *map(sa.column, ("id", "parent_id", "status", "step", "lease", "lease_until", "finished_at")),
    sa.column("history", sa.JSON),
)

# Null stays where the dataset is deleted, since nothing says whose it was.
_BORROWED_DATASETS = """
    UPDATE jobs SET borrows_dataset = (
        SELECT datasets.owner_id != coalesce(
            (SELECT fit.owner_id FROM jobs AS fit WHERE fit.id = jobs.fit_id), jobs.owner_id
        )
        FROM datasets WHERE datasets.id = jobs.dataset_id
    )
"""
_BORROWED_FITS = """
    UPDATE jobs SET borrows_fit = true, borrows_dataset = coalesce(borrows_dataset, true)
    WHERE owner_id != (SELECT fit.owner_id FROM jobs AS fit WHERE fit.id = jobs.fit_id)
"""
_NO_LONGER_ADMITTED = """
    role = 'job' AND status IN ('queued', 'running') AND (
        borrows_dataset AND NOT EXISTS (
            SELECT 1 FROM datasets LEFT JOIN dataset_shares ON dataset_shares.dataset_id = id
            WHERE id = jobs.dataset_id
            AND (visibility = 'lab' OR jobs.owner_id IN (datasets.owner_id, user_id))
        )
        OR borrows_fit AND NOT EXISTS (
            SELECT 1 FROM jobs AS fit LEFT JOIN job_shares ON job_id = fit.id
            WHERE fit.id = jobs.fit_id AND (fit.visibility = 'lab' OR user_id = jobs.owner_id)
        )
    )
"""
# A reset left one token, named "replacement", so that is still the user's oldest.
_EARLIER_RESETS = """
    SELECT user_id, created_at FROM tokens WHERE name = 'replacement' AND created_at = (
        SELECT min(own.created_at) FROM tokens AS own WHERE own.user_id = tokens.user_id
    )
"""


def upgrade() -> None:
    op.add_column("jobs", sa.Column("asked", sa.JSON()))
    _mark_borrowed_jobs()
    _cancel_jobs_without_access()
    _record_token_resets()


def _mark_borrowed_jobs() -> None:
    op.add_column("jobs", sa.Column("borrows_dataset", sa.Boolean()))
    op.add_column(
        "jobs", sa.Column("borrows_fit", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.execute(_BORROWED_DATASETS)
    op.execute(_BORROWED_FITS)


def _cancel_jobs_without_access() -> None:
    connection, now = op.get_bind(), time.time()
    entry = {"at": now, "status": "cancelled", "note": "its data is no longer shared with you"}
    ended = {"status": "cancelled", "step": None, "lease": None, "lease_until": None}
    for job in connection.execute(_JOBS.select().where(sa.text(_NO_LONGER_ADMITTED))).all():
        change = _JOBS.update().filter_by(id=job.id)
        connection.execute(change.values(**ended, finished_at=now, history=[*job.history, entry]))
        connection.execute(_JOBS.delete().filter_by(parent_id=job.id))


def _record_token_resets() -> None:
    op.add_column("tokens", sa.Column("issued_by", sa.Text()))
    op.add_column("tokens", sa.Column("revoked_by", sa.Text()))
    resets = op.create_table(
        "token_resets",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("reset_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_token_resets_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_token_resets"),
    )
    op.create_index("ix_token_resets_user_id", "token_resets", ["user_id"])
    earlier = op.get_bind().execute(sa.text(_EARLIER_RESETS)).mappings().all()
    op.bulk_insert(
        resets, [{**row, "id": secrets.token_hex(12), "reset_by": "an admin"} for row in earlier]
    )
