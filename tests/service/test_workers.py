"""Real workers: results, cancellation, limits, shutdown and shared ensembles."""

import hashlib
import secrets
import signal
import time
from contextlib import closing

import httpx
import psutil
import pytest

from entempo_service import jobs
from entempo_service.database import schema
from tests.lab_services import wait_until
from tests.live_server import event_file
from tests.service.job_rows import job_row, rows
from tests.service.running_jobs import (
    ENDLESS,
    NEVER_SHARED,
    ONE_MODEL,
    caught_running,
    is_gone,
    small_fit,
    start_workers,
    statuses,
    tables_of,
    wait_for_attempt,
)


@pytest.fixture(scope="module")
def lone_api(install, stack):
    """A server whose tests bring their own workers."""
    with closing(install(stack, **NEVER_SHARED)) as server:
        server.command("migrate")
        server.start("api")
        wait_until(lambda: server.admin.get("/healthz"), "the API", ignoring=httpx.TransportError)
        yield server


@pytest.fixture
def hire(lone_api):
    hired = []

    def start(count, **settings):
        hired.extend(start_workers(lone_api, count, **settings))
        return hired[-count:]

    yield start
    for worker in hired:
        worker.terminate()
    assert [worker.wait(20) for worker in hired] == [0] * len(hired)


def test_provenance_names_the_data_and_replays(server):
    user, content = server.new_user(), event_file(seed=5)
    dataset = user.upload(content)
    fit = user.run("fit", dataset, **ONE_MODEL)
    assert user.delete(f"/v1/datasets/{dataset['id']}").is_success
    job = user.run("simulate", fit=fit["id"])
    provenance = user.result(job)["provenance"]
    assert provenance["data_sha256"] == hashlib.sha256(content).hexdigest()
    assert provenance["seed"] == provenance["params"]["seed"] is not None
    assert {"entempo", "numpy", "python"} <= provenance["versions"].keys()
    assert tables_of(user, user.run("simulate", **provenance["params"])) == tables_of(user, job)
    logged = [record["message"] for record in server.log(job_id=job["id"], role="job")]
    assert logged == ["Job running", "Job succeeded"]
    assert user.token not in server.output()


def test_deleting_frees_the_chunks(server):
    user = server.new_user()
    dataset = user.upload()
    [stored] = rows(server.database, schema.datasets, id=dataset["id"])
    assert user.delete(f"/v1/datasets/{dataset['id']}").is_success
    for blob_id in (stored.upload_id, stored.events_id):
        wait_until(lambda b=blob_id: not rows(server.database, schema.chunks, blob_id=b), "a sweep")


def test_a_column_name_too_long_for_an_index_still_becomes_an_attribute(server):
    user = server.new_user()
    path = f"/v1/datasets/{user.upload()['id']}/attributes"
    content = f"id,x{secrets.token_hex(3000)}\nn1,a\nn2,b\nstranger,c\n"
    [attribute] = user.json("POST", path, content=content, params={"wait": 60})["attributes"]
    assert (attribute["nodes"], attribute["distinct_values"]) == (2, 2)


def test_a_result_beyond_the_storage_quota_is_not_kept(server):
    user = server.new_user()
    fit = small_fit(user)
    with server.database.write() as connection:
        own = schema.users.update().filter_by(id=user.user["id"])
        connection.execute(own.values(max_storage_bytes=10**6))
    job = user.ended(user.submit("simulate", fit=fit, replicates=200))
    assert (job["status"], job["error"]["code"]) == ("failed", "storage_quota")
    user.run("simulate", fit=fit)


