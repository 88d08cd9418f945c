"""Seeded sequences of sharing, deriving and appending, against a model of who may know what."""

import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import product

from tests.live_server import Caller, event_file
from tests.service.replies import FIT, ids, listed

USERS, STEPS = 3, 50
LINES = event_file(200).splitlines(keepends=True)


@dataclass(eq=False)
class Thing:
    """A dataset, a fit of one, or a simulation of a fit."""

    kind: str
    id: str
    owner: Caller
    source: "Thing | None" = None
    lab: bool = False
    named: set = field(default_factory=set)
    deleted: bool = False
    follows: bool = False
    version: int = 1
    reruns: list = field(default_factory=list)

    @property
    def path(self):
        return f"/v1/{'datasets' if self.kind == 'dataset' else 'jobs'}/{self.id}"

    @property
    def dataset(self):
        return self.source.dataset if self.source else self

    def is_open_to(self, user):
        return not self.deleted and (user is self.owner or self.lab or user in self.named)

    def lenders_admit(self, user):
        """Wherever the data changed hands on its way here, the giver must admit this user too."""
        if self.source is None:
            return True
        same_hands = self.source.owner is self.owner
        return (same_hands or self.source.is_open_to(user)) and self.source.lenders_admit(user)

    def is_usable_by(self, user):
        return self.is_open_to(user) and self.lenders_admit(user)

    def is_readable_by(self, user):
        return self.is_usable_by(user) or (user is self.owner and not self.deleted)


