"""Datasets have versions, and jobs can follow them. All that is stored so far is of version 1."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column(
        "datasets", sa.Column("version", sa.Integer(), nullable=False, server_default="1")
    )
    op.create_table(
        "versions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("dataset_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("events", sa.BigInteger(), nullable=False),
        sa.Column("reading", sa.JSON()),
        sa.Column("segment_id", sa.Text()),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name="fk_versions_dataset_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["segment_id"], ["blobs.id"], name="fk_versions_segment_id"),
        sa.PrimaryKeyConstraint("id", name="pk_versions"),
        sa.UniqueConstraint("dataset_id", "number", name="uq_versions_dataset_id_number"),
    )
    op.create_index("ix_versions_dataset_id", "versions", ["dataset_id"])
    op.create_index("ix_versions_segment_id", "versions", ["segment_id"])

    for column in (
        sa.Column("dataset_version", sa.Integer()),
        sa.Column("follow", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("followed_version", sa.Integer()),
        sa.Column("rerun_of", sa.Text()),
    ):
        op.add_column("jobs", column)
    op.create_index("ix_jobs_follow", "jobs", ["follow"])
    op.create_index("ix_jobs_rerun_of", "jobs", ["rerun_of"])
    op.execute("UPDATE jobs SET dataset_version = 1 WHERE role = 'job'")
