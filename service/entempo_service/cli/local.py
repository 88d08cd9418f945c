"""What the commands that work on the server's own machine share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from entempo_engine.errors import InputError

if TYPE_CHECKING:
    from entempo_service.database import Database
    from entempo_service.settings import Settings

DataDir = Annotated[
    Path | None, typer.Option(help="The server's folder.", show_default="./entempo-data")
]

_INSUFFICIENT_PRIVILEGE = "42501"
_OWNERSHIP = (
    " The role in ENTEMPO_DATABASE_URL must own the database and its tables. Use their owner, "
    "or hand them over with REASSIGN OWNED and ALTER DATABASE ... OWNER TO."
)


@contextmanager
def installation(
    *, create: bool = False, **choices: object
) -> Iterator[tuple["Settings", "Database"]]:
    """Settings and database, with whatever an admin can mend turned into a plain message."""
    from pydantic import ValidationError
    from sqlalchemy.exc import DBAPIError

    from entempo_service.database import Database, DatabaseUnavailable
    from entempo_service.database.migrate import require_current
    from entempo_service.settings import override

    try:
        settings = override(**choices)
    except ValidationError as error:
        stop("\n".join(f"ENTEMPO_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors()))
    if not create and not settings.database_url and not settings.data_dir.is_dir():
        stop(
            f"There is no Entempo in {settings.data_dir.absolute()}. Give the server's --data-dir "
            "or ENTEMPO_DATABASE_URL, or set up a new one with `entempo migrate`."
        )
    try:
        database = Database.of(settings)
        try:
            if not create:
                require_current(database)
            yield settings, database
        finally:
            database.close()
    except DatabaseUnavailable as error:
        stop(f"The database does not answer: {getattr(error.__cause__, 'orig', error)}")
    except DBAPIError as error:
        lacks_rights = getattr(error.orig, "sqlstate", None) == _INSUFFICIENT_PRIVILEGE
        cause = str(error.orig).partition("\n")[0]
        stop(f"The database refused: {cause}.{_OWNERSHIP if lacks_rights else ''}")
    except (InputError, OSError) as error:
        stop(str(error))


def stop(message: str) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(1)


def ensure_admin(settings: "Settings", database: "Database") -> str | None:
    """The admin's token if it was drawn just now."""
    from entempo_service import accounts

    configured = settings.admin_token.get_secret_value() if settings.admin_token else None
    with database.write() as connection:
        return accounts.ensure_admin(connection, configured)
