"""The only writer of job state: submission, leases, and every way in which a job ends.

Call each function inside `Database.write()`. A worker's write counts only while its lease,
drawn anew for every claim, is still on the row.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from entempo_service.database import NOW
from entempo_service.database.schema import datasets, jobs, new_id, users

log = logging.getLogger(__name__)

Job = sa.Row[Any]

MAX_ATTEMPTS = 3
UNFINISHED = ("queued", "running")
_SHARES_OF_PROGRESS = 0.95
_NO_LEASE = {"lease": None, "lease_until": None}


class Role(StrEnum):
    JOB = "job"  # what a user submitted
    EVENTS = "events"  # reads a dataset's upload
    APPEND = "append"  # reads more events for a dataset
    ATTRIBUTES = "attributes"  # reads a file of node attributes
    SHARE = "share"  # some replicates of an ensemble
    COMBINE = "combine"  # joins an ensemble's shares


READING_ROLES = (Role.EVENTS, Role.APPEND, Role.ATTRIBUTES)
SUBMITTED = jobs.c.role == Role.JOB
# A fit holds its events, but one made from someone else's dataset needs their leave to use them.
NEEDS_DATASET = jobs.c.fit_id.is_(None) | jobs.c.borrows_dataset.is_(True)


class LeaseLost(Exception):
    """The job was cancelled, deleted or given to another worker."""


def submit(
    connection: sa.Connection, owner_id: str, kind: str, params: Mapping[str, Any], **columns: Any
) -> str:
    """Queue a job and give its id. Call `Broker.wake` after the commit.

    `columns` are those of the table `jobs`, such as dataset_id, fit_id and name.
    """
    borrowing = _borrowing(connection, owner_id, columns.get("dataset_id"), columns.get("fit_id"))
    return _enqueue(connection, Role.JOB, owner_id, kind, params, **columns, **borrowing)


def submit_reading(connection: sa.Connection, dataset_id: str) -> str:
    """Queue the reading of a new dataset, which a worker then makes ready or failed."""
    dataset = connection.execute(datasets.select().filter_by(id=dataset_id)).one()
    return _enqueue(
        connection, Role.EVENTS, dataset.owner_id, "read", dataset.options, dataset_id=dataset_id
    )


def submit_file(
    connection: sa.Connection, role: Role, params: Mapping[str, Any], owner_id: str, **columns: Any
) -> str:
    """Queue the reading of an `upload_id` for a `dataset_id`. It ends in a summary or an error."""
    return _enqueue(connection, role, owner_id, "read", params, **columns)


def cancel(connection: sa.Connection, job_id: str, reason: str | None = None) -> None:
    """End a job at once, unless it has ended. Its worker notices and stops."""
    for job in _unfinished(connection, jobs.c.id == job_id):
        _end(connection, job, "cancelled", reason)


def cancel_all_of(connection: sa.Connection, user_id: str) -> None:
    for job in _unfinished(connection, SUBMITTED & (jobs.c.owner_id == user_id)):
        _end(connection, job, "cancelled", "your account was disabled")


def delete(connection: sa.Connection, job_id: str) -> None:
    """Delete a job in any state, with its reruns. Unfinished jobs on this fit fail."""
    on_it = jobs.c.fit_id == job_id
    repeated = sa.select(jobs.c.rerun_of).filter_by(id=job_id).correlate(None)
    on_a_run = _unfinished(connection, jobs.c.fit_id.in_(repeated))
    on_this_run = [job.id for job in on_a_run if job.params.get("fit") == job_id]
    _fail_dependants(connection, on_it | jobs.c.id.in_(on_this_run), "fit")
    connection.execute(jobs.update().where(on_it).values(follow=False))
    connection.execute(jobs.delete().where((jobs.c.id == job_id) | (jobs.c.rerun_of == job_id)))


def delete_dataset(connection: sa.Connection, dataset_id: str) -> None:
    """Delete a dataset. Jobs that still need it fail; everyone's results stay."""
    on_it = jobs.c.dataset_id == dataset_id
    _fail_dependants(connection, on_it & NEEDS_DATASET, "dataset")
    connection.execute(jobs.update().where(on_it).values(follow=False))
    for dataset in connection.execute(datasets.select().filter_by(id=dataset_id)).all():
        own = jobs.update().where(on_it, jobs.c.owner_id == dataset.owner_id)
        connection.execute(own.values(deleted_dataset=dataset.name))
    connection.execute(jobs.delete().where(on_it, jobs.c.role.in_(READING_ROLES)))
    connection.execute(datasets.delete().filter_by(id=dataset_id))


