"""A job on a server, and its result."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from entempo_engine.reporting.charts import as_plotly
from entempo_engine.reporting.findings import Finding
from entempo_service.client.connection import (
    PAGE_ROWS,
    UNFINISHED,
    Connection,
    JobError,
    Json,
    commas,
    given,
    path_of,
)

if TYPE_CHECKING:
    import pandas as pd


class StaleResult(UserWarning):
    """A run on a newer version of the dataset failed."""


@dataclass
class Job:
    """`state` is the job as the server last described it."""

    client: Connection
    state: Json

    @property
    def id(self) -> str:
        return self.state["id"]

    def __repr__(self) -> str:
        return f"<{self.state['kind']} job {self.id}: {self.state['status']}>"

    def wait(self, timeout: float | None = None) -> Self:
        """Wait until the job has succeeded. If it fails or is cancelled, raise JobError."""
        if self.state["status"] in UNFINISHED:
            path = path_of("jobs", self.id)
            self.state = self.client.poll(path, lambda j: j["status"] in UNFINISHED, timeout)
        if self.state["status"] == "cancelled":
            raise JobError("cancelled", f"Job {self.id} was cancelled.", self.state)
        if error := self.state["error"]:
            raise JobError(error["code"], error["message"], self.state)
        return self

    def latest(self, wait: bool = True) -> "Job":
        """The newest run that succeeded, after any that is coming. Warns if a newer one failed."""
        path = path_of("jobs", self.state["rerun_of"] or self.id)
        state = self.client.poll(
            path, lambda job: wait and job["latest"] is not None and job["latest"]["updating"]
        )
        latest = state["latest"]
        if not (latest and latest["job"]):
            return Job(self.client, state).wait()
        if failed := latest["newer_run_failed"]:
            message = f"The run for version {failed['dataset_version']} failed: {failed['message']}"
            warnings.warn(message, StaleResult, stacklevel=2)
        return Job(self.client, self.client.request("GET", path_of("jobs", latest["job"])).json())

    def follow(self, on: bool = True) -> None:
        """Start or stop running again whenever the dataset grows."""
        self._change(follow=on)

    def keep(self, on: bool = True) -> None:
        """Keep this rerun, as `latest` gives it, when newer ones come."""
        self._change(keep=on)

    def rename(self, name: str) -> None:
        self._change(name=name)

    def cancel(self) -> None:
        self.state = self.client.request("POST", f"{path_of('jobs', self.id)}/cancel").json()

    def delete(self) -> None:
        self.client.request("DELETE", path_of("jobs", self.id))

    @cached_property
    def result(self) -> Json:
        """The findings, summary, notices, provenance, and the names of tables and files."""
        return self.client.request("GET", f"{path_of('jobs', self.wait().id)}/result").json()

    @property
    def findings(self) -> list[Finding]:
        return [Finding(found["code"], found["text"]) for found in self.result["findings"]]

    @property
    def summary(self) -> Json:
        return self.result["summary"]

    def rows(self, name: str, **query: Any) -> Iterator[Json]:
        """A table's rows. `query` takes `columns`, `sort`, `filter` and `dates`."""
        return self.client.rows(self._href("tables", name), **{"limit": PAGE_ROWS} | query)

    def table(self, name: str, **query: Any) -> "pd.DataFrame":
        return as_frame(list(self.rows(name, **query)), self.result["tables"][name]["types"])

    def csv(self, name: str, **query: Any) -> bytes:
        path = self._href("tables", name)
        return self.client.request("GET", path, params=given(format="csv", **commas(query))).content

    def file(self, name: str) -> bytes:
        return self.client.request("GET", self._href("files", name)).content

    @property
    def figures(self) -> list[str]:
        """The names that `figure` and `plot` take. The main one is first."""
        return self.result["figures"]

    def figure(self, name: str | None = None, **choices: Any) -> Json:
        """As Plotly JSON. Without a name, the main one."""
        path = self._href("figures", name or next(iter(self.figures), "main"))
        return self.client.request("GET", path, params=choices).json()

    def plot(self, name: str | None = None, **choices: Any) -> Any:
        """The same as a Plotly figure."""
        return as_plotly(self.figure(name, **choices))

    def to_html(self, path: str | PathLike[str]) -> None:
        """Save its findings, figures, main tables and methods as one self-contained file."""
        reply = self.client.request("GET", "/v1/report", params={"job": self.wait().id})
        Path(path).write_bytes(reply.content)

    def _change(self, **changes: Any) -> None:
        self.state = self.client.request("PATCH", path_of("jobs", self.id), body=changes).json()

    def _href(self, group: str, name: str) -> str:
        return f"{path_of('jobs', self.wait().id)}/{group}/{quote(name, safe='')}"


def as_frame(rows: list[Json], types: Mapping[str, str]) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(rows, columns=list(rows[0] if rows else types))
    for column in frame:
        is_text = pd.api.types.infer_dtype(frame[column]) == "string"  # as with `dates`
        if types[column] == "date" or (is_text and types[column] != "text"):
            frame[column] = pd.to_datetime(frame[column], format="ISO8601", utc=True)
        elif types[column] == "number" or (types[column] == "integer" and frame[column].hasnans):
            frame[column] = frame[column].astype(float)
    return frame
