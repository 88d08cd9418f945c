"""Tables as replies: filtered, sorted and paged, as JSON or CSV, with an ETag."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote, urlencode

import msgspec
import pyarrow as pa
from flask import Response, request
from pydantic import Field

from entempo_engine.reporting.filters import OPERATORS
from entempo_service.api.context import service
from entempo_service.api.downloads import as_attachment, written
from entempo_service.api.inputs import Wait, optional
from entempo_service.api.paging import Page
from entempo_service.api.routing import Json
from entempo_service.database import table_text, tables

MAX_PAGE_ROWS = 100_000
_DEFAULT_PAGE_ROWS = 10_000
UNCHANGED = {"description": "`If-None-Match` holds the current ETag."}


class TablePage(Page):
    rows: list[Json]
    total: int = Field(description="The rows on all pages, after the filters.")


TABLE_RESPONSES: Any = {
    200: {
        "description": "A page as JSON, or CSV with a `Link` header if more rows follow.",
        "content": {
            "application/json": {"schema": TablePage.model_json_schema()},
            "text/csv": {"schema": {"type": "string"}},
        },
    },
    304: UNCHANGED,
}


class TableQuery(Wait):
    format: Literal["json", "csv"] = "json"
    limit: int = optional(
        f"By default {_DEFAULT_PAGE_ROWS:,} rows in JSON, and all in CSV.", ge=1, le=MAX_PAGE_ROWS
    )
    cursor: str = optional("`next` of the page before.", pattern=r"^[0-9]{1,15}(-[0-9a-f]{1,24})?$")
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
        description=f"COLUMN:OPERATOR:VALUE, with one of {', '.join(OPERATORS)}.",
    )

    @property
    def edition(self) -> str:
        """That of the page before, if there was one and the table can be superseded."""
        return (self.cursor or "").partition("-")[2]


@dataclass(frozen=True)
class Served:
    """A table, whose instants count `unix_unit` since 1970 if it has one.

    Where another can take its place, cursors name its `edition`, so that no two are mixed.
    """

    name: str
    source: tables.TableRows
    n_rows: int
    unix_unit: str | None
    edition: str = ""

    def reply(self, query: TableQuery, **more: Any) -> Response:
        """`more` goes beside the rows in JSON."""
        limit = query.limit or (_DEFAULT_PAGE_ROWS if query.format == "json" else None)
        start = int((query.cursor or "0").partition("-")[0])
        stop = start + limit if limit else None
        dated = self.unix_unit if query.dates else None
        view = tables.Selection(query.filter, query.sort or "", query.columns or "", dated)
        pages, total = view.of(self.source, self.n_rows, service.seats.large_work)
        cursor = f"{stop}-{self.edition}".rstrip("-") if stop and stop < total else None
        if query.format == "json":
            beside = msgspec.json.encode({"next": cursor, "total": total, **more})
            return written(lambda: _page(pages(start, stop), beside), "application/json")
        response = written(lambda: table_text.to_csv(pages(start, stop)), "text/csv")
        as_attachment(response, f"{self.name}.csv")
        if cursor:
            onward = urlencode(request.args.to_dict(flat=False) | {"cursor": [cursor]}, doseq=True)
            path = quote(request.script_root + request.path)
            response.headers["Link"] = f'<{path}?{onward}>; rel="next"'
        return response


def tagged(content: Any, reply: Callable[[], Response], weak: bool = False) -> Response:
    """The reply, or 304 if the caller has it. `content` identifies all but the request."""
    asked = sorted(item for item in request.args.items(multi=True) if item[0] != "wait")
    tag = hashlib.sha256(repr((content, request.path, asked)).encode()).hexdigest()[:32]
    if request.if_none_match.star_tag:
        reply().close()  # the star matches only what exists
    response = Response(status=304) if request.if_none_match.contains_weak(tag) else reply()
    response.set_etag(tag, weak)
    response.headers["Cache-Control"] = "private, no-cache"
    return response


def _page(pieces: Iterator[pa.Table], beside: bytes) -> Iterator[bytes]:
    yield b'{"rows":['
    yield from table_text.to_json(pieces)
    yield b"]," + beside[1:] + b"\n"
