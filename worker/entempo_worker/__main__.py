"""`entempo worker` and `entempo serve` start this as a process, since they may not import it."""

import os
import signal

from entempo_service.server import logs, processes
from entempo_service.settings import Settings

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C in the warm-up needs no traceback
    processes.stop_with_supervisor()
    # Jobs bring their own threads, and BLAS's would only spin beside them.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    settings = Settings()
    logs.configure(settings)

    from entempo_worker.app import WorkerApp

    os._exit(WorkerApp(settings).run())  # tearing down the interpreter takes another second
