"""A stored result's figures, drawn by its analysis from its tables."""

from dataclasses import dataclass
from typing import Any

import msgspec
from flask import Response, request
from pydantic import ConfigDict, Field

from entempo_engine.errors import InputError
from entempo_engine.reporting.figures import Figures, Source
from entempo_service.accounts.access import Row
from entempo_service.api.context import service
from entempo_service.api.downloads import as_attachment, written
from entempo_service.api.inputs import Wait
from entempo_service.api.routing import Json, Shape
from entempo_service.api.table_replies import UNCHANGED
from entempo_service.database import results
from entempo_service.errors import Refusal
from entempo_service.kinds import KINDS


class Figure(Shape):
    data: list[Json]
    layout: Json = Field(
        description="Its `meta` has the `title`, a text `about` it, the `table` and `filter` of "
        "its rows, and its `choices`, each with a `name`, `label`, `value` and `options`."
    )


FIGURE_RESPONSES: Any = {
    200: {
        "description": "The figure, or a file of the format that was asked for.",
        "content": {
            "application/json": {"schema": Figure.model_json_schema()},
            "application/octet-stream": {"schema": {"type": "string"}},
        },
    },
    304: UNCHANGED,
}


class FigureQuery(Wait):
    model_config = ConfigDict(extra="ignore")

    format: str = Field("json", description="Or one of its `exports` in the outline: `graphml`.")


class View(Shape):
    name: str
    parts: list[Json] = Field(
        description="Each has a `name`, a `title`, its `table`, whether it is a `figure`, and the "
        "`columns` to list."
    )


class Outline(Shape):
    numbers: list[list[str]] = Field(description="Pairs of a label and a text.")
    views: list[View]


@dataclass(frozen=True)
class Shown:
    figures: Figures
    source: Source

    @classmethod
    def of(cls, job: Row, overview: Json) -> "Shown":
        source = results.source(service.database, job.result_id, overview)
        return cls(KINDS[job.kind].analysis.figures, source)

    def names(self) -> list[str]:
        return self.figures.names(self.source)

    def outline(self) -> Json:
        return Outline.of(self.figures.outline(self.source))

    def reply(self, name: str, query: FigureQuery) -> Response:
        given = {k: v for k, v in request.args.items() if k not in FigureQuery.model_fields}
        try:
            if query.format == "json":
                figure = self.figures.figure(self.source, name, given)
                return Response(msgspec.json.encode(figure), mimetype="application/json")
            response = written(
                lambda: self.figures.export(self.source, name, query.format, given),
                "application/octet-stream",
            )
        except InputError as error:
            if error.code == "unknown_figure":
                raise Refusal(404, "not_found", str(error)) from None
            raise
        return as_attachment(response, f"{name}.{query.format}")
