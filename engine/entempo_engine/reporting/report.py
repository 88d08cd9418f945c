"""What every analysis returns: a summary, flat tables and coded notices."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.saving import saveable


@saveable("notice")
@dataclass(frozen=True)
class Notice:
    """A caveat, and the table whose numbers it qualifies (None for the whole result)."""

    code: str
    message: str
    table: str | None = None


@saveable("estimate")
@dataclass(frozen=True)
class Estimate:
    name: str
    value: float
    std_error: float | None = None


@saveable("convergence")
@dataclass(frozen=True)
class Convergence:
    """How an iterative fit went. `trace` holds the value of `measure` after each iteration."""

    settings: dict[str, Any] = field(default_factory=dict)
    iterations: int = 0
    converged: bool = True
    measure: str = ""
    trace: tuple[float, ...] = ()


@dataclass(frozen=True)
class Report:
    summary: dict[str, Any]
    tables: dict[str, pa.Table]
    notices: tuple[Notice, ...] = ()
    files: dict[str, bytes] = field(default_factory=dict)


def table(**columns: Any) -> pa.Table:
    """A table from arrays or lists. NaN and infinities become nulls."""
    return pa.table({name: _column(values) for name, values in columns.items()})


def table_of_rows(names: Iterable[str], rows: Iterable[Mapping[str, Any]]) -> pa.Table:
    """A table with exactly these columns, also when there is no row. Absent cells are null."""
    rows = list(rows)
    return table(**{name: [row.get(name) for row in rows] for name in names})


def _column(values: Any) -> pa.Array:
    if isinstance(values, np.ndarray) and values.dtype == object and not len(values):
        return pa.array([], pa.string())
    column = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values)
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_finite(column), column, None)
    return column
