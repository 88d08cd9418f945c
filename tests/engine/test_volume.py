"""The volume rule: blind to the future, right on known rates, and honest about its spread."""

import numpy as np
import pytest
from scipy import stats

from entempo_engine.events import Events
from entempo_engine.events.subset import Subset
from entempo_engine.models.volume import spread
from entempo_engine.models.volume.draws import ForecastTimes
from entempo_engine.models.volume.rule import Volume
from tests.generated_logs import DAY, dated, stationary


def ahead(events, horizon, start=None):
    start = events.span if start is None else start
    return Volume(events.first(events.count_until(start)), start, start + horizon)


def at(times):
    return dated(np.zeros(len(times), int), np.ones(len(times), int), times)


def test_a_count_is_the_negative_binomial_that_scipy_knows():
    for point in (0, 20, 50, 83):
        posterior = np.eye(len(spread.log_prior(0.1)))[point]
        count = spread.CountLaw.of(37.5, posterior)
        known = stats.nbinom(count.shapes[0], count.shapes[0] / (count.shapes[0] + 37.5))
        shares = np.array([0.01, 0.1, 0.5, 0.9, 0.999])
        assert count.quantiles(shares).tolist() == known.ppf(shares).tolist()
        likelihood = np.exp(spread.log_likelihood(np.array([30]), np.array([37.5]))[0, point])
        assert likelihood == pytest.approx(known.pmf(30) + 0.1 / 8 / 31, rel=1e-5)


def test_each_row_of_the_backtest_is_what_the_past_alone_would_have_given():
    events = dated(*stationary(1, branching=0.5))
    backtest = ahead(events, DAY).backtest(0.8)
    assert len(backtest.start) == 20 and backtest.end[-1] == events.span
    np.testing.assert_array_equal(backtest.last_period[1:], backtest.observed[:-1])
    for row in (0, 11, 19):
        start, end = backtest.start[row], backtest.end[row]
        then = ahead(events, DAY, start).count
        assert backtest.expected[row] == pytest.approx(then.expected, rel=1e-6)
        assert (backtest.lower[row], backtest.upper[row]) == then.interval(0.8)
        assert backtest.observed[row] == ((events.time > start) & (events.time <= end)).sum()


@pytest.mark.parametrize("branching", [0.0, 0.7])
def test_steady_logs_are_forecast_without_bias_and_within_their_intervals(branching):
    logs = [dated(*stationary(seed, days=40, branching=branching)) for seed in range(8)]
    tests = [ahead(events, 1.3 * DAY).backtest(0.8) for events in logs]
    scores = {key: np.mean([t.summary()[key] for t in tests]) for key in tests[0].summary()}
    assert 0.74 < scores["backtest_coverage"] < 0.92
    assert scores["backtest_error"] < 0.75 * scores["last_period_error"]
    totals = np.sum([(test.expected.sum(), test.observed.sum()) for test in tests], axis=0)
    assert totals[0] == pytest.approx(totals[1], rel=0.04)


def test_a_new_level_is_followed():
    rng = np.random.default_rng(0)
    events = at(np.append(rng.uniform(0, 30 * DAY, 3000), rng.uniform(24 * DAY, 30 * DAY, 3000)))
    assert ahead(events, DAY).count.expected == pytest.approx(600, rel=0.12)


def test_nights_and_weekends_expect_next_to_nothing():
    time = np.random.default_rng(0).uniform(0, 26 * DAY, 40_000)  # until a Friday's end
    time = np.sort(time[(time // DAY % 7 < 5) & (abs(time % DAY / 3600 - 13) < 4)])
    volume = ahead(at(time), 3 * DAY)
    monday = 28 * DAY + 9 * 3600 - time[0]
    course = volume.count.expected * volume.course(np.array([volume.start, monday, volume.end]))
    assert course[0] < 10 and course[1] == pytest.approx(len(time) / 20, rel=0.08)


def test_a_shorter_or_sparser_log_gets_a_wider_interval():
    def width(**log):
        count = ahead(dated(*stationary(3, rhythm=False, **log)), DAY).count
        return np.ptp(count.interval(0.8)) / count.expected

    usual = width(count=5600, days=28)
    assert width(count=400, days=2) > 2 * usual and width(count=140, days=28) > 2 * usual


def test_pauses_are_no_exposure():
    time = np.random.default_rng(0).uniform(0, 1000, 4000)
    events = Events.from_arrays([0] * 4000, [1] * 4000, time + 5000 * (time // 100))
    volume = ahead(Subset(max_silence=1000).apply(events), 50)
    assert volume.count.expected == pytest.approx(200, rel=0.08)
    assert volume.backtest(0.8).observed.min() > 150


@pytest.mark.parametrize(("horizon", "days"), [(0.9, 0), (1.9, 1), (3, 3)])
def test_whole_days_as_times_count_whole(horizon, days):
    time = np.random.default_rng(0).integers(40, size=8000)
    volume = ahead(Events.from_arrays([0] * 8000, [1] * 8000, time), horizon)
    assert volume.count.expected == pytest.approx(200 * days, rel=0.06)


def test_drawn_times_have_the_forecast_count_and_the_bursts_of_the_data():
    events = dated(*stationary(2, branching=0.7, delay=60))
    volume, rng = ahead(events, 2 * DAY), np.random.default_rng(0)
    times = ForecastTimes(volume)
    draws = [times(rng)[0] for _ in range(400)]
    sizes, pooled = [len(draw) for draw in draws], np.concatenate(draws)
    assert np.mean(sizes) == pytest.approx(volume.count.expected, rel=0.04)
    assert np.quantile(sizes, [0.1, 0.9]) == pytest.approx(volume.count.interval(0.8), rel=0.07)
    assert volume.start < pooled.min() and pooled.max() <= volume.end
    quick = np.mean(np.concatenate([np.diff(draw) for draw in draws]) < 60)
    assert quick == pytest.approx(np.mean(np.diff(events.time) < 60), abs=0.05)