def claim(connection: sa.Connection, job_id: str, worker_id: str, lease_seconds: float) -> Job:
    """Start an attempt at the queued job that `queueing.next_job` chose in this transaction."""
    job = connection.execute(jobs.select().filter_by(id=job_id, status="queued")).one()
    turn = "last_reading_at" if job.role in READING_ROLES else "last_analysis_at"
    connection.execute(users.update().filter_by(id=job.owner_id).values({turn: NOW}))
    return _change(
        connection,
        job,
        "running",
        attempts=job.attempts + 1,
        started_at=NOW,
        worker_id=worker_id,
        lease=new_id(),
        lease_until=NOW + lease_seconds,
    )


def renew(
    connection: sa.Connection, lease: str, lease_seconds: float, step: str | None, progress: float
) -> None:
    values = {"lease_until": NOW + lease_seconds, "step": step, "progress": progress}
    connection.execute(jobs.update().filter_by(lease=lease).values(values))
    if parent_id := connection.scalar(sa.select(jobs.c.parent_id).filter_by(lease=lease)):
        _follow_parts(connection, parent_id)


def succeed(
    connection: sa.Connection,
    lease: str,
    result_id: str | None = None,
    summary: Mapping[str, Any] | None = None,
) -> None:
    job = leased(connection, lease)
    if job.role == Role.COMBINE:
        job = _parent(connection, job)
    _end(connection, job, "succeeded", result_id=result_id, summary=summary, progress=1.0)
    if job.role == Role.SHARE:
        _follow_parts(connection, job.parent_id)
        if not _unfinished(connection, jobs.c.parent_id == job.parent_id):
            _enqueue_part(connection, Role.COMBINE, _parent(connection, job))


def succeed_reading(connection: sa.Connection, lease: str, **dataset_columns: Any) -> None:
    job = leased(connection, lease)
    ready = datasets.update().filter_by(id=job.dataset_id)
    connection.execute(ready.values(status="ready", **dataset_columns))
    _end(connection, job, "succeeded", progress=1.0)


def fail(
    connection: sa.Connection, lease: str, code: str, message: str, details: Any = None
) -> None:
    _fail(connection, leased(connection, lease), code, message, details)


def split(connection: sa.Connection, lease: str, shares: Iterable[range]) -> None:
    """Queue an ensemble's shares. The job stays running, but holds no slot and no lease."""
    job = leased(connection, lease)
    for share in shares:
        _enqueue_part(
            connection, Role.SHARE, job, first_replicate=share.start, replicates=len(share)
        )
    _change(connection, job, "running", "shared among workers", **_NO_LEASE)
    _follow_parts(connection, job.id)


def hand_back(connection: sa.Connection, which: sa.ColumnElement[bool], reason: str) -> None:
    """Queue leased jobs again without spending an attempt."""
    for job in _unfinished(connection, which & jobs.c.lease.is_not(None)):
        _requeue(connection, job, reason, job.attempts - 1)


def retry(connection: sa.Connection, which: sa.ColumnElement[bool], reason: str) -> None:
    """Queue leased jobs again after a lost attempt, or fail those that have had their last."""
    for job in _unfinished(connection, which & jobs.c.lease.is_not(None)):
        if job.attempts < MAX_ATTEMPTS:
            _requeue(connection, job, reason, job.attempts)
        elif _unfinished(connection, jobs.c.id == job.id):  # a sibling's failure may remove it
            message = (
                f"The job was started {MAX_ATTEMPTS} times and never finished; the last time, "
                f"{reason}. It may need more memory than the machine has: try a smaller subset, "
                "or ask an admin to look at the worker's log."
            )
            _fail(connection, job, "worker_lost", message)


def _borrowing(
    connection: sa.Connection, owner_id: str, dataset_id: str | None, fit_id: str | None
) -> dict[str, bool | None]:
    if fit_id:
        fit = connection.execute(jobs.select().filter_by(id=fit_id)).one()
        return {"borrows_dataset": fit.borrows_dataset, "borrows_fit": fit.owner_id != owner_id}
    lender = connection.scalar(sa.select(datasets.c.owner_id).filter_by(id=dataset_id))
    return {"borrows_dataset": lender not in (None, owner_id)}


