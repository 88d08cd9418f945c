"""Commands for the server's shell. They open the database directly, and need no token."""

from pathlib import Path
from typing import Annotated, Any

import typer

from entempo_service.cli.local import DataDir, ensure_admin, installation, stop

_PATIENT: dict[str, Any] = {"lease_seconds": 3600}  # PostgreSQL ends a transaction idle for half

user = typer.Typer(help="Manage users, from the server's shell.", no_args_is_help=True)


@user.command("add")
def add_user(
    name: str,
    admin: Annotated[bool, typer.Option("--admin", help="May manage users.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Add a user, and print their token."""
    from entempo_service import accounts

    with installation(data_dir=data_dir) as (_, database), database.write() as connection:
        issued = accounts.issue_token(connection, accounts.create_user(connection, name, admin))
    typer.echo(issued.token)


@user.command("list")
def list_users(data_dir: DataDir = None) -> None:
    """List the users and the storage they use."""
    from rich.console import Console
    from rich.filesize import decimal
    from rich.table import Table

    from entempo_service.database import schema, storage

    table = Table("name", "role", "status", "storage", box=None)
    with installation(data_dir=data_dir) as (_, database), database.read() as connection:
        for row in connection.execute(schema.users.select().order_by("name")).all():
            role, status = (
                "admin" if row.admin else "user",
                "disabled" if row.disabled else "active",
            )
            table.add_row(row.name, role, status, decimal(storage.used_bytes(connection, row.id)))
    Console(markup=False, emoji=False).print(table)


@user.command("reset-token")
def reset_token(name: Annotated[str, typer.Argument()] = "admin", data_dir: DataDir = None) -> None:
    """Replace a lost token: revoke all of a user's tokens, and print a new one."""
    from entempo_service import accounts

    with installation(data_dir=data_dir) as (settings, database), database.write() as connection:
        user_id = accounts.find_user(connection, name)
        issued = accounts.replace_tokens(connection, user_id)
        is_first = user_id == accounts.find_user(connection, accounts.FIRST_ADMIN)
    if is_first and settings.admin_token:
        typer.echo(
            "Change ENTEMPO_ADMIN_TOKEN too, or it counts again at the next start.", err=True
        )
    typer.echo(issued.token)


@user.command("disable")
def disable_user(name: str, data_dir: DataDir = None) -> None:
    """End a user's access at once and cancel their jobs. Their data stays."""
    _set_disabled(name, True, data_dir)


@user.command("enable")
def enable_user(name: str, data_dir: DataDir = None) -> None:
    """Let a disabled user back in, with the tokens they had."""
    _set_disabled(name, False, data_dir)


def backup(file: Path, data_dir: DataDir = None) -> None:
    """Save all users, datasets and results in one new file. The server may be running."""
    from entempo_service.server.backup import create

    if not file.parent.is_dir():
        stop(f"There is no folder {file.parent}.")
    with installation(data_dir=data_dir, **_PATIENT) as (_, database):
        contents = create(database, file)
    typer.echo(f"Saved {file} ({_listed(contents)}).")


def restore(
    file: Path,
    replace: Annotated[
        bool, typer.Option("--replace", help="Erase what the database holds now.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Load a backup, from SQLite or PostgreSQL, into either. The server may be running."""
    from entempo_service.server import backup

    if not file.is_file():
        stop(f"There is no file {file}.")
    with installation(create=True, data_dir=data_dir, **_PATIENT) as (settings, database):
        contents = backup.restore(database, file, settings.folder(), replace)
        ensure_admin(settings, database)
    typer.echo(f"Restored {file} ({_listed(contents)}). The tokens in it are valid again.")


def _set_disabled(name: str, disabled: bool, data_dir: Path | None) -> None:
    from entempo_service import accounts

    with installation(data_dir=data_dir) as (_, database), database.write() as connection:
        accounts.update_user(connection, accounts.find_user(connection, name), disabled=disabled)
    typer.echo(f"{name} is {'disabled' if disabled else 'enabled'}.")


def _listed(contents: dict[str, int]) -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in contents.items())
