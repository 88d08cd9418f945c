"""Requests to a server: retries, errors, pages and waiting."""

import ipaddress
import os
import socket
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import IO, Any, Self
from urllib.parse import quote

import httpx
import msgspec
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from entempo_engine.values import plain

Json = dict[str, Any]

DEFAULT_URL = "http://127.0.0.1:8470"
PAGE_ROWS = 100_000
UNFINISHED = ("queued", "running")
_POLL_SECONDS = 0.5
_PASSING = {502, 503, 504}


class EntempoError(Exception):
    """The server's own message, with its stable `code` and the whole `problem`."""

    def __init__(self, code: str, message: str, problem: Json | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.problem = problem or {}


class JobError(EntempoError):
    """The job was accepted, and then failed or was cancelled."""


class UnreachableError(EntempoError):
    """No Entempo server answered."""


class Connection:
    """A request that gets no answer is tried `retries` more times.

    Each POST carries an idempotency key, so a retry never makes a second dataset or job.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        retries: int = 5,
        progress: bool = True,
    ) -> None:
        self.url = (url or os.environ.get("ENTEMPO_URL") or DEFAULT_URL).rstrip("/")
        token = (token or os.environ.get("ENTEMPO_TOKEN") or "").strip()
        if not token or not (token.isascii() and token.isprintable()):
            message = "Set ENTEMPO_TOKEN to your token. `entempo serve` prints the first one."
            raise EntempoError("no_token", message)
        if not self.url.startswith(("http://", "https://")):
            raise EntempoError("bad_url", f"The address {self.url!r} must start with http(s)://.")
        self.retries, self.progress = retries, progress
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(120, connect=10),
            # With a transport of its own, httpx sends nothing to the proxy that http_proxy names.
            transport=httpx.HTTPTransport() if _is_this_machine(httpx.URL(self.url).host) else None,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._http.close()

    def rows(self, path: str, **query: Any) -> Iterator[Json]:
        """Every row of a list or table, page by page."""
        query = commas(query)
        while True:
            page = msgspec.json.decode(self.request("GET", path, params=given(**query)).content)
            yield from page["rows"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def request(
        self,
        method: str,
        path: str,
        *,
        params: Json | None = None,
        body: Json | None = None,
        file: IO[bytes] | None = None,
    ) -> httpx.Response:
        """Any call of the API, with retries. An error reply raises EntempoError."""
        headers = {"Idempotency-Key": uuid.uuid4().hex} if method == "POST" else {}
        content: Any = file
        if body is not None:
            content = msgspec.json.encode(plain(body))
            headers["Content-Type"] = "application/json"
        for attempt in range(self.retries + 1):
            pause = 0.25 * 2**attempt
            if file is not None and attempt:
                file.seek(0)
            try:
                reply = self._http.request(
                    method, path, params=params, content=content, headers=headers
                )
            except httpx.TransportError as error:
                message = f"No answer from {self.url} ({error}). Is the server running?"
                failure: EntempoError = UnreachableError("unreachable", message)
            else:
                if reply.is_success:
                    return reply
                failure, asked = _refusal(reply), reply.headers.get("Retry-After", "")
                if reply.status_code not in _PASSING and not (reply.status_code == 429 and asked):
                    break
                pause = int(asked) if asked.isdecimal() else pause
            if attempt < self.retries:
                time.sleep(pause)
        raise failure

    @cached_property
    def kinds(self) -> dict[str, Json]:
        """The catalogue's entry for each kind of job."""
        return {kind["name"]: kind for kind in self.request("GET", "/v1/catalog").json()["kinds"]}

    def poll(
        self, path: str, busy: Callable[[Json], bool], timeout: float | None = None, part: str = ""
    ) -> Json:
        """Ask for a job or dataset while it is busy. A bar shows its progress, or a part's."""
        console, began = Console(stderr=True), time.monotonic()
        shown = self.progress and (console.is_terminal or console.is_jupyter)
        label = TextColumn("{task.description}", markup=False)
        columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), label
        with Progress(*columns, console=console, transient=True, disable=not shown) as bar:
            task = bar.add_task("", total=1)
            while busy(state := self.request("GET", path, params={"wait": _POLL_SECONDS}).json()):
                place, work = state.get("queue_position"), state.get(part, state)
                step = f"Queued, place {place}" if place else work["step"] or ""
                bar.update(task, completed=work["progress"], description=step)
                if timeout is not None and time.monotonic() - began > timeout:
                    raise TimeoutError(f"{path} is still {state['status']} after {timeout:g} s.")
                time.sleep(0.02)  # a busy server may answer without waiting
        return state


def _is_this_machine(host: str) -> bool:
    with suppress(OSError):
        host = socket.inet_ntoa(socket.inet_aton(host))  # short forms such as 127.1
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        name = host.rstrip(".")
        return name.rpartition(".")[2] == "localhost" or name == socket.gethostname().lower()
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _refusal(reply: httpx.Response) -> EntempoError:
    if reply.headers.get("Content-Type", "").startswith("application/problem+json"):
        problem = reply.json()
        return EntempoError(problem["code"], problem["detail"], problem)
    message = f"{reply.url} answered {reply.status_code} {reply.reason_phrase}, not as Entempo."
    return UnreachableError("unreachable", message)


def given(**values: Any) -> Json:
    """The values that are not None."""
    return {name: value for name, value in values.items() if value is not None}


def commas(query: Json) -> Json:
    """A table's `columns` and `sort` may be lists."""
    lists = (key for key in ("columns", "sort") if not isinstance(query.get(key), str | None))
    return query | {key: ",".join(query[key]) for key in lists}


def id_of(resource: Json | str) -> str:
    return resource if isinstance(resource, str) else resource["id"]


def path_of(collection: str, resource: Json | str) -> str:
    return f"/v1/{collection}/{quote(id_of(resource), safe='')}"
