"""The table that answers a result's question, and its main columns."""

from collections.abc import Iterable
from typing import NamedTuple

SHOWN_ROWS = 12


class Headline(NamedTuple):
    """Columns are separated by commas, and a sort is as in the API. Empty means as stored."""

    table: str = ""
    columns: str = ""
    sort: str = ""

    def within(self, tables: Iterable[str]) -> "Headline":
        """Itself, or else the first table."""
        names = list(tables)
        return self if self.table in names else Headline(names[0])

    def among(self, columns: list[str]) -> list[str]:
        """A result may lack some of the columns, for its settings or its age."""
        return [name for name in self.columns.split(",") if name in columns] or columns
