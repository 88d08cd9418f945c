"""Idempotency keys: a request sent again finds what it made the first time."""

import hashlib
from dataclasses import dataclass
from typing import Any

import msgspec
import sqlalchemy as sa

from entempo_engine.errors import InputError


@dataclass(frozen=True)
class KeyedRequest:
    """The columns that tie a new row to its request. A key lasts as long as the row."""

    owner_id: str
    idempotency_key: str | None
    fingerprint: str

    @classmethod
    def of(cls, owner_id: str, key: str | None, *request: Any) -> "KeyedRequest":
        text = msgspec.json.encode(request, order="sorted")
        return cls(owner_id, key, hashlib.sha256(text).hexdigest())

    def earlier(self, connection: sa.Connection, table: sa.Table) -> str | None:
        """The id of the row that this request has already made."""
        row = made_with(connection, table, self.owner_id, self.idempotency_key)
        if row and row.fingerprint != self.fingerprint:
            message = "This Idempotency-Key came with a different request before. Use a new key."
            raise InputError("idempotency_key_reused", message)
        return row.id if row else None


def made_with(
    connection: sa.Connection, table: sa.Table, owner_id: str, key: str | None
) -> sa.Row[Any, Any] | None:
    if key is None:
        return None
    rows = sa.select(table.c.id, table.c.fingerprint)
    return connection.execute(rows.filter_by(owner_id=owner_id, idempotency_key=key)).first()
