"""Who may see and change a dataset or a job. Admins see no more of them than anyone else.

Sharing a job reaches only those whom its sources admit: the dataset and the fit that it was made
from, where those are someone else's. Its owner always reads it. A rerun has the sharing of the job
that it repeats.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from entempo_service.database import schema
from entempo_service.database.schema import users
from entempo_service.errors import Refusal, not_found
from entempo_service.jobs import NEEDS_DATASET, SUBMITTED, UNFINISHED

Row = sa.Row[Any]
_JOB = schema.jobs.c
SHARED_JOB = (_JOB.visibility == "lab") | sa.exists().where(schema.job_shares.c.job_id == _JOB.id)


@dataclass(frozen=True, eq=False)
class Shareable:
    """Rows that have an owner, a visibility, and users with whom they are shared."""

    noun: str
    table: sa.Table
    shared_id: sa.Column[str]
    listed: sa.ColumnElement[bool]
    used_by: sa.Column[str]  # the jobs' link to such a row
    needed: sa.ColumnElement[bool]  # which of those jobs cannot go on without it

    def visible_to(self, user_id: Any) -> sa.Select[Any]:
        """The rows that a user may read, with their `owner`'s name, and whether `withdrawn`."""
        row, admitted = self.table.c, self.sources_admit(user_id)
        allowed = (row.owner_id == user_id) | (self._shared_with(user_id) & admitted)
        more = (users.c.name.label("owner"), (~admitted).label("withdrawn"))
        return sa.select(self.table, *more).join_from(self.table, users).where(self.listed, allowed)

    def opened_to(self, user_id: Any, row_id: Any) -> sa.ColumnElement[bool]:
        """Whether such a row exists, and is the user's or shared with them."""
        source = self.table.alias()
        allowed = (source.c.owner_id == user_id) | self._shared(source.c, user_id)
        return sa.exists().where(source.c.id == row_id, allowed).correlate_except(source)

    def sources_admit(self, user_id: Any) -> sa.ColumnElement[bool]:
        return sa.true()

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

    def present(
        self, connection: sa.Connection, user_id: str, rows: Sequence[Row]
    ) -> list[dict[str, Any]]:
        """The rows with `mine`, and for the owner alone, who reads them and what builds on them."""
        names = defaultdict(list)
        own = [row.id for row in rows if row.owner_id == user_id]
        for row_id, name in connection.execute(self._shares, {"ids": own}):
            names[row_id].append(name)
        needing = dict(connection.execute(self._needing, {"ids": own}).all())
        open_jobs = dict(connection.execute(self._shared_jobs, {"ids": own, "user": user_id}).all())
        return [
            row._asdict()
            | {"mine": row.owner_id == user_id, "shared_with": sorted(names[row.id])}
            | {"needed_by": needing.get(row.id, 0), "shared_jobs": open_jobs.get(row.id, 0)}
            for row in rows
        ]

    def _shared_with(self, user_id: Any) -> sa.ColumnElement[bool]:
        return self._shared(self.table.c, user_id)

    def _shared(self, row: Any, user_id: Any) -> sa.ColumnElement[bool]:
        shares = self.shared_id.table
        named = sa.exists().where(self.shared_id == row.id, shares.c.user_id == user_id)
        return (row.visibility == "lab") | named.correlate_except(shares)

    # Built once: on a status read, building a statement would cost more than running it.
    @cached_property
    def _one(self) -> sa.Select[Any]:
        return self.visible_to(sa.bindparam("user")).where(self.table.c.id == sa.bindparam("id"))

    @cached_property
    def _shares(self) -> Any:
        names = sa.select(self.shared_id, users.c.name).join_from(self.shared_id.table, users)
        return names.where(self.shared_id.in_(sa.bindparam("ids", expanding=True)))

    @cached_property
    def _needing(self) -> Any:
        on_these = self.used_by.in_(sa.bindparam("ids", expanding=True))
        unfinished = (SUBMITTED, _JOB.status.in_(UNFINISHED), self.needed, on_these)
        return sa.select(self.used_by, sa.func.count()).where(*unfinished).group_by(self.used_by)

    @cached_property
    def _shared_jobs(self) -> Any:
        on_these = self.used_by.in_(sa.bindparam("ids", expanding=True))
        own = (SUBMITTED, SHARED_JOB, _JOB.owner_id == sa.bindparam("user"), on_these)
        return sa.select(self.used_by, sa.func.count()).where(*own).group_by(self.used_by)


class _Jobs(Shareable):
    def sources_admit(self, user_id: Any) -> sa.ColumnElement[bool]:
        by_dataset = (
            _JOB.borrows_dataset.is_(False)
            | (_JOB.borrows_dataset.is_(None) & (_JOB.owner_id == user_id))
            | DATASETS.opened_to(user_id, _JOB.dataset_id)
        )
        return by_dataset & (~_JOB.borrows_fit | self.opened_to(user_id, _JOB.fit_id))

    def _shared_with(self, user_id: Any) -> sa.ColumnElement[bool]:
        return self.opened_to(user_id, sa.func.coalesce(_JOB.rerun_of, _JOB.id))


DATASETS = Shareable(
    "dataset",
    schema.datasets,
    schema.dataset_shares.c.dataset_id,
    listed=sa.true(),
    used_by=_JOB.dataset_id,
    needed=NEEDS_DATASET,
)
JOBS = _Jobs(
    "job",
    schema.jobs,
    schema.job_shares.c.job_id,
    listed=SUBMITTED,
    used_by=_JOB.fit_id,
    needed=sa.true(),
)
