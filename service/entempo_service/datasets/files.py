"""A file on its way into storage."""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from entempo_service.database import Database, storage
from entempo_service.settings import Settings

_ONE_QUOTA_CHECK_PER_BYTES = 2**24


@dataclass(frozen=True)
class Upload:
    """A file as it arrives. `size` is about what the sender announced."""

    pieces: Iterable[bytes]
    name: str
    size: int | None = None


def receive(
    database: Database,
    settings: Settings,
    user_id: str,
    blob: storage.BlobWriter | None,
    upload: Upload,
) -> tuple[str, int]:
    """Its SHA-256 and size. Without a blob it is only measured, so a retry needs no room.

    Checks the quota on the way, so that a file far beyond it cannot fill the disk first.
    """
    digest, size = hashlib.sha256(), 0

    def pieces() -> Iterator[bytes]:
        nonlocal size
        next_check = 1  # one chunk tells what the whole will take
        for piece in upload.pieces:
            if blob and blob.stored_bytes >= next_check:
                with database.read() as connection:
                    share = blob.raw_bytes / upload.size if upload.size else None
                    storage.check_quota(connection, settings, user_id, blob.stored_bytes, share)
                next_check = blob.stored_bytes + _ONE_QUOTA_CHECK_PER_BYTES
            digest.update(piece)
            size += len(piece)
            yield piece

    if blob:
        blob.add(storage.UPLOAD, pieces())
    else:
        deque(pieces(), maxlen=0)
    return digest.hexdigest(), size
