import csv
import io
from concurrent.futures import ThreadPoolExecutor

import networkx
import pytest

from tests.live_server import event_file
from tests.service.replies import FIT, ids, listed, refused

FORMULAS = {"n0": "=1+1", "n1": "@ann", "n2": "-2+3", "n3": "+44", "n4": "-5", "n5": "'=x"}


@pytest.fixture(scope="module")
def user(server):
    return server.new_user()


@pytest.fixture(scope="module")
def dataset(user):
    rows = [line.split() for line in event_file().decode().splitlines()]
    lines = [",".join(FORMULAS.get(cell, cell).replace("'", "''") for cell in row) for row in rows]
    return user.upload("\n".join(["source,target,time", *lines]).encode())


@pytest.fixture(scope="module")
def fit(user, dataset):
    return user.run("fit", dataset, **FIT)


@pytest.fixture(scope="module")
def simulation(user, fit):
    """More rows than a page, and than a stored chunk."""
    return user.run("simulate", fit=fit["id"], replicates=330, seed=1)


def table(user, job, name, **query):
    return user.get(f"/v1/jobs/{job['id']}/tables/{name}", params=query)


def csv_rows(response):
    assert response.headers["Content-Type"] == "text/csv; charset=utf-8"
    return list(csv.DictReader(io.StringIO(response.text)))


def test_a_job_from_submission_to_tables(user, dataset):
    body = {"kind": "fit", "dataset": dataset["id"], "params": FIT, "name": "first"}
    response = user.post("/v1/jobs", json=body)
    assert response.status_code == 202
    location = response.headers["Location"]
    result = user.json("GET", f"{location}/result?wait=60")
    assert (result["summary"]["events"], result["summary"]["train_events"]) == (400, 320)
    for link in result["tables"].values():
        page = user.json("GET", link["href"])
        assert (len(page["rows"]), page["total"], page["next"]) == (
            link["rows"],
            link["rows"],
            None,
        )
        assert all(list(row) == link["columns"] for row in page["rows"])
    types = result["tables"]["models"]["types"]
    assert [types[c] for c in ("time", "n_params", "delta_aic", "best")] == [
        "text",
        "integer",
        "number",
        "boolean",
    ]
    job = user.json("GET", location)
    assert (job["status"], job["progress"], job["attempts"], job["error"]) == (
        "succeeded",
        1,
        1,
        None,
    )
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    assert user.json("POST", f"{location}/cancel") == job


def test_a_job_waits_for_its_inputs(user):
    dataset = user.json("POST", "/v1/datasets", content=event_file(20_000))
    body = {"kind": "fit", "dataset": dataset["id"], "params": FIT}
    response = user.post("/v1/jobs?wait=60", json=body)
    assert (response.status_code, response.json()["status"]) == (201, "succeeded")


def test_provenance_gives_the_same_tables_again(user, fit):
    first = user.run("simulate", fit=fit["id"])
    again = user.run("simulate", **user.result(first)["provenance"]["params"])
    assert user.rows(again, "events") == user.rows(first, "events")
    assert (again["dataset"], again["fit"]) == (fit["dataset"], fit["id"])
    assert {first["id"], again["id"]} <= set(ids(listed(user, "/v1/jobs", fit=fit["id"], limit=1)))
    assert listed(user, "/v1/jobs", fit=fit["id"], kind="fit") == []


def test_the_catalog_s_defaults_and_each_provenance_can_be_submitted(user, dataset, fit):
    catalog = user.json("GET", "/v1/catalog")
    assert {"fit", "simulate", "motifs", "reconstruct"} <= {
        kind["name"] for kind in catalog["kinds"]
    }
    assert "sender_hawkes" in [t["name"] for t in catalog["layers"]["time"] if t["needs_direction"]]
    user.upload(**{k: v for k, v in catalog["read_options"]["defaults"].items() if v is not None})
    for kind in catalog["kinds"]:
        params = kind["defaults"] | ({"fit": fit["id"]} if kind["needs_fit"] else {})
        assert params.keys() == kind["params"]["properties"].keys()
        resolved = user.result(user.run(kind["name"], dataset, **params))["provenance"]["params"]
        again = user.submit(kind["name"], dataset, **resolved)
        assert again["params"] == resolved
        user.delete(f"/v1/jobs/{again['id']}")


