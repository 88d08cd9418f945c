"""Mends what faults leave behind: expired leases, lost wake-ups, reruns due, unused storage."""

import math
import os
import socket
import time
from importlib.metadata import version

import sqlalchemy as sa

from entempo_service import following, jobs
from entempo_service.database import NOW, schema, storage
from entempo_service.database.schema import workers
from entempo_service.jobs import queueing
from entempo_service.jobs.broker import Broker
from entempo_service.settings import Settings
from entempo_worker import readings
from entempo_worker.periodic import Periodic
from entempo_worker.pool_state import PoolState

_SECONDS_TO_FORGET_A_WORKER = 3600


class Reconciler(Periodic):
    """It also says that the worker is live, for one lease after its pool last showed that it
    can run a job: by holding one, or by answering a wake-up that went through the broker."""

    interval = 0.25

    def __init__(self, settings: Settings, worker_id: str, pool: PoolState) -> None:
        super().__init__(settings, worker_id)
        self._pool = pool
        self._broker = Broker(settings, self.database)
        self._seen_at = self._in_touch_since = self._able_at = self._tested_at = -math.inf
        self._live_until = -math.inf

    def round(self) -> None:
        if self._pool.closing.value:
            return
        now, lease_seconds = time.monotonic(), self.settings.lease_seconds
        is_busy = any(process.lease for process in self._pool.processes)
        self._able_at = now if is_busy else max(self._able_at, self._pool.woken_at.value)
        is_back = self._live_until < now < self._able_at + lease_seconds
        if is_back or abs(time.time() - self._seen_at) > lease_seconds / 5:
            self._show_life(max(self._able_at + lease_seconds - now, 0))
        with self.database.read() as connection:
            due = queueing.wake_ups_due(connection, self.settings).get(self.worker_id, 0)
        if now - max(self._able_at, self._tested_at) > lease_seconds / 5:
            self._tested_at, due = now, max(due, 1)
        self._broker.send(self.worker_id, due)

    def sign_off(self) -> None:
        with self.database.write() as connection:
            connection.execute(
                workers.update().filter_by(id=self.worker_id).values(alive_until=NOW)
            )

    def _show_life(self, live_seconds: float) -> None:
        lease_seconds = self.settings.lease_seconds
        life = {"seen_at": NOW, "alive_until": NOW + live_seconds}
        with self.database.write() as connection:
            own = workers.update().filter_by(id=self.worker_id)
            if not connection.execute(own.values(life)).rowcount:
                connection.execute(workers.insert().values(**self._description(), **life))
            # After an outage or a suspend every lease looks expired. Let the living renew first.
            now = time.time()
            if now - self._seen_at > lease_seconds * 0.75:
                self._in_touch_since = now
            if now - self._in_touch_since > lease_seconds / 2:
                expired = (schema.jobs.c.status == "running") & (schema.jobs.c.lease_until < NOW)
                jobs.retry(connection, expired, "its worker stopped answering")
        self._seen_at, self._live_until = now, time.monotonic() + live_seconds

    def _description(self) -> dict[str, object]:
        return {
            "id": self.worker_id,
            "host": socket.gethostname(),
            "pid": os.getpid(),
            "slots": self.settings.workers,
            "version": version("entempo"),
        }


class Follower(Periodic):
    """Queues the reruns that are due. The reconciler wakes a process for them."""

    interval = 0.4

    def round(self) -> None:
        following.queue_reruns(self.database, self.settings)


class Sweeper(Periodic):
    """Apart from the reconciler, since freeing a large blob takes a while."""

    interval = 3.0

    def __init__(self, settings: Settings, worker_id: str) -> None:
        super().__init__(settings, worker_id)
        self._broker = Broker(settings, self.database)

    def round(self) -> None:
        started = time.thread_time()
        more = storage.sweep(self.database, seconds=0.5)
        # The search grows with the number of blobs, so hold it to a small share of a core.
        self.interval = 0.1 if more else max(Sweeper.interval, 50 * (time.thread_time() - started))
        self._remove_scratch_files()
        self._forget_workers()

    def _remove_scratch_files(self) -> None:
        for file in self.settings.folder(readings.FOLDER).glob(f"*{readings.SUFFIX}"):
            with self.database.read() as connection:
                in_use = connection.scalar(sa.select(schema.jobs.c.id).filter_by(lease=file.stem))
            if not in_use:
                file.unlink(missing_ok=True)

    def _forget_workers(self) -> None:
        long_gone = workers.c.alive_until < NOW - _SECONDS_TO_FORGET_A_WORKER
        with self.database.read() as connection:
            found = connection.scalars(sa.select(workers.c.id).where(long_gone)).all()
        for worker_id in found:
            self._broker.forget(worker_id)
            with self.database.write() as connection:
                connection.execute(workers.delete().filter_by(id=worker_id).where(long_gone))
