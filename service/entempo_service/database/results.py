"""The parts of a finished job's blob, whose id is in `jobs.result_id`."""

from collections.abc import Iterator
from typing import Any

import msgspec
import pyarrow as pa

from entempo_engine.reporting.figures import Source
from entempo_service.database import Database, storage

OVERVIEW = "overview"
SAVED = "saved"


def table_part(name: str) -> str:
    return f"tables/{name}"


def file_part(name: str) -> str:
    return f"files/{name}"


def describe(rows: pa.Table) -> dict[str, Any]:
    """A table's entry in the overview."""
    types = {field.name: _type_name(field.type) for field in rows.schema}
    return {"rows": len(rows), "columns": rows.column_names, "types": types}


def _type_name(kind: pa.DataType) -> str:
    if pa.types.is_floating(kind) or pa.types.is_null(kind):
        return "number"
    if pa.types.is_integer(kind):
        return "integer"
    if pa.types.is_boolean(kind):
        return "boolean"
    return "date" if pa.types.is_timestamp(kind) else "text"


def overview(database: Database, result_id: str) -> dict[str, Any]:
    """{summary, notices, provenance, tables: {NAME: its entry}, files: {NAME: {bytes}}}"""
    return msgspec.json.decode(storage.read(database, result_id, OVERVIEW))


def table(database: Database, result_id: str, name: str) -> storage.StoredTable:
    return storage.StoredTable(database, result_id, table_part(name))


def source(database: Database, result_id: str, overview: dict[str, Any]) -> Source:
    """What its findings and figures are made from."""
    return Source(
        overview["summary"],
        overview["provenance"]["params"],
        overview["tables"],
        lambda name: table(database, result_id, name).pieces(),
        overview["provenance"]["versions"]["entempo"],
    )


def file(database: Database, result_id: str, name: str) -> Iterator[bytes]:
    return storage.read_pieces(database, result_id, file_part(name))
