"""The example that `entempo serve --example` runs, and the command that writes its file."""

from pathlib import Path
from typing import Annotated

import typer

from entempo_service.cli.local import stop
from entempo_service.cli.show import show_dataset, show_findings, show_headline
from entempo_service.client import Client, EntempoError

_NAME = "Example: a simulated institute"


def example(
    file: Annotated[Path, typer.Argument(help="Where to write it.")] = Path("example.csv"),
) -> None:
    """Write the example event list: eight simulated weeks of messages among 60 people."""
    from entempo_engine.example import example_csv

    content = example_csv()
    try:
        with file.open("xb") as written:
            written.write(content)
    except OSError as error:
        stop(str(error))
    typer.echo(f"Wrote {file}")


def run_example(url: str, token: str) -> None:
    """Upload and fit the example on the first start, and print its best models while it exists."""
    from entempo_engine.example import example_csv
    from entempo_service.settings import Settings

    added = Settings().folder() / "example-added"
    try:
        with Client(url, token) as client:
            earlier = client.datasets(name=_NAME, mine=True, status="ready")
            if not earlier and added.exists():
                return
            dataset = earlier[-1] if earlier else client.upload(example_csv(), _NAME)
            show_dataset(dataset)
            fits = client.jobs(dataset=dataset["id"], kind="fit", status="succeeded", mine=True)
            if fits or not added.exists():
                show_findings(fit := fits[-1] if fits else client.run("fit", dataset))
                show_headline(fit)
            added.touch()
    except EntempoError as error:
        typer.echo(f"The example did not run: {error}", err=True)
