"""The tables. Times are Unix seconds on the database's clock."""

import secrets
from typing import Any

import sqlalchemy as sa

from entempo_service.database import NOW

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)
_JSON = sa.JSON(none_as_null=True)


def new_id() -> str:
    return secrets.token_hex(12)


def _table(name: str, *items: Any) -> sa.Table:
    identity = sa.Column("id", sa.Text, primary_key=True, default=new_id)
    created = sa.Column("created_at", sa.Double, nullable=False, default=NOW)
    return sa.Table(name, metadata, identity, created, *items)


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _link(name: str, table: str, on_delete: str | None = None, **options: Any) -> sa.Column[Any]:
    key = sa.ForeignKey(f"{table}.id", ondelete=on_delete)
    return sa.Column(name, sa.Text, key, index=True, **options)


def _owned() -> list[Any]:
    return [
        _link("owner_id", "users", nullable=False),
        _required("visibility", sa.Text, default="private"),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("fingerprint", sa.Text),
        sa.UniqueConstraint("owner_id", "idempotency_key"),
    ]


users = _table(
    "users",
    _required("name", sa.Text, unique=True),
    _required("admin", sa.Boolean, default=False),
    _required("disabled", sa.Boolean, default=False),
    # Null means the server's setting of the same name.
    sa.Column("max_storage_bytes", sa.BigInteger),
    sa.Column("max_queued_jobs", sa.Integer),
    sa.Column("max_running_jobs", sa.Integer),
    # When the user last got a slot, for the fair share.
    _required("last_analysis_at", sa.Double, default=0.0),
    _required("last_reading_at", sa.Double, default=0.0),
)

tokens = _table(
    "tokens",
    _link("user_id", "users", "CASCADE", nullable=False),
    _required("name", sa.Text),
    _required("scope", sa.Text),
    _required("hash", sa.Text, unique=True),
    sa.Column("expires_at", sa.Double),
    sa.Column("issued_by", sa.Text),  # who else has seen it
    sa.Column("revoked_by", sa.Text),  # kept after a reset, to tell its holder what happened
)

# Nothing changes or removes these while their user exists.
token_resets = _table(
    "token_resets",
    _link("user_id", "users", "CASCADE", nullable=False),
    _required("reset_by", sa.Text),
)

# A blob lives while a row refers to it, or while it is a draft that is still being written.
blobs = _table(
    "blobs",
    _required("stored_bytes", sa.BigInteger, default=0),
    sa.Column("draft_until", sa.Double),
)

