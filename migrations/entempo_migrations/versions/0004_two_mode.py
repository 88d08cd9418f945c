"""A directed dataset whose two sides were kept apart is two-mode, which its reading now says."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_DATASETS = sa.table(
    "datasets",
    sa.column("id"),
    sa.column("directed", sa.Boolean),
    *(sa.column(name, sa.JSON) for name in ("options", "reading", "notices")),
)


def upgrade() -> None:
    for row in op.get_bind().execute(_DATASETS.select().where(_DATASETS.c.directed)).all():
        codes = {notice["code"] for notice in row.notices}
        if row.options.get("bipartite") or "two_kinds_of_node" in codes:
            reading = row.reading | {"bipartite": True}
            op.execute(_DATASETS.update().where(_DATASETS.c.id == row.id).values(reading=reading))
