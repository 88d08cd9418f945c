"""Where a finished job's result goes: the screen, JSON, or files."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from entempo_service.cli.show import show_json, show_notices, show_result, show_rows
from entempo_service.client import Job


@dataclass(frozen=True)
class Output:
    table: Annotated[str | None, typer.Option(help="Print this whole table.")] = None
    save: Annotated[
        Path | None,
        typer.Option(help="Save every table as CSV, and the rest, in this new or empty folder."),
    ] = None
    dates: Annotated[
        bool | None,
        typer.Option(help="Give a table's Unix times as dates. Default: not in JSON or files."),
    ] = None

    def __post_init__(self) -> None:
        if self.save and self.save.exists() and (self.save.is_file() or any(self.save.iterdir())):
            raise typer.BadParameter(f"{self.save} is not an empty folder.", param_hint="--save")

    def deliver(self, job: Job, as_json: bool) -> None:
        if self.save:
            _save(job, self.save, bool(self.dates))
        if self.table:
            dates = not as_json if self.dates is None else self.dates
            rows = list(job.rows(self.table, dates=dates))
            if as_json:
                show_json(rows)
            else:
                show_rows(rows, job.result["tables"][self.table]["columns"])
                show_notices(job, self.table)
        elif as_json:
            show_json({"id": job.id, "dataset": job.state["dataset"]} | job.result)
        else:
            show_result(job)


def _save(job: Job, folder: Path, dates: bool) -> None:
    result = job.result
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "result.json").write_text(json.dumps(result, indent=1))
    for name in result["tables"]:
        (folder / Path(f"{name}.csv").name).write_bytes(job.csv(name, dates=dates))
    for name in result["files"]:
        (folder / Path(name).name).write_bytes(job.file(name))
    typer.echo(f"Saved in {folder}", err=True)
