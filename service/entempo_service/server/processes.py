"""Starting the server's parts as processes that do not outlive their supervisor."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence

WORKER = "entempo_worker"
API = "entempo_service.server.http_server"
_SUPERVISOR = "_ENTEMPO_SUPERVISOR"


def command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


def start(module: str, sockets: Sequence[int] = ()) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command(module, *map(str, sockets)),
        env={**os.environ, _SUPERVISOR: str(os.getpid())},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,  # only Celery's remarks on Ctrl-C; logs go to stderr
        pass_fds=sockets,
    )


def outlast_hangup() -> None:
    """Under nohup or a supervisor, a terminal that closes is no concern of this process.

    Celery and gunicorn set handlers that restart them, even for a signal that was ignored. One
    that is blocked stays so, also in the threads and processes that start after this call.
    """
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN or _SUPERVISOR in os.environ:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])


def stop_with_supervisor() -> None:
    """In a process from `start`: shut down in good order even if the supervisor is killed."""

    def watch(supervisor: int) -> None:
        while os.getppid() == supervisor:
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGTERM)

    outlast_hangup()
    if supervisor := os.environ.pop(_SUPERVISOR, None):
        threading.Thread(target=watch, args=(int(supervisor),), daemon=True).start()
