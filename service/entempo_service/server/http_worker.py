"""gunicorn's threaded worker, which answers what never reaches Flask with a problem too."""

import os
import secrets
from contextlib import suppress
from http import HTTPStatus
from typing import Any

import msgspec
from gunicorn.http.errors import LimitRequestHeaders, LimitRequestLine, ParseException
from gunicorn.workers.gthread import ThreadWorker

from entempo_service.errors import PROBLEM_TYPE, problem_members

_CAUSES: dict[type, tuple[int, str, str]] = {
    LimitRequestLine: (414, "url_too_long", "The URL is too long. Shorten its query."),
    LimitRequestHeaders: (431, "headers_too_large", "Send fewer or shorter headers."),
}
_MALFORMED = (400, "bad_request", "This is not valid HTTP/1.1. Check the URL and the headers.")


class ProblemWorker(ThreadWorker):
    def handle_quit(self, sig: int, frame: Any) -> None:
        """gunicorn's handler takes a lock that the code it interrupts may hold, as when Ctrl-C
        and the master's own signal come together."""
        os._exit(0)

    def handle_error(self, req: Any, client: Any, addr: Any, exc: Exception) -> None:
        if not isinstance(exc, ParseException):
            return super().handle_error(req, client, addr, exc)
        status, code, detail = _CAUSES.get(type(exc), _MALFORMED)
        request_id = secrets.token_hex(8)
        # Not the error's text, which may quote a token.
        self.log.warning("Request %s was refused: %s", request_id, type(exc).__name__)
        body = msgspec.json.encode(problem_members(status, code, detail, request_id))
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nConnection: close\r\n"
            f"Content-Type: {PROBLEM_TYPE}\r\nContent-Length: {len(body)}\r\n"
            f"X-Request-Id: {request_id}\r\n\r\n"
        )
        with suppress(OSError):
            client.sendall(head.encode() + body)
