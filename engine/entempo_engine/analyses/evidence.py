"""What findings are made from: a result, in memory or as any release stored it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine import analyses
from entempo_engine.events.clock import UNITS_PER_SECOND
from entempo_engine.events.zones import zone_named
from entempo_engine.reporting.findings import Finding
from entempo_engine.reporting.report import Report
from entempo_engine.reporting.text import dated
from entempo_engine.reporting.wording import duration, number

Row = dict[str, Any]
_MOST_ROWS = 10_000


@dataclass(frozen=True)
class Evidence:
    """`columns` names each table's columns, and `pieces` gives its rows a bounded piece at a time.

    A table that the result lacks, for its settings or its age, has no rows.
    """

    summary: Mapping[str, Any]
    settings: Mapping[str, Any]
    notice_codes: frozenset[str]
    columns: Mapping[str, list[str]]
    pieces: Callable[[str], Iterable[pa.Table]]

    @classmethod
    def of(cls, report: Report) -> "Evidence":
        columns = {name: table.column_names for name, table in report.tables.items()}
        codes = frozenset(notice.code for notice in report.notices)
        return cls(report.summary, report.settings, codes, columns, lambda n: [report.tables[n]])

    def rows(
        self, name: str, where: pc.Expression | None = None, sort: str = "", limit: int = _MOST_ROWS
    ) -> list[Row]:
        """The first that meet the condition. `sort` is as in the API: "-events,node"."""
        order = [(k.lstrip("-"), "descending" if k[0] == "-" else "ascending") for k in _keys(sort)]
        kept: pa.Table | None = None
        for piece in self._matching(name, where):
            kept = piece if kept is None else pa.concat_tables([kept, piece])
            kept = kept.take(pc.sort_indices(kept, order)[:limit]) if order else kept[:limit]
            if not order and len(kept) == limit:
                break
        return [] if kept is None else kept.to_pylist()

    def count(self, name: str, where: pc.Expression | None = None) -> int:
        return sum(len(piece) for piece in self._matching(name, where))

    def has(self, name: str, column: str) -> bool:
        return column in self.columns.get(name, ())

    def length(self, length: float) -> str:
        """A length on the data's clock, such as "2.5 hours"."""
        if unit := self._clock.get("unix_unit"):
            return duration(length / UNITS_PER_SECOND[unit])
        return f"{number(length)} time unit{'s' * (length != 1)}"

    def instant(self, instant: Any) -> str:
        """A time from the summary or a table: a date in the dataset's zone, or the plain number."""
        moment = self.moment(instant)
        if moment is None:
            return f"time {instant:,.12g}" if isinstance(instant, float) else f"time {instant}"
        day = f"{moment.day} {moment:%B} {moment.year}"
        shown = "%H:%M:%S" if moment.second else "%H:%M"
        return f"{day}, {moment:{shown}}" if moment.time() != moment.min.time() else day

    def stretch(self, start: Any, end: Any) -> str:
        """Such as "from 3 May 2024, 09:00 to 11:30 (UTC)", or "on 3 May 2024 (UTC)"."""
        first, last = self.instant(start), self.instant(end)
        opens, closes = self.moment(start), self.moment(end)
        if opens is None or closes is None:
            return f"from {first} to {last.removeprefix('time ')}"
        zone = f"({self._clock.get('time_zone', 'UTC')})"
        if "," not in first + last and (closes.date() - opens.date()).days == 1:
            return f"on {opens:%A} {first} {zone}"
        if opens.date() == closes.date():
            last = last.rpartition(", ")[2]
        elif "," not in last:
            last += ", 00:00"  # or the whole of that day would seem included
        return f"from {first if ',' in first else f'{first}, 00:00'} to {last} {zone}"

    def moment(self, instant: Any) -> datetime | None:
        """In the dataset's zone. None where times are plain numbers."""
        if isinstance(instant, str):
            instant = datetime.fromisoformat(instant)
        instant, zone = dated(instant, self._clock.get("unix_unit")), self._clock.get("time_zone")
        if not isinstance(instant, datetime):
            return None
        return instant.astimezone(zone_named(zone) if zone else UTC).replace(microsecond=0)

    @property
    def _clock(self) -> Mapping[str, Any]:
        return self.summary.get("clock", {})

    def _matching(self, name: str, where: pc.Expression | None) -> Iterable[pa.Table]:
        for piece in self.pieces(name) if name in self.columns else ():
            if len(piece):
                yield piece if where is None else piece.filter(where)


def findings_of(report: Report) -> Iterable[Finding]:
    return analyses.load(report.kind).findings(Evidence.of(report))


def _keys(sort: str) -> list[str]:
    return sort.split(",") if sort else []
