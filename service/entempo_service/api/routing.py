"""Blueprints, and replies that follow their declared shapes."""

from datetime import UTC, datetime
from typing import Annotated, Any

from flask_openapi import APIBlueprint
from pydantic import BaseModel, BeforeValidator, Field

from entempo_service.api.inputs import Visibility
from entempo_service.errors import PROBLEM_TYPE

Json = dict[str, Any]


def _iso(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


Moment = Annotated[str, BeforeValidator(_iso), Field(json_schema_extra={"format": "date-time"})]


class Shape(BaseModel):
    """A reply. Only declared fields leave the server, whatever else a row holds."""

    @classmethod
    def of(cls, fields: Any) -> Json:
        return cls.model_validate(fields, from_attributes=True).model_dump()


class Owned(Shape):
    id: str
    owner: str
    mine: bool
    visibility: Visibility
    shared_with: list[str] = Field(description="Empty unless it is yours.")
    needed_by: int = Field(description="Unfinished jobs that deleting it ends. 0 unless yours.")
    shared_jobs: int = Field(
        description="Your jobs made from it that are shared. Deleting it leaves them readable."
    )
    created_at: Moment


class Unsharing(Shape):
    """Who lost access through a change, and what became of their jobs."""

    users: list[str]
    cancelled_jobs: int
    kept_results: int
    unshared_jobs: int = Field(description="Your jobs on the dataset that they lost with it.")
    message: str


class Notice(Shape):
    code: str
    message: str
    table: str | None = Field(None, description="The table whose numbers it qualifies.")


class Failure(Shape):
    code: str
    message: str
    details: Json


def problem_response(description: str) -> Json:
    schema = {"$ref": "#/components/schemas/Problem"}
    return {"description": description, "content": {PROBLEM_TYPE: {"schema": schema}}}


def file_response(description: str, media_type: str = "application/octet-stream") -> Json:
    return {"description": description, "content": {media_type: {"schema": {"type": "string"}}}}


def blueprint(name: str, prefix: str = "/v1", needs_token: bool = True) -> APIBlueprint:
    """Its operations are named after their functions, and summed up by their docstrings."""
    return APIBlueprint(
        name,
        __name__,
        url_prefix=prefix,
        abp_tags=[{"name": name}],
        abp_security=[{"token": []}] if needs_token else None,
        operation_id_callback=lambda name, path, method: name,
    )
