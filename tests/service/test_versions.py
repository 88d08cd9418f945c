"""Going back to a version, running on one, and results whose attributes have changed."""

import pytest

from entempo_service.database import schema
from tests.log_pieces import STYLES, log_and_pieces
from tests.service.replies import FIT, ids, listed, refused
from tests.service.running_jobs import tables_of
from tests.service.test_appends import SIZES, part

TEAMS = "node,team\n" + "".join(f"n{k},{k % 2}\n" for k in range(10))


@pytest.fixture
def user(server):
    return server.new_user()


def codes(result):
    return [notice["code"] for notice in result["notices"]]


def test_a_revert_is_a_new_version_that_following_jobs_take(user):
    first = user.attach(user.upload(part(0, 200)), TEAMS + "late,1\n")
    fit = user.run("fit", first, follow=True, **FIT)
    grown = user.append(first, part(200, 300) + b"late n1 90000000\n")
    assert grown["attributes"] != first["attributes"]
    assert codes({"notices": grown["appended"]["dataset_notices"]}) == ["stray_times"]
    assert user.latest(fit)["summary"]["events"] == 301
    back = user.revert(first, 1)
    assert (back["version"], back["appended"]["removed"], back["appended"]["reverted_to"]) == (
        3,
        101,
        1,
    )
    same = (*SIZES, "attributes", "notices", "reading")
    assert [back[key] for key in same] == [first[key] for key in same]
    assert user.latest(fit)["provenance"] == user.result(fit)["provenance"] | {"dataset_version": 3}
    path = f"/v1/datasets/{first['id']}"
    assert user.json("POST", f"{path}/reread?wait=60")["events"] == 200
    assert user.append(first, part(200, 250))["appended"]["added"] == 50
    assert user.revert(first, 2)["events"] == 301
    history = [
        (row["number"], row["events"], row["reverted_to"])
        for row in listed(user, f"{path}/versions")
    ]
    assert history == [(5, 301, 2), (4, 250, None), (3, 200, 1), (2, 301, None), (1, 200, None)]
    refused(user.post(f"{path}/revert", json={"version": 6}), 422, "unknown_version")
    refused(user.post(f"{path}/revert", json={"version": 0}), 422, "invalid_parameters")
    once = {"json": {"version": 4}, "headers": {"Idempotency-Key": "undo"}}
    assert [user.json("POST", f"{path}/revert", **once)["version"] for _ in range(2)] == [6, 6]


def test_events_that_were_taken_back_are_the_owners_alone(server, user):
    dataset, reader = user.upload(part(0, 200)), server.new_user()
    path = f"/v1/datasets/{dataset['id']}"
    user.patch(path, json={"shared_with": [reader.user["name"]]})
    user.append(dataset, part(200, 300))
    user.revert(dataset, 1)
    for query in ("version=2", "cursor=0-2"):
        refused(reader.get(f"{path}/events?{query}"), 403, "version_withdrawn")
        assert user.json("GET", f"{path}/events?{query}")["total"] == 300
    order = {"kind": "fit", "dataset": dataset["id"], "dataset_version": 2}
    refused(reader.post("/v1/jobs", json=order), 403, "version_withdrawn")
    assert reader.run("fit", dataset, dataset_version=1, **FIT)["dataset_version"] == 1


@pytest.mark.parametrize("released", [False, True])
def test_an_earlier_version_gives_its_tables_again(server, user, released):
    _, (first, *later) = log_and_pieces("sessions", 1)
    dataset, runs = user.upload(first, **STYLES["sessions"][2]), {}
    for piece in later[:4]:
        runs[dataset["version"]] = dataset, user.run("fit", dataset, **FIT)
        dataset = user.append(dataset, piece)
    if released:  # which recorded neither
        with server.database.write() as connection:
            own = schema.versions.update().filter_by(dataset_id=dataset["id"])
            connection.execute(own.values(undo=None, ranges=None))
    assert len(runs) > 2
    for number, (then, job) in runs.items():
        provenance = user.result(job)["provenance"]
        again = user.run("fit", dataset, dataset_version=number, **provenance["params"])
        assert user.result(again)["provenance"] == provenance
        assert tables_of(user, again) | {"steps": 0} == tables_of(user, job) | {"steps": 0}
        assert user.revert(dataset, number)["reading"]["sessions"] == then["reading"]["sessions"]
    order = {"kind": "simulate", "params": {"fit": job["id"]}, "dataset_version": 1}
    refused(user.post("/v1/jobs", json=order), 422, "dataset_mismatch")
    order = {"kind": "fit", "dataset": dataset["id"], "dataset_version": 99}
    refused(user.post("/v1/jobs", json=order), 422, "unknown_version")


