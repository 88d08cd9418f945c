"""Events and fits as files or bytes, in a format that every later release opens."""

import os
import zipfile
from pathlib import Path
from typing import Any

from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.models import Fit
from entempo_engine.saving.archive import pack, unpack
from entempo_engine.saving.records import FORMAT, from_records, to_records
from entempo_engine.saving.refitting import refitted
from entempo_engine.saving.upgrades import UPGRADES


def save(value: Fit | Events, path: str | os.PathLike[str]) -> None:
    """Write a fit with its tables, or events, to a file. Nothing is pickled.

    >>> import entempo_engine as en
    >>> en.save(en.example_events(days=2), "events.entempo")
    """
    if not isinstance(value, Fit | Events):
        message = (
            f"`save` takes a fit or events, and then a path. This is a {type(value).__name__}."
        )
        raise InputError("not_saveable", f"{message} Keep a result's tables with to_pandas.")
    Path(path).write_bytes(to_bytes(value))


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote, in this release or an earlier one.

    >>> import entempo_engine as en
    >>> en.save(en.compare_models(en.example_events(days=2), excitations=["none"]), "fit.entempo")
    >>> print(en.load("fit.entempo").featured)
    hawkes x block x none
    """
    return from_bytes(Path(path).read_bytes())


def to_bytes(value: Any) -> bytes:
    """Also takes scalars, arrays, sequences and dicts."""
    return pack(to_records(value, {}), FORMAT)


def from_bytes(data: bytes) -> Any:
    try:
        version, value, records = unpack(data, FORMAT)
    except (zipfile.BadZipFile, KeyError) as error:
        message = "This is not a file that Entempo saved, or it is damaged."
        raise InputError("bad_saved_file", message) from error
    if version > FORMAT:
        raise InputError("newer_format", "This was saved by a newer Entempo. Upgrade to open it.")
    for older in range(version, FORMAT):
        UPGRADES[older](records)
    loaded = from_records(value, {})
    return refitted(loaded) if isinstance(loaded, Fit) else loaded
