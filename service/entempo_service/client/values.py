"""What a notebook holds, in the forms that the API takes."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa

_LISTS = ("nodes", "periods", "effects", "time_layers", "mark_layers", "excitations")


def plain(value: Any, name: str = "") -> Any:
    """As JSON's types. A Series is a list where the setting of this `name` is, and else a dict."""
    if value is None or (isinstance(value, str | int) and not isinstance(value, np.generic)):
        return [value] if name in _LISTS and value is not None else value
    if isinstance(value, np.timedelta64):
        value = value.astype("timedelta64[us]").item()  # of nanoseconds, item() gives an integer
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, np.datetime64):
        return str(value)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if isinstance(value, np.generic):
        return plain(value.item(), name)
    if name in _LISTS and isinstance(value, Iterable):
        rows = np.asarray(value, object) if hasattr(value, "columns") else value
        return [_label(row) if name == "nodes" else plain(row) for row in rows]
    if name == "blocks" and hasattr(value, "items"):
        known = value.dropna() if hasattr(value, "dropna") else value
        return {str(_label(node)): _label(block) for node, block in known.items()}
    if isinstance(value, Mapping) or hasattr(value, "to_dict"):
        return {plain(key): plain(item, key) for key, item in value.items()}
    if isinstance(value, Iterable):
        return [plain(item) for item in value]
    return value


def _label(value: Any) -> Any:
    """One missing value turns a column of integers into floats."""
    value = plain(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def as_parquet(data: Any) -> bytes:
    """A DataFrame or a Series. Parquet keeps ids, dates and nanoseconds exactly as they are."""
    import pandas as pd

    if not isinstance(data, pd.DataFrame | pd.Series):
        raise TypeError(f"Give a path, bytes or a DataFrame, not this {type(data).__name__}.")
    frame = pd.DataFrame(data)
    named = any(frame.index.names) and not set(frame.index.names) <= set(frame.columns)
    frame = frame.reset_index(allow_duplicates=True) if named else frame
    for number, (_, column) in enumerate(frame.items()):
        if column.dtype == object and not _has_one_type(column):
            lists = any(isinstance(cell, list | tuple) for cell in column)
            frame.isetitem(number, column.map(_texts if lists else str, na_action="ignore"))
    return frame.to_parquet()


def _texts(cell: Any) -> list[str]:
    return [str(item) for item in (cell if isinstance(cell, list | tuple) else [cell])]


def _has_one_type(column: Any) -> bool:
    try:
        pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return False
    return True
