"""Generated from the route list, so that a new route is covered without a new test."""

import re
from dataclasses import dataclass

import httpx
import pytest

from entempo_service.api import create_app
from entempo_service.database import schema
from entempo_service.kinds import KINDS
from tests.lab_services import wait_until
from tests.live_server import Caller, event_file
from tests.service.replies import FIT, ids, listed, refused
from tests.service.running_jobs import ENDLESS

ABSENT = "0" * 24
ADMIN_ROUTES = ("/v1/users", "/v1/queue", "/v1/workers", "/v1/metrics")
SECRET = "secret"


@dataclass
class Belongings:
    owner: Caller
    dataset: dict
    fit: dict
    ties: dict
    token: dict

    def path(self, rule, absent=False):
        """The rule with the ids and names of something that exists, or with an id that does not."""
        result = self.owner.result(self.ties)
        ids_of = {
            "datasets": self.dataset,
            "jobs": self.ties,
            "queue": self.ties,
            "tokens": self.token,
            "users": self.owner.user,
        }
        path = re.sub(
            r"(\w+)/<id>", lambda m: f"{m[1]}/{ABSENT if absent else ids_of[m[1]]['id']}", rule
        )
        path = path.replace("job=<id>", f"job={ABSENT if absent else self.ties['id']}")
        path = path.replace("<append>", self.dataset["appended"]["id"])
        names = {
            "attributes": SECRET,
            "pair-attributes": SECRET,
            "tables": "ties",
            "figures": result["figures"][0],
            "files": next(iter(result["files"])),
        }
        return re.sub(r"([\w-]+)/<(path:)?name>", lambda m: f"{m[1]}/{names[m[1]]}", path)

    def stored(self, server):
        """All that the database holds for the owner."""
        user_id = self.owner.user["id"]
        selections = [
            schema.users.select().filter_by(id=user_id),
            schema.tokens.select().filter_by(user_id=user_id),
            schema.datasets.select().filter_by(owner_id=user_id),
            schema.jobs.select().filter_by(owner_id=user_id),
            schema.attributes.select().filter_by(dataset_id=self.dataset["id"]),
            schema.dataset_shares.select().filter_by(dataset_id=self.dataset["id"]),
            schema.job_shares.select().filter_by(job_id=self.ties["id"]),
        ]
        with server.database.read() as connection:
            return [sorted(map(str, connection.execute(rows))) for rows in selections]


@pytest.fixture(scope="module")
def routes(server):
    found = [
        (method, rule.rule.replace("/report", "/report?job=<id>"))
        for rule in create_app(server.settings).url_map.iter_rules()
        for method in sorted(rule.methods - {"OPTIONS"})
        if rule.rule.startswith("/v1")
    ]
    assert len(found) > 40
    return found


@pytest.fixture
def private(server):
    owner = server.new_user()
    rows = (f"{line} {SECRET}\n" for line in event_file().decode().splitlines())
    dataset = owner.upload(f"source target time text\n{''.join(rows)}".encode(), name=SECRET)
    dataset = owner.append(dataset, "source target time text\n")
    classes = f"node,{SECRET}\nn0,a\nn1,b\n"
    owner.json("POST", f"/v1/datasets/{dataset['id']}/attributes?wait=60", content=classes)
    seats = f"source,target,{SECRET}\nn0,n1,1\n"
    owner.json("POST", f"/v1/datasets/{dataset['id']}/pair-attributes?wait=60", content=seats)
    token = owner.json("POST", "/v1/tokens", json={"name": SECRET, "scope": "read"})
    fit, ties = owner.run("fit", dataset, **FIT), owner.run("reconstruct", dataset)
    yield Belongings(owner, dataset, fit, ties, token)
    owner.delete(f"/v1/datasets/{dataset['id']}")


def send(caller, method, path):
    """With a body that the route accepts, so that only access decides."""
    if method in ("GET", "HEAD"):
        return caller.request(method, path)
    if path.endswith(("datasets", "attributes", "events")):
        return caller.request(method, path, content=event_file())
    body = {"version": 1} if path.endswith("revert") else {"name": "changed"}
    return caller.request(method, path, json=body)


def seen(response):
    """Everything that could tell two replies apart."""
    headers = {k: v for k, v in response.headers.items() if k not in ("date", "x-request-id")}
    return (
        response.status_code,
        headers,
        response.text.replace(response.headers["X-Request-Id"], ""),
    )


def submissions(dataset_id, fit_id):
    for name, kind in KINDS.items():
        if "fit" in kind.params.model_fields:
            yield {"kind": name, "params": {"fit": fit_id}}
            yield {"kind": name, "params": {"fit": fit_id}, "dataset": dataset_id}
        else:
            yield {"kind": name, "dataset": dataset_id, "params": {"subset": {"within": SECRET}}}


def test_every_route_needs_a_token(server, routes):
    with httpx.Client(base_url=server.url, trust_env=False) as nobody:
        for method, rule in routes:
            for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": server.token}):
                path = re.sub("<.*?>", "x", rule)
                assert nobody.request(method, path, headers=headers).status_code == 401, rule


