"""Jobs that run again as their dataset grows."""

import time

import pytest

from entempo_service import following
from entempo_service.database import NOW, schema
from entempo_service.kinds import KINDS
from tests.lab_services import wait_until
from tests.service.job_rows import add_dataset, add_job, add_user, change
from tests.service.replies import FIT, ids, listed, refused
from tests.service.running_jobs import analyses_held
from tests.service.test_appends import part


@pytest.fixture
def user(server):
    return server.new_user()


def version_of(result):
    assert result["latest"]["dataset_version"] == result["provenance"]["dataset_version"]
    return result["latest"]["dataset_version"]


def reruns(user, job):
    return listed(user, "/v1/jobs", rerun_of=job["id"])


def set_quota(server, user, **quotas):
    with server.database.write() as connection:
        connection.execute(schema.users.update().filter_by(id=user.user["id"]).values(quotas))


def test_a_fit_and_the_jobs_on_it_run_again_in_order(user):
    dataset = user.upload(part(0, 200))
    fit = user.run("fit", dataset, follow=True, **FIT)
    drawn, once = (user.run("simulate", fit=fit["id"], follow=follow) for follow in (True, False))
    first = user.result(fit)
    assert version_of(user.latest(fit)) == 1
    for version in (2, 3, 4, 5):
        user.append(dataset, part(0, 100 + 100 * version))
        simulated, fitted = user.latest(drawn), user.latest(fit)
        assert version_of(simulated) == version_of(fitted) == version
        assert fitted["summary"]["events"] == 100 + 100 * version
        assert simulated["provenance"]["params"] == drawn["params"] | {
            "reach_duration": simulated["summary"]["reach_duration"],
            "fit": fitted["latest"]["job"],
        }
    assert user.result(fit) == first and version_of(user.latest(once)) == 1
    assert [job["dataset_version"] for job in reruns(user, fit)] == [5, 4]
    assert ids(listed(user, "/v1/jobs", mine=True)) == ids([once, drawn, fit])
    assert ids(listed(user, "/v1/jobs", mine=True, follow=True)) == ids([drawn, fit])
    on = {"first": fit["id"], "newest": fitted["latest"]["job"]}
    assert [user.run("simulate", fit=run)["dataset_version"] for run in on.values()] == [1, 5]
    assert user.run("simulate", fit=fit["id"], follow=True)["dataset_version"] == 5
    for job in listed(user, "/v1/jobs", mine=True):
        user.delete(f"/v1/jobs/{job['id']}")
    user.delete(f"/v1/datasets/{dataset['id']}")
    assert user.json("GET", "/v1/me")["usage"]["storage_bytes"] == 0


def test_latest_tables_say_their_version_and_pages_stay_with_their_run(user):
    dataset = user.upload(part(0, 200))
    fit = user.run("fit", dataset, follow=True, **FIT)
    path = f"/v1/jobs/{fit['id']}/latest/tables/activity"
    page = user.get(path, params={"limit": 7})
    cached = {
        "params": {"limit": 7, "wait": 60},
        "headers": {"If-None-Match": page.headers["ETag"]},
    }
    assert user.get(path, **cached).status_code == 304
    user.append(dataset, part(200, 400))
    fresh = user.get(path, **cached)
    assert fresh.json()["latest"]["dataset_version"] == 2
    assert 0 <= fresh.json()["latest"]["age_seconds"] < 60
    headers = user.get(path, params={"format": "csv"}).headers
    assert (headers["Entempo-Dataset-Version"], headers["Entempo-Newer-Run"]) == ("2", "none")
    rest = listed(user, path, limit=7, cursor=page.json()["next"])
    assert page.json()["rows"] + rest == user.rows(fit, "activity")
    user.delete(f"/v1/jobs/{fresh.json()['latest']['job']}")
    refused(user.get(path, params={"cursor": fresh.json()["next"]}), 409, "run_replaced")


def test_a_failed_run_is_told_beside_the_last_good_one(user):
    dataset = user.upload(part(0, 200))
    attributes = f"/v1/datasets/{dataset['id']}/attributes"
    teams = "node,team\n" + "".join(f"n{k},{k % 2}\n" for k in range(12))
    user.json("POST", f"{attributes}?wait=60", content=teams)
    fit = user.run("fit", dataset, follow=True, blocks="team", **FIT)
    drawn = user.run("simulate", fit=fit["id"], follow=True)
    user.delete(f"{attributes}/team")
    user.append(dataset, part(200, 300))
    for job, code in ((fit, "unknown_attribute"), (drawn, "fit_failed")):
        result = user.latest(job)
        failed = result["latest"]["newer_run_failed"]
        assert (version_of(result), failed["dataset_version"], failed["code"]) == (1, 2, code)
        assert result["notices"][0]["code"] == "newer_run_failed"
    table = user.get(f"/v1/jobs/{fit['id']}/latest/tables/models?format=csv")
    assert table.headers["Entempo-Newer-Run"] == "failed"
    user.json("POST", f"{attributes}?wait=60", content=teams)
    user.json("PATCH", f"/v1/jobs/{fit['id']}", json={"follow": True})
    result = user.latest(drawn)
    assert (version_of(result), result["latest"]["newer_run_failed"]) == (2, None)
    assert [job["status"] for job in reruns(user, fit)] == ["succeeded"]


