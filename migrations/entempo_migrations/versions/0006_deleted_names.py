"""A job keeps the name of its owner's dataset once that is deleted."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("deleted_dataset", sa.Text))
