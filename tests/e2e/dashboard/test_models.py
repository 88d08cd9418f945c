"""The Models and Diagnostics tabs, against the API."""

from tests.e2e.study import column, where


def test_models(study):
    fit, tab = study.view("models"), study.tab
    models = study.api.rows(fit, "models")
    for name, score, places in (
        ("Test likelihood", "test_loglik_per_event", 3),
        ("ΔBIC", "delta_bic", 0),
    ):
        tab.card("All models").get_by_role("radiogroup").get_by_text(name).click()
        cells = [
            text for row in tab.settle().traces("All models")["Models"]["text"] for text in row
        ]
        shown = sorted(text.split("<br>")[0] for text in cells if text)
        assert shown == sorted(f"{model[score]:,.{places}f}" for model in models)
    assert "score=delta_bic" in tab.page.url
    senders = where(study.api.rows(fit, "senders"), process="hawkes")
    assert tab.traces("Senders")["Senders"]["y"] == column(senders, "eta")
    study.view("excitation")
    strengths = column(study.api.rows(fit, "follow_ups"), "mean_follow_ups")
    assert tab.traces("Strength of each motif")["Follow-ups"]["x"] == strengths
    curve = where(study.api.rows(fit, "follow_up_delays"), motif="chain")
    assert tab.traces("How soon they come")["Chain"]["y"] == column(curve, "follow_ups_within")


def test_diagnostics(study):
    study.view("diagnostics")
    tab, rows = study.tab, lambda name: study.api.rows(study.fit, name)
    quantiles = where(rows("quantiles"), layer="hawkes")
    assert tab.traces("Rescaled times")["hawkes"]["y"] == column(quantiles, "difference")
    degrees = where(rows("degrees"), layer="block", measure="in_degree")
    points = tab.traces("Degrees")["In degree"]
    expected = [(row["observed"], row["expected"]) for row in degrees if row["observed"]]
    assert list(zip(points["x"], points["y"], strict=True)) == expected
    motifs = study.view("motifs")
    gaps = column(where(study.api.rows(motifs, "gaps"), layer="hawkes"), "simulated")
    assert tab.traces("Gaps between events")["hawkes"]["y"] == [gap or None for gap in gaps]