def test_a_kept_rerun_outlasts_newer_ones(user):
    dataset = user.upload(part(0, 200))
    fit = user.run("fit", dataset, follow=True, **FIT)
    for version in range(2, 7):
        user.append(dataset, part(0, 200 + 10 * version))
        run = user.latest(fit)["latest"]["job"]
        if version == 2:
            assert user.json("PATCH", f"/v1/jobs/{run}", json={"keep": True})["keep"]
    reruns = listed(user, "/v1/jobs", rerun_of=fit["id"])
    assert [job["dataset_version"] for job in reruns] == [6, 5, 2]
    refused(
        user.patch(f"/v1/jobs/{run}", json={"keep": True, "visibility": "lab"}), 422, "is_rerun"
    )


def test_attributes_are_merged_by_node_and_by_pair(user):
    def covered(dataset, field="attributes"):
        return [list(entry.values())[1:] for entry in dataset[field]]

    log = "from,to,time\n" + "".join(f"p{k}@x.org,p{(k + 1) % 6}@x.org,{k}\n" for k in range(6))
    dataset = user.upload(log, directed=False)
    user.attach(dataset, "node,class\nP0@x.org,a\np1@x.org,a\np2@x.org,b\n")
    later = "node,class\np0@x.org,c\np5@x.org,c\n"
    assert covered(user.attach(dataset, later)) == [[4, 3]]
    fit = user.run("fit", dataset, blocks="class", split={"fraction": 1}, **FIT)
    blocks = {row["node"][:2]: row["block"] for row in user.rows(fit, "nodes")}
    assert [blocks[node] for node in ("p0", "p1", "p2", "p5")] == list("cabc")
    assert covered(user.attach(dataset, later, replace=True)) == [[2, 1]]
    user.attach(
        dataset, "from,to,tie\np0@x.org,p1@x.org,1\np1@x.org,p2@x.org,1\n", "pair-attributes"
    )
    merged = user.attach(dataset, "from,to,tie\np1@x.org,p0@x.org,2\n", "pair-attributes")
    assert covered(merged, "pair_attributes") == [[2, 2]]


def test_a_changed_attribute_is_told_and_reruns_the_jobs_that_use_it(user):
    def reran():
        latest = [user.latest(job)["latest"]["job"] for job in jobs]
        seen.append(latest)
        return [new != old for new, old in zip(latest, seen[-2], strict=True)]

    dataset = user.attach(user.upload(part(0, 200)), TEAMS)
    fit = user.run("fit", dataset, follow=True, blocks="team", **FIT)
    jobs = [
        user.run("simulate", fit=fit["id"], follow=True),
        fit,
        user.run("shuffle", dataset, follow=True, subset={"within": "team"}),
        user.run("fit", dataset, follow=True, **FIT),
    ]
    seen, path = [ids(jobs)], f"/v1/jobs/{fit['id']}"
    before = user.get(f"{path}/result")
    user.attach(dataset, TEAMS)
    user.attach(dataset, "node,age\nn1,7\n")
    assert reran() == [False] * 4 and user.result(fit) == before.json()

    user.attach(dataset, "node,team\nn10,2\nn11,2\n")
    assert reran() == [True, True, True, False]
    assert user.latest(jobs[0])["provenance"]["params"]["fit"] == seen[-1][1]
    assert {row["block"] for row in listed(user, f"{path}/latest/tables/nodes")} == set("012")
    now = user.get(f"{path}/result", headers={"If-None-Match": before.headers["ETag"]}).json()
    again = user.run("fit", dataset, dataset_version=1, **now["provenance"]["params"])
    told = [
        "attribute_changed" in codes(r)
        for r in (now, user.result(jobs[0]), user.result(again), user.latest(fit))
    ]
    assert told == [True, True, True, False]

    user.patch(path, json={"follow": False})
    user.attach(dataset, "node,team\nn0,2\n")
    assert reran() == [False, False, True, False]
    user.patch(path, json={"follow": True})
    assert reran() == [True, True, False, False]


def test_a_key_tells_a_shared_second_reading_from_a_private_one(user):
    path, key = f"/v1/datasets/{user.upload()['id']}/reread", {"Idempotency-Key": "again"}
    user.json("POST", f"{path}?keep_sharing=true", headers=key)
    refused(user.post(path, headers=key), 422, "idempotency_key_reused")
