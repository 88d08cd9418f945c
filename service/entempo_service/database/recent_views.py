"""Sorted and filtered tables, kept in temporary files so that later pages repeat no work."""

import errno
import threading
import time
import weakref
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile

import pyarrow as pa

from entempo_service.database import StorageFull

_MOST_BYTES = 2**31
_MOST_VIEWS = 128
_IDLE_SECONDS = 600
_BYTES_IN_MEMORY = 2**19


@dataclass(frozen=True, slots=True)
class _Chunk:
    start: int
    stop: int
    offset: int
    stored_bytes: int
    size: int


class PackedTable:
    """Compressed pieces, in a file without a name that lasts as long as this object."""

    def __init__(self, pieces: Iterable[pa.Table] = ()) -> None:
        self.n_rows = self.size = 0
        self._chunks: list[_Chunk] = []
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._seeking = threading.Lock()
        weakref.finalize(self, self._file.close)
        for piece in pieces:
            self.add(piece)

    def add(self, piece: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, piece.schema) as stream:
            stream.write_table(piece)
        raw = sink.getvalue()
        data, stop = pa.compress(raw, "zstd", asbytes=True), self.n_rows + len(piece)
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise StorageFull from error
            raise
        self._chunks.append(_Chunk(self.n_rows, stop, self.size, len(data), len(raw)))
        self.n_rows, self.size = stop, self.size + len(data)

    def piece(self, number: int) -> pa.Table:
        """Only once all are added."""
        return self._read(self._chunks[number])

    def pieces(self, start: int = 0, stop: int | None = None) -> Iterator[pa.Table]:
        """Rows start <= row < stop, in at least one piece."""
        stop = self.n_rows if stop is None else stop
        wanted = [chunk for chunk in self._chunks if chunk.start < stop and chunk.stop > start]
        for chunk in wanted or self._chunks[-1:]:
            yield self._read(chunk)[max(start - chunk.start, 0) : stop - chunk.start]

    def _read(self, chunk: _Chunk) -> pa.Table:
        with self._seeking:
            self._file.seek(chunk.offset)
            data = self._file.read(chunk.stored_bytes)
        return pa.ipc.open_stream(pa.decompress(data, chunk.size, "zstd")).read_all()


class RecentViews:
    """The least recently used give way, but never the newest."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[PackedTable, float]] = {}  # with the last use, in order
        self._lock = threading.Lock()

    def find(self, key: Hashable) -> PackedTable | None:
        found = self._kept.get(key)
        return self.keep(key, found[0]) if found else None

    def keep(self, key: Hashable, rows: PackedTable) -> PackedTable:
        with self._lock:
            self._kept.pop(key, None)
            now = time.monotonic()
            total = rows.size + sum(kept.size for kept, _ in self._kept.values())
            for other, (kept, used_at) in list(self._kept.items()):
                too_much = total > _MOST_BYTES or len(self._kept) >= _MOST_VIEWS
                if too_much or now - used_at > _IDLE_SECONDS:
                    total -= kept.size
                    del self._kept[other]
            self._kept[key] = rows, now
        return rows
