"""The container: a zip of `contents.json`, arrays and tables. Reading it runs no stored code."""

import io
import json
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa


@dataclass(eq=False)
class Record:
    """A stored object, before it becomes one of today's classes. Upgrades change it in place."""

    type: str
    fields: dict[str, Any]


def pack(value: Any, version: int) -> bytes:
    """Scalars, sequences, dicts, arrays, tables and records. A shared part is written once."""
    parts: list[Any] = []
    positions: dict[int, int] = {}
    buffer = io.BytesIO()

    def encode(item: Any) -> Any:
        if isinstance(item, np.generic):
            return item.item()
        if isinstance(item, tuple | list):
            return [encode(member) for member in item]
        if isinstance(item, dict):
            return {"dict": {key: encode(member) for key, member in item.items()}}
        if not isinstance(item, np.ndarray | pa.Table | Record):
            return item
        if id(item) not in positions:
            part = encode_part(item)
            positions[id(item)] = len(parts)
            parts.append(part)
        return {"part": positions[id(item)]}

    def encode_part(item: Any) -> dict[str, Any]:
        if isinstance(item, Record):
            return {"type": item.type, "fields": {k: encode(v) for k, v in item.fields.items()}}
        if isinstance(item, pa.Table):
            name = f"{len(parts)}.arrow"
            with (
                archive.open(name, "w", force_zip64=True) as member,
                pa.ipc.new_stream(member, item.schema) as writer,
            ):
                writer.write_table(item)
            return {"table": name}
        if item.dtype == object:
            return {"labels": item.tolist()}
        name = f"{len(parts)}.npy"
        with archive.open(name, "w", force_zip64=True) as member:
            np.save(member, item, allow_pickle=False)
        return {"array": name}

    with zipfile.ZipFile(buffer, "w") as archive:
        contents = {"format": version, "value": encode(value), "parts": parts}
        archive.writestr(zipfile.ZipInfo("contents.json"), json.dumps(contents))
    return buffer.getvalue()


def unpack(data: bytes, newest: int) -> tuple[int, Any, list[Record]]:
    """The format, the value, and every record in it, each after those that it refers to.

    Sequences come back as tuples. Of a format above `newest`, only the number is read.
    """
    parts: list[Any] = []

    def decode(item: Any) -> Any:
        if isinstance(item, list):
            return tuple(decode(member) for member in item)
        if not isinstance(item, dict):
            return item
        if "part" in item:
            return parts[item["part"]]
        return {key: decode(member) for key, member in item["dict"].items()}

    def decode_part(part: dict[str, Any]) -> Any:
        if "type" in part:
            return Record(part["type"], {k: decode(v) for k, v in part["fields"].items()})
        if "labels" in part:
            return np.array(part["labels"], dtype=object)
        if "table" in part:
            return pa.ipc.open_stream(archive.read(part["table"])).read_all()
        with archive.open(part["array"]) as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        contents = json.loads(archive.read("contents.json"))
        if contents["format"] > newest:
            return contents["format"], None, []
        for part in contents["parts"]:
            parts.append(decode_part(part))
    records = [part for part in parts if isinstance(part, Record)]
    return contents["format"], decode(contents["value"]), records
