"""Five million rows become sorted, indexed events, against Arrow's bare parse of the same file."""

import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import GIB, Row, heavy_tailed_events, in_worker, measure
from entempo_engine.progress import SILENT
from entempo_engine.reading import read_events

ROWS, JSON_ROWS = 5_000_000, 2_000_000
_DETAILED = "with a duration, a type and a weight"


def _read_and_index(path: Path) -> int:
    return len(read_events(path, progress=SILENT).pairs)


def _tables() -> Iterator[tuple[str, pa.Table]]:
    events = heavy_tailed_events(ROWS)
    seconds = (1_600_000_000 + 10 * events.time).astype(np.int64)
    numbered = pa.table({"source": events.source, "target": events.target, "time": seconds})
    yield "numeric ids, Unix times", numbered
    yield "the same, shuffled", numbered.take(np.random.default_rng(0).permutation(ROWS))
    rng = np.random.default_rng(1)
    details = {
        "duration": rng.integers(0, 900, ROWS),
        "type": pa.array(["call", "text", "mail"]).take(rng.integers(0, 3, ROWS)),
        "weight": rng.integers(1, 1000, ROWS) / 100,
    }
    yield _DETAILED, pa.table(dict(zip(numbered.column_names, numbered, strict=True)) | details)
    labels = pa.array(events.labels)
    source, target = labels.take(events.source), labels.take(events.target)
    dates = pa.array(seconds, pa.timestamp("s"))
    yield "text ids, ISO dates", pa.table({"source": source, "target": target, "time": dates})


def run() -> Iterator[Row]:
    pa.set_cpu_count(os.cpu_count())  # or OMP_NUM_THREADS would hold the peer to one thread
    with TemporaryDirectory() as folder:
        path = Path(folder) / "events.csv"
        for name, table in _tables():
            csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))
            arrow = measure(lambda: len(csv.read_csv(path)))
            ours = measure(partial(_read_and_index, path))
            work = f"read {ROWS:,} rows ({name})"
            detail = f"{ours} against {arrow}"
            ratio, most = ours.wall / arrow.wall, 4 if name == _DETAILED else 5
            yield Row(work, ratio, "times read_csv's wall time", most, detail=detail)
            yield Row(f"{work}: memory", in_worker(_read_and_index, path).peak / GIB, "GiB", 1.5)
        yield from _json_against_csv(table[:JSON_ROWS], path)


def _json_against_csv(table: pa.Table, path: Path) -> Iterator[Row]:
    table = table.set_column(2, "time", table["time"].cast(pa.int64()))
    csv.write_csv(table, path)
    with (rows := path.with_suffix(".json")).open("w") as file:
        batches = (json.dumps(batch.to_pylist())[1:-1] for batch in table.to_batches(50_000))
        file.write('{"rows": [' + ", ".join(batches) + "]}")
    work = f"read {JSON_ROWS:,} rows of a JSON object"
    text, ours = (measure(partial(_read_and_index, file)) for file in (path, rows))
    yield Row(
        work, ours.wall / text.wall, "times CSV's wall time", 3, detail=f"{ours} against {text}"
    )
    peaks = [in_worker(_read_and_index, file).peak for file in (rows, path)]
    yield Row(f"{work}: memory", peaks[0] / peaks[1], "times CSV's peak", 1.5)
