"""What a finished job gives: its overview, tables and files, and those of its latest run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any, Literal

from flask import Response, g, jsonify, url_for
from pydantic import Field

from entempo_service import findings, following, submission
from entempo_service.accounts.access import DATASETS, JOBS, Row
from entempo_service.api.context import caller, service
from entempo_service.api.downloads import download
from entempo_service.api.figures import FIGURE_RESPONSES, FigureQuery, Outline, Shown
from entempo_service.api.inputs import ById, ByIdAndName, Wait
from entempo_service.api.jobs import Latest, await_end
from entempo_service.api.routing import Json, Notice, Shape, blueprint, file_response
from entempo_service.api.table_replies import (
    TABLE_RESPONSES,
    UNCHANGED,
    Served,
    TableQuery,
    tagged,
)
from entempo_service.api.waiting import hold
from entempo_service.database import results
from entempo_service.datasets import attached
from entempo_service.errors import Refusal
from entempo_service.jobs import runs

routes = blueprint("results")

_FILE_RESPONSES: Any = {200: file_response("The file."), 304: UNCHANGED}


class TableLink(Shape):
    rows: int
    columns: list[str]
    types: dict[str, Literal["text", "integer", "number", "boolean", "date"]]
    href: str


class FileLink(Shape):
    bytes: int
    href: str


class Finding(Shape):
    code: str
    text: str


class Result(Shape):
    findings: list[Finding] = Field(description="The answer, in a few plain sentences.")
    summary: Json
    tables: dict[str, TableLink]
    files: dict[str, FileLink]
    figures: list[str] = Field(description="Their names. The main one is first.")
    notices: list[Notice]
    provenance: Json = Field(
        description="Its `params`, submitted again on its `dataset_version`, give the same tables."
    )


class LatestResult(Result):
    latest: Latest


@routes.get("/jobs/<id>/result", responses={200: Result, 304: UNCHANGED})
def get_result(path: ById, query: Wait) -> Response:
    """A job's findings, summary, notices and provenance, with links to its tables and files."""
    return own_run(path.id, query.wait).result()


@routes.get("/jobs/<id>/tables/<name>", responses=TABLE_RESPONSES)
def get_table(path: ByIdAndName, query: TableQuery) -> Response:
    """A table's rows: filtered, then sorted, then paged."""
    return own_run(path.id, query.wait).table(path.name, query)


@routes.get("/jobs/<id>/files/<name>", responses=_FILE_RESPONSES)
def download_file(path: ByIdAndName, query: Wait) -> Response:
    """A file that the result lists, such as a network in GraphML."""
    return own_run(path.id, query.wait).file(path.name)


@routes.get("/jobs/<id>/figures/<name>", responses=FIGURE_RESPONSES)
def get_figure(path: ByIdAndName, query: FigureQuery) -> Response:
    """A figure as Plotly JSON. Other query parameters are its choices, as `layout.meta` lists."""
    return own_run(path.id, query.wait).figure(path.name, query)


@routes.get("/jobs/<id>/outline", responses={200: Outline})
def get_outline(path: ById, query: Wait) -> Json:
    """How to show a result: its key numbers, and its figures and tables in order."""
    return own_run(path.id, query.wait).shown.outline()


@routes.get("/jobs/<id>/latest/result", responses={200: LatestResult, 304: UNCHANGED})
def get_latest_result(path: ById, query: Wait) -> Response:
    """The result of the job's newest run that succeeded. `wait` waits for one that is coming."""
    return _latest_run(path.id, query.wait).result()


@routes.get("/jobs/<id>/latest/tables/<name>", responses=TABLE_RESPONSES)
def get_latest_table(path: ByIdAndName, query: TableQuery) -> Response:
    """A table of that run. Later pages stay with the run of the first."""
    return _latest_run(path.id, query.wait, query.edition).table(path.name, query)


@routes.get("/jobs/<id>/latest/files/<name>", responses=_FILE_RESPONSES)
def download_latest_file(path: ByIdAndName, query: Wait) -> Response:
    """A file of that run."""
    return _latest_run(path.id, query.wait).file(path.name)


@routes.get("/jobs/<id>/latest/figures/<name>", responses=FIGURE_RESPONSES)
def get_latest_figure(path: ByIdAndName, query: FigureQuery) -> Response:
    """A figure of that run."""
    return _latest_run(path.id, query.wait).figure(path.name, query)


