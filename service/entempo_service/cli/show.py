"""Datasets and results as text for a terminal."""

import json
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import typer

from entempo_engine.reporting.headlines import SHOWN_ROWS, Headline
from entempo_engine.reporting.report import Notice, notice_lines
from entempo_engine.reporting.text import (
    cell,
    dated,
    facts,
    in_paragraphs,
    printable,
    text_table,
    unix_unit_of,
)
from entempo_service.client import Job, Json


def show_rows(rows: Sequence[Json], columns: Iterable[str]) -> None:
    typer.echo(text_table(rows, columns))


def show_dataset(dataset: Json, err: bool = False) -> None:
    reading = dataset["reading"]
    columns = ", ".join(
        f"{role} = {column['name'] or 'column ' + str(column['number'])}"
        for role, column in reading["columns"].items()
    )
    start, end = (cell(dated(reading[key], unix_unit_of(reading))) for key in ("start", "end"))
    lines = [
        f"Dataset {dataset['id']} ({dataset['name']}): {dataset['events']:,} events among "
        f"{dataset['nodes']:,} nodes, from {start} to {end}",
        f"Read as: {columns}",
        *_notice_lines(dataset["notices"]),
    ]
    typer.echo(printable("\n".join(lines)), err=err)


def show_appended(dataset: Json) -> None:
    appended = dataset["appended"]
    done = f"Added {appended['added']:,} events; {appended['already_present']:,} were already there"
    if appended["reverted_to"]:
        done = f"Went back to the events of version {appended['reverted_to']:,}"
    line = (
        f"{done}. Dataset {dataset['id']} ({dataset['name']}) is at version "
        f"{dataset['version']:,}, with {dataset['events']:,} events among "
        f"{dataset['nodes']:,} nodes."
    )
    notices = _notice_lines(appended["notices"] + appended["dataset_notices"])
    typer.echo(printable("\n".join([line, *notices])))


def show_attached(dataset: Json) -> None:
    reading = dataset["attribute_reading"]
    rows = dataset["pair_attributes" if reading["of_pairs"] else "attributes"]
    show_rows(rows, rows[0])
    for line in _notice_lines(reading["summary"]["notices"]):
        typer.echo(printable(line))


def _headline(job: Job) -> Headline:
    return Headline(**job.client.kinds[job.state["kind"]]["headline"]).within(job.result["tables"])


def show_findings(job: Job) -> None:
    """Or the summary, for an analysis that words none."""
    texts = [finding.text for finding in job.findings] or [facts(job.summary)]
    typer.echo(printable(f"\n{in_paragraphs(texts)}"))


def show_headline(job: Job) -> None:
    """The first rows of the job's main table."""
    headline = _headline(job)
    entry = job.result["tables"][headline.table]
    columns = headline.among(entry["columns"])
    query = {"columns": ",".join(columns), "sort": headline.sort or None, "limit": SHOWN_ROWS}
    rows = list(islice(job.rows(headline.table, dates=True, **query), SHOWN_ROWS))
    typer.echo(f"\n{headline.table}: {len(rows)} of {entry['rows']:,} rows")
    show_rows(rows, columns)


def show_result(job: Job) -> None:
    result = job.result
    version = job.state["dataset_version"]
    about = job.state["kind"] + (f" of version {version:,}" if version > 1 else "")
    typer.echo(f"Job {job.id} ({about})")
    show_findings(job)
    show_headline(job)
    shown = _headline(job).table
    lines = ["", *_notice_lines(result["notices"], shown)]
    lines.append(f"Tables: {', '.join(result['tables'])}")
    lines.append(f"See one with: entempo jobs show {job.id} --table NAME")
    typer.echo(printable("\n".join(lines)))


def show_json(value: Any) -> None:
    typer.echo(json.dumps(value))


def show_notices(job: Job, table: str) -> None:
    """On standard error, so that the table above can be piped."""
    for notice in job.result["notices"]:
        if notice["table"] in (None, table):
            typer.echo(printable(str(Notice(**notice))), err=True)


def _notice_lines(notices: Iterable[Json], table: str = "") -> list[str]:
    return notice_lines([Notice(**notice) for notice in notices], table)
