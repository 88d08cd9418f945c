"""What the commands that talk to a server share: option groups, the client, and exit codes."""

import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from entempo_engine.reading.options import OF_THE_WHOLE_LOG, PieceOptions, ReadOptions
from entempo_engine.reporting.text import printable
from entempo_service.client import (
    DEFAULT_URL,
    Client,
    EntempoError,
    JobError,
    Json,
    UnreachableError,
    given,
)

REFUSED, JOB_FAILED, UNREACHABLE = 1, 3, 4

Command = Callable[..., None]


@dataclass(frozen=True)
class Remote:
    """The token comes only from ENTEMPO_TOKEN, since other users can see a command's arguments."""

    url: Annotated[str, typer.Option(envvar="ENTEMPO_URL", help="The server.")] = DEFAULT_URL
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False

    @contextmanager
    def client(self) -> Iterator[Client]:
        try:
            with Client(self.url, retries=3) as client:
                yield client
        except EntempoError as error:
            code = {JobError: JOB_FAILED, UnreachableError: UNREACHABLE}.get(type(error), REFUSED)
            self._stop(error.problem | {"code": error.code, "detail": str(error)}, code)
        except BrokenPipeError:
            raise  # as with `| head`, which typer ends quietly
        except OSError as error:
            self._stop({"code": "file_error", "detail": str(error)}, REFUSED)

    def _stop(self, problem: Json, code: int) -> NoReturn:
        if self.as_json:
            typer.echo(json.dumps(problem))
        typer.echo(f"Error: {printable(problem['detail'])}", err=True)
        raise typer.Exit(code)


def grouped(name: str, options: list[inspect.Parameter], build: Callable[..., Any]) -> Any:
    """Give a command these options, and hand it `build(**their values)` as its `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_group(**values: Any) -> None:
            group = build(**{option.name: values.pop(option.name) for option in options})
            command(**values, **{name: group})

        own = [
            p
            for p in inspect.signature(command).parameters.values()
            if p.name != name and p.kind != p.VAR_KEYWORD
        ]
        every = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *options)]
        with_group.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
        with_group.__annotations__ = {p.name: p.annotation for p in every}
        return with_group

    return decorate


def option_group(name: str, group: type) -> Any:
    """The fields of a dataclass as options."""
    return grouped(name, list(inspect.signature(group).parameters.values()), group)


def _read_option(option: Any) -> inspect.Parameter:
    flags = ["--directed/--undirected"] if option.name == "directed" else []
    info = typer.Option(*flags, help=option.metadata["help"], rich_help_panel="Reading the file")
    kind: Any = Annotated[option.type | None, info]
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind
    )


with_remote = option_group("remote", Remote)
with_reading = grouped("reading", [_read_option(option) for option in fields(ReadOptions)], given)
with_piece_reading = grouped(
    "reading",
    [_read_option(o) for o in fields(PieceOptions) if o.name not in OF_THE_WHOLE_LOG],
    given,
)


def looks_like_file(data: str) -> bool:
    """Ids are letters and digits, so a mistyped file name is still reported as a missing file."""
    return Path(data).exists() or not data.isalnum()
