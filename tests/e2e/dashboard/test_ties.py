"""The Ties tab, against the API."""

import math
from itertools import combinations

import pytest
from scipy.stats import binomtest

from tests.e2e.study import as_file, column


def test_ties_follow_the_threshold(study):
    job, tab = study.view("reconstruct"), study.tab
    chances = column(study.api.rows(job, "ties"), "probability")
    for key, threshold in (("Home", 0.01), ("PageUp", 0.11)):
        tab.page.get_by_role("slider").press(key)
        lines = tab.settle().traces("The network of ties")["Ties"]["x"]
        assert len(lines) == 3 * sum(chance > threshold for chance in chances) > 0
        assert all(value is None or math.isfinite(value) for value in lines)
    observed = column(study.api.rows(job, "pair_counts"), "observed")
    assert tab.traces("Events of a pair")["Data"]["y"] == observed


def test_a_survey_is_a_file_and_its_reliability_is_drawn(study):
    job, tab = study.view("reconstruct"), study.tab
    met = study.api.rows(job, "ties")
    friends = [[row["source"], row["target"]] for row in met[: len(met) // 3]]
    page = tab.open(f"datasets/{study.api.job(job)['dataset']}")
    form = page.settings("Tie reconstruction")
    survey = as_file("s.csv", [["from", "to"], *friends])
    from_excel = survey | {"buffer": "Zoé,Noé".encode("cp1252")}
    for file, refusals in (from_excel, 1), (survey, 0):
        form.get_by_label("File of known ties").set_input_files(file)
        assert tab.settle().page.get_by_text("Save it as CSV in UTF-8").count() == refusals
    form.get_by_label("Calibration").select_option("survey")
    job = tab.run("Find the ties").resource
    summary = study.api.result(job)["summary"]
    assert summary["known_ties"] == len(friends)
    assert summary["meaning"] in tab.card("The network of ties").inner_text()
    curve, rows = (
        tab.traces("Reliability")["The survey, cross-validated"],
        study.api.rows(job, "reliability"),
    )
    assert (curve["x"], curve["y"]) == (column(rows, "predicted"), column(rows, "observed"))
    first = study.api.rows(job, "candidates")[0]
    assert tab.cells("Likeliest unseen ties")[0][:2] == [first["source"], first["target"]]
    listed = tab.open("jobs").page.locator(f"[data-id='{job['id']}']").inner_text()
    assert f"known ties ({len(friends) + 1} lines)" in listed.lower()


def test_a_survey_gives_ties_where_the_events_show_one_state(tab, user):
    pairs = [pair for pair in combinations(range(20), 2) if sum(pair) % 3]
    events = [["source", "target", "time"], *([*pair, k] for k, pair in enumerate(pairs))]
    dataset = user.upload(as_file("once.csv", events)["buffer"], directed=False)
    survey = [[str(k), str(k + 1)] for k in range(19)]
    job = user.run("reconstruct", dataset, calibration="survey", known_ties=survey)
    assert user.result(job)["summary"]["separated"] is False
    assert "one state" in tab.open(f"jobs/{job['id']}").figure("Model")
    assert not tab.card("The fit").count()
    assert "The likeliest pair that met has 0." in tab.card("The network of ties").inner_text()
    bars = tab.traces("Reliability")["The survey, cross-validated"]["error_y"]
    bands = zip(user.rows(job, "reliability"), bars["arrayminus"], bars["array"], strict=True)
    for band, below, above in bands:
        share, size = band["observed"], band["pairs"]
        interval = binomtest(round(share * size), size).proportion_ci(method="wilson")
        assert (share - below, share + above) == pytest.approx(tuple(interval), abs=1e-4)
