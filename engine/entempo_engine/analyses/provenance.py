"""What a result was made from, and by which versions."""

import json
import platform
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from typing import Any

import numpy as np

from entempo_engine.events import Events
from entempo_engine.models import Fit

_PACKAGES = "entempo numpy scipy numba pyarrow networkx python-louvain"


@cache
def versions() -> dict[str, str]:
    found = {name: version(name) for name in _PACKAGES.split()}
    return found | {"python": platform.python_version()}


def provenance(source: Events | Fit) -> dict[str, Any]:
    """The hash is of the events' nodes and times. Work on a fit has that of the fit's input."""
    digest = getattr(source, "provenance", {}).get("events_sha256")
    events = source if isinstance(source, Events) else source.window.events
    return {"events_sha256": digest or _digest(events), "versions": dict(versions())}


def _digest(events: Events) -> str:
    names = json.dumps([events.clock.origin, events.directed, events.labels.tolist()])
    digest = sha256(names.encode())
    for column in events.time, events.source, events.target:
        digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()
