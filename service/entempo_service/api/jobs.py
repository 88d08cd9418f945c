"""/v1/jobs: submitting, following, sharing and ending jobs."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Union

import sqlalchemy as sa
from flask import g, url_for
from pydantic import Field, RootModel, create_model

from entempo_engine.errors import InputError
from entempo_service import following, jobs, submission
from entempo_service.accounts import sharing
from entempo_service.accounts.access import DATASETS, JOBS, SHARED_JOB, Row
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
from entempo_service.jobs import queueing, runs
from entempo_service.kinds import KINDS, Kind

routes = blueprint("jobs")

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
KindName: Any = Literal[*KINDS]
_FOLLOW = "Run again whenever its events or attributes change. `latest` gives the newest result."
_DATASET = DATASETS.table.c
_READABLE_NAMES: Any = sa.select(_DATASET.id, _DATASET.name).where(
    _DATASET.id.in_(sa.bindparam("ids", expanding=True)),
    DATASETS.opened_to(sa.bindparam("user"), _DATASET.id),
)


class StatusChange(Shape):
    at: Moment
    status: Status
    note: str | None


class FailedRun(Shape):
    dataset_version: int
    at: Moment
    code: str
    message: str


class Latest(Shape):
    """The newest run that succeeded. Until one has, its first four fields are null."""

    job: str | None = Field(description="The run's own id.")
    dataset_version: int | None
    finished_at: Moment | None
    age_seconds: int | None
    following: bool = Field(description="False if it or its fit is stopped, or lacks access.")
    updating: bool = Field(description="A newer run is under way, or about to be.")
    newer_run_failed: FailedRun | None


class Job(Owned):
    kind: str
    name: str | None
    dataset: str | None = Field(description="Null once the dataset is deleted.")
    dataset_version: int
    made_from: str | None = Field(
        description="The dataset's name if you can read that, or if you deleted it yourself. "
        "Otherwise the size of the job's data, where its result states one."
    )
    fit: str | None
    follow: bool
    latest: Latest | None = Field(description="Null unless the job follows, or once did.")
    rerun_of: str | None = Field(description="The job that this repeats, and is shared like.")
    keep: bool = Field(description="A rerun that stays when newer ones come.")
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


class JobChanges(Changes):
    name: Name | None = optional("Null takes the name away.")  # type: ignore[assignment]
    follow: bool = optional(_FOLLOW)
    keep: bool = optional("For a rerun: whether it stays when newer ones come.")


class JobPage(Page):
    rows: list[Job]


class JobFilters(OwnedFilters):
    kind: KindName = optional()
    status: Status = optional()
    dataset: Lookup = optional("A dataset's id.")
    fit: Lookup = optional("The id of the fit that the jobs build on.")
    follow: bool = optional("Only jobs that follow their dataset, or only the others.")
    shared: bool = optional("Only jobs that their owner shares, or only the others.")
    rerun_of: Lookup = optional("A job's id, to list its reruns. Other lists leave reruns out.")


def _request_of(kind: Kind) -> type[Body]:
    needs_params = any(field.is_required() for field in kind.params.model_fields.values())
    on_fit = "fit" in kind.params.model_fields
    its_name: Any = Literal[kind.analysis.name]
    return create_model(
        f"{kind.analysis.name.title()}Request",
        __base__=Body,
        __doc__=kind.description,
        kind=(its_name, ...),
        dataset=(Lookup | None, Field(None, description="Not needed beside `params.fit`."))
        if on_fit
        else (Lookup, Field(description="A dataset's id.")),
        dataset_version=(
            Annotated[int, Field(ge=1, lt=2**31)] | None,
            Field(None, description="Run on this version. By default the newest, or the fit's."),
        ),
        params=(kind.params, ... if needs_params else Field(default_factory=kind.params)),
        name=(Name | None, None),
        follow=(bool, Field(False, description=_FOLLOW)),
    )


_ANY_REQUEST: Any = Union[*map(_request_of, KINDS.values())]


class JobRequest(StrictJson, RootModel[Any]):
    root: Annotated[_ANY_REQUEST, Field(discriminator="kind")]


@routes.post("/jobs", responses={201: Job, 202: Job})
def submit_job(body: JobRequest, query: Wait, header: Idempotency) -> tuple[Json, int, Json]:
    """Submit a job: 202, or 201 if it ended within `wait`."""
    order = submission.Order(**dict(body.root))
    left = hold(query.wait, lambda c: submission.inputs_pending(c, caller.id, order))
    job_id = submission.submit(service.database, service.settings, caller.id, order, header.key)
    service.broker.wake()
    job = _job(job_id, left)
    ended = query.wait and job["status"] not in jobs.UNFINISHED
    return job, 201 if ended else 202, {"Location": url_for(".get_job", id=job_id)}


@routes.get("/jobs", responses={200: JobPage})
def list_jobs(query: JobFilters) -> Json:
    """Your jobs and those shared with you, newest first."""
    equal = query.model_dump(include={"kind", "status", "follow"})
    matching = query.matching(JOBS, dataset_id=query.dataset, fit_id=query.fit, **equal)
    matching = matching.where(JOBS.table.c.rerun_of == query.rerun_of)
    if query.shared is not None:
        matching = matching.where(SHARED_JOB if query.shared else ~SHARED_JOB)
    with service.database.read() as connection:
        rows, cursor = query.page(connection, matching)
        return JobPage.of({"rows": _present(connection, rows), "next": cursor})


@routes.get("/jobs/<id>", responses={200: Job})
def get_job(path: ById, query: Wait) -> Json:
    """A job's state."""
    return _job(path.id, query.wait)


