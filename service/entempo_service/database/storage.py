"""Files and tables kept in the database as compressed chunks, so that workers share no disk.

A blob has named parts. Each is cut into chunks of bytes or, for a table, of rows in Arrow's
stream format, and every chunk is compressed with Zstandard.
"""

import io
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from entempo_service.database import NOW, Database, DatabaseUnavailable, StorageFull
from entempo_service.database.pieces import cut
from entempo_service.database.schema import (
    attributes,
    blobs,
    chunks,
    datasets,
    jobs,
    new_id,
    users,
    versions,
)
from entempo_service.errors import Refusal
from entempo_service.settings import Settings, readable

UPLOAD = "upload"
CHUNK_BYTES = 2**21
_DRAFT_SECONDS = 3600
_CHUNKS_PER_DELETE = 16
_REFERENCES = (
    datasets.c.upload_id,
    datasets.c.events_id,
    versions.c.segment_id,
    attributes.c.values_id,
    jobs.c.upload_id,
    jobs.c.result_id,
)
IN_USE = sa.or_(*(sa.exists().where(reference == blobs.c.id) for reference in _REFERENCES))
_UNUSED = ~IN_USE & (blobs.c.draft_until.is_(None) | (blobs.c.draft_until < NOW))


class Gone(Refusal):
    def __init__(self) -> None:
        super().__init__(404, "not_found", "This was deleted while it was in use.")


class BlobWriter:
    """Writes a draft in short transactions; a small blob needs none before `publish`.

    Use it in a `with` block. Unless a row refers to the blob by its end, `sweep` removes it.
    """

    def __init__(self, database: Database) -> None:
        self.id = new_id()
        self.raw_bytes = self.stored_bytes = 0
        self._database = database
        self._pending: list[dict[str, Any]] = []
        self._is_draft = False

    def __enter__(self) -> "BlobWriter":
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_draft:
            # Should this fail, the draft runs out by itself.
            with suppress(DatabaseUnavailable, StorageFull), self._database.write() as connection:
                connection.execute(
                    blobs.update().where(blobs.c.id == self.id).values(draft_until=None)
                )

    def add(self, part: str, pieces: Iterable[bytes]) -> None:
        """Store bytes that arrive in pieces of any size."""
        start, rest = 0, bytearray()
        for piece in pieces:
            view = memoryview(piece)
            while len(rest) + len(view) > CHUNK_BYTES:
                room = CHUNK_BYTES - len(rest)
                self._add_chunk(part, start, rest + view[:room])
                start, rest, view = start + CHUNK_BYTES, bytearray(), view[room:]
            rest += view
        self._add_chunk(part, start, rest)

    def add_rows(self, part: str, start: int, rows: pa.Table) -> None:
        """Store one of the pieces that `in_chunks` gives."""
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, rows.schema) as stream:
            stream.write_table(rows)
        self._add_chunk(part, start, sink.getvalue())

    def publish(self, connection: sa.Connection) -> str:
        """Write the rest and give the id. The same transaction must store a reference to it."""
        self._write(connection, NOW + _DRAFT_SECONDS if self._is_draft else None)
        return self.id

    def _add_chunk(self, part: str, start: int, raw: Any) -> None:
        if self._pending_bytes() >= CHUNK_BYTES:
            with self._database.write() as connection:
                self._write(connection, NOW + _DRAFT_SECONDS)
            self._is_draft, self._pending = True, []
        data = pa.compress(raw, "zstd", asbytes=True)
        self.raw_bytes += len(raw)
        self.stored_bytes += len(data)
        self._pending.append({"part": part, "start": start, "size": len(raw), "data": data})

    def _pending_bytes(self) -> int:
        return sum(len(chunk["data"]) for chunk in self._pending)

    def _write(self, connection: sa.Connection, draft_until: Any) -> None:
        self._database.check_room(self._pending_bytes())
        values = {"stored_bytes": self.stored_bytes, "draft_until": draft_until}
        still_draft = (blobs.c.id == self.id) & blobs.c.draft_until.is_not(None)
        if not self._is_draft:
            connection.execute(blobs.insert().values(id=self.id, **values))
        elif not connection.execute(blobs.update().where(still_draft).values(values)).rowcount:
            raise Refusal(408, "stalled", "Storing this stood still for an hour. Try again.")
        if self._pending:
            connection.execute(chunks.insert().values(blob_id=self.id), self._pending)


def in_chunks(table: pa.Table) -> Iterator[tuple[int, pa.Table]]:
    """First rows and pieces, at least one. Dictionaries are spelt out, or each would hold all."""
    start = 0
    for piece in cut(table, CHUNK_BYTES):
        yield start, piece.combine_chunks()
        start += len(piece)


def read_pieces(database: Database, blob_id: str, part: str) -> Iterator[bytes]:
    """A part's bytes, a chunk at a time. Raises Gone rather than end early."""
    for start in _starts(database, blob_id, part):
        yield _chunk(database, blob_id, part, start)


def read(database: Database, blob_id: str, part: str) -> bytes:
    """A whole part. Two threads unpack a large one."""
    starts, fetch = _starts(database, blob_id, part), partial(_chunk, database, blob_id, part)
    if len(starts) == 1:
        return fetch(starts[0])
    whole = io.BytesIO()
    with ThreadPoolExecutor(2) as pool:
        whole.writelines(pool.map(fetch, starts))
    return whole.getvalue()


