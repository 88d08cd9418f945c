"""/v1/jobs: submitting, following, sharing and ending jobs."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Union

import sqlalchemy as sa
from flask import g, url_for
from pydantic import Field, RootModel, create_model

from entempo_service import jobs, submission
from entempo_service.accounts import sharing
from entempo_service.accounts.access import JOBS, Row
from entempo_service.api.context import caller, service
from entempo_service.api.inputs import (
    Body,
    ById,
    Changes,
    Idempotency,
    Lookup,
    Name,
    StrictJson,
    Wait,
    optional,
)
from entempo_service.api.paging import OwnedFilters, Page
from entempo_service.api.routing import Failure, Json, Moment, Owned, Shape, Unsharing, blueprint
from entempo_service.api.waiting import hold
from entempo_service.jobs import queueing
from entempo_service.kinds import KINDS
from entempo_service.kinds.base import Kind

routes = blueprint("jobs")

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
KindName: Any = Literal[*KINDS]


class StatusChange(Shape):
    at: Moment
    status: Status
    note: str | None


class Job(Owned):
    kind: str
    name: str | None
    dataset: str | None = Field(description="Null once the dataset is deleted.")
    fit: str | None
    borrowed: bool = Field(
        description="Made from someone else's dataset or fit. Sharing it reaches only those with "
        "whom that is shared."
    )
    withdrawn: bool = Field(description="That source is no longer shared with you: no new jobs.")
    params: Json
    asked: Json | None = Field(description="The params as submitted, without defaults, if known.")
    status: Status
    queue_position: int | None = Field(description="From 1, while queued.")
    held_by_quota: bool = Field(description="Queued, and its owner runs as many as they may.")
    progress: float = Field(description="From 0 to 1.")
    step: str | None
    attempts: int
    error: Failure | None
    started_at: Moment | None
    finished_at: Moment | None
    history: list[StatusChange]


class ChangedJob(Job):
    unshared: Unsharing | None


class JobPage(Page):
    rows: list[Job]


class JobFilters(OwnedFilters):
    kind: KindName = optional()
    status: Status = optional()
    dataset: Lookup = optional("A dataset's id.")
    fit: Lookup = optional("The id of the fit that the jobs build on.")


def _request_of(kind: Kind[Any]) -> type[Body]:
    needs_params = any(field.is_required() for field in kind.params.model_fields.values())
    on_fit = "fit" in kind.params.model_fields
    its_name: Any = Literal[kind.name]
    return create_model(
        f"{kind.name.title()}Request",
        __base__=Body,
        __doc__=type(kind).__doc__,
        kind=(its_name, ...),
        dataset=(Lookup | None, Field(None, description="Not needed beside `params.fit`."))
        if on_fit
        else (Lookup, Field(description="A dataset's id.")),
        params=(kind.params, ... if needs_params else Field(default_factory=kind.params)),
        name=(Name | None, None),
    )


_ANY_REQUEST: Any = Union[*map(_request_of, KINDS.values())]


class JobRequest(StrictJson, RootModel[Any]):
    root: Annotated[_ANY_REQUEST, Field(discriminator="kind")]


@routes.post("/jobs", responses={201: Job, 202: Job})
def submit_job(body: JobRequest, query: Wait, header: Idempotency) -> tuple[Json, int, Json]:
    """Submit a job: 202, or 201 if it ended within `wait`."""
    order = submission.Order(**dict(body.root))
    left = hold(query.wait, lambda c: submission.inputs_pending(c, caller.id, order))
    with service.database.write() as connection:
        job_id = submission.submit(connection, service.settings, caller.id, order, header.key)
    service.broker.wake()
    job = _job(job_id, left)
    ended = query.wait and job["status"] not in jobs.UNFINISHED
    return job, 201 if ended else 202, {"Location": url_for(".get_job", id=job_id)}


@routes.get("/jobs", responses={200: JobPage})
def list_jobs(query: JobFilters) -> Json:
    """Your jobs and those shared with you, newest first."""
    matching = query.matching(
        JOBS, kind=query.kind, status=query.status, dataset_id=query.dataset, fit_id=query.fit
    )
    with service.database.read() as connection:
        rows, cursor = query.page(connection, matching)
        return JobPage.of({"rows": _present(connection, rows), "next": cursor})


@routes.get("/jobs/<id>", responses={200: Job})
def get_job(path: ById, query: Wait) -> Json:
    """A job's state."""
    return _job(path.id, query.wait)


@routes.patch("/jobs/<id>", responses={200: ChangedJob})
def change_job(path: ById, body: Changes) -> Json:
    """Rename or share your job. Those who can read a fit can also run jobs on it."""
    with service.database.write() as connection:
        job = JOBS.owned(connection, caller.id, path.id)
        unshared = sharing.change(connection, JOBS, job, body.model_dump(exclude_unset=True))
    return _job(path.id) | {"unshared": unshared}


@routes.post("/jobs/<id>/cancel", responses={200: Job})
def cancel_job(path: ById, query: Wait) -> Json:
    """Cancel your job. One that has ended stays as it is."""
    with service.database.write() as connection:
        jobs.cancel(connection, JOBS.owned(connection, caller.id, path.id).id)
    return _job(path.id, query.wait)


@routes.delete("/jobs/<id>", responses={204: None})
def delete_job(path: ById) -> tuple[str, int]:
    """Delete your job and its result, in any state. Results that built on it stay."""
    with service.database.write() as connection:
        g.job_id = JOBS.owned(connection, caller.id, path.id).id
        jobs.delete(connection, path.id)
    return "", 204


def await_end(job_id: str, seconds: float) -> None:
    hold(seconds, lambda c: JOBS.readable(c, caller.id, job_id).status in jobs.UNFINISHED)


def _job(job_id: str, wait: float = 0) -> Json:
    await_end(job_id, wait)
    with service.database.read() as connection:
        row = JOBS.readable(connection, caller.id, job_id)
        g.job_id = row.id
        return Job.of(_present(connection, [row])[0])


def _present(connection: sa.Connection, rows: Sequence[Row]) -> list[Json]:
    queued = [row.id for row in rows if row.status == "queued"]
    places = queueing.positions(connection, service.settings, queued)
    held = queueing.at_running_quota(connection, service.settings) if queued else set()
    return [
        job
        | {"dataset": job["dataset_id"], "fit": job["fit_id"]}
        | {"borrowed": job["borrows_fit"] or job["borrows_dataset"] is not False}
        | {"queue_position": places.get(job["id"])}
        | {"held_by_quota": job["id"] in places and job["owner_id"] in held}
        for job in JOBS.present(connection, caller.id, rows)
    ]
