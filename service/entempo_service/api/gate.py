"""What every /v1 request passes first: its token, the rate limit, its scope, and a seat."""

from typing import Any

import sqlalchemy as sa
from flask import Flask, current_app, g, request

from entempo_engine.errors import InputError
from entempo_engine.settings import UNKNOWN_PARAMETER
from entempo_service import accounts
from entempo_service.api import seats
from entempo_service.api.context import caller, service
from entempo_service.database.schema import jobs
from entempo_service.errors import Refusal

_REPEATABLE = {"filter", "job", "where"}


def install(app: Flask) -> None:
    app.before_request(_admit)
    app.register_error_handler(seats.WrongSeat, _begin_anew)


def authenticate() -> None:
    scheme, _, token = request.headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not token:
        message = "Send your token in the header `Authorization: Bearer TOKEN`."
        raise Refusal(401, "missing_token", message)
    with service.database.read() as connection:
        g.caller = accounts.authenticate(connection, token.strip())


def require_admin() -> None:
    if request.method != "OPTIONS" and not caller.admin:
        raise Refusal(403, "admin_only", "Only an admin may do this. Ask one.")


def _admit() -> None:
    if not request.path.startswith("/v1/") or request.method == "OPTIONS":
        return
    authenticate()
    service.rate_limit.spend(caller.id)
    if request.endpoint is None:
        return
    if caller.scope != "write" and request.method not in ("GET", "HEAD"):
        message = "This token can only read. Use one with the scope `write`."
        raise Refusal(403, "read_only_token", message)
    _check_query(request.endpoint)
    if service.seats.take(caller.id, for_documents=_names_a_large_job()):
        authenticate()  # access may have ended while it stood in line


def _names_a_large_job() -> bool:
    if not str(request.url_rule).startswith("/v1/jobs/<id>"):
        return False
    job_id = (request.view_args or {})["id"].replace("\0", "")
    size = sa.select(sa.func.length(sa.cast(jobs.c.params, sa.Text))).where(jobs.c.id == job_id)
    with service.database.read() as connection:
        return (connection.scalar(size) or 0) > seats.LARGE_DOCUMENT_BYTES


def _begin_anew(_: seats.WrongSeat) -> Any:
    service.seats.move_to_document_seat()
    try:
        authenticate()
        return current_app.dispatch_request()
    except Exception as error:
        return current_app.handle_user_exception(error)


def _check_query(endpoint: str) -> None:
    """The mistakes that a route's own query model cannot see."""
    takes_query = "query" in current_app.view_functions[endpoint].__annotations__
    for name, values in request.args.lists():
        if not takes_query:
            raise InputError("invalid_parameters", f"{name}: {UNKNOWN_PARAMETER}.")
        if len(values) > 1 and name not in _REPEATABLE:
            raise InputError("invalid_parameters", f"{name}: give this parameter once.")
