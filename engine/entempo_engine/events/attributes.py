"""A value for each node, as users give it: a dict or a pandas Series of anything."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events import clean_label


def cleaned_values(labels: Mapping[Any, Any]) -> dict[str, str]:
    """Labels as text. None, NaN and blank text are no label."""
    given: dict[str, str] = {}
    for key, value in labels.items():
        node, name = clean_label(key), clean_label(value)
        if value is None or (isinstance(value, float) and np.isnan(value)) or not name:
            continue
        if given.setdefault(node, name) != name:
            raise InputError(
                "conflicting_block_labels",
                f"Node {node!r} is labelled both {given[node]!r} and {name!r}. Keep one label.",
            )
    return given
