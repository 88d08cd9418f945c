"""Who may see and change a dataset or a job. Admins see no more of them than anyone else."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from entempo_service import accounts
from entempo_service.database import schema
from entempo_service.database.schema import users
from entempo_service.errors import Refusal, not_found
from entempo_service.jobs import SUBMITTED

Row = sa.Row[Any]


@dataclass(frozen=True, eq=False)
class Shareable:
    """Rows that have an owner, a visibility, and users with whom they are shared."""

    noun: str
    table: sa.Table
    shared_id: sa.Column[str]
    listed: sa.ColumnElement[bool]

    def visible_to(self, user_id: Any) -> sa.Select[Any]:
        """The rows that a user may read, each with its `owner`'s name."""
        row, shares = self.table.c, self.shared_id.table
        named = sa.exists().where(self.shared_id == row.id, shares.c.user_id == user_id)
        allowed = (row.owner_id == user_id) | (row.visibility == "lab") | named
        rows = sa.select(self.table, users.c.name.label("owner")).join_from(self.table, users)
        return rows.where(self.listed, allowed)

    def find(self, connection: sa.Connection, user_id: str, row_id: str) -> Row | None:
        return connection.execute(self._one, {"user": user_id, "id": row_id}).first()

    def readable(self, connection: sa.Connection, user_id: str, row_id: str) -> Row:
        if (row := self.find(connection, user_id, row_id)) is None:
            raise not_found(self.noun)
        return row

    def owned(self, connection: sa.Connection, user_id: str, row_id: str) -> Row:
        row = self.readable(connection, user_id, row_id)
        if row.owner_id != user_id:
            message = f"Only the {self.noun}'s owner may do this. Ask {row.owner}."
            raise Refusal(403, "not_owner", message)
        return row

    def change(self, connection: sa.Connection, row: Row, changes: dict[str, Any]) -> None:
        """Set `name`, `visibility` or `shared_with`. Private with no names ends all shares."""
        columns = {key: value for key, value in changes.items() if key != "shared_with"}
        if columns:
            connection.execute(self.table.update().filter_by(id=row.id).values(columns))
        if "shared_with" in changes or changes.get("visibility") == "private":
            self._share(connection, row, changes.get("shared_with", ()))

    def present(
        self, connection: sa.Connection, user_id: str, rows: Sequence[Row]
    ) -> list[dict[str, Any]]:
        """The rows with `mine` and `shared_with`, which only the owner learns."""
        names = defaultdict(list)
        own = [row.id for row in rows if row.owner_id == user_id]
        for row_id, name in connection.execute(self._shares, {"ids": own}):
            names[row_id].append(name)
        return [
            {**row._asdict(), "mine": row.owner_id == user_id, "shared_with": sorted(names[row.id])}
            for row in rows
        ]

    def _share(self, connection: sa.Connection, row: Row, names: Sequence[str]) -> None:
        shares: Any = self.shared_id.table
        chosen = {accounts.find_user(connection, name) for name in set(names)} - {row.owner_id}
        connection.execute(shares.delete().where(self.shared_id == row.id))
        for user_id in chosen:
            share = {self.shared_id.name: row.id, "user_id": user_id}
            connection.execute(shares.insert().values(share))

    # Built once: on a status read, building a statement would cost more than running it.
    @cached_property
    def _one(self) -> sa.Select[Any]:
        return self.visible_to(sa.bindparam("user")).where(self.table.c.id == sa.bindparam("id"))

    @cached_property
    def _shares(self) -> Any:
        names = sa.select(self.shared_id, users.c.name).join_from(self.shared_id.table, users)
        return names.where(self.shared_id.in_(sa.bindparam("ids", expanding=True)))


DATASETS = Shareable("dataset", schema.datasets, schema.dataset_shares.c.dataset_id, sa.true())
JOBS = Shareable("job", schema.jobs, schema.job_shares.c.job_id, SUBMITTED)
