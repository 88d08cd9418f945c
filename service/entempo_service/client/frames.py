"""A DataFrame as a file to upload."""

from typing import Any

import pyarrow as pa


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
