"""gunicorn's threaded worker, changed so that no slow client holds up another.

It also answers with a problem what never reaches Flask.
"""

import os
import secrets
import selectors
import socket
import time
from contextlib import suppress
from functools import partial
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
_FAILED = (500, "internal_error", "The server failed. An administrator finds the cause in the log.")
_HEAD_BYTES = 2**16
_END_OF_HEAD = b"\r\n\r\n"
_LINGER_SECONDS = 2


class ProblemWorker(ThreadWorker):
    """A connection gets a thread once a request's head is whole, and may always have one.

    Users' requests are bounded by their seats. When connections run out, the oldest that counts
    against no user is dropped: one that is idle, stalled, refused or without a token.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.max_keepalived = self.worker_connections
        self._answering: dict[Any, float] = {}  # the connections in threads, and since when

    @classmethod
    def check_config(cls, cfg: Any, log: Any) -> None:
        """gunicorn's would warn that the threads leave no connection to keep alive."""

    def accept(self, listener: socket.socket) -> None:
        super().accept(listener)
        if self.nr_conns >= self.worker_connections:
            self._drop_one()

    def enqueue_req(self, conn: Any) -> None:
        conn.init()
        conn.sock.setblocking(False)
        if self._has_head(conn):
            return self._answer(conn)
        conn.set_timeout()
        self.pending_conns.append(conn)
        self.poller.register(conn.sock, selectors.EVENT_READ, partial(self._read_on, conn))

    def handle(self, conn: Any) -> Any:
        head = conn.parser.unreader.buf.getvalue()[:_HEAD_BYTES]
        if len(head) == _HEAD_BYTES and _END_OF_HEAD not in head:
            long_line = b"\r\n" not in head[: self.cfg.limit_request_line + 2]
            self._refuse(
                conn.sock, *_CAUSES[LimitRequestLine if long_line else LimitRequestHeaders]
            )
        elif keep := super().handle(conn):
            return keep
        _linger(conn.sock)
        return False

    def finish_request(self, conn: Any, fs: Any) -> None:
        self._answering.pop(conn, None)
        if not fs.cancelled() and not fs.exception() and fs.result():
            return super().finish_request(conn, fs)
        self.nr_conns -= 1
        conn.close()

    def handle_quit(self, sig: int, frame: Any) -> None:
        """gunicorn's handler takes a lock that the code it interrupts may hold, as when Ctrl-C
        and the master's own signal come together."""
        os._exit(0)

    def handle_error(self, req: Any, client: Any, addr: Any, exc: Exception) -> None:
        if isinstance(exc, ParseException):
            self._refuse(client, *_CAUSES.get(type(exc), _MALFORMED))
        else:
            self._refuse(client, *_FAILED, exc)

    def _has_head(self, conn: Any) -> bool:
        """Takes what has arrived. True once parsing it would not wait for the client."""
        unreader = conn.parser.unreader
        data, ended = unreader.take_buffered(), False
        try:
            if _END_OF_HEAD not in data:
                more = conn.sock.recv(_HEAD_BYTES)
                data, ended = data + more, not more
        except OSError as error:
            ended = not isinstance(error, BlockingIOError)
        unreader.unread(data)
        return ended or _END_OF_HEAD in data or len(data) >= _HEAD_BYTES

    def _read_on(self, conn: Any, _: socket.socket) -> None:
        if self._has_head(conn):
            self.poller.unregister(conn.sock)
            self.pending_conns.remove(conn)
            self._answer(conn)

    def _answer(self, conn: Any) -> None:
        self._answering[conn] = time.monotonic()
        super().enqueue_req(conn)

    def _drop_one(self) -> None:
        """The loop or the thread that has the connection then finds it closed."""
        of_users = self.wsgi.extensions["entempo"].seats.connections
        since = {conn: at for conn, at in self._answering.items() if conn.sock not in of_users}
        for conn in (*self.pending_conns, *self.keepalived_conns):
            since[conn] = conn.timeout - self.cfg.keepalive
        if since:
            oldest = min(since, key=since.__getitem__)
            self._answering.pop(oldest, None)
            with suppress(OSError):
                oldest.sock.shutdown(socket.SHUT_RDWR)

    def _refuse(
        self, client: Any, status: int, code: str, detail: str, error: Exception | None = None
    ) -> None:
        request_id = secrets.token_hex(8)
        # Not the text of a parser's error, which may quote a token.
        self.log.warning("Request %s ended with %s", request_id, code, exc_info=error)
        body = msgspec.json.encode(problem_members(status, code, detail, request_id))
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nConnection: close\r\n"
            f"Content-Type: {PROBLEM_TYPE}\r\nContent-Length: {len(body)}\r\n"
            f"X-Request-Id: {request_id}\r\n\r\n"
        )
        with suppress(OSError):
            client.sendall(head.encode() + body)


def _linger(client: socket.socket) -> None:
    """Let the client read the reply and close. gunicorn would wait for that in its one loop."""
    deadline = time.monotonic() + _LINGER_SECONDS
    with suppress(OSError):
        client.shutdown(socket.SHUT_WR)
        client.settimeout(_LINGER_SECONDS)
        while time.monotonic() < deadline and client.recv(_HEAD_BYTES):
            pass
