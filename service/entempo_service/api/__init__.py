"""The HTTP API, and the only Flask code. Each resource has a module with a `routes` blueprint."""

from importlib.metadata import version
from typing import Any

import msgspec
from flask import Response
from flask.json.provider import JSONProvider
from flask_openapi import OpenAPI

from entempo_service.api import (
    admin,
    bodies,
    catalog,
    dashboard,
    dataset_events,
    datasets,
    gate,
    headers,
    health,
    jobs,
    manual,
    problems,
    report,
    request_log,
    results,
    seats,
    tokens,
    users,
)
from entempo_service.api.context import Service
from entempo_service.api.inputs import JsonRequest
from entempo_service.settings import Settings

_RESOURCES = (
    datasets,
    dataset_events,
    jobs,
    results,
    report,
    catalog,
    tokens,
    users,
    admin,
    health,
    manual,
    dashboard,
)
_DESCRIPTION = (
    "Upload an event list, submit jobs on it, and read their tables. Errors are RFC 9457 problems "
    "with a stable `code`. Another user's private resource is a 404."
)


class _Json(JSONProvider):
    """msgspec writes NaN and infinities as null."""

    def dumps(self, obj: Any, **_: Any) -> str:
        return msgspec.json.encode(obj).decode() + "\n"

    def loads(self, s: str | bytes, **_: Any) -> Any:
        return msgspec.json.decode(s)


class _Response(Response):
    default_mimetype = None  # so that a reply without a body claims no type


def create_app(settings: Settings) -> OpenAPI:
    """Connects to nothing until the first request."""
    app = OpenAPI(
        __name__,
        info={"title": "Entempo", "version": version("entempo"), "description": _DESCRIPTION},
        security_schemes={"token": {"type": "http", "scheme": "bearer"}},
        validation_error_model=problems.Problem,
        validation_error_callback=problems.invalid,
        doc_ui=False,
        static_folder=None,
    )
    app.openapi_version = "3.1.0"
    app.json, app.request_class, app.response_class = _Json(app), JsonRequest, _Response
    app.url_map.merge_slashes = False
    app.extensions["entempo"] = Service.of(settings)
    for part in (seats, request_log, bodies, gate, headers, problems):
        part.install(app)
    for resource in _RESOURCES:
        app.register_api(resource.routes)
    return app
