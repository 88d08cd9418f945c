"""Jobs that run again when their data changes, and which of their runs is the latest.

No message starts a rerun. It is due while a job is behind its source, so a crash cannot lose one,
and while one is unfinished no other is due.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import sqlalchemy as sa

from entempo_engine.errors import InputError
from entempo_service import jobs, submission
from entempo_service.accounts import quotas
from entempo_service.accounts.access import JOBS, Row
from entempo_service.database import NOW, Database, schema, storage
from entempo_service.database.schema import datasets, users, versions
from entempo_service.datasets import attached
from entempo_service.jobs import runs
from entempo_service.kinds import KINDS
from entempo_service.settings import Settings

_LONGEST_DELAYS = 12  # appends that never pause hold a rerun back for so many delays at most
_BAD_ENDS = ("failed", "cancelled")
_JOB, _OTHER = schema.jobs.c, schema.jobs.alias("other").c

_OF_ITS_FIT = (_OTHER.id == _JOB.fit_id) | (_OTHER.rerun_of == _JOB.fit_id)
_SOURCE_VERSION = sa.case(
    (
        _JOB.fit_id.is_(None),
        sa.select(datasets.c.version).where(datasets.c.id == _JOB.dataset_id).scalar_subquery(),
    ),
    else_=sa.select(sa.func.max(_OTHER.dataset_version))
    .where(_OF_ITS_FIT, _OTHER.status == "succeeded")
    .scalar_subquery(),
)
_ACTIVE = (
    (_JOB.follow == sa.true())
    & JOBS.sources_admit(_JOB.owner_id)
    & sa.exists().where(users.c.id == _JOB.owner_id, ~users.c.disabled)
)
_BEHIND = _JOB.followed_version < _SOURCE_VERSION
_RUNNING = _JOB.status.in_(jobs.UNFINISHED) | sa.exists().where(
    _OTHER.rerun_of == _JOB.id, _OTHER.status.in_(jobs.UNFINISHED)
)
_APPENDING = sa.exists().where(
    _OTHER.dataset_id == _JOB.dataset_id,
    _OTHER.role == jobs.Role.APPEND,
    _OTHER.status.in_(jobs.UNFINISHED),
)
_ON_FIT = _JOB.fit_id.is_not(None)
_DELAY = sa.bindparam("delay", type_=sa.Double)
_NEW = (versions.c.dataset_id == _JOB.dataset_id) & (versions.c.number > _JOB.followed_version)
_SETTLED = (
    _ON_FIT
    | sa.exists().where(_NEW, versions.c.created_at < NOW - _DELAY * _LONGEST_DELAYS)
    | ~(_APPENDING | sa.exists().where(_NEW, versions.c.created_at > NOW - _DELAY))
)
# Built once: building these would cost more than running them.
_DUE = (
    sa.select(_JOB.id, _JOB.owner_id, _SOURCE_VERSION.label("version"))
    .where(_ACTIVE, _BEHIND, ~_RUNNING, _SETTLED)
    .order_by(_JOB.followed_version, _JOB.created_at)
)
_STATE = sa.select(
    _ACTIVE.label("active"),
    (_RUNNING | (_ACTIVE & (_BEHIND | (~_ON_FIT & _APPENDING)))).label("updating"),
    NOW.label("now"),
).where(_JOB.id == sa.bindparam("id"))


def start(connection: sa.Connection, job: Row) -> None:
    """Follow from now on. If the newest run failed, it is tried again."""
    if (job.fit_id if job.params.get("fit") else job.dataset_id) is None:
        message = "What this job was made from is deleted, so there is nothing to follow."
        raise InputError("input_deleted", message)
    if job.withdrawn:
        raise submission.access_withdrawn()
    if job.fit_id:
        submission.require_following(JOBS.readable(connection, job.owner_id, job.fit_id))
    good = [run for run in runs.of(connection, job.id) if run.status not in _BAD_ENDS]
    version = good[0].dataset_version - _is_outdated(connection, good[0]) if good else 0
    runs.follow(connection, job.id, version)


def attributes_changed(connection: sa.Connection, dataset_id: str, names: set[str]) -> None:
    """Make the jobs that follow and use these attributes due."""
    version = connection.execute(sa.select(datasets.c.version).filter_by(id=dataset_id)).one()[0]
    following = sa.select(_JOB.id).filter_by(dataset_id=dataset_id, follow=True)
    for job_id in connection.scalars(following).all():
        found = runs.of(connection, job_id)
        used = any(names.intersection(run.attribute_sha256 or ()) for run in found)
        if used and (found[0].status in _BAD_ENDS or _is_outdated(connection, found[0])):
            runs.fall_behind(connection, _JOB.id == job_id, version)


def _is_outdated(connection: sa.Connection, run: Row) -> bool:
    """Whether it has loaded attributes or a run of a fit that have since been superseded."""
    now = attached.digests(connection, run.dataset_id)
    if any(now.get(name, used) != used for name, used in (run.attribute_sha256 or {}).items()):
        return True
    fit = runs.newest_success(runs.of(connection, run.fit_id)) if run.fit_id else None
    return fit is not None and fit.id != run.params["fit"]


def due(connection: sa.Connection, settings: Settings) -> list[Row]:
    """The jobs to run again now. Where its owner's queue is full, a job waits for room."""
    found = connection.execute(_DUE, {"delay": settings.rerun_delay_seconds}).all()
    owners = {job.owner_id for job in found}
    room = {owner: quotas.queue_room(connection, settings, owner) for owner in owners}
    chosen: list[Any] = []
    for job in found:
        room[job.owner_id] -= 1
        if room[job.owner_id] >= 0:
            chosen.append(job)
    return chosen


