"""Changing who may read, and what that does to the jobs that were built on it."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from entempo_service import accounts, jobs
from entempo_service.accounts.access import DATASETS, JOBS, SHARED_JOB, Row, Shareable
from entempo_service.database import schema

_JOB, _USER = schema.jobs.c, schema.users.c


def change(
    connection: sa.Connection, resource: Shareable, row: Row, changes: dict[str, Any]
) -> dict[str, Any] | None:
    """Set `name`, `visibility` or `shared_with`. Private with no names ends all shares.

    If that takes access from anyone, says what became of their jobs, and of the owner's.
    """
    readers, withdrawn = _readers(connection, resource, row), _withdrawn(connection, resource, row)
    if columns := {key: value for key, value in changes.items() if key != "shared_with"}:
        connection.execute(resource.table.update().filter_by(id=row.id).values(columns))
    if "shared_with" in changes or changes.get("visibility") == "private":
        names = set(changes.get("shared_with", ()))
        _share(connection, resource, row, {accounts.find_user(connection, name) for name in names})
    lost = readers - _readers(connection, resource, row)
    leaves_lab = row.visibility == "lab" and changes.get("visibility") == "private"
    closed = (
        _close_jobs(connection, row, lost) if resource is DATASETS and (lost or leaves_lab) else 0
    )
    if not lost:
        return None
    affected = _withdrawn(connection, resource, row) - withdrawn
    unfinished = [job for job in affected if job.status in jobs.UNFINISHED]
    for job in unfinished:
        jobs.cancel(connection, job.id, "its data is no longer shared with you")
    kept = sum(job.status == "succeeded" for job in affected)
    if resource is DATASETS:
        own = (
            f"Your jobs made from it that they can no longer read: {closed:,}; you can share each "
            "of those again."
        )
    else:
        still = sum(
            bool(_readers(connection, JOBS, job) & lost)
            for job in _shared_on(connection, JOBS, row)
        )
        own = f"Your jobs on it that are still shared with them: {still:,}." if still else ""
    message = (
        f"Whoever lost access can no longer read this {resource.noun}, or start a job on it or on "
        f"a fit made from it. Their unfinished jobs, now cancelled: {len(unfinished):,}. Finished "
        f"results that they keep, which may show node names and events: {kept:,}. {own}"
    )
    counts = {"cancelled_jobs": len(unfinished), "kept_results": kept, "unshared_jobs": closed}
    return {"users": sorted(lost), **counts, "message": message.strip()}


def copy(connection: sa.Connection, resource: Shareable, original: Row, row_id: str) -> None:
    """Give a new row the readers of another."""
    same = resource.table.update().filter_by(id=row_id).values(visibility=original.visibility)
    connection.execute(same)
    shares: Any = resource.shared_id.table
    named = sa.select(sa.literal(row_id), shares.c.user_id).where(resource.shared_id == original.id)
    connection.execute(shares.insert().from_select([resource.shared_id, shares.c.user_id], named))


def _close_jobs(connection: sa.Connection, dataset: Row, lost: set[str]) -> int:
    """End these users' access to the owner's jobs on it, and count the jobs that they could read.

    A job that the lab could read goes on with its other readers, by name.
    """
    closed = 0
    for job in _shared_on(connection, DATASETS, dataset):
        readers = _readers(connection, JOBS, job)
        if readers & lost or job.visibility == "lab":
            connection.execute(
                schema.jobs.update().filter_by(id=job.id).values(visibility="private")
            )
            left = sa.select(_USER.id).where(_USER.name.in_(readers - lost))
            _share(connection, JOBS, job, set(connection.scalars(left)))
            closed += bool(readers & lost)
    return closed


def _shared_on(connection: sa.Connection, resource: Shareable, row: Row) -> Sequence[Any]:
    """The owner's shared jobs that were made from the row."""
    own = sa.select(_JOB.id, _JOB.owner_id, _JOB.visibility).filter_by(owner_id=row.owner_id)
    return connection.execute(
        own.where(jobs.SUBMITTED, SHARED_JOB, resource.used_by == row.id)
    ).all()


def _share(connection: sa.Connection, resource: Shareable, row: Row, user_ids: set[str]) -> None:
    shares: Any = resource.shared_id.table
    connection.execute(shares.delete().where(resource.shared_id == row.id))
    if chosen := user_ids - {row.owner_id}:
        rows = [{resource.shared_id.name: row.id, "user_id": user_id} for user_id in chosen]
        connection.execute(shares.insert(), rows)


def _readers(connection: sa.Connection, resource: Shareable, row: Row) -> set[str]:
    """Those whom the row's own sharing names, whether or not its sources admit them."""
    shared = resource.opened_to(_USER.id, row.id)
    return set(connection.scalars(sa.select(_USER.name).where(shared)))


def _withdrawn(connection: sa.Connection, resource: Shareable, row: Row) -> set[Row]:
    """The jobs built on the row whose own owners their sources no longer admit."""
    built_on = sa.select(_JOB.id, _JOB.status).where(jobs.SUBMITTED, resource.used_by == row.id)
    return set(connection.execute(built_on.where(~JOBS.sources_admit(_JOB.owner_id))))
