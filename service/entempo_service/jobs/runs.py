"""The runs of a job that follows: the job itself, and its reruns.

A rerun is a job in all but its sharing, which is that of the job it repeats.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from entempo_service.database.schema import jobs
from entempo_service.jobs import UNFINISHED, Job, cancel, delete, leased, submit

KEPT_RERUNS = 2  # the latest, and the one that a download may still be reading
_RUNS = (
    jobs.select()
    .where((jobs.c.id == sa.bindparam("id")) | (jobs.c.rerun_of == sa.bindparam("id")))
    .order_by(jobs.c.rerun_of.is_(None), jobs.c.dataset_version.desc(), jobs.c.created_at.desc())
)


def of(connection: sa.Connection, job_id: str) -> Sequence[Job]:
    """Newest first."""
    return connection.execute(_RUNS, {"id": job_id}).all()


def newest_success(runs: Sequence[Job]) -> Job | None:
    return next((run for run in runs if run.status == "succeeded"), None)


def follow(connection: sa.Connection, job_id: str, version: int) -> None:
    """Run again for any version after this one."""
    change = jobs.update().filter_by(id=job_id)
    connection.execute(change.values(follow=True, followed_version=version))


def fall_behind(connection: sa.Connection, which: sa.ColumnElement[bool], version: int) -> None:
    """Have these jobs, if they follow, run once more for a version that they have had."""
    behind = jobs.update().where(which, jobs.c.follow, jobs.c.followed_version >= version)
    connection.execute(behind.values(followed_version=version - 1))


def stop(connection: sa.Connection, job_id: str) -> None:
    """Follow no more, and end any rerun under way."""
    connection.execute(jobs.update().filter_by(id=job_id).values(follow=False))
    for rerun in of(connection, job_id)[:-1]:
        cancel(connection, rerun.id, "following was stopped")


def queue(connection: sa.Connection, job_id: str, version: int) -> None:
    prune(connection, job_id)
    job = connection.execute(jobs.select().filter_by(id=job_id)).one()
    same = {name: getattr(job, name) for name in ("dataset_id", "fit_id", "asked", "name")}
    own = {"rerun_of": job.id, "dataset_version": version}
    submit(connection, job.owner_id, job.kind, job.params, **same, **own)
    follow(connection, job_id, version)


def bind(connection: sa.Connection, lease: str, columns: Mapping[str, Any]) -> None:
    """Give a claimed rerun the version and parameters that it will use."""
    rerun = leased(connection, lease)
    connection.execute(jobs.update().filter_by(id=rerun.id).values(columns))
    repeated = jobs.update().filter_by(id=rerun.rerun_of)
    connection.execute(repeated.values(followed_version=columns["dataset_version"]))


def keep(connection: sa.Connection, rerun_id: str, on: bool) -> None:
    connection.execute(jobs.update().filter_by(id=rerun_id).values(keep=on))


def succeeded(connection: sa.Connection, rerun: Job) -> None:
    """The jobs on a fit are due, even where only an attribute has changed and not the version."""
    fall_behind(connection, jobs.c.fit_id == rerun.rerun_of, rerun.dataset_version)
    prune(connection, rerun.rerun_of)


def use_attribute(connection: sa.Connection, lease: str, name: str, sha256: str) -> bool:
    """Record what the job loads. False if another of its shares has loaded other values."""
    work = leased(connection, lease)
    own = jobs.c.id == (work.parent_id or work.id)
    used = connection.scalar(sa.select(jobs.c.attribute_sha256).where(own)) or {}
    connection.execute(jobs.update().where(own).values(attribute_sha256=used | {name: sha256}))
    return not work.parent_id or used.get(name, sha256) == sha256


def prune(connection: sa.Connection, job_id: str) -> None:
    """Keep the newest successes, the newest run that ended, and those that are wanted or needed."""
    ended = [run for run in of(connection, job_id)[:-1] if run.status not in UNFINISHED]
    successes = [run for run in ended if run.status == "succeeded"]
    waiting = sa.select(jobs.c.params).where(jobs.c.fit_id == job_id, jobs.c.status.in_(UNFINISHED))
    kept = {run.id for run in (*ended[:1], *successes[:KEPT_RERUNS])}
    kept |= {params.get("fit") for params in connection.scalars(waiting)}
    for run in ended:
        if run.id not in kept and not run.keep:
            delete(connection, run.id)
