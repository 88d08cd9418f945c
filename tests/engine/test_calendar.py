"""The calendar, the activity clock and the ticks, against zoneinfo one instant at a time."""

from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import entempo_engine as en
from entempo_engine.events.activity import ActivityClock
from entempo_engine.events.clock import Clock
from entempo_engine.events.periods import Periods
from entempo_engine.events.profile import HourlyEvents
from entempo_engine.surrogates.shuffles.methods import Shuffle

DAY = 86_400
ZONES = ["Europe/Paris", "America/Havana", "Australia/Lord_Howe", "Asia/Kathmandu"]


def clock_at(date, zone):
    start = int(datetime.fromisoformat(date).replace(tzinfo=ZoneInfo(zone)).timestamp())
    return Clock(str(start), "seconds", True, zone=zone)


def local(clock, times):
    return [datetime.fromtimestamp(int(clock.origin) + t, clock.tzinfo) for t in times]


@pytest.mark.parametrize("year", [1905, 2023, 2045, 2500])
@pytest.mark.parametrize("zone", ZONES)
def test_hours_and_weekdays_are_local(zone, year):
    clock = clock_at(f"{year}-02-11T13:20", zone)
    times = np.random.default_rng(0).integers(-30 * DAY, 400 * DAY, 3000).astype(float)
    hours = clock.calendar.count(times, 3600) % 168
    assert hours.tolist() == [24 * moment.weekday() + moment.hour for moment in local(clock, times)]
    first_pass = np.array([not moment.fold for moment in local(clock, times)])
    assert (clock.calendar.elapsed(clock.calendar.wall(times)) == times)[first_pass].all()


@pytest.mark.parametrize("days", [1, 2, 7, 14, 30])
def test_bins_of_days_begin_at_midnight(days):
    clock = clock_at("2023-09-01T13:20", "Europe/Paris")
    edges = clock.calendar.edges(days * DAY, np.zeros(1), np.array([300.0 * DAY]))
    moments = local(clock, edges)
    assert edges[0] <= 0 < edges[1] and edges[-2] <= 300 * DAY < edges[-1]
    assert {(moment.hour, moment.minute) for moment in moments} == {(0, 0)}
    if days == 30:
        assert {moment.day for moment in moments} == {1}
    else:
        assert set(np.diff([moment.date() for moment in moments])) == {timedelta(days)}
        assert days % 7 or moments[0].weekday() == 0


def test_a_pause_is_one_bin():
    calendar = clock_at("2023-09-01T00:00", "Europe/Paris").calendar
    hours = np.array([[0.5, 1.5], [1.7, 2.5], [3.5, 3.5], [9.5, 10.2]])
    assert (calendar.edges(3600, *(3600 * hours.T)) / 3600).tolist() == [0, 1, 2, 3, 4, 9, 10, 11]


@pytest.mark.parametrize("zone", ZONES)
def test_the_activity_clock_integrates_the_local_profile(zone):
    clock = clock_at("2023-03-01T13:20", zone)
    periods = Periods.of(np.array([0, 40.3]) * DAY, np.array([39.1, 300]) * DAY)
    factors = np.random.default_rng(0).uniform(0.1, 3, 168)
    activity, minutes = (
        ActivityClock(periods, clock.calendar, factors),
        np.arange(0, 260 * DAY, 300.0),
    )
    slots = [24 * moment.weekday() + moment.hour for moment in local(clock, minutes)]
    watched = periods.hold(minutes + 150)
    tau = activity.tau(minutes + 300)
    assert tau == pytest.approx(np.cumsum(300 * factors[slots] * watched), abs=900)
    assert np.diff(tau)[:5000] == pytest.approx(300 * factors[slots][1:5001])
    assert activity.time(tau)[watched][:-1:7] == pytest.approx(
        minutes[watched][:-1:7] + 300, abs=300
    )
    seen = minutes[watched] + 150
    profile = HourlyEvents(seen, clock.calendar).profile(slice(0, len(seen)), periods, 0, 260 * DAY)
    assert profile.watched == pytest.approx(profile.counts / 12, abs=0.1)


@pytest.mark.parametrize("method", ["burst_shuffle", "timeline_shift"])
def test_dates_without_a_time_stay_at_midnight(method):
    rng = np.random.default_rng(0)
    dates = pd.Timestamp("2023-09-01") + pd.to_timedelta(rng.integers(120, size=900), "D")
    ends = rng.integers(30, size=900), rng.integers(30, 60, 900)
    events = en.Events.from_arrays(*ends, dates.tz_localize("Europe/Paris"))
    events = replace(events, clock=replace(events.clock, zone="Europe/Paris"))
    copy = Shuffle.of(events, events.span, method).surrogate().draw(0)
    assert {moment.hour for moment in local(events.clock, copy.time)} == {0}
    assert np.mean(copy.source == events.source) < 0.3
    periods = en.find_unusual(events).to_pandas("periods")
    assert not periods.unusual.any() and periods.expected.min() > 3
