"""What requests may hold. Routes name these in their `path`, `query`, `header` and `body`."""

from functools import cache
from typing import Annotated, Any, Literal

from flask import Request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from entempo_engine.events import clean_label
from entempo_service.accounts import MAX_NAME_LENGTH
from entempo_service.api import bodies
from entempo_service.api.context import service
from entempo_service.errors import Refusal

MAX_WAIT_SECONDS = 60
MAX_JSON_BYTES = 2**24


def _not_blank(name: str) -> str:
    if not (name := clean_label(name)):
        raise ValueError("A name cannot be blank")
    return name


def _without_nul(text: str) -> str:
    return text.replace("\0", "\ufffd")


def _without_controls(text: str) -> str:
    if any(character < " " for character in text):
        raise ValueError("Leave out line breaks, tabs and other control characters")
    return text


# PostgreSQL refuses NUL even in a comparison. No stored text has one, so such an id finds nothing.
Lookup = Annotated[str, AfterValidator(_without_nul)]
Name = Annotated[
    str,
    Field(min_length=1, max_length=MAX_NAME_LENGTH),
    AfterValidator(_not_blank),
    AfterValidator(_without_controls),
]
Visibility = Literal["private", "lab"]


def optional(description: str | None = None, **constraints: Any) -> Any:
    """A field that may be left out, but may not be null."""
    return Field(None, description=description, **constraints)


class JsonRequest(Request):
    def get_json(self, *_: Any, **__: Any) -> Any:
        """The body's text, whatever its Content-Type. flask-openapi has pydantic parse text."""
        message = (
            f"A JSON body may have {MAX_JSON_BYTES:,} bytes. "
            "Attach long lists of blocks to the dataset as attributes."
        )
        pieces = bodies.pieces(MAX_JSON_BYTES, Refusal(413, "body_too_large", message))
        body = next(pieces, b"")
        if len(body) == bodies.PIECE_BYTES:  # parsed, it is many times its size
            service.seats.stay_large()
        body += b"".join(pieces)
        try:
            return body.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise Refusal(400, "bad_request", "Send the body as JSON in UTF-8.") from None


class StrictJson(BaseModel):
    """Takes no string for a number and no number for a flag, at any depth."""

    @classmethod
    def model_validate_json(cls, json_data: Any, **_: Any) -> Any:
        return super().model_validate_json(json_data, strict=True)


class Body(StrictJson):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Parameters(BaseModel):
    @classmethod
    @cache
    def model_json_schema(cls, *arguments: Any, **options: Any) -> Any:  # type: ignore[override]
        """flask-openapi asks for it on every request."""
        return super().model_json_schema(*arguments, **options)


class Query(_Parameters):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class ById(BaseModel):
    id: Lookup


class ByIdAndName(ById):
    name: Lookup


class Wait(Query):
    wait: float = Field(
        0, ge=0, le=MAX_WAIT_SECONDS, description="Seconds to hold the reply until the work ends."
    )


class Idempotency(_Parameters):
    key: str = optional(
        "The same request with the same key gives what it made the first time.",
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
    )


class Changes(Body):
    """What is left out stays as it is."""

    name: Name = optional()
    visibility: Visibility = optional(
        "`lab` lets every user read it. `private` without `shared_with` also ends all shares."
    )
    shared_with: list[Lookup] = optional("The names of all users who may read it.", max_length=1000)
