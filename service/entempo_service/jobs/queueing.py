"""Whose turn it is: the user with the fewest jobs running, then the one served longest ago.

Reading files has a queue of its own, and a process beside each worker's slots, so an upload never
waits for an analysis. A dataset's files are read one after another, since each builds on the last.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from entempo_service.database import NOW
from entempo_service.database.schema import jobs, users, workers
from entempo_service.jobs import READING_ROLES, SUBMITTED
from entempo_service.settings import Settings

READING_PROCESSES = 1
LIVE_WORKER = workers.c.alive_until > NOW
LIVE_SLOTS = sa.select(sa.func.coalesce(sa.func.sum(workers.c.slots), 0)).where(LIVE_WORKER)

_QUEUED = jobs.c.status == "queued"
_LEASED = (jobs.c.status == "running") & jobs.c.lease.is_not(None)
_BESIDE = jobs.alias("beside").c
_STARTABLE = _QUEUED & (
    jobs.c.role.not_in(READING_ROLES)
    | ~sa.exists().where(
        _BESIDE.dataset_id == jobs.c.dataset_id,
        _BESIDE.status == "running",
        _BESIDE.role.in_(READING_ROLES),
    )
)
_OWN_ORDER = (jobs.c.created_at, jobs.c.first_replicate, jobs.c.id)


@dataclass(frozen=True, eq=False)
class _Lane:
    holds: sa.ColumnElement[bool]
    served_at: sa.Column[float]


_READING = _Lane(jobs.c.role.in_(READING_ROLES), users.c.last_reading_at)
_ANALYSIS = _Lane(jobs.c.role.not_in(READING_ROLES), users.c.last_analysis_at)


@dataclass(frozen=True, order=True)
class _Waiting:
    """A user with queued work. The least is served first."""

    running: int
    served_at: float
    since: float
    user_id: str
    queued: int
    cap: int


def next_job(connection: sa.Connection, settings: Settings, worker_id: str) -> str | None:
    """The job for a free process of this worker, which has `settings.workers` slots."""
    reading, analysing = (_busy(connection, lane)[worker_id] for lane in (_READING, _ANALYSIS))
    lanes = [_ANALYSIS] if analysing < settings.workers else []
    lanes.insert(0 if reading < READING_PROCESSES else len(lanes), _READING)
    for lane in lanes:
        waiting = _waiting(connection, settings, lane)
        if user := min((user for user in waiting if user.running < user.cap), default=None):
            own = (
                sa.select(jobs.c.id).filter_by(owner_id=user.user_id).where(_STARTABLE, lane.holds)
            )
            return connection.scalar(own.order_by(*_OWN_ORDER).limit(1))
    return None


def wake_ups_due(connection: sa.Connection, settings: Settings) -> dict[str, int]:
    """For each live worker, how many of its idle processes could start something now."""
    readings, analyses = (
        sum(
            max(min(user.queued, user.cap - user.running), 0)
            for user in _waiting(connection, settings, lane)
        )
        for lane in (_READING, _ANALYSIS)
    )
    if not readings + analyses:
        return {}
    reading, analysing = _busy(connection, _READING), _busy(connection, _ANALYSIS)
    due = {}
    for worker in connection.execute(workers.select().where(LIVE_WORKER)):
        free_slots = worker.slots - analysing[worker.id]
        idle = free_slots + READING_PROCESSES - reading[worker.id]
        due[worker.id] = min(idle, readings + min(free_slots, analyses))
    return due


def positions(
    connection: sa.Connection, settings: Settings, job_ids: Collection[str]
) -> dict[str, int]:
    """The place among the queued jobs, from 1. Later arrivals can pass.

    Shares belong to jobs that already run, so they have no place.
    """
    if not job_ids:
        return {}
    owners = sa.select(jobs.c.owner_id).where(jobs.c.id.in_(job_ids)).correlate(None)
    queued = sa.select(jobs.c.id, jobs.c.owner_id).where(_QUEUED, SUBMITTED)
    in_order = queued.where(jobs.c.owner_id.in_(owners)).order_by(*_OWN_ORDER)
    waiting = {user.user_id: user for user in _waiting(connection, settings, _ANALYSIS, SUBMITTED)}
    turns: Counter[str] = Counter()
    wanted, places = set(job_ids), {}
    for job_id, owner_id in connection.execute(in_order):
        turns[owner_id] += 1
        if job_id in wanted:
            # Users take turns, in the order in which they would be served now.
            places[job_id] = sum(
                min(user.queued, turns[owner_id] - (user > waiting[owner_id]))
                for user in waiting.values()
            )
    return places


def at_running_quota(connection: sa.Connection, settings: Settings) -> set[str]:
    """The users whose queued analyses wait for their own running ones, whatever slots are free."""
    waiting = _waiting(connection, settings, _ANALYSIS)
    return {user.user_id for user in waiting if user.running >= user.cap}


def live_slots(connection: sa.Connection) -> int:
    return connection.execute(LIVE_SLOTS).scalar_one()


def _waiting(
    connection: sa.Connection, settings: Settings, lane: _Lane, *only: sa.ColumnElement[bool]
) -> list[_Waiting]:
    queues = connection.execute(
        sa.select(
            users.c.id,
            lane.served_at,
            users.c.max_running_jobs,
            sa.func.min(jobs.c.created_at),
            sa.func.count(),
        )
        .join_from(jobs, users)
        .where(_STARTABLE, lane.holds, *only)
        .group_by(users.c.id)
    ).all()
    running = _busy(connection, lane, jobs.c.owner_id) if queues else Counter()
    default = settings.max_running_jobs
    return [
        _Waiting(running[user], served_at, since, user, queued, default if cap is None else cap)
        for user, served_at, cap, since, queued in queues
    ]


def _busy(
    connection: sa.Connection, lane: _Lane, by: sa.Column[str] = jobs.c.worker_id
) -> Counter[str]:
    return Counter(connection.scalars(sa.select(by).where(_LEASED, lane.holds)))
