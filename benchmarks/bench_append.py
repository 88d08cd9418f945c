"""A thousand events appended to ten million, against one upload of them all, over HTTP."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.bench_service import server_cpu
from benchmarks.harness import MILLION, Row, Timing, heavy_tailed_events, measure
from tests.live_server import Caller, LiveServer

EVENTS, ADDED, ROUNDS = 10 * MILLION, 1000, 3


def _text(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    csv.write_csv(rows, sink, csv.WriteOptions(quoting_style="none"))
    return sink.getvalue().to_pybytes()


def _timed(server: LiveServer, user: Caller, path: str, content: bytes) -> Timing:
    def send() -> Any:
        reply = user.post(path, content=content, params={"wait": 60}, timeout=None)
        while reply.status_code == 202 or "reading" in reply.json().values():
            reply = user.get(reply.headers.get("Location", reply.url.path), params={"wait": 60})
        return reply.raise_for_status().json()

    before, timing = server_cpu(server), measure(send, repeats=1)
    return Timing(timing.wall, server_cpu(server) - before, timing.result)


def _compare(server: LiveServer, name: str, log: pa.Table) -> Iterator[Row]:
    user = server.new_user()
    timed, usage = partial(_timed, server, user), partial(user.json, "GET", "/v1/me")
    upload = timed("/v1/datasets", _text(log[:EVENTS]))
    path, before = f"/v1/datasets/{upload.result['id']}", usage()["usage"]["storage_bytes"]
    appends = [
        timed(f"{path}/events", _text(log[start : start + ADDED]))
        for start in range(EVENTS, len(log), ADDED)
    ]
    assert appends[-1].result["events"] == len(log)
    append = sorted(appends, key=lambda timing: timing.wall)[ROUNDS // 2]
    each = (usage()["usage"]["storage_bytes"] - before) / (ROUNDS * ADDED)
    detail = f"median {append} against {upload}; {each:.1f} bytes stored for each new event"
    work = f"Append {ADDED:,} events to {EVENTS:,} ({name})"
    yield Row(work, append.wall / upload.wall, "of the upload's wall time", 0.2, detail=detail)
    yield Row(work, append.cpu / upload.cpu, "of the upload's CPU time")
    user.delete(path)


def run() -> Iterator[Row]:
    events = heavy_tailed_events(EVENTS + ROUNDS * ADDED)
    ends = {"source": events.source, "target": events.target}
    times = {
        "Unix seconds": (1_600_000_000 + 10 * events.time).astype(np.int64),
        "times of 17 digits": events.time,
    }
    with TemporaryDirectory() as folder, closing(LiveServer(Path(folder), workers=1)) as server:
        server.serve()
        for name, time in times.items():
            yield from _compare(server, name, pa.table(ends | {"time": time}))
