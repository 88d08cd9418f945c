"""A Python client for an Entempo server. It needs no numba, and pandas only for DataFrames."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from entempo_engine.errors import InputError
from entempo_engine.values import plain
from entempo_service.client.connection import (
    DEFAULT_URL,
    PAGE_ROWS,
    UNFINISHED,
    Connection,
    EntempoError,
    JobError,
    Json,
    UnreachableError,
    given,
    id_of,
    path_of,
)
from entempo_service.client.frames import as_parquet
from entempo_service.client.job import Job, StaleResult, as_frame

if TYPE_CHECKING:
    import pandas as pd

    Data: TypeAlias = str | os.PathLike[str] | bytes | pd.DataFrame

__all__ = [
    "DEFAULT_URL",
    "Client",
    "EntempoError",
    "Job",
    "JobError",
    "Json",
    "StaleResult",
    "UnreachableError",
    "given",
]

_EVENT_TYPES = {"source": "text", "target": "text", "time": "instant"}


class Client(Connection):
    """Datasets and jobs. `url` and `token` default to ENTEMPO_URL and ENTEMPO_TOKEN."""

    def upload(self, data: "Data", name: str | None = None, **options: Any) -> Json:
        """Upload a file or a DataFrame, with reading options, and return the dataset once read."""
        if isinstance(data, str | os.PathLike):
            name = name or Path(data).name
        query = given(name=name, **options)
        with _opened(data) as file:
            dataset = self.request("POST", "/v1/datasets", params=query, file=file).json()
        return self._read(dataset["id"])

    def append(self, dataset: "Json | str", data: "Data", **options: Any) -> Json:
        """Add the events that the dataset lacks, and return it. `appended` has the counts."""
        path = path_of("datasets", dataset)
        with _opened(data) as file:
            sent = self.request("POST", f"{path}/events", params=given(**options), file=file).json()
        return self._next_version(path, sent)

    def revert(self, dataset: "Json | str", version: int) -> Json:
        """Make a new version with the events of an earlier one, and return the dataset."""
        path, body = path_of("datasets", dataset), {"version": version}
        sent = self.request("POST", f"{path}/revert", params={"wait": 0}, body=body).json()
        return self._next_version(path, sent)

    def versions(self, dataset: "Json | str") -> list[Json]:
        """Each version's number, date and count of events, newest first."""
        return self.request("GET", f"{path_of('datasets', dataset)}/versions").json()["rows"]

    def _next_version(self, path: str, sent: Json) -> Json:
        own = f"{path}/appends/{sent['appended']['id']}"
        found = self.poll(own, lambda d: d["appended"]["status"] in UNFINISHED, part="appended")
        if error := found["appended"]["error"]:
            raise EntempoError(error["code"], error["message"], error["details"])
        return found

    def events(self, dataset: "Json | str", **query: Any) -> "pd.DataFrame":
        """The events as read. `query` is as for a job's table, and may name a `version`."""
        path = f"{path_of('datasets', dataset)}/events"
        return as_frame(list(self.rows(path, **{"limit": PAGE_ROWS} | query)), _EVENT_TYPES)

    def reread(self, dataset: "Json | str", **options: Any) -> Json:
        """Read a stored upload with other options, as a new dataset."""
        path = f"{path_of('datasets', dataset)}/reread"
        return self._read(self.request("POST", path, params=given(**options)).json()["id"])

    def attach(self, dataset: "Json | str", data: "Data", **options: Any) -> Json:
        """Merge in node attributes from a file or a DataFrame, and return the dataset."""
        return self._attach(path_of("datasets", dataset), "attributes", data, options)

    def attach_pairs(self, dataset: "Json | str", data: "Data", **options: Any) -> Json:
        """Attach pair attributes: columns of source, target and values. Returns the dataset."""
        return self._attach(path_of("datasets", dataset), "pair-attributes", data, options)

    def _attach(self, path: str, route: str, data: "Data", options: Json) -> Json:
        with _opened(data) as file:
            self.request("POST", f"{path}/{route}", params=given(**options), file=file)
        found = self.poll(path, lambda d: d["attribute_reading"]["status"] in UNFINISHED)
        if error := found["attribute_reading"]["error"]:
            raise EntempoError(error["code"], error["message"], error["details"])
        return found

    def datasets(self, **filters: Any) -> list[Json]:
        return list(self.rows("/v1/datasets", **filters))

    def submit(
        self,
        kind: str,
        dataset: "Json | Job | str | None" = None,
        *,
        name: str | None = None,
        follow: bool = False,
        dataset_version: int | None = None,
        **params: Any,
    ) -> "Job":
        """Queue a job. Kinds that build on a fit take `fit=` a Job or its id, and no dataset.

        With `follow` it runs again whenever the dataset grows; see `Job.latest`. Lists of pairs,
        such as `known_ties`, may be files or DataFrames.
        """
        if isinstance(dataset, Job):
            dataset, params = None, {"fit": dataset} | params
        if isinstance(params.get("fit"), Job):
            params["fit"] = params["fit"].id
        try:
            params = plain(params, self.kinds.get(kind, {}).get("params"))
        except InputError as error:
            raise EntempoError(error.code, str(error)) from None
        body = given(
            kind=kind,
            dataset=dataset and id_of(dataset),
            dataset_version=dataset_version,
            params=params,
            name=name,
            follow=follow or None,
        )
        return Job(self, self.request("POST", "/v1/jobs", body=body).json())

    def run(self, kind: str, dataset: "Json | Job | str | None" = None, **params: Any) -> "Job":
        """Submit a job and wait for it."""
        return self.submit(kind, dataset, **params).wait()

    def job(self, job_id: str) -> "Job":
        return Job(self, self.request("GET", path_of("jobs", job_id)).json())

    def jobs(self, **filters: Any) -> list["Job"]:
        return [Job(self, state) for state in self.rows("/v1/jobs", **filters)]

    def report(self, jobs: "Job | str | Iterable[Job | str]", path: str | os.PathLike[str]) -> None:
        """Wait for the jobs, and save their findings, figures and methods as one HTML file."""
        listed = [jobs] if isinstance(jobs, Job | str) else jobs
        ids = [(self.job(job) if isinstance(job, str) else job).wait().id for job in listed]
        Path(path).write_bytes(self.request("GET", "/v1/report", params={"job": ids}).content)

    def _read(self, dataset_id: str) -> Json:
        dataset = self.poll(path_of("datasets", dataset_id), lambda d: d["status"] == "reading")
        if error := dataset["error"]:
            raise EntempoError(
                error["code"], error["message"], error["details"] | {"dataset": dataset_id}
            )
        return dataset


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
        yield io.BytesIO(data if isinstance(data, bytes) else as_parquet(data))
