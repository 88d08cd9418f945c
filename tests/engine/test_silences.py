import numpy as np
import pytest

import entempo_engine as en
from tests.generated_logs import DAY, dated
from tests.shared_data import shared_events

STEADY = np.arange(1000.0)


def at(*times):
    time = np.concatenate(times)
    return en.Events.from_arrays(np.arange(len(time)) % 5, 5 + np.arange(len(time)) % 3, time)


def pauses(events, **subset):
    selected, notices = en.Subset(**subset).select(events)
    edges = np.column_stack([selected.periods.stops, selected.periods.resumes])
    return (edges + float(selected.clock.origin)).tolist(), [notice.code for notice in notices]


@pytest.mark.parametrize(
    ("times", "expected", "codes"),
    [
        ([STEADY], [], []),
        ([STEADY, [1e6]], [[999, 1e6]], ["stray_times"]),
        ([[-9e5, -9e5 + 90], STEADY], [[-9e5, -9e5 + 90], [-9e5 + 90, 0]], ["stray_times"]),
        ([STEADY, STEADY + 1300], [], []),
        ([STEADY, STEADY + 1600], [[999, 1600]], ["long_silence"]),
        ([STEADY, STEADY + 9000, STEADY + 12000], [[999, 9000], [9999, 12000]], ["long_silence"]),
        ([[0, 1, 3, 40]], [], []),
    ],
)
def test_long_silences_are_pauses_by_default(times, expected, codes):
    events = at(*times)
    assert pauses(events) == (expected, codes)
    assert pauses(en.Subset().apply(events)) == (expected, codes)
    assert pauses(events, max_silence="none") == ([], codes)


def test_stated_periods_are_believed():
    assert pauses(at(STEADY, STEADY + 5000), periods=[[0, 6000]])[0] == []


def test_a_silence_of_some_nodes_is_no_pause_while_others_are_recorded():
    ends = np.where(abs(STEADY - 500) < 300, [[2], [3]], [[0], [1]])
    assert pauses(en.Events.from_arrays(*ends, STEADY), nodes=[0, 1])[0] == []


def test_a_silence_is_judged_by_the_span_of_the_subset():
    events = at(STEADY, STEADY + 2000, 3000 + np.arange(9000.0))
    assert pauses(events)[0] == [] and pauses(events, max_events=2000)[0] == [[999, 2000]]


def test_a_stray_date_leaves_the_forecast_and_the_period_of_the_sms_log():
    sms = shared_events("copenhagen/sms.csv")
    ends = (sms.labels[np.append(end, end[0])] for end in (sms.source, sms.target))
    answers = []
    for events in sms, en.Events.from_arrays(*ends, np.append(sms.time, 5e7)):
        fit = en.compare_models(events, time_layers=["poisson"], excitations=["none"])
        answers.append(
            (en.predict(fit).summary["expected_events"], en.find_unusual(events).summary["period"])
        )
    assert answers == [pytest.approx((768, DAY), rel=0.001)] * 2


def test_the_nights_of_a_short_log_are_forecast_as_nights():
    rng = np.random.default_rng(0)
    time = DAY * rng.integers(3, size=3000) + rng.uniform(9, 17, 3000) * 3600
    events = dated(rng.integers(9, size=3000), rng.integers(9, 18, 3000), time)
    fit = en.compare_models(events, time_layers=["poisson"], excitations=["none"])
    assert fit.summary["periods"] == 3
    assert en.predict(fit, horizon="12h").summary["expected_events"] < 100
