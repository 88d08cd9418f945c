"""What HTTP adds to a fit, and how the API answers a crowd and beside busy workers."""

import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

from benchmarks.harness import DATA, Row, Timing, measure
from entempo_engine.analyses.fit import compare_models
from entempo_engine.progress import SILENT
from entempo_engine.reading import read_events
from tests.lab_services import wait_until
from tests.live_server import Caller, LiveServer, event_file

COLLEGE = DATA / "snap" / "CollegeMsg.txt.gz"
USERS = 50
READS = 1000
ROUNDS = 3


def _fit_over_http(user: Caller, content: bytes) -> dict[str, Any]:
    job = user.run("fit", user.upload(content))
    user.result(job)
    return job


def server_cpu(server: LiveServer) -> float:
    root = psutil.Process(server.processes[0].pid)
    return sum(sum(process.cpu_times()[:4]) for process in [root, *root.children(recursive=True)])


def _overhead(server: LiveServer, user: Caller) -> Row:
    """The first fit after /readyz counts apart, since it would pay for any compiling left over."""
    content = COLLEGE.read_bytes()
    first = measure(lambda: _fit_over_http(user, content), repeats=1)
    before = server_cpu(server)
    wall = measure(lambda: _fit_over_http(user, content), ROUNDS).wall
    served = Timing(wall, (server_cpu(server) - before) / ROUNDS)
    alone = measure(lambda: compare_models(read_events(COLLEGE), progress=SILENT), ROUNDS + 1)
    detail = f"server {served}, the first time {first.wall:.3g} s wall; engine {alone}"
    work = "Upload, fit and result of CollegeMsg over HTTP"
    return Row(work, served.wall / alone.wall, "times the engine alone", 1.5, detail=detail)


def _visit(user: Caller, seed: int) -> list[int]:
    """One person's session. Gives the status of every reply."""
    statuses: list[int] = []
    user.event_hooks = {"response": [lambda response: statuses.append(response.status_code)]}
    dataset = user.upload(event_file(seed=seed))
    job = user.submit("fit", dataset)
    while user.job(job, wait=1)["status"] in ("queued", "running"):
        user.get("/v1/jobs")
    for table in user.result(job)["tables"].values():
        user.get(table["href"])
        user.get(table["href"], params={"format": "csv"})
    user.delete(f"/v1/datasets/{dataset['id']}")
    return statuses


def _crowd(server: LiveServer) -> Row:
    """A session that cannot go on, such as after a failed upload, stops the benchmark."""
    users = [server.new_user() for _ in range(USERS)]
    start = time.perf_counter()
    with ThreadPoolExecutor(USERS) as pool:
        statuses = Counter(s for visit in pool.map(_visit, users, range(USERS)) for s in visit)
    errors = sum(count for status, count in statuses.items() if status >= 400)
    detail = f"{statuses.total():,} requests in {time.perf_counter() - start:.3g} s"
    work = f"{USERS} users upload, fit and read every table at once"
    return Row(work, errors, "replies of 4xx or 5xx", at_most=0, detail=detail)


def _read_seconds(user: Caller, job: dict[str, Any]) -> list[float]:
    return [measure(lambda: user.job(job), repeats=1).wall for _ in range(READS)]


def _status_reads(server: LiveServer, user: Caller) -> Row:
    """Idle and busy rounds alternate, so that other load on the machine weighs on both."""
    fit = _fit_over_http(user, COLLEGE.read_bytes())
    slots = server.settings.workers
    idle, busy = [], []

    def all_busy() -> bool:
        workers = server.admin.json("GET", "/v1/workers")["rows"]
        return sum(worker["running"] for worker in workers) >= slots

    for _ in range(ROUNDS):
        idle += _read_seconds(user, fit)
        load = [user.submit("motifs", fit=fit["id"], replicates=3000) for _ in range(slots)]
        wait_until(all_busy, "every slot to be busy")
        busy += _read_seconds(user, load[0])
        assert all_busy(), "the load ended before the reads did"
        for job in load:
            user.delete(f"/v1/jobs/{job['id']}")
        time.sleep(2)  # for the workers to notice
    at_rest, loaded = (1000 * np.quantile(seconds, 0.95) for seconds in (idle, busy))
    detail = f"95th percentile {loaded:.2g} ms, and {at_rest:.2g} ms when idle"
    return Row(
        "Status reads with every slot busy", loaded / at_rest, "times idle", 3, detail=detail
    )


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder, closing(LiveServer(Path(folder))) as server:
        server.serve()
        yield _overhead(server, server.new_user())
        yield _status_reads(server, server.new_user())
        yield _crowd(server)
