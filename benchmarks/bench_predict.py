"""`predict` and `unusual`: their passes, their growth, and their estimates on many quiet nodes."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.accuracy_forecasts import LEAST_FIT
from benchmarks.bench_jobs import EVENTS_FOR_NODE, MOTIFS_ALONE, estimates, scaling
from benchmarks.harness import MILLION, Row, heavy_tailed_events, passes
from benchmarks.jobs import Dataset
from entempo_engine.events import Events

KINDS = "predict", "unusual"
QUIET_NODES = 300_000


def run() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        datasets = [
            Dataset(heavy_tailed_events(size, size // EVENTS_FOR_NODE), Path(name, str(size)))
            for size in (50_000, MILLION, 10 * MILLION)
        ]
        for dataset in datasets:
            dataset.run("fit", **LEAST_FIT)
        for kind in KINDS:
            runs = [dataset.run(kind) for dataset in datasets]
            yield passes(f"`{kind}`", runs[1].usage.timing, datasets[1].time, at_most=100)
            yield from scaling(f"`{kind}`", runs, most_gib=3)

        datasets[1].run("fit", **MOTIFS_ALONE)
        work, run = "`predict`, with surprises by motif excitation", datasets[1].run("predict")
        yield passes(work, run.usage.timing, datasets[1].time, at_most=100)
        yield estimates("the same", [run])

        pairs = np.arange(QUIET_NODES).reshape(2, -1)
        times = np.random.default_rng(0).uniform(0, MILLION, QUIET_NODES // 2)
        quiet = Dataset(Events.from_arrays(*pairs, times), Path(name, "quiet"))
        quiet.run("fit", **MOTIFS_ALONE)
        for kind in KINDS:
            yield estimates(f"`{kind}`, {QUIET_NODES:,} nodes of one event", [quiet.run(kind)])
