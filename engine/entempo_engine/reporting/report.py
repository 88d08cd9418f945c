"""What every analysis returns: a summary, flat tables and coded notices."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from html import escape
from os import PathLike
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.errors import InputError
from entempo_engine.reporting.charts import as_plotly
from entempo_engine.reporting.figures import Figures, Source
from entempo_engine.reporting.findings import Finding
from entempo_engine.reporting.headlines import SHOWN_ROWS, Headline
from entempo_engine.reporting.text import facts, html_table, in_paragraphs, printable, text_table

if TYPE_CHECKING:
    import pandas
    import plotly.graph_objects


@dataclass(frozen=True)
class Notice:
    """A caveat, and the table whose numbers it qualifies (None for the whole result).

    A `minor` one explains how its table was made, and asks for no action.
    """

    code: str
    message: str
    table: str | None = None
    minor: bool = False

    def __str__(self) -> str:
        return f"Notice ({self.code}): {self.message}"


def by_importance(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """One for each code: first those on the whole result, and last the minor ones."""
    by_code: dict[str, Notice] = {}
    for notice in notices:
        first = by_code.setdefault(notice.code, notice)
        if notice.message not in first.message:
            by_code[notice.code] = replace(first, message=f"{first.message} {notice.message}")
    return tuple(sorted(by_code.values(), key=lambda n: (n.minor, n.table is not None)))


def notice_lines(notices: Iterable[Notice], shown_table: str) -> list[str]:
    """For under a printed table. Minor notices on other tables are only named."""
    lines, named = [], []
    for notice in notices:
        if notice.minor and notice.table not in (None, shown_table):
            named.append(notice.code)
        else:
            lines.append(str(notice))
    return lines + [f"Minor notices on other tables: {', '.join(named)}"] * bool(named)


@dataclass(frozen=True)
class Estimate:
    name: str
    value: float
    std_error: float | None = None


@dataclass(frozen=True)
class Convergence:
    """How an iterative fit went. `trace` holds the value of `measure` after each iteration."""

    settings: dict[str, Any] = field(default_factory=dict)
    iterations: int = 0
    converged: bool = True
    measure: str = ""
    trace: tuple[float, ...] = ()


@dataclass(frozen=True, repr=False)
class Report:
    """A `summary`, Arrow `tables` and `notices`. It prints as its `headline` table.

    `settings` are those of the analysis named `kind`, with every choice made: they give it again.
    `provenance` has the hash of the events, and the versions that made it.

    >>> Report({"events": 2}, {"pairs": table(source=["ann", "bo"], share=[0.75, 0.25])})
    events 2
    <BLANKLINE>
    pairs: 2 of 2 rows
    source  share
    ──────  ─────
    ann      0.75
    bo       0.25
    <BLANKLINE>
    Tables: pairs
    """

    summary: dict[str, Any]
    tables: dict[str, pa.Table]
    notices: tuple[Notice, ...] = ()
    files: dict[str, bytes] = field(default_factory=dict)
    kind: str = ""
    headline: Headline = field(default_factory=Headline)
    settings: dict[str, Any] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "notices", by_importance(self.notices))

    @property
    def findings(self) -> list[Finding]:
        """The answer in a few plain sentences, each with a `code` and a `text`."""
        return list(self._analysis.findings(self._source)) if self.kind else []

    def to_html(self, path: str | PathLike[str]) -> None:
        """Write its findings, figures, main tables and methods to one self-contained file."""
        resolve_name("entempo_engine.document:write_report")(self, path)

    def to_pandas(self, name: str | None = None) -> "pandas.DataFrame":
        """The named table, or the one that is printed."""
        if name is not None and name not in self.tables:
            message = f"There is no table {name!r}. Choose among: {', '.join(self.tables)}."
            raise InputError("unknown_table", message)
        return self.tables[name or self._headline.table].to_pandas()

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes. The main one is first."""
        return self._figures.names(self._source)

    def plot(self, name: str | None = None, **choices: Any) -> "plotly.graph_objects.Figure":
        """The named figure, or the main one. Its `layout.meta["choices"]` lists what it takes."""
        return as_plotly(self._figures.figure(self._source, name, choices))

    @property
    def _figures(self) -> Figures:
        return self._analysis.figures if self.kind else Figures()

    @property
    def _analysis(self) -> Any:
        # Found by its kind, so that a result that was saved or pickled has it too.
        return resolve_name("entempo_engine.analyses:load")(self.kind)

    @property
    def _source(self) -> Source:
        return Source.of(self.summary, self.settings, self.tables)

    def __repr__(self) -> str:
        caption, rows, columns = self._shown()
        shown = [
            in_paragraphs(self._lead()),
            "",
            caption,
            text_table(rows, columns),
            "",
            *self._footer(),
        ]
        return printable("\n".join(shown))

    def _repr_html_(self) -> str:
        caption, rows, columns = self._shown()
        above, below = (
            "".join(f"<p>{escape(line)}</p>" for line in lines)
            for lines in ([*self._lead(), caption], self._footer())
        )
        return above + html_table(rows, columns) + below

    @property
    def _headline(self) -> Headline:
        return self.headline.within(self.tables)

    def _lead(self) -> list[str]:
        return [finding.text for finding in self.findings] or [facts(self.summary)]

    def _shown(self) -> tuple[str, list[dict[str, Any]], list[str]]:
        headline = self._headline
        rows = whole = self.tables[headline.table]
        if headline.sort:
            keys = headline.sort.split(",")
            order = [(k.lstrip("-"), "descending" if k[0] == "-" else "ascending") for k in keys]
            rows = whole.take(pc.sort_indices(whole, order)[:SHOWN_ROWS])
        shown = rows[:SHOWN_ROWS].to_pylist()
        caption = f"{headline.table}: {len(shown)} of {len(whole):,} rows"
        return caption, shown, headline.among(whole.column_names)

    def _footer(self) -> list[str]:
        lines = notice_lines(self.notices, self._headline.table)
        return [*lines, f"Tables: {', '.join(self.tables)}"]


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