def test_private_things_look_like_absent_ones(server, routes, private):
    before, stranger = private.stored(server), server.new_user()
    for method, rule in routes:
        for_admins = rule.startswith(ADMIN_ROUTES)
        path, elsewhere = private.path(rule), private.path(rule, absent=True)
        if method == "GET" and not for_admins:
            assert private.owner.get(path).status_code == 200, rule
        for caller in [stranger] if for_admins else [stranger, server.admin]:
            if for_admins or "<id>" in rule:
                response = send(caller, method, path)
                assert response.status_code == (403 if for_admins else 404), (method, rule)
                assert seen(response) == seen(send(caller, method, elsewhere)), (method, rule)
            elif method == "GET":
                text = caller.get(path).text
                assert not any(
                    x["id"] in text for x in (private.dataset, private.fit, private.token)
                )
    assert private.stored(server) == before


def test_ids_in_jobs_and_filters_reveal_nothing(server, private):
    stranger = server.new_user()
    own_fit = stranger.run("fit", stranger.upload(), **FIT)["id"]
    real = (private.dataset["id"], private.fit["id"])
    pairs = [*zip(submissions(*real), submissions(ABSENT, ABSENT), strict=True)]
    with_own_fit = {"kind": "simulate", "params": {"fit": own_fit}}
    pairs.append((with_own_fit | {"dataset": real[0]}, with_own_fit | {"dataset": ABSENT}))
    for existing, absent in pairs:
        response = stranger.post("/v1/jobs?wait=5", json=existing)
        refused(response, 404, "not_found")
        assert seen(response) == seen(stranger.post("/v1/jobs?wait=5", json=absent))
    for query in ({"dataset": real[0]}, {"fit": real[1]}, {"owner": private.owner.user["name"]}):
        assert listed(stranger, "/v1/jobs", **query) == []


def test_a_read_only_token_changes_nothing(server, routes, private):
    server.admin.json("PATCH", f"/v1/users/{private.owner.user['id']}", json={"admin": True})
    before, reader = private.stored(server), server.caller(private.token["token"])
    for method, rule in routes:
        response = send(reader, method, private.path(rule))
        if method in ("GET", "HEAD"):
            assert response.status_code == 200, rule
        else:
            refused(response, 403, "read_only_token")
    assert private.stored(server) == before


@pytest.mark.parametrize("with_lab", [False, True])
def test_sharing_lets_others_read_but_not_change(server, routes, private, with_lab):
    friend, stranger = server.new_user(), server.new_user()
    sharing = {"visibility": "lab"} if with_lab else {"shared_with": [friend.user["name"].upper()]}
    shared = [private.path(f"/v1/{resource}/<id>") for resource in ("datasets", "jobs")]
    for path in shared:
        private.owner.json("PATCH", path, json=sharing)
        assert stranger.get(path).status_code == (200 if with_lab else 404)
    before = private.stored(server)
    for method, rule in routes:
        if rule.startswith(("/v1/datasets/", "/v1/jobs/")):
            may = method in ("GET", "HEAD") and not rule.endswith(("/file", "<append>"))
            assert send(friend, method, private.path(rule)).status_code == (200 if may else 403), (
                rule
            )
    assert private.stored(server) == before
    assert SECRET in str(private.dataset["reading"])
    assert SECRET not in str(friend.json("GET", shared[0])["reading"])
    assert private.dataset["id"] in ids(listed(friend, "/v1/datasets", mine=False))
    refused(friend.get(f"/v1/jobs/{private.fit['id']}"), 404, "not_found")

    for path in shared:
        assert (
            private.owner.json("PATCH", path, json={"visibility": "private"})["shared_with"] == []
        )
        refused(friend.get(path), 404, "not_found")


def test_a_job_on_a_shared_dataset_is_private_and_outlives_it(server, private):
    friend, path = server.new_user(), private.path("/v1/datasets/<id>")
    refused(private.owner.patch(path, json={"shared_with": ["nobody"]}), 422, "unknown_user")
    private.owner.json("PATCH", path, json={"shared_with": [friend.user["name"]]})
    job = friend.run("fit", private.dataset, **FIT)
    refused(private.owner.get(f"/v1/jobs/{job['id']}"), 404, "not_found")
    assert job["id"] not in ids(listed(private.owner, "/v1/jobs", dataset=private.dataset["id"]))
    models = friend.rows(job, "models")
    assert private.owner.delete(path).status_code == 204
    assert (friend.job(job)["dataset"], friend.rows(job, "models")) == (None, models)
    again = {"kind": "simulate", "params": {"fit": job["id"]}}
    refused(friend.post("/v1/jobs", json=again), 403, "access_withdrawn")


