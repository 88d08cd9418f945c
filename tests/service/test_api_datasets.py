import gzip
import hashlib
import http.client
import json
import random
import socket
from urllib.parse import urlsplit

import pytest

from tests.live_server import event_file
from tests.service.replies import FIT, ids, listed, refused

CALLS = b"from,to,when,text\nann,bo,10,secret\nbo,ann,12,b\nann,cy,20,c\ncy,bo,35,d\n"
AMBIGUOUS = b"from,to,date\na,b,01/02/2024\nb,a,03/02/2024\na,c,03/05/2024\n"
CLASSES = "node,class\n" + "".join(f"n{node},{'AB'[node % 2]}\n" for node in range(12))


@pytest.fixture
def user(server):
    return server.new_user()


def post(user, content=CALLS, headers=None, **query):
    return user.post("/v1/datasets", content=content, headers=headers, params={"wait": 60, **query})


def sizes(dataset):
    return [dataset[name] for name in ("status", "events", "nodes", "pairs", "span", "directed")]


@pytest.mark.parametrize(
    "media_type", ["application/x-www-form-urlencoded", "application/json", "multipart/form-data"]
)
def test_a_raw_body_is_the_file_whatever_its_type(user, media_type):
    response = post(user, headers={"Content-Type": media_type}, name="calls")
    assert response.status_code == 201
    dataset = user.json("GET", response.headers["Location"])
    assert dataset == response.json()
    assert sizes(dataset) == ["ready", 4, 3, 4, 25, True]
    assert (dataset["name"], dataset["visibility"]) == ("calls", "private")
    assert dataset["reading"]["columns"]["time"]["name"] == "when"


def test_forms_and_chunked_bodies_are_kept_as_sent(user):
    content = event_file(60_000)
    form = user.json("POST", "/v1/datasets?wait=60", files={"file": ("Zoë\t.txt", content)})
    chunked = post(user, iter([content[:7], content[7:]])).json()
    for dataset in (form, chunked):
        assert (dataset["events"], dataset["bytes"]) == (60_000, len(content))
        assert dataset["sha256"] == hashlib.sha256(content).hexdigest()
        assert user.get(f"/v1/datasets/{dataset['id']}/file").content == content
    assert form["name"].startswith("Zoë")


@pytest.mark.parametrize("content", [b"\r\n" + b"x" * 3_000_000, b"\r\n--" * 700_000], ids=len)
def test_a_form_s_file_may_hold_any_bytes(user, content):
    dataset = user.json("POST", "/v1/datasets", files={"file": content})
    assert dataset["sha256"] == hashlib.sha256(content).hexdigest()
    user.delete(f"/v1/datasets/{dataset['id']}")


def test_without_wait_the_reading_is_followed_at_the_location(user):
    response = user.post("/v1/datasets", content=gzip.compress(event_file(20_000)))
    assert (response.status_code, response.json()["status"]) in [(202, "reading"), (201, "ready")]
    assert user.json("GET", response.headers["Location"], params={"wait": 60})["events"] == 20_000


def test_options_in_a_form_are_not_silently_ignored(user):
    for form in ({"files": {"data": CALLS}}, {"files": {"file": CALLS}, "data": {"directed": "0"}}):
        refused(user.post("/v1/datasets", **form), 422, "bad_form")
    refused(user.post("/v1/datasets", files=[("file", CALLS), ("file", CALLS)]), 422, "bad_form")
    refused(post(user, b""), 422, "empty_upload")
    assert "sourse" in refused(post(user, sourse="1"), 422, "invalid_parameters")["detail"]
    assert listed(user, "/v1/datasets", mine=True) == []


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ({"Content-Length": 10**7}, event_file() * 500),
        ({"Transfer-Encoding": "chunked"}, b"c\r\na b 1\nb a 2\n\r\n"),
        ({"Transfer-Encoding": "chunked"}, b"ff\r\na b 1\nb a 2\n"),
        ({"Transfer-Encoding": "chunked"}, b"a b 1\r\n"),
        (
            {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": 64},
            b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\na b 1\nb a 2\n',
        ),
    ],
    ids=["short", "no last chunk", "short chunk", "no chunks", "no last boundary"],
)
def test_a_cut_off_upload_stores_nothing(server, user, headers, body):
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=30)
    connection.putrequest("POST", "/v1/datasets")
    for name, value in {"Authorization": f"Bearer {user.token}", **headers}.items():
        connection.putheader(name, value)
    connection.endheaders(body)
    connection.sock.shutdown(socket.SHUT_WR)
    assert json.load(connection.getresponse())["code"] == "body_cut_off"
    connection.close()
    assert listed(user, "/v1/datasets", mine=True) == []
    assert user.json("GET", "/v1/me")["usage"]["storage_bytes"] == 0


