"""A result's clock on the axes of its figures: dates in the data's zone, or plain numbers."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from statistics import median
from typing import Any

from entempo_engine.analyses.time_words import TimeWords
from entempo_engine.events.clock import UNITS_PER_SECOND
from entempo_engine.events.zones import EPOCH, zone_named
from entempo_engine.reporting.charts import Json
from entempo_engine.reporting.figures import Source

_HOUR, _DAY = 3600, 86_400
_LENGTHS = {
    "1 µs": 1e-6,
    "1 ms": 1e-3,
    "0.1 s": 0.1,
    "1 s": 1,
    "10 s": 10,
    "1 min": 60,
    "10 min": 600,
    "1 h": _HOUR,
    "1 day": _DAY,
    "1 week": 7 * _DAY,
    "1 year": 365.25 * _DAY,
}
_DATABLE = -62_135_596_800 + 2 * _DAY, 253_402_300_800 - 2 * _DAY  # the years 1 to 9999


class ChartClock:
    """An instant is a number in the data's unit, or a date from the summary."""

    def __init__(self, source: Source) -> None:
        clock = source.summary.get("clock", {})
        self._words = TimeWords(clock)
        self.per_second = UNITS_PER_SECOND.get(clock.get("unix_unit"))
        self.unit = clock["unix_unit"][:-1] if self.per_second else "time unit"
        self.zone_name = clock.get("time_zone", "UTC")
        self._zone = zone_named(clock["time_zone"]) if "time_zone" in clock else UTC

    def x(self, instant: Any) -> Any:
        """Its place on the time axis. Plotly knows no zones, so that is what the clocks showed."""
        if not self.per_second:
            return instant
        seconds = self._seconds(instant)
        shown = EPOCH + timedelta(seconds=seconds + self._rising_offset(seconds))
        return shown.replace(tzinfo=None).isoformat(timespec="milliseconds")

    def edges(self, bins: Sequence[Json]) -> list[Any]:
        """Of consecutive bins, which have a `start` and an `end`."""
        return [self.x(bins[0]["start"]), *(self.x(each["end"]) for each in bins)]

    def middle(self, row: Json) -> Any:
        return self.x((row["start"] + row["end"]) / 2)

    def usual_length(self, bins: Sequence[Json]) -> str:
        return self.length(median(each["end"] - each["start"] for each in bins))

    def label(self, instant: Any) -> str:
        if not self.per_second:
            return f"{instant:,.12g}"
        moment = (EPOCH + timedelta(seconds=self._seconds(instant))).astimezone(self._zone)
        return f"{moment.day} {moment:%b %Y, %H:%M}"

    def range(self, start: Any, end: Any) -> str:
        zone = f" {self.zone_name}" if self.per_second else ""
        return f"{self.label(start)} to {self.label(end)}{zone}"

    def length(self, length: float | None) -> str:
        return "unknown" if length is None else self._words.length(length)

    def axis(self, **more: Any) -> Json:
        if self.per_second:
            return {"type": "date", "title": f"Date ({self.zone_name})"} | more
        return {"title": "Time (the file's unit)", "hoverformat": ",.15~g"} | more

    def length_axis(self, title: str) -> Json:
        if not self.per_second:
            return {"type": "log", "title": f"{title} (the file's unit)", "exponentformat": "power"}
        ticks = [seconds * self.per_second for seconds in _LENGTHS.values()]
        return {"type": "log", "title": title, "tickvals": ticks, "ticktext": list(_LENGTHS)}

    def _seconds(self, instant: Any) -> float:
        assert self.per_second
        if isinstance(instant, str):
            return datetime.fromisoformat(instant).timestamp()
        return min(max(instant / self.per_second, _DATABLE[0]), _DATABLE[1])

    def _offset(self, seconds: float) -> float:
        offset = (EPOCH + timedelta(seconds=seconds)).astimezone(self._zone).utcoffset()
        return offset.total_seconds() if offset else 0

    def _rising_offset(self, seconds: float) -> float:
        """An axis cannot go back as clocks do in autumn, so there it slows down for two hours."""
        if self._zone is UTC:
            return 0
        before, after = self._offset(seconds - _HOUR), self._offset(seconds + _HOUR)
        if before <= after:
            return self._offset(seconds)
        change = (seconds - _HOUR) // 60 * 60
        while self._offset(change) == before:
            change += 60
        return before + (after - before) * (seconds + _HOUR - change) / (2 * _HOUR)
