"""Sorted and filtered tables, kept compressed in memory so that later pages repeat no work."""

import threading
import time
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

_MOST_BYTES = 2**29
_IDLE_SECONDS = 600
_PACKING = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1), use_threads=False)


@dataclass
class PackedTable:
    """`chunks` hold the first row of each piece, the row after its last, and its bytes."""

    chunks: list[tuple[int, int, bytes]] = field(default_factory=list)
    n_rows: int = 0
    size: int = 0

    @classmethod
    def of(cls, pieces: Iterable[pa.Table]) -> "PackedTable":
        packed = cls()
        for piece in pieces:
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, piece.schema, options=_PACKING) as stream:
                stream.write_table(piece)
            data = sink.getvalue().to_pybytes()
            packed.chunks.append((packed.n_rows, packed.n_rows + len(piece), data))
            packed.n_rows += len(piece)
            packed.size += len(data)
        return packed

    def pieces(self, start: int, stop: int | None) -> Iterator[pa.Table]:
        """Rows start <= row < stop, in at least one piece."""
        stop = self.n_rows if stop is None else stop
        wanted = [chunk for chunk in self.chunks if chunk[0] < stop and chunk[1] > start]
        for first, _, data in wanted or self.chunks[-1:]:
            yield pa.ipc.open_stream(data).read_all()[max(start - first, 0) : stop - first]


class RecentViews:
    """The least recently used give way, but never the newest."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Any, int, float]] = {}  # with size and last use, in order
        self._lock = threading.Lock()

    def find(self, key: Hashable) -> Any:
        if found := self._kept.get(key):
            self.keep(key, *found[:2])
        return found and found[0]

    def keep(self, key: Hashable, rows: Any, size: int) -> None:
        with self._lock:
            self._kept.pop(key, None)
            now, total = time.monotonic(), size + sum(kept[1] for kept in self._kept.values())
            for other, (_, its_size, used_at) in list(self._kept.items()):
                if total > _MOST_BYTES or now - used_at > _IDLE_SECONDS:
                    total -= its_size
                    del self._kept[other]
            self._kept[key] = rows, size, now