def _enqueue(
    connection: sa.Connection,
    role: Role,
    owner_id: str,
    kind: str,
    params: Mapping[str, Any],
    **columns: Any,
) -> str:
    job_id, history = new_id(), [_entry(connection, "queued")]
    row = {"id": job_id, "role": role, "owner_id": owner_id, "kind": kind, "params": params}
    connection.execute(jobs.insert().values(**row, **columns, history=history))
    return job_id


def _enqueue_part(connection: sa.Connection, role: Role, job: Job, **columns: Any) -> None:
    # With the job's own time, parts keep its place in its owner's queue.
    inherited = {"dataset_id": job.dataset_id, "fit_id": job.fit_id, "created_at": job.created_at}
    _enqueue(connection, role, job.owner_id, job.kind, {}, parent_id=job.id, **inherited, **columns)


def _follow_parts(connection: sa.Connection, job_id: str) -> None:
    columns = (jobs.c.replicates, jobs.c.progress, jobs.c.step)
    parts = connection.execute(sa.select(*columns).filter_by(parent_id=job_id)).all()
    total = sum(part.replicates or 0 for part in parts)
    done = sum((part.replicates or 0) * part.progress for part in parts)
    step, progress = f"replicates: {int(done):,} of {total:,}", _SHARES_OF_PROGRESS * done / total
    for combining in (part for part in parts if part.replicates is None):
        step = combining.step or step
        progress += (1 - _SHARES_OF_PROGRESS) * combining.progress
    connection.execute(jobs.update().filter_by(id=job_id).values(step=step, progress=progress))


def _fail_dependants(connection: sa.Connection, which: sa.ColumnElement[bool], noun: str) -> None:
    message = f"The {noun} was deleted before this job ended. Submit it again with another {noun}."
    for job in _unfinished(connection, SUBMITTED & which):
        _fail(connection, job, "input_deleted", message)


def _fail(
    connection: sa.Connection, job: Job, code: str, message: str, details: Any = None
) -> None:
    error = {"code": code, "message": message, "details": details or {}}
    if job.role == Role.EVENTS:
        failing = datasets.update().filter_by(id=job.dataset_id)
        connection.execute(failing.values(status="failed", error=error))
    failed = _parent(connection, job) if job.parent_id else job
    _end(connection, failed, "failed", code, error=error)


def _end(
    connection: sa.Connection, job: Job, status: str, note: str | None = None, **values: Any
) -> None:
    ended = {"finished_at": NOW, "step": None, "upload_id": None, **_NO_LEASE}
    _change(connection, job, status, note, **ended, **values)
    connection.execute(jobs.delete().filter_by(parent_id=job.id))


def _requeue(connection: sa.Connection, job: Job, reason: str, attempts: int) -> None:
    fresh = {"progress": 0.0, "step": None, "started_at": None, "worker_id": None, **_NO_LEASE}
    _change(connection, job, "queued", reason, attempts=attempts, **fresh)


def _change(
    connection: sa.Connection, job: Job, status: str, note: str | None = None, **values: Any
) -> Job:
    history = [*job.history, _entry(connection, status, note)]
    change = jobs.update().filter_by(id=job.id).values(status=status, history=history, **values)
    fields = {"job_id": job.parent_id or job.id, "role": job.role, "kind": job.kind, "note": note}
    log.info("Job %s", status, extra=fields)
    connection.execute(change)
    return connection.execute(jobs.select().filter_by(id=job.id)).first() or job


def _entry(connection: sa.Connection, status: str, note: str | None = None) -> dict[str, Any]:
    return {"at": connection.scalar(sa.select(NOW)), "status": status, "note": note}


def leased(connection: sa.Connection, lease: str) -> Job:
    if (job := connection.execute(jobs.select().filter_by(lease=lease)).first()) is None:
        raise LeaseLost
    return job


def _parent(connection: sa.Connection, part: Job) -> Job:
    return connection.execute(jobs.select().filter_by(id=part.parent_id)).one()


def _unfinished(connection: sa.Connection, which: sa.ColumnElement[bool]) -> Sequence[Job]:
    return connection.execute(jobs.select().where(which, jobs.c.status.in_(UNFINISHED))).all()