class Lab:
    """Does each step on the server and in the model. `met` counts the cases that came up."""

    def __init__(self, server, seed):
        self.rng, self.met = random.Random(seed), Counter()
        self.users = [server.new_user() for _ in range(USERS)]
        self.things = []

    def living(self, *kinds):
        return [x for x in self.things if not x.deleted and (x.kind in kinds or not kinds)]

    def step(self):
        if not self.living("dataset"):
            owner = self.rng.choice(self.users)
            self.things.append(Thing("dataset", owner.upload(b"".join(LINES[:40]))["id"], owner))
        self.rng.choices([self.share, self.derive, self.append, self.delete], [10, 8, 3, 2])[0]()
        self.catch_up()

    def share(self):
        kind = self.rng.choice(["dataset", "fit", "simulate"])
        thing = self.rng.choice(self.living(kind) or self.living())
        before = {user for user in self.users if thing.is_open_to(user)}
        named = self.rng.sample(self.users, self.rng.randint(1, 2))
        names = {"shared_with": [user.user["name"] for user in named]}
        private = {"visibility": "private"}
        body = self.rng.choice([{"visibility": "lab"}] * 2 + [private, names, private | names])
        reply = thing.owner.json("PATCH", thing.path, json=body)
        was_lab, thing.lab = (
            thing.lab,
            body.get("visibility", "lab" if thing.lab else "private") == "lab",
        )
        if body != {"visibility": "lab"}:
            thing.named = set(named if "shared_with" in body else ())
        lost = {user.user["name"] for user in before if not thing.is_open_to(user)}
        told = set(reply["unshared"]["users"]) if reply["unshared"] else set()
        assert told & {user.user["name"] for user in self.users} == lost
        if thing.kind == "dataset" and (lost or (was_lab and not thing.lab)):
            self.close_jobs(thing, {user for user in before if not thing.is_open_to(user)})

    def close_jobs(self, dataset, lost):
        """Whoever loses a dataset loses its owner's jobs on it. Their other readers stay."""
        for job in self.living("fit", "simulate"):
            if job.dataset is dataset and job.owner is dataset.owner:
                readers = {user for user in self.users if job.is_open_to(user)}
                job.lab, job.named = False, readers - lost
                if readers & lost and job.follows:
                    self.met["own following job closed"] += 1

    def derive(self):
        tries = list(product(self.living(self.rng.choice(["dataset", "fit"])), self.users))
        tries = tries or list(product(self.living("dataset"), self.users))
        # Mostly things that the user can read, since that is where data travels.
        weights = [
            1 + x.is_readable_by(u) * (8 if u is not x.owner or x.kind == "dataset" else 4)
            for x, u in tries
        ]
        [(source, user)] = self.rng.choices(tries, weights)
        if source.kind == "dataset":
            order = {"kind": "fit", "dataset": source.id, "params": FIT}
        else:
            order = {"kind": "simulate", "params": {"fit": source.id}}
        follows = (source.kind == "dataset" or source.follows) and self.rng.random() < 0.8
        response = user.post("/v1/jobs?wait=60", json=order | {"follow": follows})
        if not source.is_usable_by(user):
            assert response.status_code == (403 if source.is_readable_by(user) else 404)
            self.met[response.status_code] += 1
            return
        job = user.ended(response.json())
        assert job["status"] == "succeeded"
        self.things.append(Thing(order["kind"], job["id"], user, source))
        self.things[-1].follows, self.things[-1].version = follows, job["dataset_version"]
        if user is source.owner and self.rng.random() < 0.6:
            user.json("PATCH", self.things[-1].path, json={"visibility": "lab"})
            self.things[-1].lab = True

    def append(self):
        dataset = self.rng.choice(self.living("dataset"))
        more = b"".join(LINES[: 41 + dataset.version])
        for user in set(self.users) - {dataset.owner}:
            status = 403 if dataset.is_readable_by(user) else 404
            assert user.post(f"{dataset.path}/events", content=more).status_code == status
        dataset.version = dataset.owner.append({"id": dataset.id}, more)["version"]

    def catch_up(self):
        """A job gets new data exactly while its owner could submit it anew. Fits come first."""
        for job in self.living("fit") + self.living("simulate"):
            behind = job.follows and job.version < job.source.version
            if behind and job.source.is_usable_by(job.owner):
                job.version = job.source.version
                job.reruns.append(job.owner.latest({"id": job.id})["latest"]["job"])
                self.met["rerun"] += 1
            elif behind:
                self.met["rerun withheld"] += 1

    def delete(self):
        thing = self.rng.choice(self.living())
        assert thing.owner.delete(thing.path).status_code == 204
        thing.deleted = True
        for job in self.things:
            job.follows &= thing not in (job.source, job.source and job.source.source)

    def check(self):
        ours, chosen = {thing.id for thing in self.things}, []
        for user in self.users:
            rows = listed(user, "/v1/datasets") + listed(user, "/v1/jobs")
            assert set(ids(rows)) & ours == {x.id for x in self.things if x.is_readable_by(user)}
            withdrawn = {row["id"] for row in rows if row.get("withdrawn")} & ours
            own = (x for x in self.living() if x.owner is user)
            assert withdrawn == {x.id for x in own if not x.is_usable_by(user)}
            for thing in self.living("fit", "simulate"):
                if thing.is_open_to(user) and not thing.is_readable_by(user):
                    self.met[f"{thing.kind} kept from a reader"] += 1
            thing = self.rng.choice(self.things)
            chosen.append((user, thing))
        self.check_routes(*chosen[len(self.things) % USERS])

    def check_routes(self, user, thing):
        readable = thing.is_readable_by(user)
        if thing.kind == "dataset":
            paths = [thing.path, f"{thing.path}/events"]
        else:
            table = "models" if thing.kind == "fit" else "events"
            paths = [f"{thing.path}/{end}" for end in ("result", f"latest/tables/{table}")]
            paths += [f"/v1/jobs/{run}/result" for run in thing.reruns[-1:]]
            reruns = ids(listed(user, "/v1/jobs", rerun_of=thing.id))
            assert reruns == (thing.reruns[:-3:-1] if readable else [])
        assert {user.get(path).status_code for path in paths} == {200 if readable else 404}
        if readable and thing.kind != "dataset":
            latest = user.latest({"id": thing.id})["latest"]
            assert (latest["dataset_version"], latest["updating"]) == (thing.version, False)


def test_everyone_knows_exactly_what_the_model_allows(server, stack):
    met = Counter()
    for seed in range(3 if stack == "embedded" else 1):
        lab = Lab(server, f"embedded {seed}")
        for _ in range(STEPS):
            lab.step()
            lab.check()
        for thing in lab.living():
            thing.owner.delete(thing.path)
        met += lab.met
    kept = {"fit kept from a reader", "simulate kept from a reader"}
    cases = {403, 404, "rerun", "rerun withheld", *kept} if stack == "embedded" else set()
    assert set(met) >= {"own following job closed", *cases}
