"""The engine and the client, in a process that lacks what Python on Windows lacks."""

import gzip
import importlib
import json
import mmap
import multiprocessing
import os
import pkgutil
import signal
import subprocess
import sys
import time
from pathlib import Path

UNIX_MODULES = "fcntl grp posix pty pwd resource syslog termios tty"
UNIX_NAMES = {
    os: "chown fchmod fchown fdatasync fork getegid geteuid getgid getloadavg getpgid getuid "
    "killpg lockf mkfifo nice posix_fadvise posix_fallocate pread preadv pwrite pwritev readv "
    "register_at_fork sched_getaffinity sendfile setsid statvfs sysconf uname writev",
    mmap: "MADV_DONTNEED MADV_SEQUENTIAL MAP_ANONYMOUS MAP_PRIVATE MAP_SHARED PROT_READ",
    signal: "SIGALRM SIGHUP SIGKILL SIGUSR1 alarm pthread_sigmask setitimer",
    time: "clock_gettime tzset",
}
# These ask which system they are on, and would be told the truth.
LIBRARIES = "httpx networkx numba openpyxl pandas psutil pyarrow.parquet rich.progress scipy.stats"


def test_the_engine_reads_fits_and_saves_and_the_client_loads(request, tmp_path):
    command = [sys.executable, "-m", "tests.engine.test_without_unix", tmp_path]
    done = subprocess.run(command, cwd=request.config.rootpath, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def remove_unix():
    for library in LIBRARIES.split():
        importlib.import_module(library)
    sys.modules.update(dict.fromkeys(UNIX_MODULES.split()))
    for module, names in UNIX_NAMES.items():
        for name in names.split():
            vars(module).pop(name, None)
    for method in ("fork", "forkserver"):
        del multiprocessing.context._concrete_contexts[method]


def in_every_format(folder):
    import pandas as pd

    from entempo_engine.example import example_csv

    (folder / "log.csv").write_bytes(text := example_csv(days=3))
    (folder / "log.csv.gz").write_bytes(gzip.compress(text))
    rows = pd.read_csv(folder / "log.csv", dtype=str)
    (folder / "log.json").write_text(json.dumps(rows.to_dict("records")))
    rows.to_parquet(folder / "log.parquet")
    rows.to_excel(folder / "log.xlsx", index=False)
    return len(rows), sorted(folder.iterdir())


if __name__ == "__main__":
    remove_unix()
    import entempo_engine as en
    import entempo_service.client  # noqa: F401
    from entempo_engine.numerics import jit
    from entempo_engine.warmup import warm_up

    for found in pkgutil.walk_packages(en.__path__, "entempo_engine."):
        importlib.import_module(found.name)
    warm_up()
    folder = Path(sys.argv[1])
    count, files = in_every_format(folder)
    read = [en.read_events(file, time_zone="Europe/Berlin") for file in files]
    assert [len(events) for events in read] == [count] * 5
    en.save(read[0], folder / "saved")
    assert len(en.load(folder / "saved")) == count
    os.environ.update(HOME=os.devnull, XDG_CACHE_HOME="")
    jit.tempfile.tempdir = str(folder)
    assert jit._cache_folder(os.devnull).is_relative_to(folder)
