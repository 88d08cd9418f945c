"""Backups. One is an SQLite file with the server's own schema, whichever database it came from."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from entempo_engine.errors import InputError
from entempo_service import jobs
from entempo_service.database import Database, migrate, schema, storage

_TABLES = [table for table in schema.metadata.sorted_tables if table is not schema.workers]
_ROWS_AT_ONCE = 200
_CHUNKS_AT_ONCE = 16


def create(database: Database, path: Path) -> dict[str, int]:
    """Copy one moment of a database, live or not. Gives the numbers of what it holds."""
    if path.exists():
        raise InputError("backup_exists", f"{path} already exists. Choose another name.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".entempo-") as folder:
        draft = Path(folder) / "backup"
        with closing(Database.in_file(draft)) as copy:
            migrate.upgrade(copy)
            with database.read() as source, copy.write() as target:
                counts = _copy(source, target)
        with closing(sqlite3.connect(draft)) as finished:
            finished.execute("PRAGMA journal_mode = DELETE")  # one file, readable anywhere
        draft.rename(path)
    return counts


def restore(database: Database, path: Path, scratch: Path, replace: bool) -> dict[str, int]:
    """Make the database equal the backup, in one transaction. Workers may be running."""
    with (
        tempfile.TemporaryDirectory(dir=scratch) as folder,
        closing(_working_copy(path, Path(folder) / "backup")) as backup,
    ):
        migrate.upgrade(database)
        with backup.read() as source, database.write() as target:
            if not replace:
                _require_unused(target)
            for table in reversed(_TABLES):
                target.execute(table.delete())
            return _copy(source, target)


def _working_copy(path: Path, copy: Path) -> Database:
    """The backup at this version's schema. The file itself is only read."""
    if not os.access(path, os.R_OK):
        message = (
            f"This account may not read {path}: a backup is open only to its owner. Make this "
            "account the owner. Into a container, pipe the file as the manual shows."
        )
        raise InputError("unreadable_backup", message)
    try:
        with (
            closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as original,
            closing(sqlite3.connect(copy)) as duplicate,
        ):
            original.execute("SELECT * FROM alembic_version, datasets, chunks LIMIT 0")
            if (verdict := original.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
            original.backup(duplicate)
    except sqlite3.DatabaseError as error:
        message = f"{path} cannot be read as an Entempo backup: {error}."
        raise InputError("bad_backup", message) from None
    database = Database.in_file(copy)
    migrate.upgrade(database)
    return database


def _require_unused(connection: sa.Connection) -> None:
    """A new server has its first admin, and nothing else."""
    found = _contents(connection)
    if found["datasets"] or found["jobs"] or found["users"] > 1:
        message = (
            "This database is in use, and restoring would erase its users, datasets and jobs. "
            "Restore into a new one, or add --replace."
        )
        raise InputError("database_in_use", message)


def _copy(source: sa.Connection, target: sa.Connection) -> dict[str, int]:
    for table in _TABLES:
        at_once = _CHUNKS_AT_ONCE if table is schema.chunks else _ROWS_AT_ONCE
        found = source.execute(_rows_of(table), execution_options={"yield_per": at_once})
        for rows in found.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])
    jobs.hand_back(target, sa.true(), "it was restored from a backup")
    return _contents(target)


def _contents(connection: sa.Connection) -> dict[str, int]:
    count = sa.select(sa.func.count())
    queries = {
        "users": count.select_from(schema.users),
        "datasets": count.select_from(schema.datasets),
        "jobs": count.where(jobs.SUBMITTED),
    }
    return {name: connection.execute(query).scalar_one() for name, query in queries.items()}


def _rows_of(table: sa.Table) -> sa.Select[Any]:
    if table is schema.jobs:  # each after those it refers to
        return table.select().order_by(table.c.parent_id.is_not(None), table.c.fit_id.is_not(None))
    if table is schema.blobs:
        return table.select().where(storage.IN_USE)
    if table is schema.chunks:
        return table.select().join(schema.blobs).where(storage.IN_USE)
    return table.select()
