"""The API's memory, and another user's waits, while one user asks for all that they can."""

import io
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import pyarrow as pa
import pyarrow.parquet

from benchmarks.harness import Row
from tests.crowding import api_process, left_open, peak_bytes, request, served_table, wide_table
from tests.live_server import Caller, LiveServer

EVENTS, NODES, ID_LENGTH = 2_000_000, 5000, 120
STALLED, SORTS, PAGES = 100, 130, 8
CROWDED_SECONDS = 30


def _long_ids(user: Caller, count: int) -> str:
    rng, file = np.random.default_rng(0), io.BytesIO()
    labels = pa.array([f"n{rng.bytes(ID_LENGTH).hex()}"[:ID_LENGTH] for _ in range(NODES)])
    source = rng.integers(NODES, size=count)
    target = (source + rng.integers(1, NODES, size=count)) % NODES
    events = {"source": labels.take(source), "target": labels.take(target), "time": range(count)}
    pyarrow.parquet.write_table(pa.table(events), file)
    return f"/v1/datasets/{user.upload(file.getvalue())['id']}/events"


def _pull(user: Caller, path: str) -> None:
    with user.stream("GET", path, timeout=600) as reply:
        _read(reply)


def _read(reply: httpx.Response) -> None:
    assert sum(map(len, reply.raise_for_status().iter_raw()))


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder, closing(LiveServer(Path(folder), port=0)) as server:
        api, user, other = api_process(server.serve()), server.new_user(), server.new_user()
        wide = served_table(server, user, wide_table(100_000, 124)) + "?limit=100000"
        large, medium = _long_ids(user, EVENTS), _long_ids(user, EVENTS // 5)
        own = served_table(server, other, wide_table(100_000, 8))

        before = peak_bytes(api, reset=True)  # so what one load leaves behind counts for the next

        def sorts(path: str, count: int) -> list[str]:
            return [f"{path}?sort=source,-time&limit=10&filter=time:ge:{k}" for k in range(count)]

        for work, paths in {
            "A JSON page of 100,000 rows and 124 columns": [wide],
            "Sorting two million events with 120-character ids": sorts(large, 1),
            "24 sorts of 400,000 such events at once": sorts(medium, 24),
        }.items():
            peak_bytes(api, reset=True)
            spent = sum(api.cpu_times()[:2])
            with ThreadPoolExecutor(len(paths)) as pool:
                list(pool.map(_pull, [user] * len(paths), paths))
            detail = f"{sum(api.cpu_times()[:2]) - spent:.3g} s of CPU"
            yield Row(work, (peak_bytes(api) - before) / 2**20, "MiB", at_most=1024, detail=detail)

        peak_bytes(api, reset=True)
        reads, sorted_ = [], []
        stall = request("POST /v1/datasets", user.token, b"a b 1\n" * 1000, Content_Length=10**8)
        with ThreadPoolExecutor(PAGES) as pool, ExitStack() as held:
            held.enter_context(left_open(server, stall, STALLED))
            # Begun first, or they would stand in line behind the same user's sorts.
            begun = [held.enter_context(user.stream("GET", wide)) for _ in range(PAGES)]
            pages = [pool.submit(_read, reply) for reply in begun]
            for path in sorts(large, SORTS):
                held.enter_context(left_open(server, request(f"GET {path}", user.token), 1))
            end = time.monotonic() + CROWDED_SECONDS
            while time.monotonic() < end or not all(page.done() for page in pages):
                reads += [_seconds(lambda: other.json("GET", "/v1/jobs")) for _ in range(10)]
                path = f"{own}?sort=c0&limit=10&filter=c1:ne:{len(reads)}"
                sorted_.append(_seconds(lambda path=path: other.json("GET", path)))
                time.sleep(0.5)
            for page in pages:
                page.result()
            grown = (peak_bytes(api) - before) / 2**20
        detail = (
            f"another user's lists take {1000 * np.median(reads):.0f} ms (at worst "
            f"{1000 * max(reads):.0f}), and sorts of 100,000 rows {1000 * np.median(sorted_):.0f} "
            f"ms (at worst {1000 * max(sorted_):.0f})"
        )
        work = f"{STALLED} stalled uploads, {SORTS} large sorts and {PAGES} wide pages at once"
        yield Row(work, grown, "MiB", at_most=1024, detail=detail)
