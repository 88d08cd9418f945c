"""Watches this worker's jobs: renews their leases, enforces limits, and stops those that ended."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import psutil
import sqlalchemy as sa

from entempo_service import jobs
from entempo_service.database import schema
from entempo_service.settings import Settings
from entempo_worker.periodic import Periodic
from entempo_worker.pool_state import PoolState, ProcessState

log = logging.getLogger(__name__)

_SECONDS_TO_STOP = 1.2  # then the process is killed, and the pool forks another
_SECONDS_BETWEEN_REPORTS = 0.4
_SECONDS_BETWEEN_IDLE_CHECKS = 1.0


@dataclass(frozen=True)
class _Running:
    live: ProcessState
    seen: ProcessState  # as it was at the start of the round
    process: psutil.Process
    frozen: bool
    used_bytes: int

    @property
    def lease(self) -> str:
        return self.seen.lease.decode()

    @property
    def state(self) -> tuple[str, float]:
        return self.seen.step.decode(errors="ignore"), self.seen.progress


class Heartbeat(Periodic):
    interval = 0.1

    def __init__(self, settings: Settings, worker_id: str, pool: PoolState) -> None:
        super().__init__(settings, worker_id)
        self._pool = pool
        self._own = schema.jobs.c.worker_id == worker_id
        self._reported: dict[str, tuple[float, tuple[str, float]]] = {}
        self._asked_to_stop: dict[str, float] = {}
        self._checked_at = 0.0

    def round(self) -> None:
        occupied = list(self._occupied())
        running = {job.lease: job for job in occupied if job.lease}
        if self._pool.closing.value:
            self._stop(list(running.values()))
            self.hand_back()
        elif running or time.monotonic() > self._checked_at + _SECONDS_BETWEEN_IDLE_CHECKS:
            for job in running.values():
                self._enforce_limits(job)
            # Processes are read before the database to find ended jobs, and after it for lost ones.
            leases = self._leases()
            self._stop([job for lease, job in running.items() if lease not in leases])
            self._retry_lost(leases)
            self._renew([running[lease] for lease in leases & running.keys()])

    def hand_back(self) -> None:
        if self._leases():
            with self.database.write() as connection:
                jobs.hand_back(connection, self._own, "its worker was shut down")

    def _occupied(self) -> Iterator[_Running]:
        for state in self._pool.processes:
            seen = state.copy()
            if seen.lease or seen.claiming:
                with suppress(psutil.NoSuchProcess):
                    process = psutil.Process(seen.pid)
                    status, size = process.status(), process.memory_info().rss
                    if status != psutil.STATUS_ZOMBIE:
                        frozen = status == psutil.STATUS_STOPPED
                        yield _Running(state, seen, process, frozen, size - seen.idle_bytes)

    def _leases(self) -> set[str]:
        self._checked_at = time.monotonic()
        lease, running = schema.jobs.c.lease, schema.jobs.c.status == "running"
        with self.database.read() as connection:
            query = sa.select(lease).where(running, self._own, lease.is_not(None))
            return set(connection.scalars(query))

    def _enforce_limits(self, job: _Running) -> None:
        seconds, size = self.settings.max_job_seconds, self.settings.max_job_bytes
        if job.used_bytes > size:
            code, limit = "memory_limit", f"{size.human_readable(separator=' ')} of memory"
        elif time.monotonic() - job.seen.started > seconds:
            code, limit = "time_limit", f"{seconds:g} seconds"
        else:
            return
        message = (
            f"The work was stopped at this server's limit of {limit}. Ask for less (fewer events, "
            "models or replicates), or ask an admin to raise the limit."
        )
        try:
            with suppress(jobs.LeaseLost), self.database.write() as connection:
                jobs.fail(connection, job.lease, code, message)
        finally:
            _kill(job)

    def _stop(self, ended: list[_Running]) -> None:
        now = time.monotonic()
        self._asked_to_stop = {job.lease: self._asked_to_stop.get(job.lease, now) for job in ended}
        for job in ended:
            job.live.stopped_lease = job.seen.lease
            if now - self._asked_to_stop[job.lease] > _SECONDS_TO_STOP:
                _kill(job)

    def _retry_lost(self, leases: set[str]) -> None:
        occupied = list(self._occupied())
        lost = leases - {job.lease for job in occupied}
        if lost and not any(job.seen.claiming for job in occupied):
            with self.database.write() as connection:
                jobs.retry(connection, schema.jobs.c.lease.in_(lost), "its process died")

    def _renew(self, held: list[_Running]) -> None:
        now, lease_seconds = time.monotonic(), self.settings.lease_seconds
        self._reported = {
            job.lease: self._reported.get(job.lease, (0.0, ("", 0.0))) for job in held
        }
        due = []
        for job in held:
            reported_at, state = self._reported[job.lease]
            pause = lease_seconds / 5 if state == job.state else _SECONDS_BETWEEN_REPORTS
            if now - reported_at > pause and not job.frozen:
                due.append(job)
        if due:
            with self.database.write() as connection:
                for job in due:
                    jobs.renew(connection, job.lease, lease_seconds, *job.state)
            self._reported |= {job.lease: (now, job.state) for job in due}


def _kill(job: _Running) -> None:
    if job.live.lease == job.seen.lease:
        job.live.lease = b""
        log.info("Killing process %d, whose job has ended", job.process.pid)
        with suppress(psutil.NoSuchProcess):
            job.process.kill()