chunks = sa.Table(
    "chunks",
    metadata,
    sa.Column("blob_id", sa.Text, sa.ForeignKey("blobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("part", sa.Text, primary_key=True),
    sa.Column("start", sa.BigInteger, primary_key=True),  # the first byte, or a table's first row
    _required("size", sa.BigInteger),  # bytes before compression
    _required("data", sa.LargeBinary),
)

datasets = _table(
    "datasets",
    *_owned(),
    _required("name", sa.Text),
    _required("status", sa.Text, default="reading"),
    _link("upload_id", "blobs", nullable=False),
    _required("sha256", sa.Text),
    _required("bytes", sa.BigInteger),
    _required("options", _JSON),
    _link("events_id", "blobs"),
    sa.Column("events", sa.BigInteger),
    sa.Column("nodes", sa.BigInteger),
    sa.Column("pairs", sa.BigInteger),
    sa.Column("span", sa.Double),
    sa.Column("directed", sa.Boolean),
    sa.Column("reading", _JSON),
    _required("notices", _JSON, default=[]),
    sa.Column("error", _JSON),
    _required("version", sa.Integer, server_default="1"),
)

# The versions from 2 on. `datasets` has the newest one's counts, and the file and events of 1.
versions = _table(
    "versions",
    _link("dataset_id", "datasets", "CASCADE", nullable=False),
    _required("number", sa.Integer),
    _required("sha256", sa.Text),
    _required("events", sa.BigInteger),
    # What was added since the last version that has a segment. Null once merged into a later one.
    _link("segment_id", "blobs"),
    sa.Column("ranges", _JSON),  # see datasets/history.py. Null: the first so many `events`
    sa.Column("undo", _JSON),
    sa.Column("reverted_to", sa.Integer),
    sa.UniqueConstraint("dataset_id", "number"),
)

attributes = _table(
    "attributes",
    _link("dataset_id", "datasets", "CASCADE", nullable=False),
    _required("name", sa.Text),
    _link("values_id", "blobs", nullable=False),
    _required("part", sa.Text),
    _required("nodes", sa.BigInteger),  # nodes of the dataset that have a value
    _required("distinct_values", sa.BigInteger),
    sa.Column("sha256", sa.Text),  # of the stored values
    sa.UniqueConstraint("dataset_id", "name"),
)

# All work for workers. Users know only the role "job"; jobs.Role lists the others.
jobs = _table(
    "jobs",
    *_owned(),
    _required("role", sa.Text),
    _required("kind", sa.Text),
    sa.Column("name", sa.Text),
    _link("dataset_id", "datasets", "SET NULL"),
    _link("fit_id", "jobs", "SET NULL"),  # never a rerun; params["fit"] names the very run
    _link("parent_id", "jobs", "CASCADE"),
    _link("upload_id", "blobs"),
    _required("params", _JSON),
    _required("estimated_seconds", sa.Double, default=0.0),
    sa.Column("first_replicate", sa.Integer),
    sa.Column("replicates", sa.Integer),
    _required("status", sa.Text, default="queued"),
    _required("progress", sa.Double, default=0.0),
    sa.Column("step", sa.Text),
    _required("attempts", sa.Integer, default=0),
    _required("history", _JSON, default=[]),
    sa.Column("started_at", sa.Double),
    sa.Column("finished_at", sa.Double),
    sa.Column("worker_id", sa.Text),
    sa.Column("lease", sa.Text, unique=True),
    sa.Column("lease_until", sa.Double),
    sa.Column("error", _JSON),
    sa.Column("summary", _JSON),
    _link("result_id", "blobs"),
    sa.Column("asked", _JSON),  # the params as submitted, before defaults were filled in
    # Whether someone else's dataset or fit decides who may read the job. These outlast the links,
    # so deleting a source admits nobody. Null: the first release lost whose dataset it was.
    sa.Column("borrows_dataset", sa.Boolean),
    _required("borrows_fit", sa.Boolean, server_default=sa.false()),
    sa.Column("dataset_version", sa.Integer),
    _required("follow", sa.Boolean, server_default=sa.false(), index=True),
    sa.Column("followed_version", sa.Integer),  # the newest for which a run was started
    # No foreign key, for which SQLite would rebuild the table. `jobs.delete` takes reruns along.
    sa.Column("rerun_of", sa.Text, index=True),
    sa.Column("attribute_sha256", _JSON),  # of the attributes that it has loaded, by name
    _required("keep", sa.Boolean, server_default=sa.false()),  # a rerun that is never pruned
    _required("pinned", sa.Boolean, server_default=sa.false()),  # it asked for its version
    sa.Column("deleted_dataset", sa.Text),  # its name, if it was the job's owner's
    sa.Index(None, "status", "owner_id", "created_at"),
)

dataset_shares = sa.Table(
    "dataset_shares",
    metadata,
    _link("dataset_id", "datasets", "CASCADE", primary_key=True),
    _link("user_id", "users", "CASCADE", primary_key=True),
)

job_shares = sa.Table(
    "job_shares",
    metadata,
    _link("job_id", "jobs", "CASCADE", primary_key=True),
    _link("user_id", "users", "CASCADE", primary_key=True),
)

# A worker enters itself once it is warm and listening.
workers = _table(
    "workers",
    _required("host", sa.Text),
    _required("pid", sa.Integer),
    _required("slots", sa.Integer),
    _required("version", sa.Text),
    _required("seen_at", sa.Double),
    _required("alive_until", sa.Double),
)