def has_part(database: Database, blob_id: str, part: str) -> bool:
    query = sa.select(chunks.c.start).filter_by(blob_id=blob_id, part=part).limit(1)
    with database.read() as connection:
        return connection.execute(query).first() is not None


@dataclass(frozen=True)
class StoredTable:
    """A table of which only the chunks asked for are loaded. No transaction outlasts a chunk."""

    database: Database
    blob_id: str
    part: str

    @property
    def key(self) -> tuple[str, str]:
        return self.blob_id, self.part  # a blob never changes

    def pieces(self, start: int = 0, stop: int | None = None) -> Iterator[pa.Table]:
        """Rows start <= row < stop, in at least one piece."""
        firsts = _starts(self.database, self.blob_id, self.part)
        opening = max(first for first in firsts if first <= start)
        for first in firsts:
            if first == opening or (first > opening and (stop is None or first < stop)):
                raw = _chunk(self.database, self.blob_id, self.part, first)
                rows = pa.ipc.open_stream(raw).read_all()
                yield rows[max(start - first, 0) : None if stop is None else stop - first]

    def read(self, start: int = 0, stop: int | None = None) -> pa.Table:
        return pa.concat_tables(self.pieces(start, stop))


def used_bytes(connection: sa.Connection, user_id: str) -> int:
    """Stored bytes behind a user's datasets and jobs. An upload read twice counts once."""
    own_dataset = datasets.c.owner_id == user_id
    own_job = (jobs.c.owner_id == user_id) & jobs.c.parent_id.is_(None)
    own = sa.union(
        sa.select(datasets.c.upload_id).where(own_dataset),
        sa.select(datasets.c.events_id).where(own_dataset),
        sa.select(versions.c.segment_id).join(datasets).where(own_dataset),
        sa.select(attributes.c.values_id).join(datasets).where(own_dataset),
        sa.select(jobs.c.upload_id).where(own_job),
        sa.select(jobs.c.result_id).where(own_job),
    )
    total = sa.select(sa.func.sum(blobs.c.stored_bytes)).where(blobs.c.id.in_(own))
    return int(connection.scalar(total) or 0)


def check_quota(
    connection: sa.Connection,
    settings: Settings,
    user_id: str,
    more: int = 0,
    share: float | None = 1,
) -> None:
    """Refuse if the user's storage, with `more` bytes of a file, is over their quota.

    `share` is how much of the file those bytes are, if that is known.
    """
    own = connection.scalar(sa.select(users.c.max_storage_bytes).where(users.c.id == user_id))
    quota = settings.max_storage_bytes if own is None else own
    if (used := used_bytes(connection, user_id)) + more <= quota:
        return
    if more:
        size = f"about {readable(more / share)}" if share else f"more than {readable(more)}"
        cause = (
            f"The file takes {size} when compressed, and what is read from it needs room besides. "
            f"You have {readable(max(quota - used, 0))} left of your quota of {readable(quota)}."
        )
    else:
        excess = readable(used - quota)
        cause = f"This leaves your storage {excess} over your quota of {readable(quota)}."
    advice = "Delete datasets or jobs that you no longer need, or ask an admin for more."
    raise Refusal(413, "storage_quota", f"{cause} {advice}")


def sweep(database: Database, seconds: float = math.inf) -> bool:
    """Remove blobs that nothing refers to, a few chunks at a time. True if time ran out first."""
    deadline = time.monotonic() + seconds
    with database.read() as connection:
        found = connection.scalars(sa.select(blobs.c.id).where(_UNUSED)).all()
    remaining = list(found)
    while remaining:
        if not _shrink(database, remaining[-1]):
            remaining.pop()
        if time.monotonic() > deadline:
            break
    return bool(remaining)


def _shrink(database: Database, blob_id: str) -> bool:
    this, its_chunks = blobs.c.id == blob_id, chunks.c.blob_id == blob_id
    key = (chunks.c.part, chunks.c.start)
    some = sa.select(*key).where(its_chunks).limit(_CHUNKS_PER_DELETE).correlate(None)
    with database.write() as connection:
        ending_draft = blobs.update().where(this, _UNUSED).values(draft_until=None)
        if not connection.execute(ending_draft).rowcount:
            return False
        deleted = connection.execute(chunks.delete().where(its_chunks, sa.tuple_(*key).in_(some)))
        if deleted.rowcount < _CHUNKS_PER_DELETE:
            connection.execute(blobs.delete().where(this))
        return deleted.rowcount == _CHUNKS_PER_DELETE


def _starts(database: Database, blob_id: str, part: str) -> Sequence[int]:
    """Only of a blob in use, since `sweep` may have taken some chunks of any other."""
    query = (
        sa.select(chunks.c.start).filter_by(blob_id=blob_id, part=part).join(blobs).where(IN_USE)
    )
    with database.read() as connection:
        starts = connection.scalars(query.order_by(chunks.c.start)).all()
    if not starts:
        raise Gone
    return starts


def _chunk(database: Database, blob_id: str, part: str, start: int) -> bytes:
    query = sa.select(chunks.c.size, chunks.c.data)
    with database.read() as connection:
        row = connection.execute(query.filter_by(blob_id=blob_id, part=part, start=start)).first()
    if row is None:
        raise Gone
    return pa.decompress(row.data, row.size, "zstd", asbytes=True)
