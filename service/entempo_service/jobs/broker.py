"""Wake-ups for workers. They carry nothing, so a lost or doubled one does no harm."""

import logging
import os
import ssl
import threading
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from celery import Celery
from kombu import Queue
from kombu.transport import filesystem

from entempo_service.database import Database
from entempo_service.jobs import queueing
from entempo_service.settings import Settings

log = logging.getLogger(__name__)

WAKE_TASK = "entempo.work"
_POLL_SECONDS = 0.02
# Celery would let these, which are meant for some other program, override our settings.
_FOREIGN_VARIABLES = (
    "CELERY_BROKER_URL",
    "CELERY_BROKER_READ_URL",
    "CELERY_BROKER_WRITE_URL",
    "CELERY_RESULT_BACKEND",
    "CELERY_CONFIG_MODULE",
    "CELERY_LOADER",
)


class _FolderChannel(filesystem.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            return super()._get(queue)
        except FileNotFoundError:
            Path(self.data_folder_in).mkdir(mode=0o700, exist_ok=True)
            raise Empty from None
        except ValueError:  # caught half written, or written to a full disk
            raise Empty from None


class FolderTransport(filesystem.Transport):
    """Polled from Celery's event loop, which brings the same process pool as Redis does.

    The blocking pool shares one lock among idle processes, and hangs if its holder is killed.
    """

    Channel = _FolderChannel
    implements = filesystem.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        def poll() -> None:
            with suppress(TimeoutError):
                self.drain_events(connection, timeout=0)

        loop.call_repeatedly(_POLL_SECONDS, poll)


def celery_app(settings: Settings) -> Celery:
    for name in _FOREIGN_VARIABLES:
        os.environ.pop(name, None)
    app = Celery("entempo", set_as_current=False)
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=True,  # late acknowledgers only
        worker_enable_prefetch_count_reduction=False,
        worker_enable_remote_control=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
    )
    if settings.broker_url and not settings.broker_url.startswith("filesystem:"):
        options: dict[str, Any] = {"socket_connect_timeout": 2, "socket_timeout": 5}
        app.conf.update(broker_url=settings.broker_url)
        if settings.broker_url.startswith("rediss:"):  # kombu's default checks no certificate
            app.conf.update(broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED})
    else:
        folder = str(settings.folder("broker"))
        options = dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), folder)
        app.conf.update(
            broker_url="filesystem://localhost", broker_transport=f"{__name__}:FolderTransport"
        )
    app.conf.broker_transport_options = options
    return app


def queue_of(worker_id: str) -> Queue:
    """Each worker has its own queue, so that a busy one cannot swallow an idle one's wake-up."""
    return Queue(f"entempo-{worker_id}")


class Broker:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        self._app = celery_app(settings)
        self._wanted = threading.Event()
        self._started = threading.Lock()

    def wake(self) -> None:
        """Wake the workers that could start something. Never waits, and never fails."""
        self._wanted.set()
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._wake_when_wanted, daemon=True).start()

    def send(self, worker_id: str, count: int) -> None:
        for _ in range(count):
            self._app.send_task(WAKE_TASK, queue=queue_of(worker_id))

    def forget(self, worker_id: str) -> None:
        with self._app.connection_for_write() as connection:
            connection.default_channel.queue_purge(queue_of(worker_id).name)

    def _wake_when_wanted(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            try:
                with self._database.read() as connection:
                    due = queueing.wake_ups_due(connection, self._settings)
                for worker_id, count in due.items():
                    self.send(worker_id, count)
            except Exception as error:
                log.warning("No wake-up was sent, so jobs start later: %s", error)
