"""On a server with low limits whose worker has left, so that jobs stay queued."""

import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.live_server import event_file
from tests.service.replies import FIT, ids, listed, refused

LIMITS = {
    "api_threads": 4,
    "requests_per_minute": 120,
    "max_upload_bytes": 100_000,
    "max_queued_jobs": 3,
    "max_table_rows": 5000,
}


@pytest.fixture(scope="module")
def idle(install, stack):
    with closing(install(stack, workers=1, **LIMITS)) as server:
        server.command("migrate")
        api, worker = server.start("api"), server.start("worker")
        server.wait_until_ready(api, worker)
        owner = server.new_user()
        server.dataset = owner.upload()
        server.fit = owner.run("fit", server.dataset, **FIT)
        owner.ended(owner.submit("fit", server.dataset, subset={"nodes": ["no", "body"]}))
        for path in (f"/v1/datasets/{server.dataset['id']}", f"/v1/jobs/{server.fit['id']}"):
            owner.json("PATCH", path, json={"visibility": "lab"})
        server.workers = listed(server.admin, "/v1/workers")
        worker.terminate()
        worker.wait()
        yield server


@pytest.fixture
def user(idle):
    yield idle.new_user()
    for entry in listed(idle.admin, "/v1/queue"):
        assert idle.admin.post(f"/v1/queue/{entry['id']}/cancel").status_code == 204


def test_without_a_worker_the_server_is_healthy_but_not_ready(idle, user):
    assert [(worker["live"], worker["slots"]) for worker in idle.workers] == [(True, 1)]
    assert user.get("/healthz").status_code == 200
    refused(user.get("/readyz"), 503, "no_worker")
    response = user.post("/v1/datasets?wait=0.1", content=event_file())
    assert (response.status_code, response.json()["status"]) == (202, "reading")
    body = {"kind": "fit", "dataset": response.json()["id"]}
    refused(user.post("/v1/jobs", json=body), 409, "dataset_not_ready")


def test_the_queue_has_places_and_a_quota(idle, user):
    own = [user.submit("fit", idle.dataset) for _ in range(3)]
    response = user.post("/v1/jobs", json={"kind": "fit", "dataset": idle.dataset["id"]})
    refused(response, 429, "queue_quota")
    assert int(response.headers["Retry-After"]) > 0
    assert user.json("GET", "/v1/me")["usage"]["queued_jobs"] == 3
    refused(user.get(f"/v1/jobs/{own[0]['id']}/result"), 409, "job_not_finished")

    newcomer = idle.new_user().submit("fit", idle.dataset)
    assert newcomer["queue_position"] == 2
    assert [user.job(job)["queue_position"] for job in own] == [1, 3, 4]
    assert ids(listed(idle.admin, "/v1/queue")) == ids([*own, newcomer])[::-1]

    cancelled = user.json("POST", f"/v1/jobs/{own[0]['id']}/cancel")
    assert (cancelled["status"], cancelled["queue_position"]) == ("cancelled", None)
    refused(user.get(f"/v1/jobs/{own[0]['id']}/result"), 409, "job_cancelled")
    assert ids(listed(user, "/v1/jobs", status="queued")) == ids(own)[:0:-1]
    user.submit("fit", idle.dataset)


def test_too_large_a_job_is_told_what_would_fit(idle, user):
    def simulate(replicates):
        params = {"fit": idle.fit["id"], "replicates": replicates}
        return user.post("/v1/jobs", json={"kind": "simulate", "params": params})

    problem = refused(simulate(2**31 - 1), 422, "too_large")
    assert problem["max_replicates"] == 5000 // 320
    assert f"At most {5000 // 320} replicates" in problem["detail"]
    refused(simulate(problem["max_replicates"] + 1), 422, "too_large")
    assert simulate(problem["max_replicates"]).status_code == 202


@pytest.mark.parametrize(
    "subset",
    [
        {"end": 60_000},
        {"periods": [[0, 30_000], [90_000, 110_000]]},
        {"nodes": ["n1", "n2", "n3"]},
        {"top_nodes": 3},
        {"max_events": 50},
    ],
    ids=lambda subset: next(iter(subset)),
)
def test_the_estimate_is_that_of_the_subset(idle, user, subset):
    def shuffle(subset):
        params = {"replicates": 50, "subset": subset}
        order = {"kind": "shuffle", "dataset": idle.dataset["id"], "params": params}
        return user.post("/v1/jobs", json=order)

    assert refused(shuffle({"start": 0}), 422, "too_large")["max_replicates"] == 5000 // 400
    assert shuffle(subset).status_code == 202


def test_too_large_an_upload_is_refused(user):
    content = b"a b 1\n" * 20_000
    for body in (content, iter([content]), content * 500):
        refused(user.post("/v1/datasets", content=body), 413, "upload_too_large")
    assert listed(user, "/v1/datasets", mine=True) == []


def test_the_rate_limit_is_per_user_and_says_when_to_return(idle, user):
    responses = (user.get("/v1/tokens") for _ in range(1000))
    count, response = next((k, r) for k, r in enumerate(responses) if not r.is_success)
    refused(response, 429, "rate_limited")
    assert count >= LIMITS["requests_per_minute"]
    assert idle.new_user().get("/v1/tokens").is_success
    time.sleep(int(response.headers["Retry-After"]))
    assert user.get("/v1/tokens").is_success


def test_waiting_leaves_a_thread_free_and_ends_with_access(idle, user):
    path = f"/v1/jobs/{user.submit('fit', idle.dataset)['id']}?wait=60"
    with ThreadPoolExecutor(6) as pool:
        replies = as_completed([pool.submit(user.get, path) for _ in range(6)], timeout=30)
        assert [next(replies).result().json()["status"] for _ in range(3)] == ["queued"] * 3
        idle.admin.json("PATCH", f"/v1/users/{user.user['id']}", json={"disabled": True})
        assert [reply.result().status_code for reply in replies] == [401] * 3


def test_metrics_count_the_queue_and_the_outcomes(idle, user):
    user.submit("fit", idle.dataset)
    families = text_string_to_metric_families(idle.admin.get("/v1/metrics").text)
    found = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert (found["entempo_jobs_queued",], found["entempo_workers_live",]) == (1, 0)
    assert found["entempo_jobs_ended", "fit", "succeeded"] == 1
    assert [value for key, value in found.items() if key[0] == "entempo_jobs_failed"] == [1]
    assert found["entempo_job_run_seconds", "fit", "1.0"] > 0
    assert found["entempo_job_wait_seconds", "fit", "1.0"] > 0
    assert found["entempo_http_requests_total", "POST /v1/jobs", "202"] >= 3
