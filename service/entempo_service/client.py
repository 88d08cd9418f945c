"""A Python client for an Entempo server. It needs no numba, and pandas only for DataFrames."""

import io
import ipaddress
import os
import shutil
import socket
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, TypeAlias
from urllib.parse import quote

import httpx
import msgspec
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

if TYPE_CHECKING:
    import pandas as pd

    Data: TypeAlias = str | os.PathLike[str] | bytes | pd.DataFrame

Json = dict[str, Any]

DEFAULT_URL = "http://127.0.0.1:8470"
_PAGE_ROWS = 100_000
_POLL_SECONDS = 0.5
_PASSING = {502, 503, 504}
_UNFINISHED = ("queued", "running")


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


class Client:
    """`url` and `token` default to ENTEMPO_URL and ENTEMPO_TOKEN.

    A request that gets no answer is tried `retries` more times. Uploads and submissions carry an
    idempotency key, so a retry never makes a second dataset or job.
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

    def upload(self, data: "Data", name: str | None = None, **options: Any) -> Json:
        """Upload a file or a DataFrame, with reading options, and return the dataset once read."""
        if isinstance(data, str | os.PathLike):
            name = name or Path(data).name
        query = given(name=name, **options)
        with _opened(data) as file:
            dataset = self.request("POST", "/v1/datasets", params=query, file=file).json()
        return self._read(dataset["id"])

    def reread(self, dataset: "Json | str", **options: Any) -> Json:
        """Read a stored upload with other options, as a new dataset."""
        path = f"{_path('datasets', dataset)}/reread"
        return self._read(self.request("POST", path, params=given(**options)).json()["id"])

    def attach(self, dataset: "Json | str", data: "Data", **options: Any) -> Json:
        """Attach node attributes from a file or a DataFrame, and return the dataset."""
        path = _path("datasets", dataset)
        with _opened(data) as file:
            self.request("POST", f"{path}/attributes", params=given(**options), file=file)
        found = self._follow(path, lambda d: d["attribute_reading"]["status"] in _UNFINISHED)
        if error := found["attribute_reading"]["error"]:
            raise EntempoError(error["code"], error["message"], error["details"])
        return found

    def datasets(self, **filters: Any) -> list[Json]:
        return list(self.rows("/v1/datasets", **filters))

    def submit(self, kind: str, dataset: "Json | str | None" = None, **params: Any) -> "Job":
        """Queue a job. Kinds that build on a fit take `fit=` a Job or its id, and no dataset."""
        if isinstance(params.get("fit"), Job):
            params["fit"] = params["fit"].id
        body = given(kind=kind, dataset=dataset and _id(dataset), params=params)
        return Job(self, self.request("POST", "/v1/jobs", body=body).json())

    def run(self, kind: str, dataset: "Json | str | None" = None, **params: Any) -> "Job":
        """Submit a job and wait for it."""
        return self.submit(kind, dataset, **params).wait()

    def job(self, job_id: str) -> "Job":
        return Job(self, self.request("GET", _path("jobs", job_id)).json())

    def jobs(self, **filters: Any) -> list["Job"]:
        return [Job(self, state) for state in self.rows("/v1/jobs", **filters)]

    def rows(self, path: str, **query: Any) -> Iterator[Json]:
        """Every row of a list or table, page by page."""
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
            content = msgspec.json.encode(body, enc_hook=_plain)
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

    def _read(self, dataset_id: str) -> Json:
        dataset = self._follow(_path("datasets", dataset_id), lambda d: d["status"] == "reading")
        if error := dataset["error"]:
            raise EntempoError(
                error["code"], error["message"], error["details"] | {"dataset": dataset_id}
            )
        return dataset

    def _follow(
        self, path: str, busy: Callable[[Json], bool], timeout: float | None = None
    ) -> Json:
        """Poll a job or dataset until it is no longer busy, under a progress bar."""
        console, began = Console(stderr=True), time.monotonic()
        shown = self.progress and (console.is_terminal or console.is_jupyter)
        label = TextColumn("{task.description}", markup=False)
        columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), label
        with Progress(*columns, console=console, transient=True, disable=not shown) as bar:
            task = bar.add_task("", total=1)
            while busy(state := self.request("GET", path, params={"wait": _POLL_SECONDS}).json()):
                place = state.get("queue_position")
                step = f"Queued, place {place}" if place else state["step"] or ""
                bar.update(task, completed=state["progress"], description=step)
                if timeout is not None and time.monotonic() - began > timeout:
                    raise TimeoutError(f"{path} is still {state['status']} after {timeout:g} s.")
                time.sleep(0.02)  # a busy server may answer without waiting
        return state


@dataclass
class Job:
    """`state` is the job as the server last described it."""

    client: Client
    state: Json

    @property
    def id(self) -> str:
        return self.state["id"]

    def __repr__(self) -> str:
        return f"<{self.state['kind']} job {self.id}: {self.state['status']}>"

    def wait(self, timeout: float | None = None) -> Self:
        """Wait until the job has succeeded. If it fails or is cancelled, raise JobError."""
        if self.state["status"] in _UNFINISHED:
            path = _path("jobs", self.id)
            self.state = self.client._follow(path, lambda j: j["status"] in _UNFINISHED, timeout)
        if self.state["status"] == "cancelled":
            raise JobError("cancelled", f"Job {self.id} was cancelled.", self.state)
        if error := self.state["error"]:
            raise JobError(error["code"], error["message"], self.state)
        return self

    def cancel(self) -> None:
        self.state = self.client.request("POST", f"{_path('jobs', self.id)}/cancel").json()

    def delete(self) -> None:
        self.client.request("DELETE", _path("jobs", self.id))

    @cached_property
    def result(self) -> Json:
        """The summary, notices, provenance, and the names of tables and files."""
        return self.client.request("GET", f"{_path('jobs', self.wait().id)}/result").json()

    @property
    def summary(self) -> Json:
        return self.result["summary"]

    def rows(self, name: str, **query: Any) -> Iterator[Json]:
        """A table's rows. `query` takes `columns`, `sort`, `filter` and `dates`."""
        return self.client.rows(self._href("tables", name), **{"limit": _PAGE_ROWS} | query)

    def table(self, name: str, **query: Any) -> "pd.DataFrame":
        import pandas as pd

        rows = list(self.rows(name, **query))
        types = self.result["tables"][name]["types"]
        frame = pd.DataFrame(rows, columns=list(rows[0] if rows else types))
        for column in frame:
            is_text = pd.api.types.infer_dtype(frame[column]) == "string"  # as with `dates`
            if types[column] == "date" or (is_text and types[column] != "text"):
                frame[column] = pd.to_datetime(frame[column], format="ISO8601", utc=True)
            elif types[column] == "number":
                frame[column] = frame[column].astype(float)
        return frame

    def csv(self, name: str, **query: Any) -> bytes:
        path = self._href("tables", name)
        return self.client.request("GET", path, params=given(format="csv", **query)).content

    def file(self, name: str) -> bytes:
        return self.client.request("GET", self._href("files", name)).content

    def _href(self, group: str, name: str) -> str:
        return f"{_path('jobs', self.wait().id)}/{group}/{quote(name, safe='')}"


@contextmanager
def _opened(data: "Data") -> Iterator[IO[bytes]]:
    if isinstance(data, str | os.PathLike):
        with Path(data).open("rb") as file:
            if file.seekable():
                yield file
                return
            with tempfile.TemporaryFile() as copy:  # a pipe has no length, and cannot be sent again
                shutil.copyfileobj(file, copy)
                copy.seek(0)
                yield copy
    else:
        # Parquet keeps ids, dates and nanoseconds exactly as they are.
        yield io.BytesIO(data if isinstance(data, bytes) else data.to_parquet())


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


def _plain(value: Any) -> Any:
    """numpy's and pandas' values as JSON's."""
    for method in ("isoformat", "to_dict", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON")


def given(**values: Any) -> Json:
    """The values that are not None."""
    return {name: value for name, value in values.items() if value is not None}


def _id(resource: Json | str) -> str:
    return resource if isinstance(resource, str) else resource["id"]


def _path(collection: str, resource: Json | str) -> str:
    return f"/v1/{collection}/{quote(_id(resource), safe='')}"