def test_cancelling_and_sigterm_free_the_slot(lone_api, hire):
    server, user, [worker] = lone_api, lone_api.admin, hire(1, workers=1)
    fit = small_fit(user)
    first, second, third = (user.submit("motifs", fit=fit, replicates=ENDLESS) for _ in range(3))
    wait_until(lambda: user.job(first)["progress"] > 0 and user.job(first)["step"], "progress")
    user.upload()  # needs no slot

    obliging = wait_for_attempt(server, first)
    assert user.json("POST", f"/v1/jobs/{first['id']}/cancel")["status"] == "cancelled"
    with caught_running(server, second) as stuck:
        stuck.suspend()
    time.sleep(2)
    assert not is_gone(obliging), "it should have stopped by itself"
    assert user.delete(f"/v1/jobs/{second['id']}").is_success
    wait_until(lambda: is_gone(stuck), "the stuck process to be killed", seconds=10)

    with caught_running(server, third):
        pool = psutil.Process(worker.pid).children()
        worker.send_signal(signal.SIGTERM)
    assert worker.wait(20) == 0
    assert all(map(is_gone, pool))
    assert statuses(server, third) == ["queued", "running", "queued"]
    assert user.job(third)["attempts"] == 0
    assert user.get("/readyz").status_code == 503
    user.json("POST", f"/v1/jobs/{third['id']}/cancel")


# A limit on each stack, since every worker takes seconds to start.
LIMITS = {
    "embedded": ({"max_job_bytes": "100MiB"}, "simulate", 7000, "memory_limit", "100.0 MiB"),
    "lab": ({"max_job_seconds": 3}, "motifs", ENDLESS, "time_limit", "3 seconds"),
}


def test_a_limit_stops_an_underestimated_job(lone_api, hire, stack):
    limit, kind, replicates, code, said = LIMITS[stack]
    user = lone_api.admin
    hire(1, **limit)  # the API, which checks the estimate, keeps its wide limits
    fit = small_fit(user)
    job = user.ended(user.submit(kind, fit=fit, replicates=replicates))
    assert (job["status"], job["attempts"], job["error"]["code"]) == ("failed", 1, code)
    assert said in str(job["error"])
    user.run("simulate", fit=fit)


def test_an_ensemble_spreads_over_workers_and_gives_the_same_tables(lone_api, hire, server):
    workers = hire(2, workers=1, share_seconds=0.001)
    alone, spread = server.new_user(), lone_api.admin
    fits = {user: small_fit(user, events=500) for user in (alone, spread)}
    for kind, replicates in [("simulate", 23), ("motifs", 201)]:
        whole, shared = (
            user.run(kind, fit=fit, seed=3, replicates=replicates) for user, fit in fits.items()
        )
        assert tables_of(spread, shared) == tables_of(alone, whole)
        assert spread.result(shared)["summary"] == alone.result(whole)["summary"]
        assert not server.log(job_id=whole["id"], role="share")
        shares = lone_api.log(job_id=shared["id"], role="share", message="Job succeeded")
        assert len(shares) > 2

    endless = spread.submit("motifs", fit=fits[spread], replicates=ENDLESS)

    def sharing():
        shares = lone_api.log(job_id=endless["id"], role="share", message="Job running")
        return {psutil.Process(share["pid"]).ppid() for share in shares}

    wait_until(lambda: sharing() == {worker.pid for worker in workers}, "both workers")
    spread.json("POST", f"/v1/jobs/{endless['id']}/cancel")
    assert rows(lone_api.database, schema.jobs, role="share") == []

    interrupted = shared_by_an_earlier_release(lone_api.database, shared)
    spread.run("simulate", fit=fits[spread])  # wakes the workers
    assert spread.ended(interrupted)["status"] == "succeeded"
    assert tables_of(spread, interrupted) == tables_of(alone, whole)


def shared_by_an_earlier_release(database, like):
    """The same job again, with shares that are done but that this release cannot read."""
    old = job_row(database, like["id"])
    inputs = {"dataset_id": old.dataset_id, "fit_id": old.fit_id, "dataset_version": 1}
    with database.write() as connection:
        job_id = jobs.submit(connection, old.owner_id, old.kind, old.params, **inputs)
        jobs.split(connection, jobs.claim(connection, job_id, "old", 60).lease, [range(201)])
        share = connection.execute(schema.jobs.select().filter_by(parent_id=job_id)).one()
        jobs.succeed(connection, jobs.claim(connection, share.id, "old", 60).lease)
    return {"id": job_id}