def test_following_starts_and_stops(server, user):
    dataset = user.upload(part(0, 200))
    fit = user.run("fit", dataset, **FIT)
    path, order = f"/v1/jobs/{fit['id']}", {"kind": "simulate", "params": {"fit": fit["id"]}}
    refused(user.post("/v1/jobs", json=order | {"follow": True}), 422, "fit_not_following")
    stops = [lambda: user.patch(path, json={"follow": False}), lambda: user.post(f"{path}/cancel")]
    for version, stop in enumerate(stops, 2):
        user.append(dataset, part(0, 100 + 100 * version))
        stale = user.latest(fit)
        assert (version_of(stale), stale["latest"]["following"]) == (version - 1, False)
        with analyses_held(server, user):
            assert user.json("PATCH", path, json={"follow": True})["latest"]["updating"]
        assert version_of(user.latest(fit)) == version
        assert stop().json().items() >= {"follow": False, "status": "succeeded"}.items()
    refused(user.patch(f"/v1/jobs/{reruns(user, fit)[0]['id']}", json={}), 422, "is_rerun")
    user.delete(f"/v1/datasets/{dataset['id']}")
    refused(user.patch(path, json={"follow": True}), 422, "input_deleted")
    assert version_of(user.latest(fit)) == 3


def test_a_job_says_that_it_stands_still_while_its_fit_does(embedded_server):
    user = embedded_server.new_user()
    fit = user.run("fit", user.upload(), follow=True, **FIT)
    drawn = user.run("simulate", fit=fit["id"], follow=True)
    for follow in (False, True):
        user.json("PATCH", f"/v1/jobs/{fit['id']}", json={"follow": follow})
        assert user.latest(drawn)["latest"]["following"] == follow


def test_reruns_keep_to_the_quotas_and_a_waiting_one_takes_the_newest_version(server, user):
    dataset = user.upload(part(0, 200))
    fits = [user.run("fit", dataset, follow=True, **FIT) for _ in range(2)]
    set_quota(server, user, max_queued_jobs=1)
    with analyses_held(server, user):
        user.append(dataset, part(200, 300))
        wait_until(lambda: reruns(user, fits[0]), "a rerun")
        user.append(dataset, part(300, 400))
        time.sleep(1)
        assert user.json("GET", "/v1/me")["usage"]["queued_jobs"] == 1
    for fit in fits:
        assert version_of(user.latest(fit)) == 3 and len(reruns(user, fit)) == 1
    with analyses_held(server, user):
        user.append(dataset, part(400, 500))
        set_quota(server, user, max_storage_bytes=1000)
    assert user.latest(fits[0])["latest"]["newer_run_failed"]["code"] == "storage_quota"


def test_a_rerun_is_due_once_appends_pause_or_have_gone_on_for_long(database, settings):
    owner = add_user(database, "ann")
    dataset = add_dataset(database, owner)
    job = add_job(database, owner, dataset_id=dataset, follow=True, followed_version=1)
    update = schema.jobs.update().values(status="succeeded")
    change(database, lambda connection: connection.execute(update))

    def due_after(*ages):
        with database.write() as connection:
            connection.execute(schema.versions.delete())
            connection.execute(schema.datasets.update().values(version=1 + len(ages)))
            for number, age in enumerate(ages, 2):
                row = {"dataset_id": dataset, "number": number, "sha256": "", "events": 0}
                connection.execute(schema.versions.insert().values(**row, created_at=NOW - age))
            return [(row.id, row.version) for row in following.due(connection, settings)]

    assert due_after() == due_after(1) == due_after(30, 20, 1) == []
    assert due_after(30, 20, 6) == due_after(61, 20, 1) == [(job, 4)]
    change(
        database, lambda connection: connection.execute(schema.users.update().values(disabled=True))
    )
    assert due_after(30) == []


@pytest.mark.parametrize("kind", ["fit", "reconstruct"])
def test_a_block_keeps_its_number_when_another_outgrows_it(embedded_server, kind):
    def clique(team, size, start):
        pairs = [(i, j) for i in range(size) for j in range(size) if i != j] * 4
        return "".join(f"{team}{i},{team}{j},{start + 2 * k}\n" for k, (i, j) in enumerate(pairs))

    def blocks(job):
        rows = listed(user, f"/v1/jobs/{job['id']}/latest/tables/nodes", wait=60)
        return {(row["node"][0], row["block"]) for row in rows}

    user, header = embedded_server.new_user(), "source,target,time\n"
    dataset = user.upload(header + clique("a", 6, 0) + clique("b", 4, 1))
    params = FIT | {"split": {"fraction": 1}} if kind == "fit" else {"prior": "block"}
    job = user.run(kind, dataset, follow=True, **params)
    assert blocks(job) == {("a", "1"), ("b", "2")}
    user.append(dataset, header + clique("b", 8, 300) + clique("c", 9, 301))
    assert blocks(job) == {("a", "1"), ("b", "2"), ("c", "3")}
    again = user.run(kind, dataset, dataset_version=2, **user.latest(job)["provenance"]["params"])
    assert blocks(again) == blocks(job)
    assert blocks(user.run(kind, dataset, **params)) == {("c", "1"), ("b", "2"), ("a", "3")}


def test_every_kind_follows(embedded_server):
    user = embedded_server.new_user()
    dataset = user.upload(part(0, 200))
    fit = user.run("fit", dataset, follow=True, **FIT)
    jobs = [fit]
    for name, kind in KINDS.items():
        on_fit = {"fit": fit["id"]} if "fit" in kind.params.model_fields else {}
        jobs += [user.run(name, dataset, follow=True, **on_fit)] if name != "fit" else []
    user.append(dataset, part(200, 300))
    assert [version_of(user.latest(job)) for job in jobs] == [2] * len(KINDS)
