"""Whatever one client holds open or asks for, other users are answered, in bounded memory."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from select import POLLIN, poll

import httpx
import pytest

from entempo_service.accounts.turns import Turns
from entempo_service.api.seats import MOST_OPEN_REQUESTS
from tests.crowding import api_process, left_open, peak_bytes, request, served_table, wide_table
from tests.lab_services import wait_until
from tests.service.replies import FIT, listed, refused

WIDE = wide_table(20_000, 40)
PATIENCE = 20  # a held-up request would wait for minutes


@pytest.fixture(scope="module")
def crowded(install, stack):
    with closing(install(stack, port=0, api_threads=12, workers=1)) as server:
        server.api = api_process(server.serve())
        server.other = server.new_user()
        server.other.timeout = PATIENCE
        server.table = served_table(server, server.other, WIDE)
        server.other.json("PATCH", server.table.split("/tables")[0], json={"visibility": "lab"})
        yield server


def others_are_served(server):
    other = server.other
    assert httpx.get(f"{server.url}/healthz", timeout=PATIENCE, trust_env=False).is_success
    assert other.upload(b"a b 1\nb c 2\nc a 3\n")["events"] == 3
    assert other.json("GET", server.table, params={"sort": "c0", "limit": 1})["total"] == len(WIDE)


STALLS = {
    "silence": lambda *_: b"",
    "head": lambda *_: b"GET /healthz HTTP/1.1\r\nHost: te",
    "second head": lambda *_: request("GET /healthz") + b"GET /heal",
    "upload": lambda token, _: request("POST /v1/datasets", token, b"a b", Content_Length=10**6),
    "chunks": lambda token, _: request("POST /v1/jobs", token, b"9", Transfer_Encoding="chunked"),
    "large JSON": lambda token, _: request(
        "POST /v1/jobs", token, b" " * (2**18 + 1), Content_Length=10**6
    ),
    "refused body": lambda *_: request("POST /v1/datasets", Content_Length=10**6),
    "unread body": lambda token, _: request("GET /v1/me", token, Content_Length=10**6),
    "no goodbye": lambda *_: request("GET /healthz", Connection="close"),
    "download": lambda token, table: request(f"GET {table}?format=csv", token),
    "download without a token": lambda *_: request("GET /web/plotly.js") * 2,
}


@pytest.mark.parametrize("stall", STALLS)
def test_stalled_clients_hold_up_nobody(crowded, stall):
    with left_open(crowded, STALLS[stall](crowded.new_user().token, crowded.table), 30):
        others_are_served(crowded)


def test_when_connections_run_out_the_oldest_stranger_goes_and_no_user(crowded):
    upload = request("POST /v1/datasets", crowded.other.token, b"a b 1\n", Content_Length=12)
    with left_open(crowded, upload, 1) as [uploading]:
        others_are_served(crowded)
        with left_open(crowded, b"GET /", 2100) as strangers:
            others_are_served(crowded)
            assert strangers[0].recv(1) == b""
            uploading.sendall(b"b c 2\n")
            assert uploading.recv(12) == b"HTTP/1.1 202"


def test_a_user_s_line_has_an_end_and_empties_again(crowded):
    user, replies = crowded.new_user(), poll()
    with left_open(crowded, STALLS["upload"](user.token, ""), MOST_OPEN_REQUESTS + 5) as uploads:
        for connection in uploads:
            replies.register(connection, POLLIN)
        wait_until(lambda: len(replies.poll(0)) == 5, "five refusals")
        refused(user.get("/v1/me"), 429, "too_many_requests")
        others_are_served(crowded)
        assert len(replies.poll(0)) == 5
    wait_until(lambda: user.post("/v1/datasets", content=b"a b 1\n").is_success, "its end")


def test_requests_beyond_a_user_s_share_get_their_whole_answers(crowded):
    def least(column):
        query = {"sort": column, "columns": column, "limit": 1}
        return user.json("GET", crowded.table, params=query)["rows"][0][column]

    user, names = crowded.new_user(), WIDE.column_names[:20]
    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(least, names)) == [min(WIDE[name].to_pylist()) for name in names]


def test_a_wide_page_is_whole_and_takes_little_memory(crowded):
    others_are_served(crowded)
    before = peak_bytes(crowded.api, reset=True)
    page = crowded.other.json("GET", crowded.table, params={"limit": 100_000})
    assert peak_bytes(crowded.api) - before < 40 * 2**20  # as Python's objects it has over 80
    assert page == {"rows": WIDE.to_pylist(), "next": None, "total": len(WIDE)}


def test_a_list_of_large_jobs_comes_in_more_pages(crowded):
    user, nodes = crowded.new_user(), [f"{k:0900}" for k in range(3500)]
    dataset = user.upload()
    made = [user.submit("fit", dataset, subset={"nodes": nodes}, **FIT)["id"] for _ in range(4)]
    assert 1 <= len(user.json("GET", "/v1/jobs", params={"mine": True})["rows"]) < 4
    assert [job["id"] for job in listed(user, "/v1/jobs", mine=True)] == made[::-1]


def test_long_lists_in_a_job_take_little_memory_when_wrong_or_read_often(crowded):
    def submit(nodes):
        order = {"kind": "fit", "dataset": dataset["id"], "params": {"subset": {"nodes": nodes}}}
        return user.post("/v1/jobs", json=order)

    user, nodes = crowded.new_user(), [f"n{k}" for k in range(100_000)]
    dataset, before = user.upload(), peak_bytes(crowded.api, reset=True)
    problem = refused(submit([[]] * 100_000), 422, "invalid_parameters")
    assert [error["parameter"] for error in problem["errors"]] == ["params.subset.nodes.0"]
    refused(user.post("/v1/tokens", json=dict.fromkeys(nodes)), 422, "invalid_parameters")
    paths = [f"/v1/jobs/{submit(nodes).json()['id']}?wait=1", "/v1/jobs?mine=true"] * 4
    with ThreadPoolExecutor(8) as pool:
        assert all('"n99999"' in reply.text for reply in pool.map(user.get, paths))
    assert peak_bytes(crowded.api) - before < 150 * 2**20


def test_a_star_matches_only_what_exists(crowded):
    star, job = {"If-None-Match": "*"}, crowded.table.split("/tables")[0]
    assert crowded.other.get(crowded.table, headers=star).status_code == 304
    for path in ("tables/none", "files/none", "latest/tables/none"):
        refused(crowded.other.get(f"{job}/{path}", headers=star), 404, "not_found")
    refused(crowded.other.get(f"{crowded.table}?sort=none", headers=star), 422, "unknown_column")


def test_a_free_place_goes_to_whoever_holds_the_fewest():
    turns, served = Turns(2, each=2), []

    def take(who):
        turns.take(who)
        served.append(who)

    assert [turns.take("ann"), turns.take("ann")] == [False, False]
    for count, who in enumerate(["ann", "ann", "bo", "cy"], 1):
        threading.Thread(target=take, args=[who], daemon=True).start()
        wait_until(lambda n=count: sum(map(len, turns._lines.values())) == n, "its place in line")
    for count, leaving in enumerate(["ann", "bo", "cy", "ann"], 1):
        turns.give_back(leaving)
        wait_until(lambda n=count: len(served) == n, "the next one")
    assert served == ["bo", "cy", "ann", "ann"]
