"""Kills in the middle of appends and reruns, for the trial in test_faults.py."""

import os
import signal
import socket
from contextlib import contextmanager

import psutil

from entempo_service.database import schema
from tests.live_server import event_file
from tests.service.replies import listed
from tests.service.running_jobs import ONE_MODEL, start_workers, tables_of

NIGHT = 30_000


@contextmanager
def _caught(server, **which):
    """The process at such work, which cannot end meanwhile, or None if the work was too quick."""
    running = schema.jobs.select().filter_by(status="running", **which)
    ended = schema.jobs.select().filter_by(status="succeeded", **which)
    while True:
        with server.database.read() as connection:
            missed, begun = (connection.execute(query).first() for query in (ended, running))
        if missed:
            yield None
            return
        if not begun:
            continue
        with server.database.write() as connection:
            if work := connection.execute(running).first():
                yield psutil.Process(server.log(job_id=work.id, message="Job running")[-1]["pid"])
                return


class GrowingLog:
    """A fit and a simulation that follow a dataset, to which each fault adds one night."""

    def __init__(self, server):
        self.server, self.user, self.nights = server, server.new_user(), 1
        self.lines = event_file(10 * NIGHT, nodes=40).splitlines(keepends=True)
        self.dataset = self.user.upload(b"".join(self.lines[:NIGHT]))
        self.path = f"/v1/datasets/{self.dataset['id']}"
        self.fit = self.user.run("fit", self.dataset, follow=True, **ONE_MODEL)
        self.drawn = self.user.run("simulate", fit=self.fit["id"], follow=True)

    def next_export(self):
        self.nights += 1
        return b"".join(self.lines[: self.nights * NIGHT])

    def check(self, append=None):
        """Everything is there once, and the jobs have caught up by one run each."""
        if append:
            done = self.user.json("GET", f"{self.path}/appends/{append['id']}?wait=60")["appended"]
            assert (done["added"], done["already_present"]) == (NIGHT, (self.nights - 1) * NIGHT)
        dataset = self.user.json("GET", self.path)
        assert (dataset["version"], dataset["events"]) == (self.nights, self.nights * NIGHT)
        assert self.user.latest(self.drawn)["latest"]["dataset_version"] == self.nights
        for job in (self.drawn, self.fit):
            reruns = listed(self.user, "/v1/jobs", rerun_of=job["id"])
            assert [run["dataset_version"] for run in reruns].count(self.nights) == 1
        return reruns[0]

    def append(self):
        return self.user.json("POST", f"{self.path}/events", content=self.next_export())["appended"]

    def kill_an_append(self):
        process = None
        while not process:
            append = self.append()
            with _caught(self.server, id=append["id"]) as process:
                if process:
                    process.kill()
            self.check(append)
        assert len(self.server.log(job_id=append["id"], message="Job running")) == 2

    def kill_the_worker_of_a_rerun(self):
        """Gives the worker that takes its place."""
        process = None
        while not process:
            append = self.append()
            rerun = {"rerun_of": self.fit["id"], "dataset_version": self.nights}
            with _caught(self.server, **rerun) as process:
                if process:
                    os.killpg(process.ppid(), signal.SIGKILL)
            assert self.check(append)["attempts"] == (2 if process else 1)
        return start_workers(self.server, 1)[0]

    @contextmanager
    def half_sent(self):
        """An append whose body is still arriving. It is sent again afterwards."""
        export, port = self.next_export(), self.server.settings.port
        head = (
            f"POST {self.path}/events HTTP/1.1\r\nHost: test\r\nContent-Length: {len(export)}\r\n"
            f"Authorization: Bearer {self.user.token}\r\n\r\n"
        )
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendall(head.encode() + export[:-NIGHT])
            yield
        self.check(self.user.append(self.dataset, export)["appended"])

    def check_against_one_upload(self):
        whole = self.user.upload(b"".join(self.lines[: self.nights * NIGHT]))
        assert self.user.events(self.dataset) == self.user.events(whole)
        latest = {"id": self.user.latest(self.fit)["latest"]["job"]}
        fits = latest, self.user.run("fit", whole, **ONE_MODEL)
        followed, direct = (tables_of(self.user, fit) for fit in fits)
        assert (followed["models"], followed["activity"]) == (direct["models"], direct["activity"])
