"""The Ties tab, against the API."""

import math

from tests.e2e.study import as_file, column


def test_ties_follow_the_threshold(study):
    job, tab = study.view("ties"), study.tab
    chances = column(study.api.rows(job, "ties"), "probability")
    for key, threshold in (("Home", 0.01), ("PageUp", 0.11)):
        tab.page.get_by_role("slider").press(key)
        lines = tab.settle().traces("The network of ties")["Ties"]["x"]
        assert len(lines) == 3 * sum(chance > threshold for chance in chances) > 0
        assert all(value is None or math.isfinite(value) for value in lines)
    observed = column(study.api.rows(job, "pair_counts"), "observed")
    assert tab.traces("Events of a pair")["Data"]["y"] == observed


def test_a_survey_is_a_file_and_its_reliability_is_drawn(study):
    job, tab = study.view("ties"), study.tab
    met = study.api.rows(job, "ties")
    friends = [[row["source"], row["target"]] for row in met[: len(met) // 3]]
    page = tab.open(f"datasets/{study.api.job(job)['dataset']}")
    form = page.unfold("Tie reconstruction")
    form.get_by_label("File of known ties").set_input_files(
        as_file("s.csv", [["from", "to"], *friends])
    )
    form.get_by_label("Calibration").select_option("survey")
    form.get_by_role("button", name="Find the ties").click()
    tab.settle().await_result()
    job = tab.resource
    summary = study.api.result(job)["summary"]
    assert summary["known_ties"] == len(friends)
    assert tab.page.get_by_text(summary["meaning"]).is_visible()
    curve, rows = (
        tab.traces("Reliability")["The survey, cross-validated"],
        study.api.rows(job, "reliability"),
    )
    assert (curve["x"], curve["y"]) == (column(rows, "predicted"), column(rows, "observed"))
    first = study.api.rows(job, "candidates")[0]
    assert tab.cells("Likeliest unseen ties")[0][:2] == [first["source"], first["target"]]
