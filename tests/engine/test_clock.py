from dataclasses import replace

import numpy as np
import pytest

from entempo_engine import Events, InputError, Subset, saving
from entempo_engine.events.clock import Clock
from entempo_engine.events.window import Split

SEPTEMBER = 1_093_996_800  # 2004-09-01T00:00:00Z


def hourly(hours=96, per_second=1, unit="seconds", **clock):
    events = Events.from_arrays(["a"] * hours, ["b"] * hours, np.arange(hours) * 3600 * per_second)
    return replace(events, clock=Clock(str(SEPTEMBER * per_second), unit, **clock))


@pytest.mark.parametrize("end", ["2004-09-03", "20040903", 20040903, 20040903.0])
@pytest.mark.parametrize(
    "events", [hourly(dates=True), hourly(), hourly(96, 10**9, "nanoseconds")], ids=range(3)
)
def test_an_end_without_a_clock_time_includes_its_day(events, end):
    assert len(Subset(end=end).apply(events)) == 72
    assert len(Subset(start=end).apply(events)) == 48
    assert len(Subset(periods=[[end, end]]).apply(events)) == 24
    assert Split(time=end).apply(events).n_train == 72
    assert len(Subset(end="2004-09-03T00:00").apply(events)) == 49


def test_years_and_months_count_whole():
    events = hourly(24 * 200)
    assert len(Subset(end="2004-09").apply(events)) == 24 * 30
    assert len(Subset(end=2004).apply(events)) == 24 * 122
    assert len(Subset(start="2005").apply(events)) == 24 * 78
    assert len(Subset(end="20040901020000").apply(events)) == 3
    assert len(Subset(end="9999-12-31").apply(events)) == len(events)
    assert Split(time=2005).apply(events).n_test == 0
    with pytest.raises(InputError, match="after the last event, at 2005-03-19T23:00:00Z"):
        Split(time=2006).apply(events)


def test_numbers_near_the_data_stay_numbers():
    assert Clock("0", "seconds").offset(2005) == Clock().offset("2005") == 2005
    assert hourly().clock.end_offset(SEPTEMBER + 5, 0.0) == 5


def test_dates_are_in_the_zone_of_the_data():
    events = saving.from_bytes(saving.to_bytes(hourly(zone="America/New_York")))
    assert len(Subset(end="2004-09-01").apply(events)) == 28
    assert len(Subset(start="2004-09-04T12:00").apply(events)) == 8
    assert len(Subset(start="2004-09-04T12:00Z").apply(events)) == 12
    assert Split(time="2004-09-01 06:00").apply(events).n_train == 11
    assert events.clock.text(0.0) == "2004-08-31T20:00:00-04:00"
    long_day = Subset(start="2004-10-31", end="2004-10-31").apply(
        hourly(2000, zone="America/New_York")
    )
    assert len(long_day) == 25


def test_whole_days_in_a_row_are_one_period():
    days = [[f"2004-09-0{day}"] * 2 for day in (1, 2, 4)]
    events = Subset(periods=days).apply(hourly())
    assert (len(events), len(events.periods)) == (72, 2)
    assert events.periods.exposure(0, events.span) == pytest.approx(71 * 3600)
