"""The API under gunicorn: one process of many threads, on a socket that is already open."""

import ctypes
import errno
import os
import resource
import socket
import sys
from contextlib import suppress
from typing import Any

from gunicorn.app.base import BaseApplication

from entempo_engine.errors import InputError
from entempo_service.server import logs, processes
from entempo_service.settings import Settings

_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_GIL_SECONDS = 0.001  # a request waits this long for a busy thread, dozens of times over
_M_ARENA_MAX = -8
_CONNECTIONS = 2000
_OPEN_FILES = 4 * _CONNECTIONS  # the usual limit, 256 or 1,024, would end the process first


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = (
                f"Port {settings.port} is already in use, perhaps by another Entempo. "
                "Stop that program, or choose another port with --port or ENTEMPO_PORT."
            )
        else:
            message = f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}."
        raise InputError("cannot_listen", message) from None


def address(listener: socket.socket) -> str:
    return url(*listener.getsockname()[:2])


def url(host: str, port: int) -> str:
    host = _ANY_ADDRESS.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _hurry_at_shutdown(_: Any, process: Any) -> None:
    """It should give up on held replies before gunicorn kills it and blames a lack of memory."""
    process.cfg.set("graceful_timeout", 1)


def _leave_at_once(_: Any, process: Any) -> None:
    """Python would wait for every thread that still holds a reply."""
    if process.booted and process.pid == os.getpid():
        os._exit(0)


def _suit_many_threads() -> None:
    import pyarrow as pa

    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= allowed < _OPEN_FILES:  # no limit is -1 on Linux
        wanted = most if 0 <= most < _OPEN_FILES else _OPEN_FILES
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
    # Arrow's allocator keeps freed memory for each thread, and glibc's for eight on each core.
    pa.set_memory_pool(pa.system_memory_pool())
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
    sys.setswitchinterval(_GIL_SECONDS)


class HttpServer(BaseApplication):
    def __init__(self, settings: Settings, descriptor: int) -> None:
        self._settings, self._descriptor = settings, descriptor
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self._descriptor}",
            "worker_class": "entempo_service.server.http_worker.ProblemWorker",
            "workers": 1,  # or WEB_CONCURRENCY would decide
            "worker_connections": _CONNECTIONS,
            "threads": _CONNECTIONS,  # started as they are needed
            "timeout": 60,
            "graceful_timeout": 5,
            "on_starting": self._log_as_json,
            "post_fork": _hurry_at_shutdown,
            "worker_exit": _leave_at_once,
            "keepalive": 30,
            "limit_request_line": 8190,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        _suit_many_threads()
        from entempo_service.api import create_app

        return create_app(self._settings)

    def _log_as_json(self, master: Any) -> None:
        logs.configure(self._settings)
        master.log.error_log.handlers.clear()
        master.log.error_log.propagate = True


if __name__ == "__main__":
    processes.stop_with_supervisor()
    HttpServer(Settings(), int(sys.argv[1])).run()
