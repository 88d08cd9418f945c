"""What one user's requests may occupy of the API.

A request has a thread of its own, which costs little, but works only while it has a seat. A user's
bodies, downloads and other requests each have a share of the seats, and beyond it stand in line.
Requests that load large documents, such as parameters with long lists, have a smaller share.
"""

import re
import threading
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from flask import Flask, request
from werkzeug.wsgi import ClosingIterator

from entempo_service.accounts.turns import Turns
from entempo_service.database.tables import LARGE_WORKS
from entempo_service.errors import Refusal

MOST_OPEN_REQUESTS = 500  # of one user
LARGE_DOCUMENT_BYTES = 2**19  # as Python's objects it is twenty times that
_USERS_WAITING_IN_FULL = 4
_DOWNLOAD = re.compile(r"/(tables/<name>|files/<name>|file|events|report)$")
_VISIT = "entempo.visit"


class WrongSeat(Exception):
    """A GET has found that it needs large documents. It takes a seat for those, and begins anew."""


class Seats:
    def __init__(self, count: int) -> None:
        self.connections: set[object] = set()  # of the requests that count against some user
        self._seats = Turns(count, each=max(count // 6, 1))
        self._document_seats = Turns(count, each=2)
        self._large_work = Turns(LARGE_WORKS, each=1)
        self._most_waiting = count * 3 // 4
        self._open: Counter[str] = Counter()
        self._waiting: Counter[str] = Counter()
        self._lock = threading.Lock()

    def take(self, user_id: str, for_documents: bool) -> bool:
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
        visit.user_id = user_id
        visit.callback(visit.stand_up)
        if for_documents:
            return visit.sit(self._document_seats, user_id)
        return visit.sit(self._seats, (user_id, _kind_of_request()))

    def require_document_seat(self) -> None:
        if request.environ[_VISIT].seats is not self._document_seats:
            raise WrongSeat

    def move_to_document_seat(self) -> None:
        visit = request.environ[_VISIT]
        visit.stand_up()
        visit.sit(self._document_seats, visit.user_id)

    def large_work(self) -> AbstractContextManager[None]:
        """Around a step that takes much memory. A user has one at a time, so do not nest them."""
        return self._large_work.of(request.environ[_VISIT].user_id)

    def stay_large(self) -> None:
        """The same for all the rest of this request."""
        visit = request.environ[_VISIT]
        visit.enter_context(self.large_work())
        visit.is_large = True

    def waiting_room(self) -> AbstractContextManager[bool]:
        """Gives False if too many requests already wait."""
        crowded = self._waiting.total() >= _USERS_WAITING_IN_FULL * self._most_waiting
        most = 1 if crowded else self._most_waiting
        return self._counted(self._waiting, request.environ[_VISIT].user_id, most)

    def sleep(self, seconds: float) -> None:
        """Others have the seat meanwhile."""
        visit = request.environ[_VISIT]
        if visit.is_large:  # it might never sit again, behind those that wait for its memory
            return time.sleep(seconds)
        visit.stand_up()
        time.sleep(seconds)
        visit.sit(visit.seats, visit.share)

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
    is_large = False

    def sit(self, seats: Turns, share: Hashable) -> bool:
        self.seats, self.share = seats, share
        return seats.take(share)

    def stand_up(self) -> None:
        self.seats.give_back(self.share)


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
