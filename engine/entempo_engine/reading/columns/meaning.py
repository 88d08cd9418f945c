"""What a further column can say of its row, such as which way it went, or how long it lasted."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from entempo_engine.reading.columns.evidence import Columns, FileColumn, Pair
from entempo_engine.reading.formats.table import Table
from entempo_engine.reading.options import Decisions, choice
from entempo_engine.reading.rows import Rows
from entempo_engine.reading.times.formats import TimeReader
from entempo_engine.reading.times.instants import Times

UNREADABLE = -1

# True if a column has a meaning, False if not, and the reason for doubt if it may.
Verdict = bool | str


@dataclass
class Meaning:
    """`column` is the sample of the cells in question, beside that of the `ends` and the `time`."""

    option: ClassVar[str]
    reading: ClassVar[str] = ""  # what it does, for a question
    advice: ClassVar[str] = ""
    unreadable: ClassVar[float] = UNREADABLE
    fatal: ClassVar[bool] = True  # whether an unreadable cell spoils its row
    joins: ClassVar[bool] = False  # whether it may take several columns
    shares: ClassVar[bool] = False  # whether its column may have another role too

    column: FileColumn
    ends: Pair
    time: FileColumn
    table: Table
    reader: TimeReader
    options: Decisions

    @classmethod
    def candidates(
        cls, columns: Columns, unused: list[FileColumn], time: FileColumn
    ) -> list[FileColumn]:
        return unused

    def rank(self) -> int | None:
        """How well the column's name suits: the lower the better, and None for not at all."""
        return 0

    def suits(self) -> Verdict:
        return False

    def readings(self) -> list[dict[str, Any]]:
        """The ways to use the column, with any options that they need beside its name."""
        return [choice(self.reading)]

    def cells(self, rows: Rows) -> pa.StringArray:
        return rows.joined(self.column.indices)

    def read(self, rows: Rows, times: Times) -> np.ndarray:
        """A number for each row, or `unreadable`."""
        raise NotImplementedError
