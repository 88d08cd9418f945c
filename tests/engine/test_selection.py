"""What is refused from the facts alone, and dates as the page shows them."""

from dataclasses import replace

import numpy as np
import pytest

from entempo_engine import analyses, read_events
from entempo_engine.analyses.facts import Facts
from entempo_engine.analyses.questions import QUESTIONS
from entempo_engine.errors import InputError
from entempo_engine.events.clock import Clock

FIT = analyses.load("fit")
DAYS = "".join(f"{'ab'[k % 2]},c,2021-09-{k:02} 12:00:00.000001\n" for k in range(5, 16))


def reported(events):
    """The facts as a server has them, from the rounded times of a report."""
    clock = Clock.described(events.clock.describe())
    clock = clock.starting(events.clock.instant(0.0), events.clock.zone)
    return replace(Facts.of(events), clock=clock)


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    (path := tmp_path_factory.mktemp("selection") / "days.csv").write_text(DAYS)
    return read_events(path, time_zone="Europe/Paris")


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ({"subset": {"start": "2021-09-10", "end": "2021-09-09"}}, "empty_subset"),
        ({"subset": {"start": "2021-09-15 12:01"}}, "empty_subset"),
        ({"subset": {"end": "2021-09-05 11:59"}}, "empty_subset"),
        ({"subset": {"start": "yesterday"}}, "bad_instant"),
        ({"subset": {"start": "31 Sept 2021"}}, "bad_instant"),
        ({"subset": {"start": "9 Sept 2021, 2:30 PM"}}, "bad_instant"),
        ({"subset": {"periods": [["2021-09-09", "2021-09-08"]]}}, "bad_periods"),
        ({"subset": {"periods": [["2020", "2020"], ["2022", "2023"]]}}, "empty_subset"),
        ({"subset": {"nodes": ["a"]}}, "empty_subset"),
        ({"subset": {"top_nodes": 1}}, "empty_subset"),
        ({"subset": {"min_events": 12}}, "empty_subset"),
        ({"split": {"time": "2022"}}, "bad_split"),
        ({"split": {"time": "2021-09-12"}, "subset": {"end": "2021-09-10"}}, "bad_split"),
        ({"split": {"time": "2020"}}, "no_time_span"),
        ({"split": {"events": 12}}, "bad_split"),
        ({"split": {"fraction": 0.01}}, "bad_split"),
    ],
)
def test_a_mistake_is_refused_without_the_events_as_it_is_with_them(events, given, code):
    settings = FIT.settings.of(given)
    with pytest.raises(InputError) as early:
        FIT.prepared(settings, reported(events))
    with pytest.raises(InputError) as late:
        settings.split.apply(settings.subset.apply(events))
    assert early.value.code == late.value.code == code


@pytest.mark.parametrize(
    ("kind", "given", "code"),
    [
        ("unusual", {"period": "400d"}, "too_few_periods"),
        ("unusual", {"period": "1d", "subset": {"start": "2021-09-14"}}, "too_few_periods"),
        ("motifs", {"delta": "5d", "subset": {"end": "2021-09-07"}}, "bad_delta"),
        ("shuffle", {"subset": {"max_events": 1}}, "no_time_span"),
        ("fit", {"subset": dict.fromkeys(["start", "end"], "2021-09-07 12:00")}, "no_time_span"),
    ],
)
def test_what_the_selected_stretch_is_too_short_for_is_refused(events, kind, given, code):
    analysis = analyses.load(kind)
    with pytest.raises(InputError) as refusal:
        analysis.prepared(analysis.settings.of(given), reported(events))
    assert refusal.value.code == code


@pytest.mark.parametrize("scale", ["0.{}", "1600000000.{}", "1600000000{}"])
def test_the_first_and_last_times_are_never_refused(scale, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "times.csv"
    for _ in range(4):
        times = [scale.format(k) for k in np.sort(rng.integers(10**8, 10**9, 3))]
        path.write_text("source,target,time" + "".join(f"\na,b,{t}" for t in times))
        events = read_events(path)
        for subset in ({"start": times[-1]}, {"end": times[0]}, {"periods": [[times[-1]] * 2]}):
            settings = FIT.prepared(FIT.settings.of({"subset": subset}), reported(events))
            assert len(settings.subset.apply(events)) == 1


@pytest.mark.parametrize(
    ("shown", "iso"),
    [
        ("9 Sept 2021", "2021-09-09"),
        ("9 Sep 2021, 9:05", "2021-09-09 09:05"),
        ("31 October 2021 at 14:30:15.25", "2021-10-31 14:30:15.25"),
        ("1 February 2020, 10:00:00 (UTC)", "2020-02-01T10:00:00Z"),
        ("1 Feb 2020, 10:00 Europe/Paris", "2020-02-01T09:00:00Z"),
    ],
)
def test_a_date_may_be_written_as_the_page_shows_it(events, shown, iso):
    assert events.clock.offset(shown) == events.clock.offset(iso)
    assert events.clock.end_offset(shown, 0.0) == events.clock.end_offset(iso, 0.0)


def test_every_question_has_an_analysis_and_every_analysis_a_question():
    assert {analyses.load(kind).question for kind in analyses.KINDS} == set(QUESTIONS)
