"""The queue and the workers, for admins and for Prometheus. Nothing here shows a job's content."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from entempo_service.database import NOW, Database
from entempo_service.database.schema import blobs, jobs, users, workers
from entempo_service.jobs import SUBMITTED, UNFINISHED, queueing

_RECENT_SECONDS = 3600
_QUANTILES = (0.5, 0.95, 1.0)

_SHOWN = ("id", "kind", "status", "progress", "attempts", "created_at", "started_at", "worker_id")
QUEUE = (
    sa.select(*jobs.c[_SHOWN], users.c.name.label("owner"))
    .join_from(jobs, users)
    .where(SUBMITTED, jobs.c.status.in_(UNFINISHED))
)

_RUNNING = sa.select(sa.func.count()).where(
    jobs.c.worker_id == workers.c.id, jobs.c.lease.is_not(None)
)
WORKERS = sa.select(
    workers, queueing.LIVE_WORKER.label("live"), _RUNNING.scalar_subquery().label("running")
)


class LabCollector(Collector):
    """Read from the database at each scrape, so that every API process reports the same."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._database.read() as connection:
            return iter([*_present_state(connection), *_last_hour(connection)])


def _present_state(connection: sa.Connection) -> Iterator[GaugeMetricFamily]:
    def gauge(name: str, text: str, value: Any, *which: Any) -> GaugeMetricFamily:
        found = connection.scalar(sa.select(value).where(*which))
        return GaugeMetricFamily(f"entempo_{name}", text, float(found or 0))

    count, queued = sa.func.count(), SUBMITTED & (jobs.c.status == "queued")
    running = SUBMITTED & (jobs.c.status == "running")
    longest_wait = NOW - sa.func.min(jobs.c.created_at)
    yield gauge("jobs_queued", "Jobs that wait for a slot.", count, queued)
    yield gauge("jobs_running", "Jobs that run.", count, running)
    yield gauge("oldest_queued_seconds", "The longest wait in the queue.", longest_wait, queued)
    yield gauge("workers_live", "Workers with a recent heartbeat.", count, queueing.LIVE_WORKER)
    yield gauge(
        "slots", "Slots of live workers.", sa.func.sum(workers.c.slots), queueing.LIVE_WORKER
    )
    yield gauge("stored_bytes", "Uploads and results.", sa.func.sum(blobs.c.stored_bytes))


def _last_hour(connection: sa.Connection) -> Iterator[GaugeMetricFamily]:
    waited = (jobs.c.started_at - jobs.c.created_at).label("waited")
    ran = (jobs.c.finished_at - jobs.c.started_at).label("ran")
    recent = sa.select(jobs.c.kind, jobs.c.status, jobs.c.error, waited, ran)
    ended = connection.execute(
        recent.where(SUBMITTED, jobs.c.finished_at > NOW - _RECENT_SECONDS)
    ).all()
    outcomes = Counter((job.kind, job.status) for job in ended)
    yield _counts("jobs_ended", "Jobs that ended in the last hour.", "status", outcomes)
    failures = Counter((job.kind, job.error["code"]) for job in ended if job.error)
    yield _counts("jobs_failed", "Jobs that failed in the last hour.", "code", failures)
    started = [job for job in ended if job.ran is not None]
    yield _spread("job_wait_seconds", "Time in the queue in the last hour.", started, "waited")
    yield _spread("job_run_seconds", "Run times in the last hour.", started, "ran")


def _counts(name: str, text: str, label: str, counts: Counter[Any]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"entempo_{name}", text, labels=["kind", label])
    for labels, count in sorted(counts.items()):
        family.add_metric(labels, count)
    return family


def _spread(name: str, text: str, ended: Sequence[Any], column: str) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"entempo_{name}", text, labels=["kind", "quantile"])
    for kind in sorted({job.kind for job in ended}):
        seconds = [getattr(job, column) for job in ended if job.kind == kind]
        for quantile in _QUANTILES:
            family.add_metric([kind, str(quantile)], float(np.quantile(seconds, quantile)))
    return family
