"""/v1/datasets: uploads, how they were read, and their attributes."""

from typing import Any, Literal

from flask import Response, g, jsonify, url_for
from pydantic import Field

from entempo_engine.reading import AttributeOptions, ReadOptions
from entempo_engine.reading.options import PairAttributeOptions
from entempo_service import datasets, jobs
from entempo_service.accounts import sharing
from entempo_service.accounts.access import DATASETS
from entempo_service.api import uploads
from entempo_service.api.context import caller, service
from entempo_service.api.downloads import download
from entempo_service.api.inputs import (
    ById,
    ByIdAndName,
    Changes,
    Idempotency,
    Name,
    Query,
    Wait,
    optional,
)
from entempo_service.api.paging import OwnedFilters, Page
from entempo_service.api.problems import problem
from entempo_service.api.routing import (
    Failure,
    Json,
    Moment,
    Notice,
    Owned,
    Shape,
    Unsharing,
    blueprint,
    file_response,
    problem_response,
)
from entempo_service.api.waiting import hold
from entempo_service.database import schema, storage
from entempo_service.datasets import attached

routes = blueprint("datasets")

Status = Literal["reading", "ready", "failed"]
ReadParameters: Any = uploads.options_model(ReadOptions)


class _Replacing(Query):
    replace: bool = Field(
        False, description="Drop an attribute's earlier values for which this file has none."
    )


class AttributeParameters(_Replacing, uploads.options_model(AttributeOptions)):  # type: ignore[misc]
    pass


class PairAttributeParameters(_Replacing, uploads.options_model(PairAttributeOptions)):  # type: ignore[misc]
    pass


class Attribute(Shape):
    name: str
    nodes: int = Field(description="How many of the dataset's nodes have a value.")
    distinct_values: int


class PairAttribute(Shape):
    name: str
    pairs: int = Field(description="How many listed pairs join two of the dataset's nodes.")
    distinct_values: int


class AttributeReading(Shape):
    """The latest file of attributes, of nodes or of pairs."""

    of_pairs: bool
    status: str
    created_at: Moment
    summary: Json | None = Field(description="Its `attributes`, `reading` and `notices`.")
    error: Failure | None


class Appended(Shape):
    """A file of more events, or a revert. Its counts are null until it is done."""

    id: str
    status: str
    progress: float
    step: str | None
    added: int | None = None
    already_present: int | None = None
    removed: int | None = Field(None, description="How many events fewer the dataset now has.")
    reverted_to: int | None = None
    version: int | None = Field(None, description="The dataset's, once it held this file.")
    notices: list[Notice] = Field([], description="About this file's rows.")
    dataset_notices: list[Notice] = Field([], description="Those that the dataset has gained.")
    error: Failure | None


class Dataset(Owned):
    name: str
    status: Status
    version: int = Field(description="From 1. Each revert, or append that adds events, raises it.")
    updated_at: Moment
    appended: Appended | None = Field(description="The latest append or revert, if it is yours.")
    progress: float
    step: str | None
    events: int | None
    nodes: int | None
    pairs: int | None
    span: float | None = Field(description="The last time minus the first.")
    directed: bool | None
    bipartite: bool | None
    reading: Json | None = Field(description="How the first file was understood.")
    notices: list[Notice]
    error: Failure | None
    options: Json = Field(description="The reading options that were given.")
    bytes: int
    sha256: str
    attributes: list[Attribute]
    pair_attributes: list[PairAttribute]
    attribute_reading: AttributeReading | None


class ChangedDataset(Dataset):
    unshared: Unsharing | None


class DatasetPage(Page):
    rows: list[Dataset]


class DatasetFilters(OwnedFilters):
    status: Status = optional()


class ReadQuery(ReadParameters, Wait):
    name: Name = optional("By default the file's name.")


class RereadQuery(ReadQuery):
    name: Name = optional("By default the original's, numbered: mail (reading 2).csv.")
    keep_sharing: bool = Field(False, description="Share it with those who can read the original.")


class AttributeQuery(AttributeParameters, Wait):
    pass


class PairAttributeQuery(PairAttributeParameters, Wait):
    pass


_READ_RESPONSES: Any = {
    201: Dataset,
    202: Dataset,
    422: problem_response("Unreadable. `dataset` names the kept upload, to be read again."),
}


@routes.post("/datasets", request_body=uploads.FILE_BODY, responses=_READ_RESPONSES)
def upload_dataset(query: ReadQuery, header: Idempotency) -> Response:
    """Upload an event list: 201 when it is read, 202 while it is being read."""
    upload, options = uploads.receive(query.name), given_options(query, exclude_none=True)
    dataset_id = datasets.create(
        service.database, service.settings, caller.id, upload, options, header.key
    )
    return _follow_reading(dataset_id, query.wait)


@routes.post("/datasets/<id>/reread", responses=_READ_RESPONSES)
def reread_dataset(path: ById, query: RereadQuery, header: Idempotency) -> Response:
    """Read your stored upload again as a new dataset, with its attributes and other options."""
    with service.database.write() as connection:
        original = DATASETS.owned(connection, caller.id, path.id)
        dataset_id = datasets.read_again(
            connection,
            service.settings,
            original,
            query.name,
            given_options(query),
            header.key,
            keep_sharing=query.keep_sharing,
        )
    return _follow_reading(dataset_id, query.wait)