def test_an_unreadable_upload_is_kept_and_read_again(user):
    response = post(user, AMBIGUOUS, name="dates", directed=False)
    problem = refused(response, 422, response.json()["code"])
    path = f"/v1/datasets/{problem['dataset']}"
    failed = user.json("GET", path)
    assert (failed["status"], failed["error"]["message"]) == ("failed", problem["detail"])
    refused(
        user.post("/v1/jobs", json={"kind": "fit", "dataset": failed["id"]}), 422, "dataset_failed"
    )

    again = [
        user.json("POST", f"{path}/reread", params={"wait": 60, **reading["options"]})
        for reading in problem["readings"]
    ]
    assert {dataset["span"] / 86400 for dataset in again} == {92, 63}
    assert [dataset["name"] for dataset in again] == ["dates", "dates (reading 2)"]
    assert not any(dataset["directed"] for dataset in again)
    user.delete(path)
    assert user.get(f"/v1/datasets/{again[0]['id']}/file").content == AMBIGUOUS


def test_an_empty_option_is_unset(user):
    swapped = user.upload(CALLS, source="to", target="from", directed=False)
    again = user.json(
        "POST", f"/v1/datasets/{swapped['id']}/reread?wait=60&source=&target=&directed="
    )
    assert again["options"] == {}
    assert again["reading"]["columns"]["source"]["name"] == "from"


def test_an_upload_is_made_once_per_key(server, user):
    key = {"Idempotency-Key": "once"}
    first = post(user, headers=key).json()
    assert post(user, headers=key).json() == first
    refused(post(user, CALLS + b"bo,cy,40,e\n", key), 422, "idempotency_key_reused")
    refused(post(user, CALLS, key, directed=False), 422, "idempotency_key_reused")
    assert ids(listed(user, "/v1/datasets", mine=True)) == [first["id"]]
    assert post(server.new_user(), headers=key).json()["id"] != first["id"]


def test_attributes_become_blocks(user):
    dataset = user.upload()
    path = f"/v1/datasets/{dataset['id']}/attributes"
    response = user.post(path, params={"wait": 60}, files={"file": CLASSES.encode()})
    assert response.status_code == 201
    assert response.json()["attributes"] == [{"name": "class", "nodes": 12, "distinct_values": 2}]

    job = user.run("fit", dataset, **FIT, blocks="class")
    blocks = {row["node"]: row["block"] for row in user.rows(job, "nodes")}
    assert blocks == {f"n{node}": "AB"[node % 2] for node in range(12)}

    assert user.post(path, params={"wait": 60, "node": "pupil"}, content=CLASSES).status_code == 422
    assert user.delete(f"{path}/class").status_code == 204
    refused(user.delete(f"{path}/class"), 404, "not_found")
    body = {"kind": "fit", "dataset": dataset["id"], "params": {"blocks": "class"}}
    refused(user.post("/v1/jobs", json=body), 422, "unknown_attribute")


def test_lists_page_and_filter(user):
    names = ["100% mail", "Calls", "more calls", "Élèves", "texts"]
    made = [user.upload(CALLS, name=name) for name in names]
    own = {"owner": user.user["name"]}
    assert ids(listed(user, "/v1/datasets", limit=2, **own)) == ids(made)[::-1]
    for part, expected in [("CALL", [2, 1]), ("%", [0]), ("Élè", [3]), ("\0", [])]:
        assert ids(listed(user, "/v1/datasets", name=part, **own)) == [
            made[k]["id"] for k in expected
        ]
    assert listed(user, "/v1/datasets", status="failed", **own) == []

    page = user.json("GET", "/v1/datasets", params={"limit": 2, **own})
    user.upload(CALLS)
    user.delete(f"/v1/datasets/{made[3]['id']}")
    assert ids(listed(user, "/v1/datasets", cursor=page["next"], **own)) == ids(made)[2::-1]


def test_deleting_frees_the_storage(user):
    dataset = user.upload()
    job = user.run("fit", dataset, **FIT)
    with_both = user.json("GET", "/v1/me")["usage"]["storage_bytes"]
    assert user.delete(f"/v1/datasets/{dataset['id']}").status_code == 204
    assert 0 < user.json("GET", "/v1/me")["usage"]["storage_bytes"] < with_both
    assert user.delete(f"/v1/jobs/{job['id']}").status_code == 204
    assert user.json("GET", "/v1/me")["usage"]["storage_bytes"] == 0
    refused(user.get(f"/v1/datasets/{dataset['id']}"), 404, "not_found")


def test_a_storage_quota_refuses_uploads_but_not_their_repeats(server, user):
    key, content = {"Idempotency-Key": "big"}, event_file(5000)
    first = post(user, content, key).json()
    used = user.json("GET", "/v1/me")["usage"]["storage_bytes"]
    quota = {"max_storage_bytes": used + 1000}
    server.admin.json("PATCH", f"/v1/users/{user.user['id']}", json=quota)
    refused(post(user, content), 413, "storage_quota")
    assert post(user, content, key).json() == first
    assert user.json("GET", "/v1/me")["usage"]["storage_bytes"] == used


def test_a_storage_refusal_states_the_whole_file_s_size(server, user):
    server.admin.json("PATCH", f"/v1/users/{user.user['id']}", json={"max_storage_bytes": 2**20})
    content = random.Random(0).randbytes(40 * 2**20)
    detail = refused(post(user, content), 413, "storage_quota")["detail"]
    assert "about 40.0 MiB" in detail and "1.0 MiB left of your quota of 1.0 MiB" in detail
    assert (
        "more than 2.0 MiB" in refused(post(user, iter([content])), 413, "storage_quota")["detail"]
    )
