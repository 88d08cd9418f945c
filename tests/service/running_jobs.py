"""Real jobs of a chosen size, and the processes that run them."""

from contextlib import contextmanager

import psutil

from entempo_service import jobs
from entempo_service.database import schema
from entempo_service.jobs import queueing
from tests.lab_services import wait_until
from tests.live_server import START_SECONDS, event_file
from tests.service.job_rows import change, job_row, rows

ONE_MODEL = {"time_layers": ["hawkes"], "mark_layers": ["uniform"], "excitations": ["none"]}
NEVER_SHARED = {"share_seconds": 10**6}
ENDLESS = 50_000  # replicates of `motifs`; minutes of work


def small_fit(caller, events=3000):
    return caller.run("fit", caller.upload(event_file(events)), **ONE_MODEL)["id"]


def tables_of(caller, job):
    return {name: caller.rows(job, name) for name in caller.result(job)["tables"]}


def statuses(server, job):
    [row] = rows(server.database, schema.jobs, id=job["id"])
    return [entry["status"] for entry in row.history]


def start_workers(server, count, **settings):
    """Worker processes, once they are ready."""
    started = [server.start("worker", **settings) for _ in range(count)]

    def all_ready():
        assert all(worker.poll() is None for worker in started), server.output()
        with server.database.read() as connection:
            live = connection.execute(schema.workers.select().where(queueing.LIVE_WORKER))
            return {worker.pid for worker in started} <= {row.pid for row in live}

    wait_until(all_ready, "the workers", START_SECONDS)
    return started


class Missed(AssertionError):
    """The job ended before it could be caught."""


@contextmanager
def caught_running(server, job, attempt=1):
    """The pool process that runs it. The database is held, so it cannot end and nobody writes."""

    def begun():
        row = job_row(server.database, job["id"])
        return row.attempts >= attempt or row.status not in jobs.UNFINISHED

    wait_until(begun, f"attempt {attempt}", START_SECONDS)
    with server.database.write() as connection:
        query = schema.jobs.select().filter_by(id=job["id"], status="running", attempts=attempt)
        if not connection.execute(query).first():
            raise Missed(f"attempt {attempt} is over")
        yield psutil.Process(server.log(job_id=job["id"], message="Job running")[-1]["pid"])


def wait_for_attempt(server, job, attempt=1):
    with caught_running(server, job, attempt) as process:
        return process


@contextmanager
def analyses_held(server, caller):
    """The user's analyses stay queued, since a made-up one has their only slot."""
    owner = caller.user["id"]
    with server.database.write() as connection:
        connection.execute(schema.users.update().filter_by(id=owner).values(max_running_jobs=1))
        lease = {"status": "running", "lease": schema.new_id(), "lease_until": 1e12}
        job_id = jobs.submit(connection, owner, "fit", {}, dataset_version=1, **lease)
    yield
    change(server.database, jobs.delete, job_id)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
