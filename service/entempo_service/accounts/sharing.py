"""Changing who may read, and what that does to the jobs that others built on it."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from entempo_service import accounts, jobs
from entempo_service.accounts.access import JOBS, Row, Shareable
from entempo_service.database import schema

_JOB = schema.jobs.c


def change(
    connection: sa.Connection, resource: Shareable, row: Row, changes: dict[str, Any]
) -> dict[str, Any] | None:
    """Set `name`, `visibility` or `shared_with`. Private with no names ends all shares.

    If that takes access from anyone, says what became of their jobs.
    """
    readers, withdrawn = _readers(connection, resource, row), _withdrawn(connection, resource, row)
    if columns := {key: value for key, value in changes.items() if key != "shared_with"}:
        connection.execute(resource.table.update().filter_by(id=row.id).values(columns))
    if "shared_with" in changes or changes.get("visibility") == "private":
        _share(connection, resource, row, changes.get("shared_with", ()))
    if not (users := sorted(readers - _readers(connection, resource, row))):
        return None
    affected = _withdrawn(connection, resource, row) - withdrawn
    unfinished = [job for job in affected if job.status in jobs.UNFINISHED]
    for job in unfinished:
        jobs.cancel(connection, job.id, "its data is no longer shared with you")
    kept = sum(job.status == "succeeded" for job in affected)
    message = (
        f"Whoever lost access can no longer read this {resource.noun}, or start a job on it or on "
        f"a fit made from it. Their unfinished jobs, now cancelled: {len(unfinished):,}. Finished "
        f"results that they keep, which may show node names and events: {kept:,}."
    )
    counts = {"cancelled_jobs": len(unfinished), "kept_results": kept}
    return {"users": users, **counts, "message": message}


def copy(connection: sa.Connection, resource: Shareable, original: Row, row_id: str) -> None:
    """Give a new row the readers of another."""
    same = resource.table.update().filter_by(id=row_id).values(visibility=original.visibility)
    connection.execute(same)
    shares: Any = resource.shared_id.table
    named = sa.select(sa.literal(row_id), shares.c.user_id).where(resource.shared_id == original.id)
    connection.execute(shares.insert().from_select([resource.shared_id, shares.c.user_id], named))


def _share(connection: sa.Connection, resource: Shareable, row: Row, names: Sequence[str]) -> None:
    shares: Any = resource.shared_id.table
    chosen = {accounts.find_user(connection, name) for name in set(names)} - {row.owner_id}
    connection.execute(shares.delete().where(resource.shared_id == row.id))
    for user_id in chosen:
        share = {resource.shared_id.name: row.id, "user_id": user_id}
        connection.execute(shares.insert().values(share))


def _readers(connection: sa.Connection, resource: Shareable, row: Row) -> set[str]:
    """Those whom the row's own sharing names, whether or not its sources admit them."""
    shared = resource.opened_to(schema.users.c.id, row.id)
    return set(connection.scalars(sa.select(schema.users.c.name).where(shared)))


def _withdrawn(connection: sa.Connection, resource: Shareable, row: Row) -> set[Row]:
    """The jobs built on the row whose own owners their sources no longer admit."""
    built_on = sa.select(_JOB.id, _JOB.status).where(jobs.SUBMITTED, resource.used_by == row.id)
    return set(connection.execute(built_on.where(~JOBS.sources_admit(_JOB.owner_id))))
