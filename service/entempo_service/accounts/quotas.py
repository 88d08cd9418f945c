"""What a user holds, beside what they may hold."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from entempo_service.database import storage
from entempo_service.database.schema import jobs, users
from entempo_service.errors import Refusal
from entempo_service.jobs import Role
from entempo_service.settings import Settings

QUOTAS = ("max_storage_bytes", "max_queued_jobs", "max_running_jobs")
_RETRY_SECONDS = 5


def quotas(connection: sa.Connection, settings: Settings, user_id: str) -> dict[str, int]:
    own = connection.execute(users.select().filter_by(id=user_id)).one()._asdict()
    return {name: getattr(settings, name) if own[name] is None else own[name] for name in QUOTAS}


def usage(connection: sa.Connection, user_id: str) -> dict[str, Any]:
    return {
        "storage_bytes": storage.used_bytes(connection, user_id),
        "queued_jobs": _count(connection, user_id, "queued", [Role.JOB]),
        "running_jobs": _count(connection, user_id, "running", [Role.JOB]),
    }


def check_queue(
    connection: sa.Connection, settings: Settings, user_id: str, roles: Collection[Role]
) -> None:
    allowed = quotas(connection, settings, user_id)["max_queued_jobs"]
    if _count(connection, user_id, "queued", roles) >= allowed:
        message = (
            f"You already have {allowed:,} jobs in the queue, which is your quota. "
            "Wait for some to start, cancel some, or ask an admin for more."
        )
        raise Refusal(429, "queue_quota", message, retry_after=_RETRY_SECONDS)


def queue_room(connection: sa.Connection, settings: Settings, user_id: str) -> int:
    """How many more jobs the user may queue."""
    allowed = quotas(connection, settings, user_id)["max_queued_jobs"]
    return allowed - _count(connection, user_id, "queued", [Role.JOB])


def _count(connection: sa.Connection, user_id: str, status: str, roles: Collection[Role]) -> int:
    which = (jobs.c.owner_id == user_id, jobs.c.status == status, jobs.c.role.in_(roles))
    return connection.scalar(sa.select(sa.func.count()).where(*which)) or 0
