"""A file in a request, as the raw body or as the multipart field `file`, read piece by piece."""

from collections.abc import Collection, Iterator
from dataclasses import fields
from itertools import chain
from typing import Annotated, Any, get_type_hints

from flask import request
from pydantic import BeforeValidator, Field, create_model
from werkzeug.sansio import multipart

from entempo_engine.errors import InputError
from entempo_engine.events import clean_label
from entempo_service.accounts import MAX_NAME_LENGTH
from entempo_service.api import bodies, gate
from entempo_service.api.context import service
from entempo_service.api.inputs import Query
from entempo_service.datasets.files import Upload
from entempo_service.errors import Refusal
from entempo_service.settings import readable

_BINARY = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"file": _BINARY}, "required": ["file"]}
_NODE_ATTRIBUTE = r"^(none|[^:]+:[^:]+:[^:]+)?$"
_BOUNDED = {int | None: Annotated[int, Field(ge=0, lt=2**31)] | None}

FILE_BODY = {
    "description": "The file as the body, whatever its Content-Type, or as the form field `file`.",
    "required": True,
    "content": {
        "application/octet-stream": {"schema": _BINARY},
        "multipart/form-data": {"schema": _FORM},
    },
}


def options_model(options: Any, but: Collection[str] = ()) -> Any:
    """Query parameters for a dataclass of reading options. An empty value is the default."""
    types = {name: _BOUNDED.get(hint, hint) for name, hint in get_type_hints(options).items()}
    types |= {name: bool | None for name, hint in types.items() if hint is bool}  # empty is null
    if "node_attributes" in types:
        types["node_attributes"] = list[Annotated[str, Field(pattern=_NODE_ATTRIBUTE)]] | None
    parameters: dict[str, Any] = {
        option.name: (
            Annotated[types[option.name], _blank_as(option.default)],
            Field(option.default, description=option.metadata["help"]),
        )
        for option in fields(options)
        if option.name not in but
    }
    return create_model(options.__name__, __base__=Query, **parameters)


def _blank_as(default: Any) -> BeforeValidator:
    return BeforeValidator(lambda value: default if value in ("", [""]) else value)


def receive(name: str | None = None) -> Upload:
    """The pieces raise if the body turns out too large, or ends early."""
    pieces, filename = _body(), ""
    if request.mimetype == "multipart/form-data" and "boundary" in request.mimetype_params:
        events = _form_events(pieces, request.mimetype_params["boundary"])
        filename, pieces = _opening(next(events, None)), _file_content(events)
    if (first := next(pieces, None)) is None:
        raise InputError("empty_upload", "The file is empty. With curl, use --data-binary @FILE.")
    printable = "".join(filter(str.isprintable, clean_label(filename)))
    name = name or printable[:MAX_NAME_LENGTH] or "untitled"
    return Upload(chain([first], pieces), name, request.content_length)


def _body() -> Iterator[bytes]:
    limit = service.settings.max_upload_bytes
    message = (
        f"An upload may have {readable(limit)}, and this one has more. Leave out unused columns "
        "or rows, or ask an admin to raise ENTEMPO_MAX_UPLOAD_BYTES."
    )
    yield from bodies.pieces(limit, Refusal(413, "upload_too_large", message))
    gate.authenticate()  # access may have ended during a long upload


def _form_events(pieces: Iterator[bytes], boundary: str) -> Iterator[multipart.Event]:
    """The parts' headers and data, up to the closing boundary."""
    decoder = multipart.MultipartDecoder(boundary.encode(), 4 * bodies.PIECE_BYTES)
    for piece in chain(pieces, [None]):
        decoder.receive_data(piece)
        while not isinstance(event := _next_event(decoder), multipart.NeedData):
            if isinstance(event, multipart.Epilogue):
                return
            if not isinstance(event, multipart.Preamble):
                yield event
    raise bodies.cut_off()


def _next_event(decoder: multipart.MultipartDecoder) -> multipart.Event:
    try:
        return decoder.next_event()
    except ValueError:
        raise bodies.cut_off() from None


def _opening(event: multipart.Event | None) -> str:
    if not isinstance(event, multipart.File | multipart.Field) or event.name != "file":
        raise _wrong_form()
    return getattr(event, "filename", "")


def _file_content(events: Iterator[multipart.Event]) -> Iterator[bytes]:
    for event in events:
        if not isinstance(event, multipart.Data):
            raise _wrong_form()
        if event.data:
            yield event.data


def _wrong_form() -> InputError:
    message = "A form must hold one field, `file`. Options go in the query, as in ?directed=false."
    return InputError("bad_form", message)
