"""Finished jobs as one HTML file."""

from collections.abc import Iterator
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any

from flask import Response
from pydantic import Field

from entempo_engine.document import document
from entempo_engine.document.sections import Section
from entempo_engine.reporting.report import Notice
from entempo_service.accounts.access import DATASETS
from entempo_service.api.context import caller, service
from entempo_service.api.downloads import as_attachment
from entempo_service.api.inputs import Lookup, Wait
from entempo_service.api.results import own_run
from entempo_service.api.routing import blueprint, file_response
from entempo_service.kinds import KINDS

routes = blueprint("report")

MOST_JOBS = 20
_BYTES_IN_MEMORY, _PIECE_BYTES = 2**19, 2**18
_RESPONSES: Any = {200: file_response("A page that needs no server or network.", "text/html")}


class ReportQuery(Wait):
    job: list[Lookup] = Field(
        min_length=1, max_length=MOST_JOBS, description="A finished job's id. Repeat it for more."
    )


@routes.get("/report", responses=_RESPONSES)
def get_report(query: ReportQuery) -> Response:
    """The findings, figures, main tables and methods of some jobs, in the order given."""
    ids = list(dict.fromkeys(query.job))
    titles = [_title(job_id, query.wait / len(ids)) for job_id in ids]
    # Written out first, so that a slow reader holds neither the turn nor the memory.
    file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
    with service.seats.large_work():
        for piece in document(titles, map(_section, ids)):
            file.write(piece)
    response = Response(_sent(file), mimetype="text/html")
    response.content_length = file.tell()
    return as_attachment(response, "report.html")


def _title(job_id: str, wait: float) -> str:
    job = own_run(job_id, wait).job
    return ": ".join(filter(None, [KINDS[job.kind].analysis.title, job.name]))


def _section(job_id: str) -> Section:
    run = own_run(job_id, 0)
    job, result = run.job, run.annotated(run.changed_attributes())
    with service.database.read() as connection:
        dataset = DATASETS.find(connection, caller.id, job.dataset_id or "")
    origin = f"Job {job.id}{f', on the dataset {dataset.name}' if dataset else ''}."
    notices = [Notice(**notice) for notice in result["notices"]]
    return Section(job.kind, run.shown.source, notices, result["provenance"], origin)


def _sent(file: Any) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, _PIECE_BYTES), b"")
