"""Pair attributes, and the effects and recommend jobs, through a running server."""

import pytest

import entempo_engine as en
from entempo_engine.progress import SILENT
from entempo_service.client import Client
from tests.live_server import event_file
from tests.service.replies import refused

PEOPLE = "id,team\n" + "".join(f"n{k},{'abc'[k % 3]}\n" for k in range(14))
SEATS = "from,to,team,beside\nn0,n1,1,1\nn2,n3,1,2\nn4,n0,0,1\nn0,late,1,1\n"
MODEL = {"effects": ["inertia", "pair:team", "same:team", "pair:beside*inertia"]}


@pytest.fixture
def user(embedded_server):
    return embedded_server.new_user()


def attached(user):
    dataset = user.upload(b"source target time\n" + event_file())
    user.json("POST", f"/v1/datasets/{dataset['id']}/attributes?wait=60", content=PEOPLE)
    return user.json("POST", f"/v1/datasets/{dataset['id']}/pair-attributes?wait=60", content=SEATS)


def test_a_job_gives_what_the_engine_does_and_its_provenance_replays(user, tmp_path):
    for name, text in {"events": event_file().decode(), "people": PEOPLE, "seats": SEATS}.items():
        (tmp_path / name).write_text(text)
    settings = MODEL | {"timing": "exact", "controls": 20, "silent_nodes": True, "half_life": 50}
    settings |= {"errors": "model", "replicates": 3, "subset": {"start": 20}}
    job = user.run("effects", dataset := attached(user), **settings)
    files = {"attributes": tmp_path / "people", "pair_attributes": tmp_path / "seats"}
    alone = en.fit_effects(
        en.read_events(tmp_path / "events"), progress=SILENT, **files, **settings
    )
    result, rows = user.result(job), user.rows(job, "coefficients")
    assert rows == [pytest.approx(row) for row in alone.tables["coefficients"].to_pylist()]
    assert result["summary"]["nodes"] == 14
    assert result["provenance"]["attribute_sha256"].keys() == {"team", "pair:team", "pair:beside"}
    again = user.run("effects", dataset, **result["provenance"]["params"])
    assert user.rows(again, "coefficients") == rows


def test_pair_attributes_last_as_node_attributes_do(server):
    user = server.new_user()
    dataset = attached(user)
    path = f"/v1/datasets/{dataset['id']}"
    listed = [{"name": name, "pairs": 3, "distinct_values": 2} for name in ("beside", "team")]
    assert dataset["pair_attributes"] == listed and len(dataset["attributes"]) == 1
    again = user.json("POST", f"{path}/reread?wait=60&directed=false")
    assert [each["name"] for each in again["pair_attributes"]] == ["beside", "team"]
    user.append(dataset, b"source target time\nn0 late 99999\n")
    assert [each["pairs"] for each in user.json("GET", path)["pair_attributes"]] == [4, 4]
    assert user.delete(f"{path}/pair-attributes/team").status_code == 204
    left = user.json("GET", path)
    assert [each["name"] for each in left["pair_attributes"] + left["attributes"]] == [
        "beside",
        "team",
    ]
    user.delete(path)
    assert user.result(user.run("effects", again, **MODEL))["summary"]["converged"]


def test_pair_attributes_count_as_storage_and_no_node_attribute_replaces_one(embedded_server, user):
    def used():
        return user.json("GET", "/v1/me")["usage"]["storage_bytes"]

    path, bare = f"/v1/datasets/{user.upload()['id']}", used()
    user.json("POST", f"{path}/pair-attributes?wait=60", content=SEATS)
    clashing = user.post(f"{path}/attributes?wait=60", content="id,pair:team\nn0,a\nn1,b\n")
    refused(clashing, 422, "attribute_name_taken")
    quota = {"max_storage_bytes": used()}
    embedded_server.admin.json("PATCH", f"/v1/users/{user.user['id']}", json=quota)
    refused(user.post(f"{path}/pair-attributes?wait=60", content=SEATS), 413, "storage_quota")
    for name in ("team", "beside"):
        assert used() > bare
        user.delete(f"{path}/pair-attributes/{name}").raise_for_status()
    assert used() == bare


@pytest.mark.parametrize(
    "content, code",
    [
        ("source,target,x\nann,bo,1\n", "no_matching_nodes"),
        ("source,target,x\nn0,n1,1\nn0,n1,2\n", "repeated_pair"),
        ("n0\nn1\n", "not_attributes"),
    ],
)
def test_a_file_that_is_of_no_use_is_refused(user, content, code):
    reply = user.post(
        f"/v1/datasets/{user.upload()['id']}/pair-attributes?wait=60", content=content
    )
    assert (reply.status_code, reply.json()["code"]) == (422, code)


def test_unusable_models_are_refused_at_submission(user):
    dataset = user.upload()
    for params in (
        {"effects": ["pair:friend"]},
        {"effects": ["inertia*"]},
        {"effects": ["hour"]},
        {"timing": "exact", "choice": "receiver"},
        {"half_life": "soon"},
        {"errors": "robust"},
        {"replicates": 1},
        {"history": "none"},
        {"silent_nodes": True},
        {"controls": 2_000_000_000},
    ):
        body = {"kind": "effects", "dataset": dataset["id"], "params": params}
        assert user.post("/v1/jobs", json=body).status_code == 422, params


def test_the_client_attaches_pairs_estimates_a_half_life_and_recommends(user, embedded_server):
    client = Client(embedded_server.url, user.token, progress=False)
    dataset = client.attach_pairs(client.upload(event_file()), b"n0 n1\nn2 n3\n", symmetric=True)
    assert dataset["pair_attributes"] == [{"name": "listed", "pairs": 4, "distinct_values": 1}]
    job = client.run("effects", dataset, effects=["inertia", "pair:listed"], half_life="estimate")
    assert job.summary["n_params"] == 3 and job.summary["half_life"] > 0
    job = client.run("recommend", dataset, nodes=["n3"], top=4)
    assert list(job.table("partners").node) == ["n3"] * 4
    assert job.summary["mrr"] == pytest.approx((1 / job.table("ranks")["rank"]).mean())
    assert len(job.table("ranks")) == job.summary["test_events"] == 60
