"""Transactions that behave alike on SQLite and PostgreSQL, and the database's clock."""

import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles

from entempo_engine.errors import InputError
from entempo_service.errors import Refusal
from entempo_service.settings import Settings

log = logging.getLogger(__name__)

_WRITERS_LOCK = 0x656E74656D706F  # "entempo"
_WAIT_SECONDS = 30
_OLDEST_SQLITE = (3, 26)  # that of Red Hat Enterprise Linux 8; RETURNING came only with 3.35
_RESERVE_BYTES = 2**26
_POSTGRES_DISK_FULL = "53100"
_POSTGRES_TOO_BIG = "54"
_SQLITE_NO_ROOM = {
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR_WRITE,
    sqlite3.SQLITE_IOERR_SHMSIZE,
}
_SQLITE_UNREACHABLE = {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN}


class StorageFull(Refusal):
    def __init__(self) -> None:
        message = "The server's disk is full. Delete what you no longer need, or tell its admin."
        super().__init__(507, "storage_full", message)


class DatabaseUnavailable(Refusal):
    def __init__(self) -> None:
        message = "The database does not answer. Try again shortly."
        super().__init__(503, "database_unavailable", message, retry_after=2)


class Now(sa.sql.expression.FunctionElement[float]):
    """Unix seconds on the database's clock, which all machines share."""

    type = sa.Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgres_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


NOW = Now()


class Database:
    """Connects on first use. Close it before a fork: no connection may cross one."""

    def __init__(self, url: str | sa.URL, lease_seconds: float = _WAIT_SECONDS) -> None:
        self.url = sa.make_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = _sqlite(self.url) if self.is_sqlite else _postgres(self.url)
        # Set in each transaction, as a pooler such as PgBouncer keeps no session for us. A frozen
        # process must lose the writers' lock well before the others' leases run out.
        self._timeouts = (
            f"SET LOCAL idle_in_transaction_session_timeout = {int(lease_seconds * 500)}; "
            f"SET LOCAL lock_timeout = '{_WAIT_SECONDS}s'"
        )

    @classmethod
    def of(cls, settings: Settings) -> "Database":
        if settings.database_url:
            return cls(settings.database_url, settings.lease_seconds)
        return cls.in_file(settings.folder() / "entempo.db")

    @classmethod
    def in_file(cls, path: Path) -> "Database":
        return cls(sa.URL.create("sqlite", database=str(path)))

    def read(self) -> AbstractContextManager[sa.Connection]:
        """Queries that all see one moment, and wait for no writer."""
        postgres = f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; {self._timeouts}"
        return self._transaction("BEGIN" if self.is_sqlite else postgres)

    def write(self) -> AbstractContextManager[sa.Connection]:
        """Writers take turns, so what one checks stays true until it commits. Keep it short."""
        # At a stricter level, it would see the data as they were before it waited for its turn.
        postgres = (
            f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {self._timeouts}; "
            f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
        )
        return self._transaction("BEGIN IMMEDIATE" if self.is_sqlite else postgres)

    def check_room(self, size: int) -> None:
        """Stop short of filling the disk, since SQLite needs room even to delete."""
        if self.is_sqlite:
            disk = shutil.disk_usage(self.url.database or "")
            if disk.free < 2 * size + min(_RESERVE_BYTES, disk.total // 4):
                raise StorageFull

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, opening: str) -> Iterator[sa.Connection]:
        try:
            with self.engine.begin() as connection:
                connection.exec_driver_sql(opening)
                yield connection
        except sa.exc.TimeoutError as error:
            raise DatabaseUnavailable from error
        except sa.exc.DBAPIError as error:
            if refusal := self._refusal(error):
                log.warning("The database failed: %s", error.orig)
                raise refusal from error
            raise

    def _refusal(self, error: sa.exc.DBAPIError) -> Refusal | None:
        if self.is_sqlite:
            code = getattr(error.orig, "sqlite_errorcode", 0)
            full, unreachable = code in _SQLITE_NO_ROOM, code & 0xFF in _SQLITE_UNREACHABLE
        else:
            state = getattr(error.orig, "sqlstate", None) or ""
            full = state == _POSTGRES_DISK_FULL
            passing = isinstance(error, sa.exc.OperationalError) and state[:2] != _POSTGRES_TOO_BIG
            unreachable = passing or error.connection_invalidated
        return StorageFull() if full else DatabaseUnavailable() if unreachable else None


def _sqlite(url: sa.URL) -> sa.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        message = (
            f"This Python has SQLite {sqlite3.sqlite_version}, and Entempo needs "
            f"{'.'.join(map(str, _OLDEST_SQLITE))} or newer. Use a Python from conda-forge, "
            "or set ENTEMPO_DATABASE_URL to a PostgreSQL database."
        )
        raise InputError("old_sqlite", message)
    engine = sa.create_engine(
        url,
        connect_args={"timeout": _WAIT_SECONDS, "isolation_level": None},
        pool_size=16,
        max_overflow=-1,
        pool_use_lifo=True,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "do_connect")
    def create_privately(*_: Any) -> None:
        # Never open an existing file: closing it would drop this process's SQLite locks.
        path = Path(url.database or "")
        if path.parent.is_dir() and not path.exists():
            path.touch(mode=0o600)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        if not connection.execute("PRAGMA page_count").fetchone()[0]:
            connection.execute("PRAGMA auto_vacuum = FULL")  # deleting gives the disk back
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute(f"PRAGMA journal_size_limit = {2**22}")
        connection.execute("PRAGMA foreign_keys = ON")

    return engine


def _postgres(url: sa.URL) -> sa.Engine:
    return sa.create_engine(
        url,
        connect_args={
            "client_encoding": "utf8",
            "connect_timeout": 5,
            "tcp_user_timeout": 30_000,
            "prepare_threshold": None,  # a prepared statement would need a session too
        },
        pool_size=16,
        max_overflow=8,
        pool_pre_ping=True,
        pool_use_lifo=True,
        hide_parameters=True,
    )
