"""What a finished job gives: its overview, tables and files. These never change, so have ETags."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import Literal
from urllib.parse import urlencode

from flask import Response, g, jsonify, request, url_for
from pydantic import Field

from entempo_service import submission
from entempo_service.accounts.access import JOBS
from entempo_service.api.context import caller, service
from entempo_service.api.downloads import download, download_written
from entempo_service.api.inputs import ById, ByIdAndName, Wait, optional
from entempo_service.api.jobs import await_end
from entempo_service.api.paging import Page
from entempo_service.api.routing import Json, Notice, Shape, blueprint, file_response
from entempo_service.database import results, tables
from entempo_service.database.storage import StoredTable
from entempo_service.errors import Refusal

routes = blueprint("results")

MAX_PAGE_ROWS = 100_000
_DEFAULT_PAGE_ROWS = 10_000
_UNCHANGED = {"description": "`If-None-Match` holds the current ETag."}


class TableLink(Shape):
    rows: int
    columns: list[str]
    types: dict[str, Literal["text", "integer", "number", "boolean", "date"]]
    href: str


class FileLink(Shape):
    bytes: int
    href: str


class Result(Shape):
    summary: Json
    tables: dict[str, TableLink]
    files: dict[str, FileLink]
    notices: list[Notice]
    provenance: Json = Field(description="Its `params`, submitted again, give the same tables.")


class TablePage(Page):
    rows: list[Json]
    total: int = Field(description="The rows on all pages, after the filters.")


class TableQuery(Wait):
    format: Literal["json", "csv"] = "json"
    limit: int = optional(
        f"By default {_DEFAULT_PAGE_ROWS:,} rows in JSON, and all in CSV.", ge=1, le=MAX_PAGE_ROWS
    )
    cursor: str = optional("`next` of the page before.", pattern=r"^[0-9]{1,15}$")
    columns: str = optional("The columns to keep, separated by commas.")
    sort: str = optional("Columns separated by commas. A leading minus descends.")
    dates: bool = Field(
        False,
        description="Give Unix times as dates, and take dates in filters. "
        "Times of unknown meaning stay numbers.",
    )
    filter: list[str] = Field(
        [],
        max_length=32,
        description=f"COLUMN:OPERATOR:VALUE, with one of {', '.join(tables.OPERATORS)}.",
    )


@routes.get("/jobs/<id>/result", responses={200: Result, 304: _UNCHANGED})
def get_result(path: ById, query: Wait) -> Response:
    """A job's summary, notices and provenance, with links to its tables and files."""

    def reply(result_id: str, overview: Json) -> Response:
        for group, view in (("tables", ".get_table"), ("files", ".download_file")):
            for name, entry in overview[group].items():
                entry["href"] = url_for(view, id=path.id, name=name)
        return jsonify(Result.of(overview))

    return _from_result(path.id, query.wait, reply)


@routes.get(
    "/jobs/<id>/tables/<name>",
    responses={
        200: {
            "description": "A page as JSON, or CSV with a `Link` header if more rows follow.",
            "content": {
                "application/json": {"schema": TablePage.model_json_schema()},
                "text/csv": {"schema": {"type": "string"}},
            },
        },
        304: _UNCHANGED,
    },
)
def get_table(path: ByIdAndName, query: TableQuery) -> Response:
    """A table's rows: filtered, then sorted, then paged."""

    def reply(result_id: str, overview: Json) -> Response:
        n_rows = _entry(overview["tables"], "table", path.name)["rows"]
        stored = results.table(service.database, result_id, path.name)
        unix_unit = overview["summary"].get("clock", {}).get("unix_unit")
        return table_reply(query, path.name, stored, n_rows, unix_unit)

    return _from_result(path.id, query.wait, reply)


def table_reply(
    query: TableQuery, name: str, stored: StoredTable, n_rows: int, unix_unit: str | None
) -> Response:
    """What the query asks of a table, whose instants count `unix_unit` since 1970 if it has one."""
    limit = query.limit or (_DEFAULT_PAGE_ROWS if query.format == "json" else None)
    start = int(query.cursor or 0)
    stop = start + limit if limit else None
    dated = unix_unit if query.dates else None
    view = tables.View(query.filter, _names(query.sort), _names(query.columns), dated)
    read = partial(view.read, stored, n_rows, start, stop)
    pieces, total = read()
    cursor = str(stop) if stop and stop < total else None
    if query.format == "json":
        return jsonify(rows=tables.to_rows(pieces), next=cursor, total=total)
    response = download_written(lambda: tables.to_csv(read()[0]), f"{name}.csv", "text/csv")
    if cursor:
        onward = urlencode(request.args.to_dict(flat=False) | {"cursor": [cursor]}, doseq=True)
        response.headers["Link"] = f'<{request.script_root}{request.path}?{onward}>; rel="next"'
    return response


@routes.get("/jobs/<id>/files/<name>", responses={200: file_response("The file."), 304: _UNCHANGED})
def download_file(path: ByIdAndName, query: Wait) -> Response:
    """A file that the result lists, such as a network in GraphML."""

    def reply(result_id: str, overview: Json) -> Response:
        size = _entry(overview["files"], "file", path.name)["bytes"]
        return download(results.file(service.database, result_id, path.name), path.name, size=size)

    return _from_result(path.id, query.wait, reply)


def _from_result(job_id: str, wait: float, reply: Callable[[str, Json], Response]) -> Response:
    await_end(job_id, wait)
    with service.database.read() as connection:
        job = JOBS.readable(connection, caller.id, job_id)
    g.job_id = job.id
    submission.require_success(job)
    asked = sorted(item for item in request.args.items(multi=True) if item[0] != "wait")
    tag = hashlib.sha256(repr((job.result_id, request.path, asked)).encode()).hexdigest()[:32]
    if request.if_none_match.contains_weak(tag):
        response = Response(status=304)
    else:
        response = reply(job.result_id, results.overview(service.database, job.result_id))
    response.set_etag(tag)
    response.headers["Cache-Control"] = "private, no-cache"
    return response


def _entry(entries: Json, noun: str, name: str) -> Json:
    if name not in entries:
        message = f"This result has no {noun} {name!r}. It has: {', '.join(entries) or 'none'}."
        raise Refusal(404, "not_found", message)
    return entries[name]


def _names(text: str | None) -> list[str]:
    return [name.strip() for name in text.split(",")] if text else []