@routes.get("/datasets", responses={200: DatasetPage})
def list_datasets(query: DatasetFilters) -> Json:
    """Your datasets and those shared with you, newest first."""
    with service.database.read() as connection:
        rows, cursor = query.page(connection, query.matching(DATASETS, status=query.status))
        shown = datasets.present(connection, caller.id, rows)
    return DatasetPage.of({"rows": shown, "next": cursor})


@routes.get("/datasets/<id>", responses={200: Dataset})
def get_dataset(path: ById, query: Wait) -> Json:
    """A dataset, and how its file was understood."""
    return _dataset(path.id, query.wait)


@routes.patch("/datasets/<id>", responses={200: ChangedDataset})
def change_dataset(path: ById, body: Changes) -> Json:
    """Rename or share your dataset. Whoever loses it also loses your jobs made from it."""
    with service.database.write() as connection:
        dataset = DATASETS.owned(connection, caller.id, path.id)
        changes = body.model_dump(exclude_unset=True)
        unshared = sharing.change(connection, DATASETS, dataset, changes)
    return _dataset(path.id) | {"unshared": unshared}


@routes.delete("/datasets/<id>", responses={204: None})
def delete_dataset(path: ById) -> tuple[str, int]:
    """Delete your dataset. Jobs that still need it fail; everyone's results stay.

    Those that you have shared, which `shared_jobs` counts, stay readable. A fit holds the events.
    """
    with service.database.write() as connection:
        g.dataset_id = DATASETS.owned(connection, caller.id, path.id).id
        jobs.delete_dataset(connection, path.id)
    return "", 204


@routes.get("/datasets/<id>/file", responses={200: file_response("The file as it was sent.")})
def download_upload(path: ById) -> Response:
    """Download the first file of your dataset."""
    with service.database.read() as connection:
        dataset = DATASETS.owned(connection, caller.id, path.id)
    pieces = storage.read_pieces(service.database, dataset.upload_id, storage.UPLOAD)
    return download(pieces, dataset.name, size=dataset.bytes)


@routes.post(
    "/datasets/<id>/attributes",
    request_body=uploads.FILE_BODY,
    responses={201: Dataset, 202: Dataset},
)
def attach_attributes(path: ById, query: AttributeQuery) -> Response:
    """Attach a file of node attributes. Each column can then be named as a job's `blocks`."""
    return _attach(path, query, given_options(query, exclude_none=True))


@routes.post(
    "/datasets/<id>/pair-attributes",
    request_body=uploads.FILE_BODY,
    responses={201: Dataset, 202: Dataset},
)
def attach_pair_attributes(path: ById, query: PairAttributeQuery) -> Response:
    """Attach a file of source, target and attribute columns, for effects such as pair:NAME.

    A pair that the file does not list has 0.
    """
    return _attach(path, query, given_options(query, exclude_none=True) | {"of_pairs": True})


def _attach(path: ById, query: Wait, options: Json) -> Response:
    left, upload = await_reading(path.id, query.wait), uploads.receive()
    work_id = datasets.attach_attributes(
        service.database, service.settings, caller.id, path.id, upload, options
    )
    service.broker.wake()
    await_reading(path.id, left)
    with service.database.read() as connection:
        work = connection.execute(schema.jobs.select().filter_by(id=work_id)).first()
    if work and work.error:
        return unreadable(work.error, path.id)
    return _created(_dataset(path.id), done=not work or work.status == "succeeded")


@routes.delete("/datasets/<id>/attributes/<path:name>", responses={204: None})
def detach_attribute(path: ByIdAndName) -> tuple[str, int]:
    """Remove a node attribute from your dataset."""
    return _detach(path.id, path.name)


@routes.delete("/datasets/<id>/pair-attributes/<path:name>", responses={204: None})
def detach_pair_attribute(path: ByIdAndName) -> tuple[str, int]:
    """Remove a pair attribute from your dataset."""
    return _detach(path.id, attached.PAIR_NAME + path.name)


def _detach(dataset_id: str, name: str) -> tuple[str, int]:
    with service.database.write() as connection:
        attached.detach(connection, DATASETS.owned(connection, caller.id, dataset_id).id, name)
    return "", 204


def given_options(query: Wait, exclude_none: bool = False) -> Json:
    others = {"name", "wait", "keep_sharing"}
    return query.model_dump(exclude=others, exclude_unset=True, exclude_none=exclude_none)


def await_reading(dataset_id: str, seconds: float) -> float:
    return hold(
        seconds,
        lambda connection: datasets.is_being_read(
            connection, DATASETS.readable(connection, caller.id, dataset_id).id
        ),
    )


def _dataset(dataset_id: str, wait: float = 0) -> Json:
    await_reading(dataset_id, wait)
    with service.database.read() as connection:
        row = DATASETS.readable(connection, caller.id, dataset_id)
        g.dataset_id = row.id
        return Dataset.of(datasets.present(connection, caller.id, [row])[0])


def _follow_reading(dataset_id: str, wait: float) -> Response:
    service.broker.wake()
    dataset = _dataset(dataset_id, wait)
    if dataset["status"] == "failed":
        return unreadable(dataset["error"], dataset_id)
    return _created(dataset, done=dataset["status"] == "ready")


def _created(dataset: Json, done: bool) -> Response:
    response = jsonify(dataset)
    response.status_code = 201 if done else 202
    response.location = url_for(".get_dataset", id=dataset["id"])
    return response


def unreadable(error: Json, dataset_id: str) -> Response:
    members = error["details"] | {"dataset": dataset_id}
    status = {"storage_full": 507, "storage_quota": 413}.get(error["code"], 422)
    return problem(status, error["code"], error["message"], **members)
