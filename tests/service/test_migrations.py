from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from entempo_engine.errors import InputError
from entempo_service.database import Database, migrate, schema
from tests.service.job_rows import add_user, rows


def described(database):
    with database.read() as connection:
        inspector = sa.inspect(connection)
        return {
            table: [
                [repr(column) for column in inspector.get_columns(table)],
                inspector.get_pk_constraint(table),
                sorted(map(repr, inspector.get_foreign_keys(table))),
                sorted(map(repr, inspector.get_unique_constraints(table))),
                sorted(map(repr, inspector.get_indexes(table))),
            ]
            for table in set(inspector.get_table_names()) - {"alembic_version"}
        }


def test_migrations_build_exactly_the_declared_schema(database, new_server):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    declared = new_server().database
    with declared.write() as connection:
        schema.metadata.create_all(connection)
    assert described(database) == described(declared)


def test_two_servers_may_migrate_at_once(new_server):
    server = new_server()
    server.database.engine.connect().close()
    with ThreadPoolExecutor() as pool:
        list(pool.map(server.command, ["migrate"] * 2))
    migrate.require_current(server.database)


def test_a_database_that_is_behind_or_ahead_is_refused(database, new_server):
    with pytest.raises(InputError, match="entempo migrate"):
        migrate.require_current(new_server().database)
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(InputError, match="newer Entempo"):
        migrate.upgrade(database)


def test_a_postgres_cluster_without_an_encoding_keeps_any_name(lab):
    with closing(Database(lab.new_database("TEMPLATE template0 ENCODING SQL_ASCII"))) as database:
        migrate.upgrade(database)
        add_user(database, "Åsa 山")
        assert [user.name for user in rows(database, schema.users)] == ["Åsa 山"]