@pytest.mark.parametrize("ending", ["unsharing", "deleting"])
def test_taking_a_dataset_back_ends_what_runs_and_waits_on_it(server, ending):
    owner, friend = server.new_user(), server.new_user()
    server.admin.json("PATCH", f"/v1/users/{friend.user['id']}", json={"max_running_jobs": 1})
    dataset = owner.upload()
    path = f"/v1/datasets/{dataset['id']}"
    assert not owner.json("PATCH", path, json={"shared_with": [friend.user["name"]]})["unshared"]
    fit = friend.run("fit", dataset, **FIT)["id"]
    unfinished = [
        friend.submit("motifs", fit=fit, replicates=ENDLESS),
        friend.submit("fit", dataset),
    ]
    wait_until(lambda: friend.job(unfinished[1])["held_by_quota"], "the quota to hold a job")
    assert [user.json("GET", path)["needed_by"] for user in (owner, friend)] == [2, 0]
    if ending == "deleting":
        owner.delete(path)
    else:
        told = owner.json("PATCH", path, json={"visibility": "private"})["unshared"]
        assert told["users"] == [friend.user["name"]]
        assert (told["cancelled_jobs"], told["kept_results"]) == (2, 1)
    ended = {"deleting": "failed", "unsharing": "cancelled"}[ending]
    assert [friend.job(job)["status"] for job in unfinished] == [ended] * 2
    replay = {"kind": "replay", "params": {"fit": fit}}
    refused(friend.post("/v1/jobs", json=replay), 403, "access_withdrawn")
    assert friend.rows({"id": fit}, "models")


@pytest.mark.parametrize("with_lab", [False, True])
def test_unsharing_a_dataset_closes_the_owners_jobs_made_from_it(server, with_lab):
    ann, bo, cy = (server.new_user() for _ in range(3))
    dataset, names = ann.upload(event_file(200)), [user.user["name"] for user in (bo, cy)]
    path, fit = f"/v1/datasets/{dataset['id']}", ann.run("fit", dataset, follow=True, **FIT)
    drawn = ann.run("simulate", fit=fit["id"])
    ann.patch(path, json={"shared_with": names[:1]})
    for job in (fit, drawn):
        sharing = {"visibility": "lab"} if with_lab else {"shared_with": names}
        ann.patch(f"/v1/jobs/{job['id']}", json=sharing)
    theirs = bo.run("replay", fit=fit["id"], follow=True)
    assert ids(listed(ann, "/v1/jobs", mine=True, shared=True)) == ids([drawn, fit])

    told = ann.json("PATCH", path, json={"shared_with": []})
    assert (told["unshared"]["unshared_jobs"], told["unshared"]["kept_results"]) == (2, 1)
    assert told["shared_jobs"] == 2
    ann.append(dataset, event_file(400))
    for job in (fit["id"], drawn["id"], ann.latest(fit)["latest"]["job"]):
        assert [user.get(f"/v1/jobs/{job}/result").status_code for user in (bo, cy)] == [404, 200]
    order = {"kind": "replay", "params": {"fit": fit["id"]}}
    refused(bo.post("/v1/jobs", json=order), 404, "not_found")
    assert bo.latest(theirs)["latest"]["dataset_version"] == 1

    ann.patch(f"/v1/jobs/{fit['id']}", json={"shared_with": names})
    assert bo.latest(theirs)["latest"]["dataset_version"] == 2
    for job in (fit, drawn):
        ann.delete(f"/v1/jobs/{job['id']}")


def test_a_second_reading_keeps_attributes_and_is_shared_only_on_request(server, private):
    friend, path = server.new_user(), private.path("/v1/datasets/<id>")
    private.owner.json("PATCH", path, json={"shared_with": [friend.user["name"]]})
    for query, status in (({}, 404), ({"keep_sharing": True}, 200)):
        again = private.owner.json("POST", f"{path}/reread", params={"wait": 60, **query})
        assert again["attributes"] == [{"name": SECRET, "nodes": 2, "distinct_values": 2}]
        assert friend.get(f"/v1/datasets/{again['id']}").status_code == status
    other_nodes = {"wait": 60, "bipartite": True}
    again = private.owner.json("POST", f"{path}/reread", params=other_nodes)
    assert again["attributes"][0]["nodes"] == 0


def test_a_job_tells_what_it_was_made_from_but_no_name_that_is_not_shared(server):
    owner, colleague = server.new_user(), server.new_user()
    dataset, readers = owner.upload(name=SECRET), {"shared_with": [colleague.user["name"]]}
    path = f"/v1/datasets/{dataset['id']}"
    owner.patch(path, json=readers)
    own, theirs = (user.run("fit", dataset, **FIT) for user in (owner, colleague))
    assert colleague.job(theirs)["made_from"] == SECRET

    owner.patch(path, json={"visibility": "private"})
    owner.patch(f"/v1/jobs/{own['id']}", json=readers | {"name": "mine"})
    sizes = f"{dataset['events']} events among {dataset['nodes']} nodes"
    for _ in ("unshared", "deleted"):
        assert [colleague.job(job)["made_from"] for job in (own, theirs)] == [sizes, sizes]
        assert SECRET not in colleague.get("/v1/jobs").text
        assert owner.job(own)["made_from"] == SECRET
        owner.delete(path)
    assert owner.json("PATCH", f"/v1/jobs/{own['id']}", json={"name": None})["name"] is None