@dataclass(frozen=True)
class _Run:
    """A run that succeeded. `latest` is set where it is served as a job's latest."""

    job: Row
    latest: Json | None = None

    def result(self) -> Response:
        changed = self.changed_attributes()
        return self._reply(lambda: jsonify(self._described(changed)), version("entempo"), *changed)

    def table(self, name: str, query: TableQuery) -> Response:
        def reply() -> Response:
            n_rows = self._entry("table", name)["rows"]
            stored = results.table(service.database, self.job.result_id, name)
            unix_unit = self._overview["summary"].get("clock", {}).get("unix_unit")
            served = Served(name, stored, n_rows, unix_unit, self.job.id if self.latest else "")
            return served.reply(query, **self._about)

        return self._reply(reply)

    def file(self, name: str) -> Response:
        def reply() -> Response:
            size = self._entry("file", name)["bytes"]
            return download(
                results.file(service.database, self.job.result_id, name), name, size=size
            )

        return self._reply(reply)

    def figure(self, name: str, query: FigureQuery) -> Response:
        return self._reply(lambda: self.shown.reply(name, query), version("entempo"))

    @property
    def shown(self) -> Shown:
        return Shown.of(self.job, self._overview)

    @property
    def _about(self) -> Json:
        return {"latest": self.latest} if self.latest else {}

    @cached_property
    def _overview(self) -> Json:
        return results.overview(service.database, self.job.result_id)

    def changed_attributes(self) -> list[str]:
        """Only those who can read the dataset learn what has become of it."""
        if not (used := self._overview["provenance"].get("attribute_sha256")):
            return []
        with service.database.read() as connection:
            if not DATASETS.find(connection, caller.id, self.job.dataset_id or ""):
                return []
            now = attached.digests(connection, self.job.dataset_id)
        return [
            f"The attribute {name!r} has {'changed' if name in now else 'been removed'} since this "
            "result was computed, so its settings no longer give the same tables."
            for name, sha256 in used.items()
            if now.get(name) != sha256
        ]

    def annotated(self, changed: list[str]) -> Json:
        """The stored overview, with what is known of the job besides."""
        overview = self._overview
        overview["notices"][:0] = [{"code": "attribute_changed", "message": m} for m in changed]
        overview["provenance"]["dataset_version"] = self.job.dataset_version
        return overview

    def _described(self, changed: list[str]) -> Json:
        overview = self.annotated(changed)
        overview["findings"] = findings.of(service.database, self.job.result_id)
        for group, view in (("tables", ".get_table"), ("files", ".download_file")):
            for name, entry in overview[group].items():
                entry["href"] = url_for(view, id=self.job.id, name=name)
        if self.latest and (failed := self.latest["newer_run_failed"]):
            message = (
                f"This result is of version {self.job.dataset_version}. The run for version "
                f"{failed['dataset_version']} failed: {failed['message']}"
            )
            overview["notices"].insert(0, {"code": "newer_run_failed", "message": message})
        overview["figures"] = self.shown.names()
        return Result.of(overview) | self._about

    def _entry(self, noun: str, name: str) -> Json:
        if name not in (entries := self._overview[f"{noun}s"]):
            message = f"This result has no {noun} {name!r}. It has: {', '.join(entries) or 'none'}."
            raise Refusal(404, "not_found", message)
        return entries[name]

    def _reply(self, reply: Callable[[], Response], *more: str) -> Response:
        content = (self.job.result_id, *more) if more else self.job.result_id
        if not self.latest:
            return tagged(content, reply)
        # Age alone is no change, so the tag is weak and the headers come with a 304 too.
        response = tagged((content, self.latest | {"age_seconds": 0}), reply, weak=True)
        coming = "updating" if self.latest["updating"] else "none"
        response.headers.update(
            {
                "Entempo-Dataset-Version": self.latest["dataset_version"],
                "Entempo-Age-Seconds": self.latest["age_seconds"],
                "Entempo-Newer-Run": "failed" if self.latest["newer_run_failed"] else coming,
            }
        )
        return response


def own_run(job_id: str, wait: float) -> _Run:
    await_end(job_id, wait)
    with service.database.read() as connection:
        job = JOBS.readable(connection, caller.id, job_id)
    g.job_id = job.id
    submission.require_success(job)
    return _Run(job)


def _latest_run(job_id: str, wait: float, run_id: str = "") -> _Run:
    def followed(connection: Any) -> Row:
        job = JOBS.readable(connection, caller.id, job_id)
        return JOBS.readable(connection, caller.id, job.rerun_of) if job.rerun_of else job

    hold(wait, lambda connection: following.is_updating(connection, followed(connection)))
    with service.database.read() as connection:
        job = followed(connection)
        found = runs.of(connection, job.id)
        if run_id:
            run = next((run for run in found if run.id == run_id), None)
        else:
            run = runs.newest_success(found) or found[0]
        if run is None:
            message = "Newer runs have replaced the one being paged. Begin again without a cursor."
            raise Refusal(409, "run_replaced", message)
        g.job_id = job.id
        submission.require_success(run)
        return _Run(run, Latest.of(following.describe(connection, job, run)))
