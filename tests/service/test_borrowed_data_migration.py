"""Jobs that the first release stored obey their sources' sharing after the upgrade."""

import pytest
import sqlalchemy as sa
from alembic import command

from entempo_service import accounts
from entempo_service.accounts.access import JOBS
from entempo_service.database import migrate, schema
from tests.service.job_rows import job_row, rows

USERS = ("ann", "bo", "cy")
TOKENS = [("ann", "first"), ("ann", "replacement"), ("bo", "replacement")]
# Ann shares one dataset with Bo. Each job is: owner, dataset, fit, status. All are set to `lab`.
STORED = {
    "own": ("ann", "private", None, "succeeded"),
    "on shared": ("bo", "shared", None, "succeeded"),
    "on that": ("bo", "shared", "on shared", "queued"),
    "on unshared": ("bo", "private", None, "succeeded"),
    "waiting": ("bo", "private", "on unshared", "running"),
    "on Ann's fit": ("bo", "private", "own", "queued"),
    "on deleted": ("bo", None, None, "succeeded"),
    "on Bo's fit": ("cy", None, "on deleted", "queued"),
}


def insert(connection, table, **row):
    """With today's defaults, into the columns that the table had then."""
    then = sa.Table(table.name, sa.MetaData(), autoload_with=connection)
    defaults = {c.name: c.default.arg for c in table.c if c.default is not None and c.name != "id"}
    row = {name: value for name, value in (defaults | row).items() if name in then.c}
    connection.execute(then.insert().values(row))


@pytest.fixture
def upgraded(new_server):
    database, config = new_server().database, migrate._config()
    with database.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        for name in USERS:
            insert(connection, schema.users, id=name, name=name)
        for at, (user, name) in enumerate(TOKENS):
            token = {"id": str(at), "hash": str(at), "scope": "write", "created_at": at}
            insert(connection, schema.tokens, **token, user_id=user, name=name)
        insert(connection, schema.blobs, id="file")
        file = {"upload_id": "file", "sha256": "", "bytes": 0, "options": {}, "owner_id": "ann"}
        for name in ("shared", "private"):
            insert(connection, schema.datasets, id=name, name=name, **file)
        insert(connection, schema.dataset_shares, dataset_id="shared", user_id="bo")
        common = {"kind": "fit", "params": {}, "visibility": "lab"}
        for name, values in STORED.items():
            job = dict(zip(("owner_id", "dataset_id", "fit_id", "status"), values, strict=True))
            insert(connection, schema.jobs, id=name, role="job", **job, **common)
        part = {"id": "part", "role": "share", "parent_id": "waiting", "owner_id": "bo"}
        insert(connection, schema.jobs, **part, **common)
    migrate.upgrade(database)
    return database


def test_stored_jobs_and_resets_after_the_upgrade(upgraded):
    with upgraded.read() as connection:
        seen = {user: connection.execute(JOBS.visible_to(user)).all() for user in USERS}
        resets = {user: len(accounts.resets_of(connection, user)) for user in USERS}
    assert {job.id for job in seen["cy"]} == {"own", "on Ann's fit", "on Bo's fit"}
    assert {job.id for job in seen["ann"]} == set(STORED) - {"on deleted", "on Bo's fit"}
    assert {job.id for job in seen["bo"] if job.withdrawn} == {
        "on unshared",
        "waiting",
        "on Ann's fit",
    }
    assert "own" not in {job.id for job in seen["bo"]}  # he once had its dataset, and Cy did not
    cancelled = rows(upgraded, schema.jobs, status="cancelled")
    assert {job.id for job in cancelled} == {"waiting", "on Bo's fit", "on Ann's fit"}
    assert "no longer shared" in job_row(upgraded, "waiting").history[-1]["note"]
    assert rows(upgraded, schema.jobs, id="part") == []
    assert resets == {"ann": 0, "bo": 1, "cy": 0}
