"""Every error as an RFC 9457 problem."""

import logging
from http import HTTPStatus
from typing import Any

from flask import Flask, Response, g, jsonify, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from werkzeug.exceptions import HTTPException

from entempo_engine.errors import InputError
from entempo_engine.settings import mistakes
from entempo_service.errors import PROBLEM_TYPE, Refusal, problem_members
from entempo_service.kinds import KINDS

_LISTED_ERRORS = 5000  # pydantic lists all or none, at kilobytes each
log = logging.getLogger(__name__)


class Problem(BaseModel):
    """What went wrong. Further members depend on the code."""

    model_config = ConfigDict(extra="allow")

    type: str
    title: str
    status: int
    code: str = Field(description="A stable name for the cause.")
    detail: str = Field(description="The cause and the way out.")
    request_id: str = Field(description="Finds the request in the server's log.")


def problem(status: int, code: str, detail: str, /, **members: Any) -> Response:
    standard = problem_members(status, code, detail, g.request_id)
    response = jsonify(standard | {k: v for k, v in members.items() if k not in standard})
    response.status_code, response.content_type = status, PROBLEM_TYPE
    if status == HTTPStatus.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def invalid(error: ValidationError) -> Response:
    if (count := error.error_count()) > _LISTED_ERRORS:
        detail = f"{count:,} parameters are unknown or wrong; /docs lists the known ones."
        return problem(422, "invalid_parameters", detail, errors=[])
    found = mistakes(error, skipped=error.title == "JobRequest")
    if any(item["type"].startswith("union_tag") for item in error.errors(include_input=False)):
        found = {"kind": f"should be one of {', '.join(KINDS)}"}
    errors = [{"parameter": path or "body", "message": text} for path, text in found.items()]
    detail = " ".join(f"{item['parameter']}: {item['message']}." for item in errors)
    return problem(422, "invalid_parameters", detail, errors=errors)


def _refused(error: InputError) -> Response:
    status = error.status if isinstance(error, Refusal) else 422
    response = problem(status, error.code, error.message, **error.details)
    if isinstance(error, Refusal) and error.retry_after:
        response.headers["Retry-After"] = str(error.retry_after)
    return response


def _http_error(error: HTTPException) -> Response:
    status = error.code or 500
    detail = str(error.description)
    if status in (404, 405):
        detail = f"There is no route {request.method} {request.path}. /docs lists the routes."
    response = problem(status, HTTPStatus(status).name.lower(), detail)
    response.headers.extend((k, v) for k, v in error.get_headers() if k != "Content-Type")
    return response


def _unexpected(error: Exception) -> Response:
    log.error("request failed", exc_info=error, extra={"request_id": g.request_id})
    detail = f"The server failed. An administrator finds the cause in the log under {g.request_id}."
    return problem(500, "internal_error", detail)


def install(app: Flask) -> None:
    app.register_error_handler(InputError, _refused)
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(Exception, _unexpected)
