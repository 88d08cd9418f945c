"""Bringing a database to this version's schema."""

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from entempo_engine.errors import InputError
from entempo_service.database import Database


def upgrade(database: Database) -> None:
    """In one transaction, so a failure changes nothing and two servers may start at once."""
    with database.write() as connection:
        if not is_current(connection):
            config = _config()
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def require_current(database: Database) -> None:
    with database.read() as connection:
        if not is_current(connection):
            message = "The database is not set up for this version. Run `entempo migrate` first."
            raise InputError("not_migrated", message)


def is_current(connection: sa.Connection) -> bool:
    found = revision(connection)
    scripts = ScriptDirectory.from_config(_config())
    if found is not None and found not in {script.revision for script in scripts.walk_revisions()}:
        message = "This database was written by a newer Entempo. Upgrade to open it."
        raise InputError("newer_database", message)
    return found == scripts.get_current_head()


def revision(connection: sa.Connection) -> str | None:
    if connection.dialect.name == "sqlite":  # before a query, an old one may recall a past schema
        connection.exec_driver_sql("SELECT count(*) FROM sqlite_master").all()
    return MigrationContext.configure(connection).get_current_revision()


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "entempo_migrations:")
    return config
