import numpy as np
import pytest

from entempo_engine.events import Events
from entempo_engine.events.activity import ActivityClock
from entempo_engine.events.periods import Periods

DAY = 86_400


def at(time):
    return Events.from_arrays(np.zeros(len(time), int), np.ones(len(time), int), time)


def office_times(days, seed=0, count=6000):
    """In days: ten times as busy from 9 to 17, and a fifth as busy on two days in seven."""
    rng = np.random.default_rng(seed)
    time = rng.uniform(0, days, count * 4)
    chance = np.where(abs(time % 1 * 24 - 13) < 4, 1, 0.1) * np.where(time % 7 < 5, 1, 0.2)
    return time[rng.random(len(time)) < chance]


def fitted(events):
    return ActivityClock.fit(events, events.span)


@pytest.mark.parametrize("day", [DAY, 1440, 24])
def test_the_day_and_the_week_are_found_in_any_unit(day):
    time = np.floor(office_times(42) * day) if day > 24 else office_times(42) * day
    clock = fitted(at(time))
    assert (clock.day, clock.cycle) == (day, 7 * day)
    noon, night, weekend = clock.profile(np.array([8.5, 8.1, 12.5]) * day - time.min())
    assert noon / night == pytest.approx(10, rel=0.35)
    assert noon / weekend == pytest.approx(5, rel=0.2)


def test_a_rhythm_needs_two_cycles_before_the_end():
    events = at(office_times(42) * DAY)
    assert ActivityClock.fit(events, 1.9 * DAY).cycle is None
    assert ActivityClock.fit(events, 4 * DAY).cycle == DAY


def test_bursts_and_rounding_are_no_rhythm():
    found = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        time = rng.uniform(0, 30 * DAY, (300, 1)) + rng.exponential(600, (300, 20))
        tick = [1, 20, 40, 3600][seed % 4]
        found += fitted(at(time.ravel() // tick * tick)).cycle is not None
    assert found <= 1


def test_dates_without_hours_get_weekdays_only():
    days = np.unique(office_times(700, count=400).astype(int))
    clock = fitted(at(days.astype("datetime64[D]").astype("datetime64[s]")))
    assert clock.cycle == 7 * DAY
    assert np.ptp(clock.factors.reshape(7, 24), axis=1).max() == 0


@pytest.mark.parametrize("days", [1, 42])
def test_tau_integrates_the_profile_over_the_periods_and_time_inverts_it(days):
    time = np.sort(office_times(days)) * DAY
    time -= time[0]
    periods = Periods.of(np.array([0, 0.3, 0.61]) * time[-1], np.array([0.2, 0.6, 1]) * time[-1])
    events = at(time[periods.hold(time)]).watched(periods)
    clock = fitted(events)
    assert (clock.cycle is None) == (days == 1)
    grid = np.linspace(0, 1.5 * events.span, 400_001)
    summed = np.cumsum(clock.profile((grid[1:] + grid[:-1]) / 2)) * grid[1]
    assert clock.tau(grid[1:]) == pytest.approx(summed, abs=1e-4 * events.span)
    assert clock.tau(events.span) == pytest.approx(periods.exposure(0, events.span))
    assert clock.time(clock.tau(events.time)) == pytest.approx(events.time, abs=1e-6)
    assert periods.hold(clock.time(clock.tau(grid))).all()


def test_one_stray_time_leaves_the_rhythm():
    clock = fitted(at(np.append(office_times(42), 42e6) * DAY))
    assert clock.cycle == 7 * DAY
