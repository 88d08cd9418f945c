"""Forecasts against known means, and surprises against the likelihood."""

from dataclasses import replace

import numpy as np
import pytest

from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.window import Window
from entempo_engine.model import Process
from entempo_engine.model.follow_ups import FollowUps
from entempo_engine.prediction import predict
from tests.fitted_layers import fitted_layers
from tests.known_processes import fit_of, time_rate
from tests.random_events import tied_events


def case(excitation):
    window = Window.of(tied_events(2, 200, 7, instants=600))
    follow_ups = FollowUps.replies(0.6, 0.3) if excitation == "reply" else None
    marks = fitted_layers(window, [], ["block"]).form("block", False).mixed(0.05)
    return fit_of(window, Process(time_rate(window.split, 0.5), marks, follow_ups))


def test_a_prediction_of_the_test_window_stands_beside_what_happened():
    fit = case("reply")
    report, ahead = predict(fit, after="split"), predict(fit)
    pairs = report.tables["pairs"].to_pydict()
    assert sum(pairs["observed_events"]) == report.summary["observed_events"] == fit.window.n_test
    assert sum(pairs["past_events"]) == fit.window.n_train
    assert ahead.summary["observed_events"] is None
    assert set(ahead.tables["pairs"]["observed_events"].to_pylist()) == {None}


def test_a_fit_to_all_events_predicts_but_has_no_surprises():
    fit = case("reply")
    whole = replace(fit, window=Window.of(fit.window.events, fraction=1))
    report = predict(whole)
    assert len(report.tables["pairs"]) and not len(report.tables["surprises"])
    assert [notice.code for notice in report.notices] == ["no_test_window"]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"nodes": ["nobody"]}, "unknown_nodes"),
        ({"horizon": 1e9}, "bad_horizon"),
        ({"horizon": 1e-300}, "bad_horizon"),
        ({"top": 0}, "bad_prediction"),
    ],
)
def test_bad_requests_name_their_cause(options, code):
    with pytest.raises(InputError) as caught:
        predict(case("none"), **options)
    assert caught.value.code == code


def test_an_exploding_model_is_refused():
    fit = case("none")
    exploding = replace(fit.model().process, follow_ups=FollowUps.replies(3.0, 5.0))
    with pytest.raises(InputError, match="explodes"):
        predict(fit_of(fit.window, exploding), horizon=500)


def test_a_quiet_test_window_does_not_make_a_stable_model_explode():
    time = np.append(np.arange(200.0), 400_000.0)
    window = Window.of(Events.from_arrays([0, 1] * 100 + [0], [1, 0] * 100 + [1], time), count=200)
    marks = fitted_layers(window, [], ["uniform"]).form("uniform", False)
    fit = fit_of(window, Process(time_rate(window.split, np.array([[0.5]]), 0.5, 1.0), marks))
    assert predict(fit).summary["expected_events"] == pytest.approx(20_000, rel=0.02)
