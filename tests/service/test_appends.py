"""A log sent in pieces equals the log sent whole."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from entempo_service.database import schema
from entempo_service.datasets import versions
from tests.live_server import event_file
from tests.log_pieces import STYLES, clock_change, log_and_pieces
from tests.service.job_rows import rows
from tests.service.replies import FIT, listed, refused
from tests.service.running_jobs import analyses_held, tables_of

LINES = event_file(600).splitlines(keepends=True)
SIZES = ("events", "nodes", "pairs", "span", "directed", "bipartite")


def part(start, stop):
    return b"".join(LINES[start:stop])


def spoiled(piece):
    """With the time first if it has no header, and else with rows of words after its own."""
    if piece.startswith(b"n"):
        return b"".join(
            b"%s %s %s\n" % (t, i[1:], j[1:]) for i, j, t in map(bytes.split, piece.splitlines())
        )
    return piece + b"\n" + re.sub(rb"(?<!k)\d", b"x", piece)


def pieces_of(style, seed):
    if style != "clock change":
        return *log_and_pieces(style, seed), STYLES[style][2]
    *pieces, log = clock_change(sum(seed))
    return log, [*pieces, log], {"time_zone": "Europe/Berlin"}


def check_pieces_equal_the_whole(server, style, seed):
    """On the way, bad pieces change nothing, and what a revert takes back is sent again."""
    user, rng = server.new_user(), random.Random(str(seed))
    log, (first, *later), options = pieces_of(style, seed)
    whole, grown = user.upload(log, **options), user.upload(first, **options)
    history, path = {1: user.events(grown)}, f"/v1/datasets/{grown['id']}/events"
    states, sent, mishaps = {1: (grown, 0)}, 0, rng.sample(range(1, len(later)), 2)
    while sent < len(later):
        before, grown = grown, user.append(grown, later[sent])
        assert grown["events"] == before["events"] + grown["appended"]["added"]
        assert grown["version"] == before["version"] + bool(grown["appended"]["added"])
        history[grown["version"]], sent = user.events(grown), sent + 1
        states[grown["version"]] = grown, sent
        if sent in mishaps:
            mishaps.remove(sent)
            assert user.post(f"{path}?wait=60", content=spoiled(later[sent])).status_code == 422
            assert user.events(grown) == history[grown["version"]]
            then, sent = states[rng.choice(list(states)[-3:])]
            grown = user.revert(grown, then["version"])
            history[grown["version"]] = user.events(grown)
            assert history[grown["version"]] == history[then["version"]]
            assert [grown[key] for key in (*SIZES, "reading")] == [
                then[key] for key in (*SIZES, "reading")
            ]
    assert user.events(grown) == user.events(whole)
    assert [grown[key] for key in SIZES] == [whole[key] for key in SIZES]
    assert [grown["reading"][k] for k in ("start", "end")] == [
        whole["reading"][k] for k in ("start", "end")
    ]
    loaded = [versions.load(server.database, dataset["id"]) for dataset in (grown, whole)]
    assert loaded[0].time.tobytes() == loaded[1].time.tobytes()
    models = {"time_layers": ["hawkes"], "mark_layers": ["block"], "excitations": ["none"]}
    fits = [tables_of(user, user.run("fit", d, seed=3, **models)) for d in (grown, whole)]
    assert fits[0] | {"steps": 0} == fits[1] | {"steps": 0}
    for number, events in history.items():  # merging segments leaves older versions as they were
        assert user.get(path, params={"format": "csv", "version": number}).text == events


@pytest.mark.parametrize("style", [*STYLES, "clock change"])
def test_any_pieces_give_the_events_and_the_fit_of_the_whole(server, stack, style):
    check_pieces_equal_the_whole(server, style, [len(stack), len(style)])


@pytest.fixture
def user(server):
    return server.new_user()


def test_duplicates_count_as_in_the_piece_that_has_most(user):
    dataset = user.upload(b"source,target,time\na,b,1\na,b,1\nb,c,2\nc,a,3\n")
    dataset = user.append(dataset, b"source,target,time\na,b,1\nb,c,2.0\nb,c,2\nc,d,4\nc,d,4\n")
    assert (dataset["appended"]["added"], dataset["appended"]["already_present"]) == (3, 2)
    events = listed(user, f"/v1/datasets/{dataset['id']}/events")
    assert " ".join(f"{row['source']}{row['time']:g}" for row in events) == "a1 a1 b2 b2 c3 c4 c4"


def test_events_that_a_later_piece_moves_stay_in_their_own_version(user):
    def night(*clocks):
        return "from,to,time\n" + "".join(f"a,b,2023-10-29 {clock}\n" for clock in clocks)

    log, zone = night("01:50", "02:10", "02:50", "02:05", "02:20", "03:10"), "Europe/Berlin"
    dataset = user.upload(night("02:05", "02:20"), time_zone=zone)
    dataset = user.append(dataset, night("03:10"))
    before, grown = user.events(dataset), user.append(dataset, log)
    assert (grown["events"], grown["appended"]["added"], grown["pairs"]) == (6, 3, 1)
    assert user.events(grown) == user.events(user.upload(log, time_zone=zone))
    assert user.events(user.revert(grown, 2)) == before


def test_a_log_becomes_two_mode_from_the_version_that_shows_it(user):
    rows = [f"u{k % 7},p{k % 11},{k}\n" for k in range(80)]
    dataset = user.upload("from,to,time\n" + "".join(rows[:8]))
    grown = user.append(dataset, "".join(rows))
    assert grown["bipartite"] and not dataset["bipartite"]
    assert [notice["code"] for notice in grown["appended"]["dataset_notices"]] == [
        "became_two_mode"
    ]
    fits = [user.run("fit", dataset, dataset_version=number, **FIT) for number in (1, 2)]
    assert [user.result(fit)["summary"]["bipartite"] for fit in fits] == [False, True]
    assert not user.revert(dataset, 1)["bipartite"]


def test_a_bad_piece_changes_nothing(user):
    dataset = user.upload(part(0, 300))
    path, before = f"/v1/datasets/{dataset['id']}", user.json("GET", "/v1/me")["usage"]
    bad = part(300, 400) + b"n1 n2 soon\n" + part(400, 450)
    assert refused(user.post(f"{path}/events?wait=60", content=bad), 422, "bad_time")["line"] == 101
    refused(user.post(f"{path}/events?directed=false", content=bad), 422, "invalid_parameters")
    assert user.json("GET", path) | {"appended": None} == dataset
    assert user.json("GET", "/v1/me")["usage"] == before
    appended = user.append(dataset, bad, skip_bad_rows=True)["appended"]
    assert (appended["added"], [n["code"] for n in appended["notices"]]) == (150, ["skipped_rows"])


def test_appends_at_the_same_moment_all_land(server, user):
    dataset = user.upload(part(0, 100))
    callers = [server.caller(user.token) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        sent = [
            pool.submit(c.append, dataset, part(50 * k, 50 * k + 250))
            for k, c in enumerate(callers)
        ]
    replies = [future.result()["appended"] for future in sent]
    assert {reply["added"] + reply["already_present"] for reply in replies} == {250}
    assert sum(reply["added"] for reply in replies) == 500
    assert user.events(dataset) == user.events(user.upload(part(0, 600)))


def test_a_retry_with_its_key_gets_the_first_reply(user):
    path = f"/v1/datasets/{user.upload(part(0, 100))['id']}/events?wait=60"
    sent = {"content": part(50, 200), "headers": {"Idempotency-Key": "night 1"}}
    first = user.json("POST", path, **sent)
    assert first["appended"]["added"] == 100 and user.json("POST", path, **sent) == first


def test_attributes_and_sharing_carry_on_and_only_the_owner_appends(server, user):
    dataset, reader = user.upload(b"source,target,time\na,b,1\nb,a,2\n"), server.new_user()
    path = f"/v1/datasets/{dataset['id']}"
    user.json("POST", f"{path}/attributes?wait=60", content=b"node,team\na,x\nb,x\nc,y\n")
    refused(reader.post(f"{path}/events", content=b"b,c,3"), 404, "not_found")
    refused(reader.get(f"{path}/events"), 404, "not_found")
    user.json("PATCH", path, json={"shared_with": [reader.user["name"]]})
    refused(reader.post(f"{path}/events", content=b"b,c,3"), 403, "not_owner")
    append = user.append(dataset, b"source,target,time\nb,c,3\n")["appended"]["id"]
    seen = reader.json("GET", path)
    assert (seen["version"], seen["events"], seen["appended"]) == (2, 3, None)
    assert seen["attributes"][0].items() >= {"nodes": 3, "distinct_values": 2}.items()
    assert reader.events(dataset) == user.events(dataset)
    refused(reader.get(f"{path}/appends/{append}"), 403, "not_owner")
    refused(user.post(f"{path}/reread?directed=false"), 409, "dataset_has_grown")


def test_storage_grows_with_new_events_alone_and_within_the_quota(server, user):
    def used():
        return user.json("GET", "/v1/me")["usage"]["storage_bytes"]

    lines = event_file(30_000, nodes=200).splitlines(keepends=True)
    dataset = user.upload(b"".join(lines[:10_000]))
    first = used()
    for night in range(1, 21):  # each night's export is the whole log
        user.append(dataset, b"".join(lines[: 10_000 + 50 * night]))
    assert first < used() < 1.15 * first
    stored = rows(server.database, schema.versions, dataset_id=dataset["id"])
    assert len(stored) == 20 and sum(bool(version.segment_id) for version in stored) <= 4
    server.admin.json(
        "PATCH", f"/v1/users/{user.user['id']}", json={"max_storage_bytes": 2 * first}
    )
    path = f"/v1/datasets/{dataset['id']}"
    refused(user.post(f"{path}/events?wait=60", content=b"".join(lines)), 413, "storage_quota")
    assert user.json("GET", path)["version"] == 21
    user.delete(path)
    assert used() == 0


def test_a_job_keeps_the_version_it_was_submitted_on(server, user):
    dataset = user.upload(part(0, 200))
    old = user.run("fit", dataset, **FIT)
    result = user.result(old)
    user.append(dataset, part(200, 300))
    with analyses_held(server, user):
        queued = user.submit("fit", dataset, **FIT)
        user.append(dataset, part(300, 600))
    jobs = old, user.ended(queued), user.run("fit", dataset, **FIT)
    found = [user.result(job) for job in jobs]
    assert found[0] == result
    assert [(r["provenance"]["dataset_version"], r["summary"]["events"]) for r in found] == [
        (1, 200), (2, 300), (3, 600),
    ]  # fmt: skip
    assert len({r["provenance"]["data_sha256"] for r in found}) == 3
    assert user.result(user.run("simulate", fit=old["id"]))["provenance"]["dataset_version"] == 1


def test_pages_of_events_stay_with_their_version(user):
    dataset = user.upload(part(300, 600))
    path = f"/v1/datasets/{dataset['id']}/events"
    before, page = listed(user, path), user.get(path, params={"limit": 100})
    user.append(dataset, part(0, 300))
    assert page.json()["rows"] + listed(user, path, limit=100, cursor=page.json()["next"]) == before
    again = user.get(path, params={"limit": 100}, headers={"If-None-Match": page.headers["ETag"]})
    assert again.json()["total"] == 600
    busiest = user.json("GET", path, params={"filter": "source:eq:n3", "sort": "-time"})["rows"]
    assert busiest == [row for row in listed(user, path)[::-1] if row["source"] == "n3"]


def test_a_stray_time_is_noticed_until_the_gap_is_filled(embedded_server):
    def codes(dataset):
        return {notice["code"] for notice in dataset["notices"]}

    def hours(start, stop):
        return "".join(
            f"n{t % 5} n{(t + 1 + t % 3) % 5} {t}\n" for t in range(start, stop)
        ).encode()

    user = embedded_server.new_user()
    dataset = user.upload(hours(0, 200), source=1, target=2, time=3)
    assert "stray_times" in codes(user.append(dataset, hours(900, 901))) - codes(dataset)
    assert not {"stray_times", "long_silence"} & codes(user.append(dataset, hours(200, 900)))
