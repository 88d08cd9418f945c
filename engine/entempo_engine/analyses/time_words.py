"""A result's lengths and instants as they stand in a sentence, in the dataset's unit and zone."""

from dataclasses import dataclass
from datetime import UTC, datetime, time
from typing import Any

from entempo_engine.events.clock import SECONDS_PER_UNIT
from entempo_engine.events.zones import zone_named
from entempo_engine.reporting.figures import Source
from entempo_engine.reporting.text import dated
from entempo_engine.reporting.wording import count, duration


@dataclass(frozen=True)
class TimeWords:
    """`clock` is as in a summary."""

    clock: dict[str, Any]

    @classmethod
    def of(cls, result: Source) -> "TimeWords":
        return cls(result.summary.get("clock", {}))

    def length(self, length: float) -> str:
        """Such as "2.5 hours"."""
        seconds = SECONDS_PER_UNIT.get(self.clock.get("unit", ""))
        return duration(float(length * seconds)) if seconds else count(length, "time unit")

    def instant(self, instant: Any) -> str:
        """Such as "on 3 May 2024, 09:00 (UTC)", or "at time 12"."""
        if moment := self.moment(instant):
            return f"on {_day(moment)}, {_hour(moment)} {self._zone}"
        return f"at time {_plain(instant)}"

    def stretch(self, start: Any, end: Any) -> str:
        """Such as "from 3 May 2024, 09:00 to 11:30 (UTC)", or "on Friday 3 May 2024 (UTC)"."""
        first, last = self.moment(start), self.moment(end)
        if first is None or last is None:
            return f"from time {_plain(start)} to {_plain(end)}"
        days = (last.date() - first.date()).days
        if days == 1 and first.time() == last.time() == time.min:
            return f"on {first:%A} {_day(first)} {self._zone}"
        until = f"{_day(last)}, {_hour(last)}" if days else _hour(last)
        return f"from {_day(first)}, {_hour(first)} to {until} {self._zone}"

    def moment(self, instant: Any) -> datetime | None:
        """To the second. None where times are plain numbers."""
        if isinstance(instant, str):
            instant = datetime.fromisoformat(instant)
        instant, zone = dated(instant, self.clock.get("unix_unit")), self.clock.get("time_zone")
        if not isinstance(instant, datetime):
            return None
        return instant.astimezone(zone_named(zone) if zone else UTC).replace(microsecond=0)

    @property
    def _zone(self) -> str:
        return f"({self.clock.get('time_zone', 'UTC')})"


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%B} {moment.year}"


def _hour(moment: datetime) -> str:
    return f"{moment:%H:%M:%S}".removesuffix(":00")


def _plain(instant: float) -> str:
    return f"{instant:,}" if isinstance(instant, int) else f"{instant:,.12g}"
