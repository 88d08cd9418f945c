"""Compiles every kernel, or loads it from the cache, by running each analysis on a tiny case."""

import importlib
import os
import signal
import sqlite3
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

from entempo_engine import analyses
from entempo_engine.events import Events
from entempo_engine.models import Fit
from entempo_engine.numerics.jit import kernel
from entempo_engine.progress import SILENT
from entempo_engine.reading.appending import new_events, recovered, whole
from entempo_engine.reading.reader import read_events

_LOADED_ON_DEMAND = ("scipy.linalg", "scipy.optimize")
_LONGEST_COMPILING_SECONDS = 86_400


def warm_up() -> None:
    """Load every kernel from the cache, which two other processes fill if it is empty.

    A kernel that was just compiled calls another copy of its callees than one that was loaded,
    and the copies round differently. Never compiling here keeps all workers equal to the last bit.
    """
    marker: Any = _marker
    finished = Path(marker.stats.cache_path) / "finished"
    # Workers that start together compile once. SQLite's is the file lock that every Python has.
    with closing(sqlite3.connect(finished.with_name("lock"), _LONGEST_COMPILING_SECONDS)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        marker()
        if not (marker.stats.cache_hits and finished.exists()):
            finished.unlink(missing_ok=True)  # another Python or processor may have left it
            _in_other_processes(_fitting, _beside_fitting)
            _in_other_processes(_everything)
            finished.touch()
    _everything()


@kernel
def _marker() -> bool:
    """Its cache entry goes stale with any other kernel's, as this file imports them all."""
    return True


def _in_other_processes(*works: Callable[[], object]) -> None:
    """Not by multiprocessing: where it cannot fork, it would run the caller's script again."""
    command = [sys.executable, "-P", "-m", __name__, str(os.getpid())]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    for process in [subprocess.Popen([*command, work.__name__], env=variables) for work in works]:
        process.wait()


def _end_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(1)


def _everything() -> None:
    for module in _LOADED_ON_DEMAND:
        importlib.import_module(module)
    _fitting()
    _beside_fitting()


def _run(kind: str, source: Events | Fit) -> Any:
    analysis = analyses.load(kind)
    analysis.warm_up(source)
    return analysis.call(source, progress=SILENT, **{"replicates": 2} if analysis.in_shares else {})


def _fitting() -> None:
    fit = _run("fit", Events.from_arrays(*_tiny_case()))
    for kind in analyses.KINDS:
        if Fit in analyses.load(kind).sources:
            _run(kind, fit)


def _beside_fitting() -> None:
    """The kernels that can be reached without a fitted model."""
    rows = _tiny_case()
    events = Events.from_arrays(*rows)
    for kind in analyses.KINDS:
        if kind != "fit" and Fit not in analyses.load(kind).sources:
            _run(kind, events)
    with TemporaryDirectory() as folder:
        file = Path(folder) / "events.txt"
        file.write_text("".join(f"{i} {j} {time}\n" for i, j, time in zip(*rows, strict=True)))
        read = read_events(file, progress=SILENT)
        file.write_text('{"rows": [{"from": 1, "to": 2, "time": 3}]}')
        read_events(file, progress=SILENT)
    earlier = [recovered(events.first(100))]
    whole(earlier, new_events(earlier, read.log, True), read.report)


def _tiny_case() -> tuple[np.ndarray, ...]:
    """Bursts of six events, each of them half replies, among a few unevenly active nodes."""
    rng = np.random.default_rng(0)
    source = rng.geometric(0.2, 120) % 12
    target = (source + rng.geometric(0.4, 120) % 11 + 1) % 12
    time = np.cumsum(rng.integers(1, 9, 240) * np.tile([200, 1, 1, 1, 1, 1], 40))
    ends = np.column_stack([source, target])
    return ends.ravel(), ends[:, ::-1].ravel(), time


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C needs no traceback from here
    threading.Thread(target=_end_with, args=(int(sys.argv[1]),), daemon=True).start()
    globals()[sys.argv[2]]()
