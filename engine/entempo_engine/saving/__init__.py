"""Results as bytes: a zip of JSON and arrays. Nothing is pickled, so loading runs no code."""

import dataclasses
import io
import json
import zipfile
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

FORMAT = 1
_TYPES: dict[str, type] = {}
_NAMES: dict[type, str] = {}


def saveable(name: str) -> Callable[[type[T]], type[T]]:
    """Let a dataclass be saved. `name` and its field names are then part of the stored format."""

    def register(cls: type[T]) -> type[T]:
        _TYPES[name], _NAMES[cls] = cls, name
        return cls

    return register


def to_bytes(value: Any) -> bytes:
    """Save scalars, arrays, sequences, dicts and saveable dataclasses; shared parts only once."""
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
        if not isinstance(item, np.ndarray) and not dataclasses.is_dataclass(item):
            return item
        if id(item) not in positions:
            part = encode_part(item)
            positions[id(item)] = len(parts)
            parts.append(part)
        return {"part": positions[id(item)]}

    def encode_part(item: Any) -> dict[str, Any]:
        if not isinstance(item, np.ndarray):
            fields = {f.name: encode(getattr(item, f.name)) for f in dataclasses.fields(item)}
            return {"type": _NAMES[type(item)], "fields": fields}
        if item.dtype == object:
            return {"labels": item.tolist()}
        name = f"{len(parts)}.npy"
        with archive.open(name, "w", force_zip64=True) as member:
            np.save(member, item, allow_pickle=False)
        return {"array": name}

    with zipfile.ZipFile(buffer, "w") as archive:
        contents = {"format": FORMAT, "value": encode(value), "parts": parts}
        archive.writestr(zipfile.ZipInfo("contents.json"), json.dumps(contents))
    return buffer.getvalue()


def from_bytes(data: bytes) -> Any:
    """Load what `to_bytes` saved. Sequences come back as tuples."""
    parts: list[Any] = []

    def decode(item: Any) -> Any:
        if isinstance(item, list):
            return tuple(decode(member) for member in item)
        if not isinstance(item, dict):
            return item
        if "part" in item:
            return parts[item["part"]]
        return {key: decode(member) for key, member in item["dict"].items()}

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        contents = json.loads(archive.read("contents.json"))
        if contents["format"] > FORMAT:
            raise ValueError("This was saved by a newer Entempo. Upgrade to open it.")
        for part in contents["parts"]:
            if "labels" in part:
                parts.append(np.array(part["labels"], dtype=object))
            elif "array" in part:
                with archive.open(part["array"]) as member:
                    parts.append(np.lib.format.read_array(member, allow_pickle=False))
            else:
                fields = {name: decode(field) for name, field in part["fields"].items()}
                parts.append(_TYPES[part["type"]](**fields))
    return decode(contents["value"])