def queue_reruns(database: Database, settings: Settings) -> None:
    with database.read() as connection:
        if not due(connection, settings):
            return
    with database.write() as connection:
        for job in due(connection, settings):
            runs.queue(connection, job.id, job.version)


def begin(database: Database, settings: Settings, rerun: Row) -> None:
    """Plan a claimed rerun as a new submission, on the newest version. Refusals fail it."""
    asked = rerun.params if rerun.asked is None else rerun.asked
    kept = {"seed": rerun.params["seed"]} if "seed" in rerun.params else {}
    fit = {"fit": rerun.fit_id} if rerun.fit_id else {}
    params = KINDS[rerun.kind].params.model_validate(asked | kept | fit)
    order = submission.Order(rerun.kind, params, rerun.dataset_id, rerun.name, follow=True)
    submission.with_events_measured(database, partial(_bind, database, settings, rerun, order))


def _bind(
    database: Database,
    settings: Settings,
    rerun: Row,
    order: submission.Order,
    measured: submission.Measured,
) -> None:
    with database.write() as connection:
        columns = submission.plan(connection, settings, rerun.owner_id, order, measured)
        storage.check_quota(connection, settings, rerun.owner_id)
        runs.bind(connection, rerun.lease, columns)


def is_updating(connection: sa.Connection, job: Row) -> bool:
    """Whether a newer run is under way, or about to be. Nothing shows of a withdrawn source."""
    return any(state.updating for state in _states(connection, job))


def describe(connection: sa.Connection, job: Row, run: Row | None = None) -> dict[str, Any]:
    """How current a run of this job is: by default, the newest that succeeded."""
    found = runs.of(connection, job.id)
    run = run or runs.newest_success(found)
    states = _states(connection, job)
    active, now = states[0].active, states[0].now
    failure = _failure(found, _BAD_ENDS if active else ["failed"])
    if run and active and job.fit_id:
        failure = failure or _fit_failure(connection, job.fit_id, run)
    return {
        "job": run and run.id,
        "dataset_version": run and run.dataset_version,
        "finished_at": run and run.finished_at,
        "age_seconds": run and round(now - run.finished_at),
        "following": all(state.active for state in states),
        "updating": any(state.updating for state in states),
        "newer_run_failed": failure,
    }


def _states(connection: sa.Connection, job: Row) -> list[Row]:
    """The job's and, while it is active, its fit's."""
    own = connection.execute(_STATE, {"id": job.id}).one()
    if not (own.active and job.fit_id):
        return [own]
    return [own, connection.execute(_STATE, {"id": job.fit_id}).one()]


def _failure(newest_first: Sequence[Row], statuses: Sequence[str]) -> dict[str, Any] | None:
    ended = next((run for run in newest_first if run.status not in jobs.UNFINISHED), None)
    if ended is None or ended.status not in statuses:
        return None
    error = ended.error or {"code": "cancelled", "message": "The run was cancelled."}
    return {"dataset_version": ended.dataset_version, "at": ended.finished_at, **error}


def _fit_failure(connection: sa.Connection, fit_id: str, run: Row) -> dict[str, Any] | None:
    """Without the fit's own message, since this job's readers may not be the fit's."""
    failure = _failure(runs.of(connection, fit_id), _BAD_ENDS)
    if failure is None or failure["dataset_version"] < run.dataset_version:
        return None
    message = "The fit that this job builds on has no result for that version. The fit says why."
    return failure | {"code": "fit_failed", "message": message}