@routes.patch("/jobs/<id>", responses={200: ChangedJob})
def change_job(path: ById, body: JobChanges) -> Json:
    """Rename, share or follow your job, or keep a rerun. A fit's readers can run jobs on it."""
    with service.database.write() as connection:
        job = JOBS.owned(connection, caller.id, path.id)
        if job.rerun_of and body.model_fields_set != {"keep"}:
            message = f"This is a rerun. Change the job that it repeats: {job.rerun_of}."
            raise InputError("is_rerun", message)
        if body.keep is not None and job.rerun_of:
            runs.keep(connection, job.id, body.keep)
        if body.follow:
            following.start(connection, job)
        elif body.follow is not None:
            runs.stop(connection, job.id)
        changes = body.model_dump(exclude_unset=True, exclude={"follow", "keep"})
        unshared = sharing.change(connection, JOBS, job, changes)
    return _job(path.id) | {"unshared": unshared}


@routes.post("/jobs/<id>/cancel", responses={200: Job})
def cancel_job(path: ById, query: Wait) -> Json:
    """Cancel your job, and stop its following. A result that it has stays."""
    with service.database.write() as connection:
        jobs.cancel(connection, JOBS.owned(connection, caller.id, path.id).id)
        runs.stop(connection, path.id)
    return _job(path.id, query.wait)


@routes.delete("/jobs/<id>", responses={204: None})
def delete_job(path: ById) -> tuple[str, int]:
    """Delete your job with its result and reruns, in any state. Results that built on it stay.

    Those that you have shared, which `shared_jobs` counts, stay readable.
    """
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
    sources = {"user": caller.id, "ids": [row.dataset_id for row in rows if row.dataset_id]}
    names = dict(connection.execute(_READABLE_NAMES, sources).all())
    return [
        job
        | {"dataset": job["dataset_id"], "fit": job["fit_id"]}
        | {"made_from": names.get(row.dataset_id) or _without_dataset(row)}
        | {"borrowed": job["borrows_fit"] or job["borrows_dataset"] is not False}
        | {"queue_position": places.get(job["id"])}
        | {"held_by_quota": job["id"] in places and job["owner_id"] in held}
        | _of_following(connection, row)
        for row, job in zip(rows, JOBS.present(connection, caller.id, rows), strict=True)
    ]


def _without_dataset(job: Row) -> str | None:
    """A name was shared with its dataset, and ends with it. Sizes are the job's own."""
    if job.deleted_dataset and job.owner_id == caller.id:
        return str(job.deleted_dataset)
    sizes = job.summary or {}
    if job.params.get("fit") or not {"events", "nodes"} <= sizes.keys():
        return None
    return f"{sizes['events']:,} events among {sizes['nodes']:,} nodes"


def _of_following(connection: sa.Connection, job: Row) -> Json:
    if job.rerun_of:
        repeated = JOBS.readable(connection, caller.id, job.rerun_of)
        [shown] = JOBS.present(connection, caller.id, [repeated])
        return {key: shown[key] for key in ("name", "visibility", "shared_with")} | {"latest": None}
    followed = job.followed_version is not None
    return {"latest": following.describe(connection, job) if followed else None}
