"""What one user's requests may occupy of the API.

A request has a thread of its own, which costs little, but works only while it has a seat. A user's
bodies, downloads and other requests each have a share of the seats, and beyond it stand in line.
"""

import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from flask import Flask, request
from werkzeug.wsgi import ClosingIterator

from entempo_service.accounts.turns import Turns
from entempo_service.database.tables import LARGE_WORKS
from entempo_service.errors import Refusal

MOST_OPEN_REQUESTS = 500  # of one user
_USERS_WAITING_IN_FULL = 4
_DOWNLOAD = re.compile(r"/(tables/<name>|files/<name>|file|events)$")
_VISIT = "entempo.visit"


class Seats:
    def __init__(self, count: int) -> None:
        self.connections: set[object] = set()  # of the requests that count against some user
        self._seats = Turns(count, each=max(count // 6, 1))
        self._large_work = Turns(LARGE_WORKS, each=1)
        self._most_waiting = count * 3 // 4
        self._open: Counter[str] = Counter()
        self._waiting: Counter[str] = Counter()
        self._lock = threading.Lock()

    def take(self, user_id: str) -> bool:
        """Seat this request until its reply is sent. Tells whether it stood in line."""
        visit = request.environ[_VISIT]
        if not visit.enter_context(self._counted(self._open, user_id, MOST_OPEN_REQUESTS)):
            message = (
                f"You have {MOST_OPEN_REQUESTS} requests under way, which is the most for one "
                "user. Let some finish, or close them."
            )
            raise Refusal(429, "too_many_requests", message, retry_after=1)
        connection = request.environ.get("gunicorn.socket")
        self.connections.add(connection)
        visit.callback(self.connections.discard, connection)
        visit.user_id, visit.share = user_id, (user_id, _kind_of_request())
        waited = self._seats.take(visit.share)
        visit.callback(self._seats.give_back, visit.share)
        return waited

    def large_work(self) -> AbstractContextManager[None]:
        """Around a step that takes much memory. A user has one at a time, so do not nest them."""
        return self._large_work.of(request.environ[_VISIT].user_id)

    def stay_large(self) -> None:
        """The same for all the rest of this request."""
        visit = request.environ[_VISIT]
        visit.enter_context(self.large_work())
        visit.is_large = True

    @contextmanager
    def aside(self) -> Iterator[bool]:
        """Leave the seat to others while idle. Gives False if too many requests already are."""
        visit = request.environ[_VISIT]
        crowded = self._waiting.total() >= _USERS_WAITING_IN_FULL * self._most_waiting
        most = 1 if crowded else self._most_waiting
        with self._counted(self._waiting, visit.user_id, most) as has_room, ExitStack() as away:
            # A large one might never sit again, behind those that wait for its memory.
            if has_room and not visit.is_large:
                self._seats.give_back(visit.share)
                away.callback(self._seats.take, visit.share)
            yield has_room

    @contextmanager
    def _counted(self, counts: Counter[str], user_id: str, most: int) -> Iterator[bool]:
        with self._lock:
            has_room = counts[user_id] < most
            counts[user_id] += has_room
        try:
            yield has_room
        finally:
            with self._lock:
                counts[user_id] -= has_room


class _Visit(ExitStack):
    """What a request holds. It outlasts Flask's context, which ends before a reply is streamed."""

    user_id = ""
    share: tuple[str, str]
    is_large = False


def install(app: Flask) -> None:
    answer = app.wsgi_app

    def visited(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        with _Visit() as visit:
            environ[_VISIT] = visit
            reply = answer(environ, start_response)
            return ClosingIterator(reply, visit.pop_all().close) if visit.user_id else reply

    app.wsgi_app = visited  # type: ignore[method-assign]


def _kind_of_request() -> str:
    if request.content_length or "Transfer-Encoding" in request.headers:
        return "body"
    return "download" if _DOWNLOAD.search(str(request.url_rule)) else "other"
