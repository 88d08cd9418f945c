"""From a request to a queued job: its inputs, its resolved parameters, and its cost."""

from bisect import bisect_left
from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from entempo_engine.errors import InputError
from entempo_engine.events.clock import Clock
from entempo_service import datasets, jobs
from entempo_service.accounts import quotas
from entempo_service.accounts.access import DATASETS, JOBS, Row
from entempo_service.database import schema, storage
from entempo_service.errors import Refusal, not_found
from entempo_service.jobs.idempotency import Attempt
from entempo_service.kinds import KINDS
from entempo_service.kinds.base import Cost, Facts, Kind, Params
from entempo_service.kinds.common import on_dataset
from entempo_service.settings import Settings

_SIZES = ("events", "nodes", "pairs", "directed")
_GIB = 2**30


@dataclass(frozen=True)
class Order:
    kind: str
    params: Params
    dataset: str | None
    name: str | None

    @property
    def fit(self) -> str | None:
        return getattr(self.params, "fit", None)


def submit(
    connection: sa.Connection, settings: Settings, user_id: str, order: Order, key: str | None
) -> str:
    """The id of the new job, or of the one that this key made before."""
    asked = order.params.model_dump(mode="json")
    attempt = Attempt.of(user_id, key, order.kind, order.dataset, order.name, asked)
    if earlier := attempt.earlier(connection, schema.jobs):
        return earlier
    kind = KINDS[order.kind]
    dataset_id, facts = _inputs(connection, user_id, order)
    params = kind.prepare(on_dataset(order.params, facts), facts)
    cost = _affordable_cost(kind, params, facts, settings)
    quotas.check_queue(connection, settings, user_id, [jobs.Role.JOB])
    storage.check_quota(connection, settings, user_id)
    return jobs.submit(
        connection,
        kind=kind.name,
        params=params.model_dump(mode="json"),
        asked=order.params.model_dump(mode="json", exclude_unset=True),
        dataset_id=dataset_id,
        fit_id=order.fit,
        estimated_seconds=cost.seconds,
        name=order.name,
        **asdict(attempt),
    )


def inputs_pending(connection: sa.Connection, user_id: str, order: Order) -> bool:
    """Whether the job's dataset is still being read, or its fit has yet to end."""
    if order.fit is not None:
        fit = _find_fit(connection, user_id, order.fit)
        return fit is not None and fit.status in jobs.UNFINISHED
    dataset = DATASETS.find(connection, user_id, order.dataset or "")
    return dataset is not None and datasets.is_being_read(connection, dataset.id)


def require_success(job: Row) -> None:
    if job.status in jobs.UNFINISHED:
        message = f"The {job.kind} job is still {job.status}. Add ?wait=60 to wait for it."
        raise Refusal(409, "job_not_finished", message, retry_after=1)
    if job.status == "cancelled":
        message = f"The {job.kind} job was cancelled, so it has no result. Submit it again."
        raise Refusal(409, "job_cancelled", message)
    if job.status == "failed":
        message = f"The {job.kind} job failed, so it has no result. {job.error['message']}"
        raise Refusal(409, "job_failed", message, error=job.error)


def _find_fit(connection: sa.Connection, user_id: str, fit_id: str) -> Row | None:
    return JOBS.find(connection, user_id, fit_id) if fit_id.isprintable() else None


def _inputs(connection: sa.Connection, user_id: str, order: Order) -> tuple[str | None, Facts]:
    if order.fit is None:
        if order.dataset is None:
            raise InputError("dataset_missing", f"A {order.kind} job needs a dataset's id.")
        dataset = DATASETS.readable(connection, user_id, order.dataset)
        datasets.require_ready(dataset)
        sizes = {name: getattr(dataset, name) for name in _SIZES}
        return dataset.id, Facts(
            **sizes,
            bipartite=dataset.reading.get("bipartite", False),
            clock=Clock(unix_unit=dataset.reading["time_unit"]),
            attributes=datasets.attribute_names(connection, dataset.id),
        )
    if (fit := _find_fit(connection, user_id, order.fit)) is None:
        raise not_found("fit")
    if fit.kind != "fit":
        raise InputError("not_a_fit", f"params.fit names a {fit.kind} job. Give a fit job's id.")
    if fit.withdrawn:
        message = (
            "This fit was made from a dataset that is no longer shared with you. Its results stay "
            "yours, but it takes no new jobs. Ask the dataset's owner to share it again."
        )
        raise Refusal(403, "access_withdrawn", message)
    if order.dataset not in (None, fit.dataset_id):
        DATASETS.readable(connection, user_id, order.dataset or "")
        message = "The fit was made on another dataset. Leave `dataset` out: the fit says enough."
        raise InputError("dataset_mismatch", message)
    require_success(fit)
    sizes = {name: fit.summary[name] for name in _SIZES}
    return fit.dataset_id, Facts(
        **sizes,
        bipartite=fit.summary.get("bipartite", False),
        clock=Clock(unix_unit=fit.summary["clock"]["unix_unit"]),
        fit_summary=fit.summary,
    )


def _affordable_cost(kind: Kind[Any], params: Params, facts: Facts, settings: Settings) -> Cost:
    cost = kind.cost(params, facts)
    if (excess := _excess(cost, settings)) is None:
        return cost

    def too_many(replicates: int) -> bool:
        fewer = params.model_copy(update={"replicates": replicates})
        return _excess(kind.cost(fewer, facts), settings) is not None

    fitting = bisect_left(range(1, getattr(params, "replicates", 0)), True, key=too_many)
    if fitting:
        message = f"This job would {excess}. At most {fitting:,} replicates would fit."
        raise InputError("too_large", message, max_replicates=fitting)
    message = f"This job would {excess}. Ask for less, or cap the events with subset.max_events."
    raise InputError("too_large", message)


def _excess(cost: Cost, settings: Settings) -> str | None:
    if not cost.rows <= settings.max_table_rows:
        return f"give about {cost.rows:,.0f} rows, and the limit is {settings.max_table_rows:,}"
    if not cost.memory <= settings.max_job_bytes:
        needed, limit = cost.memory / _GIB, settings.max_job_bytes / _GIB
        return f"need about {needed:.3g} GiB of memory, and the limit is {limit:.3g} GiB"
    if not cost.seconds <= settings.max_job_seconds:
        return f"take about {cost.seconds:,.0f} s, and the limit is {settings.max_job_seconds:g} s"
    return None
