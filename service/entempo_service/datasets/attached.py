"""The attributes of a dataset's nodes and of its pairs, which share one table and all its rules.

A pair attribute is a row whose part begins with PAIR_PART. It is named as its effect is, pair:NAME,
and `nodes` counts its pairs. Its values are stored as [source, target, value] lists.
"""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from entempo_engine.errors import InputError
from entempo_engine.events.spelling import as_node
from entempo_service.database import Database, storage
from entempo_service.database.schema import attributes
from entempo_service.errors import not_found

PAIR_NAME, PAIR_PART = "pair:", "pairs-"
FOUND_PART = "found-"  # begins the part of an attribute that the file of events gave


class Names(NamedTuple):
    of_nodes: tuple[str, ...] = ()
    of_pairs: tuple[str, ...] = ()


def is_of_pairs(row: sa.Row[Any]) -> bool:
    return bool(row.part.startswith(PAIR_PART))


def names(connection: sa.Connection, dataset_id: str | None) -> Names:
    rows = connection.execute(attributes.select().filter_by(dataset_id=dataset_id)).all()
    of_pairs = (row.name.removeprefix(PAIR_NAME) for row in rows if is_of_pairs(row))
    of_nodes = (row.name for row in rows if not is_of_pairs(row))
    return Names(tuple(sorted(of_nodes)), tuple(sorted(of_pairs)))


def shown(row: sa.Row[Any]) -> tuple[str, dict[str, Any]]:
    """The dataset's field that lists the attribute, and its entry there."""
    entry = {"name": row.name, "nodes": row.nodes, "distinct_values": row.distinct_values}
    if not is_of_pairs(row):
        return "attributes", entry
    return "pair_attributes", entry | {"name": row.name.removeprefix(PAIR_NAME), "pairs": row.nodes}


def find(connection: sa.Connection, dataset_id: str | None, name: str) -> sa.Row[Any]:
    query = attributes.select().filter_by(dataset_id=dataset_id, name=name)
    if (found := connection.execute(query).first()) is None:
        message = f"The attribute {name!r} was removed. Attach it, and submit again."
        raise InputError("unknown_attribute", message)
    return found


def load(database: Database, dataset_id: str, name: str) -> dict[Any, str]:
    with database.read() as connection:
        found = find(connection, dataset_id, name)
    return decode(storage.read(database, found.values_id, found.part))


def digests(connection: sa.Connection, dataset_id: str | None) -> dict[str, str]:
    """The SHA-256 of each attribute's values, as a result's provenance has it."""
    query = sa.select(attributes.c.name, attributes.c.sha256).filter_by(dataset_id=dataset_id)
    return dict(connection.execute(query).all())


def digest(encoded: bytes) -> str:
    return hashlib.sha256(encoded).hexdigest()


def merged(
    old: Mapping[Any, str], new: Mapping[Any, str], nodes: set[str], directed: bool
) -> dict[Any, str]:
    """The old values, but where the new ones name the same node or pair, however it is spelled."""

    def meant(key: Any) -> Any:
        if isinstance(key, str):
            return as_node(key, nodes)
        pair = tuple(as_node(end, nodes) for end in key)
        return pair if directed else frozenset(pair)

    renewed = set(map(meant, new))
    return {k: v for k, v in old.items() if k in new or meant(k) not in renewed} | dict(new)


def encode(values: Mapping[Any, str], of_pairs: bool) -> bytes:
    return msgspec.json.encode([[*pair, v] for pair, v in values.items()] if of_pairs else values)


def decode(data: bytes) -> dict[Any, str]:
    """The values by node, or by (source, target)."""
    values = msgspec.json.decode(data)
    return values if isinstance(values, dict) else {(i, j): value for i, j, value in values}


def detach(connection: sa.Connection, dataset_id: str, name: str) -> None:
    deletion = attributes.delete().filter_by(dataset_id=dataset_id, name=name)
    if not connection.execute(deletion).rowcount:
        raise not_found("attribute")