@pytest.mark.parametrize(
    ("params", "parameter"),
    [
        ('{"kapa": 0.1}', "params.kapa"),
        ('{"kappa": true}', "params.kappa"),
        ('{"resolution": NaN}', "params.resolution"),
        ('{"resolution": "2"}', "params.resolution"),
        ('{"subset": {"start": 1e999}}', "params.subset.start"),
        ('{"seed": 9007199254740992}', "params.seed"),
        ('{"time_layers": ["hawks"]}', "params.time_layers.0"),
        ('{"split": {"fraction": 0.5, "events": 3}}', "params.split"),
        ('{"blocks": "\\ud800"}', "body"),
        ("[" * 5000, "body"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_parameters_are_named(user, dataset, params, parameter):
    body = f'{{"kind": "fit", "dataset": "{dataset["id"]}", "params": {params}}}'
    problem = refused(user.post("/v1/jobs", content=body), 422, "invalid_parameters")
    assert [error["parameter"] for error in problem["errors"]] == [parameter]


def test_inputs_must_belong_together(user, fit, simulation):
    def simulate(fit_id, **more):
        return user.post("/v1/jobs", json={"kind": "simulate", "params": {"fit": fit_id}, **more})

    refused(simulate(simulation["id"]), 422, "not_a_fit")
    refused(simulate(fit["id"], dataset=user.upload()["id"]), 422, "dataset_mismatch")
    refused(simulate("\0"), 404, "not_found")


def test_a_failed_job_has_an_error_and_no_result(user, dataset):
    job = user.ended(user.submit("fit", dataset, subset={"nodes": ["no", "body"]}))
    assert (job["status"], job["attempts"]) == ("failed", 1)
    problem = refused(user.get(f"/v1/jobs/{job['id']}/result"), 409, "job_failed")
    assert job["error"]["message"] in problem["detail"]


def test_times_outside_the_events_are_refused_on_the_datasets_own_clock(user):
    days = "".join(f"{'ab'[k % 2]},c,2021-09-{k:02} 12:00\n" for k in range(5, 16))
    dataset = user.upload(days.encode(), time_zone="Asia/Tokyo")

    def shuffle(**subset):
        body = {"kind": "shuffle", "dataset": dataset["id"], "params": {"subset": subset}}
        return user.post("/v1/jobs?wait=60", json=body)

    assert (
        "2021-09-15T12:00:00+09:00"
        in refused(shuffle(start="15 Sept 2021, 12:01"), 422, "empty_subset")["detail"]
    )
    refused(shuffle(start="2021-09-10", end="2021-09-09"), 422, "empty_subset")
    assert listed(user, "/v1/jobs", dataset=dataset["id"]) == []
    job = shuffle(start="14 Sept 2021, 12:00").json()
    assert user.result(job)["summary"]["events"] == 2


def test_a_key_makes_one_job_even_at_once(user, fit):
    def submit(replicates=1):
        body = {"kind": "simulate", "params": {"fit": fit["id"], "replicates": replicates}}
        return user.post("/v1/jobs", json=body, headers={"Idempotency-Key": "same"})

    with ThreadPoolExecutor(8) as pool:
        assert len({response.json()["id"] for response in pool.map(submit, [1] * 8)}) == 1
    refused(submit(2), 422, "idempotency_key_reused")


def test_pages_and_csv_hold_the_whole_table(user, simulation):
    total = user.result(simulation)["tables"]["events"]["rows"]
    rows = listed(user, f"/v1/jobs/{simulation['id']}/tables/events", limit=40_001)
    assert len(rows) == total > 100_000
    whole = csv_rows(table(user, simulation, "events", format="csv"))
    assert [float(row["time"]) for row in whole] == [row["time"] for row in rows]

    first = table(user, simulation, "events", format="csv", limit=5)
    assert csv_rows(first) + csv_rows(user.get(first.links["next"]["url"])) == whole[:10]

    query = {"filter": ["source:eq:=1+1", "replicate:ge:100"], "sort": "-time", "limit": 3000}
    chosen = [row for row in rows if row["source"] == "=1+1" and row["replicate"] >= 100]
    found = listed(user, f"/v1/jobs/{simulation['id']}/tables/events", **query)
    assert found == sorted(chosen, key=lambda row: -row["time"]) and len(found) > 3000
    assert table(user, simulation, "events", cursor=total + 5).json()["rows"] == []


def test_mistakes_in_a_table_s_query_are_named(user, fit):
    assert "models" in refused(table(user, fit, "model"), 404, "not_found")["detail"]
    refused(table(user, fit, "nodes", format="csv", columns="age"), 422, "unknown_column")
    refused(table(user, fit, "nodes", filter="node=3"), 422, "bad_filter")
    for query in ({"limit": 100_001}, {"limit": [1, 2]}, {"cursor": "x"}, {"node": "n7"}):
        refused(table(user, fit, "nodes", **query), 422, "invalid_parameters")


def test_simulated_events_upload_again_with_their_labels(user, fit):
    job = user.run("simulate", fit=fit["id"], seed=2)
    response = table(user, job, "events", format="csv")
    assert {"'=1+1", "'@ann", "'+44", "-5", "''=x"} <= {row["source"] for row in csv_rows(response)}
    again = user.upload(response.content)
    assert again["events"] == len(csv_rows(response))
    labels = [
        {row["node"] for row in user.rows(j, "nodes")} for j in (fit, user.run("fit", again, **FIT))
    ]
    assert labels[0] == labels[1] >= set(FORMULAS.values())


def test_etags_spare_a_second_download(user, fit):
    paths = ["result", "tables/nodes", "tables/nodes?format=csv", "tables/models"]
    tags = {path: user.get(f"/v1/jobs/{fit['id']}/{path}").headers["ETag"] for path in paths}
    for path in paths:
        for held, tag in tags.items():
            response = user.get(f"/v1/jobs/{fit['id']}/{path}", headers={"If-None-Match": tag})
            assert response.status_code == (304 if held == path else 200)


def test_a_result_s_files_can_be_downloaded(user, dataset):
    [file] = user.result(user.run("reconstruct", dataset))["files"].values()
    response = user.get(file["href"])
    assert len(response.content) == file["bytes"]
    assert response.headers["Content-Disposition"].startswith("attachment")
    assert set(FORMULAS.values()) <= set(networkx.parse_graphml(response.text))
