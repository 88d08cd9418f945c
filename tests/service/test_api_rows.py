"""What rows mean, as the API takes it in and gives it back."""

import gzip
import resource

import psutil

from tests.event_files import table

CALLS = table(
    "shift,user,contact,way,kind,calls,when",
    "x Ann@x.org bo@x.org 1 call 2 2024-03-04_09:00",
    "x ann@x.org bo@x.org 2 call 1 2024-03-04_09:30",
    "x ann@x.org cy@x.org 1 sms 1 2024-03-04_09:40",
    "y bo@x.org cy@x.org 2 call 1 2024-03-05_23:30",
    "y bo@x.org dee@x.org 2 call 1 2024-03-05_23:40",
    "y bo@x.org ann@x.org 1 call 1 2024-03-06_00:10",
).encode()
OPTIONS = {
    "where": ["kind:eq:call", "contact:ne:dee@x.org"],
    "direction": "way",
    "incoming": "2",
    "count": "calls",
    "session": "shift",
    "time_zone": "America/New_York",
}
QUICK = {"time_layers": ["poisson"], "mark_layers": ["uniform"], "excitations": ["none"]}


def test_the_options_reach_the_events_and_the_jobs(embedded_server):
    user = embedded_server.new_user()
    dataset = user.upload(CALLS, **OPTIONS)
    path = f"/v1/datasets/{dataset['id']}"
    rows = user.json("GET", f"{path}/events")["rows"]
    assert [row["source"][0] + row["target"][0] for row in rows] == ["ab", "ab", "ba", "cb", "ba"]
    assert rows[0]["time"].startswith("2024-03-04T14:00:00")
    assert dataset["options"] == OPTIONS

    fit = user.run("fit", dataset, subset={"end": "2024-03-05"}, split={"fraction": 1}, **QUICK)
    summary = user.result(fit)["summary"]
    assert (summary["events"], summary["periods"], summary["observed_span"]) == (4, 2, 2400)

    people = b"id,team\nANN@x.org,1\nBo <bo@x.org>,2\n"
    [team] = user.json("POST", f"{path}/attributes?wait=60", content=people)["attributes"]
    assert team["nodes"] == 2
    again = user.json("POST", f"{path}/reread?wait=60&where=&count=none")
    assert again["events"] == 6 and "where" not in again["options"]


def test_two_kinds_of_node_stay_apart_as_the_log_grows(embedded_server):
    user = embedded_server.new_user()
    dataset = user.upload(b"user,topic,time\n1,1,10\n2,1,20\n1,2,30\n")
    assert (dataset["bipartite"], dataset["nodes"]) == (True, 4)
    grown = user.append(dataset, b"3,3,40\n")
    assert (grown["bipartite"], grown["events"], grown["nodes"]) == (True, 4, 6)


def test_a_write_that_fails_while_unpacking_is_a_full_disk(new_server):
    server = new_server()
    process = psutil.Process(server.serve().pid)
    user = server.new_user()
    user.upload()
    for each in process.children(recursive=True):
        each.rlimit(resource.RLIMIT_FSIZE, (2**24, 2**24))
    refused = user.post("/v1/datasets?wait=60", content=gzip.compress(b"a b 1\n" * 2**22))
    assert (refused.status_code, refused.json()["code"]) == (507, "storage_full")
