"""Findings claim what was planted, and at most 5% of the time what was not."""

import numpy as np
import pytest

import entempo_engine as en
from entempo_engine.analyses.time_words import TimeWords
from entempo_engine.progress import SILENT
from tests import finding_cases as cases
from tests.generated_logs import DAY, dated, stationary

PLAINEST = {"time": "poisson", "marks": "uniform", "excitation": "none"}


def by_code(report):
    return {finding.code: finding.text for finding in report.findings}


def plain_fit(events, **settings):
    layers = {"time_layers": ["poisson"], "mark_layers": ["uniform"], "excitations": ["none"]}
    return en.compare_models(events, progress=SILENT, **layers | settings)


@pytest.mark.parametrize(
    ("claims", "absent", "planted"),
    [
        (cases.claims_bursts, cases.NO_BURSTS, cases.BURSTS),
        (cases.claims_communities, cases.NO_COMMUNITIES, cases.COMMUNITIES),
    ],
)
def test_level_and_power(claims, absent, planted):
    def claimed(makers):
        return {
            name: sum(map(claims, cases.drawn(make, range(8)))) for name, make in makers.items()
        }

    false, true = claimed(absent), claimed(planted)
    assert sum(false.values()) <= 0.05 * 8 * len(false) and max(false.values()) <= 1, false
    true.pop("any pair, 30 min", None)  # too slow to tell from a busy hour, as the manual says
    assert sum(true.values()) >= 0.9 * 8 * len(true) and min(true.values()) >= 4, true


def test_office_hours_are_not_bursts_whatever_the_hawkes_layer_says():
    rng = np.random.default_rng(0)
    fit = plain_fit(cases.log(rng, cases.office(rng)), time_layers=["hawkes"])
    assert fit.to_pandas("parameters").set_index("name").estimate["eta"] > 0.8
    assert [code for code in by_code(fit) if code != "poor_fit"] == [
        "best_model",
        "timing",
        "blocks",
    ]


def test_the_example_has_bursts_and_communities_whichever_layers_are_fitted():
    found = by_code(plain_fit(en.example_events(days=14)))
    assert {"best_model", "poor_fit", "bursts", "communities"} <= found.keys()


def test_labels_are_communities_only_if_they_hold_the_events():
    events = cases.COMMUNITIES["four groups"](np.random.default_rng(0))
    true, false = (
        {node: part(int(node)) for node in events.labels}
        for part in (lambda n: n % 4, lambda n: n // 4 % 2)
    )
    assert "communities" in by_code(plain_fit(events, blocks=true))
    assert "no clear sign" in by_code(plain_fit(events, blocks=false))["blocks"]


def test_a_models_findings_say_when_its_surrogates_are_poor():
    bursty, steady = (
        plain_fit(e)
        for e in (
            en.example_events(days=14),
            cases.NO_COMMUNITIES["even nodes"](np.random.default_rng(0)),
        )
    )
    for fit, poor in (bursty, True), (steady, False):
        assert (
            "poor_surrogates" in by_code(en.simulate(fit, replicates=10, progress=SILENT))
        ) == poor
    assert "poor_model" in by_code(en.analyse_motifs(bursty, replicates=10, progress=SILENT))


def test_a_forecast_that_misses_a_trend_is_called_poor():
    rng = np.random.default_rng(0)
    fit = plain_fit(cases.log(rng, 60 * DAY * rng.random(4000) ** 0.25))
    assert "poor_forecast" in by_code(en.predict(fit, PLAINEST, horizon="2d", progress=SILENT))


def test_an_unusual_day_is_named_and_a_usual_log_has_none():
    source, target, time = stationary(0)
    assert list(by_code(en.find_unusual(dated(source, target, time)))) == [
        "usual_periods",
        "usual_nodes",
    ]
    time[::8] = 20 * DAY + time[::8] % DAY
    found = by_code(en.find_unusual(dated(source, target, time)))
    assert "on Sunday 21 January 2024 (UTC)" in found["unusual_periods"]


def test_effects_of_nothing_and_of_replies():
    rng = np.random.default_rng(0)
    found = [
        by_code(en.fit_effects(events, ["inertia", "ab_ba"], progress=SILENT))
        for events in (cases.network(rng, 600, spread=1.5), en.example_events(days=7))
    ]
    assert "no_clear_effect" in found[0] and "for ab_ba" in found[1]["effects"]


def test_times_are_worded_in_the_datasets_zone_and_unit():
    paris = TimeWords(
        {"unix_unit": "milliseconds", "unit": "milliseconds", "time_zone": "Europe/Paris"}
    )
    short_day = "2024-03-30T23:00:00Z", 1_711_922_400_000
    assert paris.stretch(*short_day) == "on Sunday 31 March 2024 (Europe/Paris)"
    assert paris.instant("2024-07-01T22:30:00Z") == "on 2 July 2024, 00:30 (Europe/Paris)"
    assert paris.length(5_400_000) == TimeWords({"unit": "minutes"}).length(90) == "1.5 hours"
    plain = TimeWords({"unix_unit": None, "unit": "time units"})
    assert (plain.stretch(5, 1200.5), plain.length(3)) == ("from time 5 to 1,200.5", "3 time units")
