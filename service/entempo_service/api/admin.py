"""The queue, the workers and the metrics, for admins."""

from flask import Response, g
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import Field

from entempo_service import jobs
from entempo_service.api import request_log
from entempo_service.api.context import caller, service
from entempo_service.api.gate import require_admin
from entempo_service.api.inputs import ById
from entempo_service.api.paging import Page, Paging
from entempo_service.api.routing import Json, Moment, Shape, blueprint, file_response
from entempo_service.database import schema
from entempo_service.errors import Refusal
from entempo_service.jobs import monitoring, queueing

routes = blueprint("admin")
routes.before_request(require_admin)


class QueueEntry(Shape):
    id: str
    owner: str
    kind: str
    status: str
    queue_position: int | None
    held_by_quota: bool
    progress: float
    attempts: int
    worker_id: str | None
    created_at: Moment
    started_at: Moment | None


class QueuePage(Page):
    rows: list[QueueEntry]


class Worker(Shape):
    id: str
    host: str
    pid: int
    version: str
    slots: int
    running: int = Field(description="Jobs, parts of ensembles and readings of files.")
    live: bool
    created_at: Moment
    seen_at: Moment


class WorkerPage(Page):
    rows: list[Worker]


@routes.get("/queue", responses={200: QueuePage})
def list_queue(query: Paging) -> Json:
    """Everyone's queued and running jobs, without their content."""
    with service.database.read() as connection:
        rows, cursor = query.page(connection, monitoring.QUEUE.add_columns(schema.jobs.c.owner_id))
        places = queueing.positions(connection, service.settings, [row.id for row in rows])
        held = queueing.at_running_quota(connection, service.settings)
    entries = [
        row._asdict()
        | {"queue_position": places.get(row.id)}
        | {"held_by_quota": row.id in places and row.owner_id in held}
        for row in rows
    ]
    return QueuePage.of({"rows": entries, "next": cursor})


@routes.post("/queue/<id>/cancel", responses={204: None})
def cancel_any_job(path: ById) -> tuple[str, int]:
    """Cancel anyone's queued or running job."""
    with service.database.write() as connection:
        if not connection.execute(monitoring.QUEUE.where(schema.jobs.c.id == path.id)).first():
            raise Refusal(404, "not_found", "No such job is queued or running.")
        g.job_id = path.id
        jobs.cancel(connection, path.id, f"the admin {caller.name} cancelled it")
    return "", 204


@routes.get("/workers", responses={200: WorkerPage})
def list_workers(query: Paging) -> Json:
    """The workers, and how busy they are."""
    with service.database.read() as connection:
        rows, cursor = query.page(connection, monitoring.WORKERS)
    return WorkerPage.of({"rows": rows, "next": cursor})


@routes.get("/metrics", responses={200: file_response("Prometheus text.", "text/plain")})
def get_metrics() -> Response:
    """Queue depth, waits, run times, failures, live workers and requests, for Prometheus."""
    text = generate_latest(monitoring.LabCollector(service.database))
    text += generate_latest(request_log.METRICS)
    return Response(text, content_type=CONTENT_TYPE_PLAIN_0_0_4)
