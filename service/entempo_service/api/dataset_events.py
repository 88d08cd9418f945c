"""/v1/datasets/{id}/events: the events as read, appending more, and going back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from flask import Response, g, jsonify, url_for
from pydantic import Field

from entempo_engine.numerics.arrays import Ids
from entempo_engine.reading.options import OF_THE_WHOLE_LOG, PieceOptions
from entempo_engine.reporting.text import unix_unit_of
from entempo_service import datasets, jobs
from entempo_service.accounts.access import DATASETS
from entempo_service.api import uploads
from entempo_service.api.context import caller, service
from entempo_service.api.datasets import Dataset, await_reading, given_options, unreadable
from entempo_service.api.inputs import (
    MAX_WAIT_SECONDS,
    Body,
    ById,
    Idempotency,
    Lookup,
    Wait,
    optional,
)
from entempo_service.api.routing import Json, Moment, Shape, blueprint, problem_response
from entempo_service.api.table_replies import TABLE_RESPONSES, Served, TableQuery, tagged
from entempo_service.api.waiting import hold
from entempo_service.database import Database, tables
from entempo_service.database.pieces import cut
from entempo_service.database.recent_views import PackedTable
from entempo_service.datasets import appends, history, versions
from entempo_service.errors import not_found

routes = blueprint("events")

_PIECE_ROWS = 2**14
AppendParameters: Any = uploads.options_model(PieceOptions, but=OF_THE_WHOLE_LOG)


class AppendQuery(AppendParameters, Wait):
    pass


class ByAppend(ById):
    append: Lookup


class EventsQuery(TableQuery):
    version: int = optional("By default the newest.", ge=1)


class Revert(Body):
    version: int = Field(ge=1, description="The version whose events the next one will have.")


class RevertQuery(Wait):
    wait: float = Field(
        MAX_WAIT_SECONDS, ge=0, le=MAX_WAIT_SECONDS, description="Seconds to hold the reply."
    )


class Version(Shape):
    number: int
    created_at: Moment
    events: int
    reverted_to: int | None = Field(description="The earlier version whose events it has.")


class Versions(Shape):
    rows: list[Version]
    next: None = None


@routes.get("/datasets/<id>/events", responses=TABLE_RESPONSES)
def get_events(path: ById, query: EventsQuery) -> Response:
    """The events as read, in order of time, with any duration, type and weight.

    Later pages stay with the version of the first.
    """
    await_reading(path.id, query.wait)
    with service.database.read() as connection:
        dataset = DATASETS.readable(connection, caller.id, path.id)
        g.dataset_id = dataset.id
        datasets.require_ready(dataset)
        number = int(query.edition, 16) if query.edition else query.version or dataset.version
        if not 1 <= number <= dataset.version:
            raise not_found("version")
        version = history.readable(connection, caller.id, dataset, number)
    key, n_rows = version.key, version.events
    source = _Version(service.database, dataset.id, number, n_rows, key)
    served = Served("events", source, n_rows, unix_unit_of(dataset.reading), f"{number:x}")
    return tagged(key, lambda: served.reply(query))


@routes.post(
    "/datasets/<id>/events",
    request_body=uploads.FILE_BODY,
    responses={201: Dataset, 202: Dataset, 422: problem_response("Unreadable. Nothing changed.")},
)
def append_events(path: ById, query: AppendQuery, header: Idempotency) -> Response:
    """Add a file's new events to your dataset. Options change how this one file is read."""
    left = hold(query.wait, lambda c: DATASETS.owned(c, caller.id, path.id).status == "reading")
    upload, options = uploads.receive(), given_options(query, exclude_none=True)
    append_id = appends.submit(
        service.database, service.settings, caller.id, path.id, upload, options, header.key
    )
    return _outcome(path.id, append_id, left, 201)


@routes.post("/datasets/<id>/revert", responses={200: Dataset, 202: Dataset})
def revert_dataset(path: ById, body: Revert, query: RevertQuery, header: Idempotency) -> Response:
    """Make a new version of your dataset with the events of an earlier one.

    It takes its turn after any appends. With 202, ask the `Location` for the outcome.
    """
    with service.database.write() as connection:
        dataset = DATASETS.owned(connection, caller.id, path.id)
        work_id = appends.revert(connection, service.settings, dataset, body.version, header.key)
    return _outcome(path.id, work_id, query.wait, 200)


@routes.get("/datasets/<id>/versions", responses={200: Versions})
def list_versions(path: ById) -> Json:
    """All of a dataset's versions, newest first."""
    with service.database.read() as connection:
        dataset = DATASETS.readable(connection, caller.id, path.id)
        g.dataset_id = dataset.id
        datasets.require_ready(dataset)
        return Versions.of({"rows": history.listed(connection, dataset)})


def _outcome(dataset_id: str, work_id: str, wait: float, done: int) -> Response:
    service.broker.wake()
    dataset = _with_append(dataset_id, work_id, wait)
    if error := dataset["appended"]["error"]:
        return unreadable(error, dataset_id)
    response = jsonify(dataset)
    response.status_code = 202 if dataset["appended"]["status"] in jobs.UNFINISHED else done
    response.location = url_for(".get_append", id=dataset_id, append=work_id)
    return response


@routes.get("/datasets/<id>/appends/<append>", responses={200: Dataset})
def get_append(path: ByAppend, query: Wait) -> Json:
    """Your dataset, with this append as its `appended`. An append is kept for at least an hour."""
    return _with_append(path.id, path.append, query.wait)


def _with_append(dataset_id: str, append_id: str, wait: float) -> Json:
    def found(connection: Any) -> Any:
        return appends.find(
            connection, DATASETS.owned(connection, caller.id, dataset_id), append_id
        )

    hold(wait, lambda connection: found(connection).status in jobs.UNFINISHED)
    with service.database.read() as connection:
        row = DATASETS.owned(connection, caller.id, dataset_id)
        g.dataset_id = row.id
        [dataset] = datasets.present(connection, caller.id, [row])
        return Dataset.of(dataset | {"appended": datasets.appended(found(connection)._asdict())})


@dataclass(frozen=True)
class _Version:
    """A version's events as a table. They are loaded once, and kept on disk for the next pages."""

    database: Database
    dataset_id: str
    number: int
    n_rows: int
    key: str

    def pieces(self, start: int = 0, stop: int | None = None) -> Iterator[pa.Table]:
        if not (packed := tables.RECENT.find(self.key)):
            if self.n_rows > _PIECE_ROWS:
                packed = tables.kept(self.key, service.seats.large_work, self._coded())
            else:
                packed = PackedTable(self._coded())
        return (piece for coded in packed.pieces(start, stop) for piece in cut(coded))

    def _coded(self) -> Iterator[pa.Table]:
        with versions.in_turn(self.n_rows):
            events = versions.load(self.database, self.dataset_id, self.number)
            labels = pa.array(events.labels, pa.large_string())
            for first in range(0, len(events), _PIECE_ROWS):
                some = slice(first, first + _PIECE_ROWS)
                source, target = (
                    _named(end[some], labels) for end in (events.source, events.target)
                )
                time = events.clock.column(events.time[some])
                yield pa.table(
                    {"source": source, "target": target, "time": time}
                    | events.details[some].to_arrow()
                )


def _named(nodes: Ids, labels: pa.Array) -> pa.Array:
    """With a dictionary of only the labels that occur."""
    coded = pa.array(nodes).dictionary_encode()
    return pa.DictionaryArray.from_arrays(coded.indices, labels.take(coded.dictionary))
