"""Users, datasets and jobs written straight to a database, for tests without a server."""

from entempo_service import jobs
from entempo_service.database import schema, storage
from entempo_service.jobs import queueing


def add_user(database, name, **columns):
    with database.write() as connection:
        connection.execute(schema.users.insert().values(id=name, name=name, **columns))
    return name


def add_dataset(database, owner, fill=lambda blob: blob.add(storage.UPLOAD, [b"a b 1"])):
    """Its id is also its upload's."""
    with storage.BlobWriter(database) as blob:
        fill(blob)
        with database.write() as connection:
            row = {"owner_id": owner, "name": "", "sha256": "", "bytes": 0, "options": {}}
            blob_id = blob.publish(connection)
            connection.execute(
                schema.datasets.insert().values(id=blob_id, upload_id=blob_id, **row)
            )
    return blob_id


def add_job(database, owner, **columns):
    return change(database, jobs.submit, owner, "fit", {}, **columns)


def change(database, function, *arguments, **options):
    with database.write() as connection:
        return function(connection, *arguments, **options)


def claim(database, settings, worker="worker"):
    with database.write() as connection:
        job_id = queueing.next_job(connection, settings, worker)
        return job_id and jobs.claim(connection, job_id, worker, settings.lease_seconds)


def rows(database, table, **where):
    with database.read() as connection:
        return connection.execute(table.select().filter_by(**where)).all()


def job_row(database, job_id):
    [row] = rows(database, schema.jobs, id=job_id)
    return row
