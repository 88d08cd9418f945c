"""Durations, types, weights and found attributes, from an upload to a job and a download."""

from tests.event_files import table
from tests.sensor_logs import sensor_rows, sensor_text
from tests.service.replies import FIT, refused

ROWS = sensor_rows()
SIZES = ("events", "nodes", "pairs", "span", "directed")


def slots(rows):
    return sensor_text(rows).encode()


def attributes(dataset):
    return {each["name"]: each["nodes"] for each in dataset["attributes"]}


def test_a_contact_that_an_append_cuts_is_one_contact(embedded_server):
    user, newcomer = embedded_server.new_user(), [(9000, "n00", "n13")]
    whole, first = user.upload(slots(ROWS + newcomer)), user.upload(slots(ROWS[:150]))
    start, grown = user.events(first), first
    for piece in (ROWS[200:] + newcomer, ROWS[140:171], ROWS[171:205]):
        before, grown = grown, user.append(grown, slots(piece))
        change = grown["appended"]["added"] - grown["appended"]["removed"]
        assert grown["events"] == before["events"] + change == user.events(grown).count("\n") - 1
    assert user.events(grown) == user.events(whole)
    assert [grown[key] for key in SIZES] == [whole[key] for key in SIZES]
    assert attributes(grown) == attributes(whole) == {"group": 13}
    assert user.append(grown, slots(ROWS))["version"] == grown["version"]
    back = user.revert(grown, 1)
    assert user.events(back) == start and back["events"] == first["events"]
    again = user.upload(user.events(whole).encode(), directed=False)
    assert user.events(again) == user.events(whole)


def test_jobs_use_the_details_and_the_found_attributes(embedded_server):
    user = embedded_server.new_user()
    dataset = user.upload(slots(ROWS), time_unit="seconds")
    subset = {"having": {"group": ["c0", "c1"]}, "min_duration": "1min"}
    rows = user.rows(user.run("shuffle", dataset, subset=subset, replicates=1), "events")
    assert {int(row["source"][1:]) % 3 for row in rows} == {0, 1}
    assert min(row["duration"] for row in rows) == 60
    fit = user.run("fit", dataset, **FIT)
    assert user.result(fit)["summary"]["clock"] == {
        "dates": False,
        "unix_unit": None,
        "unit": "seconds",
    }
    user.run("simulate", fit=fit["id"], replicates=1, reach_duration="1min")
    job = {"kind": "fit", "dataset": dataset["id"], "params": {"subset": {"types": ["x"]}}}
    refused(user.post("/v1/jobs", json=job), 422, "no_types")
    path = f"/v1/datasets/{dataset['id']}/reread?wait=60&slot=none&node_attributes=none"
    as_written = user.post(path).json()
    assert (as_written["events"], as_written["attributes"]) == (len(ROWS), [])


def test_details_are_appended_filtered_and_downloaded_as_text(embedded_server):
    user, header = embedded_server.new_user(), "from,to,start,end,type,weight"
    dataset = user.upload(table(header, "a b 1 2 =x -", "b c 5 6 y;z 0.5").encode())
    dataset = user.append(dataset, table(header, "b c 5 9 y;z 0.5", "c a 7 6 - -2").encode())
    assert (dataset["events"], dataset["appended"]["added"]) == (3, 1)
    assert user.events(dataset).replace('"', "").splitlines() == [
        "source,target,time,duration,type,weight",
        "a,b,1,1,'=x,",
        "b,c,5,4,y, z,0.5",
        "c,a,7,,,-2",
    ]
    path = f"/v1/datasets/{dataset['id']}/events?filter=duration:gt:2"
    assert [row["type"] for row in user.json("GET", path)["rows"]] == ["y, z"]
