"""The Models and Diagnostics tabs, against the API."""

from tests.e2e.study import column, where


def test_models(study):
    fit, tab = study.view("models"), study.tab
    models, grid = study.api.rows(fit, "models"), tab.card("All models")
    shown = sorted(text.split()[0] for text in grid.locator("td:not(:empty)").all_inner_texts())
    assert shown == sorted(f"{model['test_loglik_per_event']:.3f}" for model in models)
    [featured] = where(models, featured=True)
    for name, score in (("ΔAIC", "delta_aic"), ("ΔBIC", "delta_bic")):
        grid.get_by_text(name).click()
        for mark, value in (("best", 0), ("featured", featured[score])):
            text = tab.settle().card("All models").locator(f"td.{mark}").inner_text()
            assert text.split()[0] == f"{value:,.0f}"
    assert "score=delta_bic" in tab.page.url
    strengths = column(study.api.rows(fit, "follow_ups"), "mean_follow_ups")
    assert tab.traces("Strength of each motif")[0]["x"] == strengths
    curve = where(study.api.rows(fit, "follow_up_delays"), motif="chain")
    assert tab.traces("How soon they come")["Chain"]["y"] == column(curve, "follow_ups_within")
    senders = where(study.api.rows(fit, "senders"), process="hawkes")
    assert tab.traces("Senders")["Senders"]["y"] == column(senders, "eta")


def test_diagnostics(study):
    motifs = study.view("motifs")
    study.view("diagnostics")
    tab, rows = study.tab, lambda name: study.api.rows(study.fit, name)
    quantiles, traces = where(rows("quantiles"), layer="hawkes"), tab.traces("Rescaled times", 2)
    assert traces["Difference"]["y"] == column(quantiles, "difference")
    assert (traces[0]["y"], traces[1]["y"]) == (
        column(quantiles, "lower"),
        column(quantiles, "upper"),
    )
    degrees = where(rows("degrees"), layer="block", measure="in_degree")
    points = tab.traces("Degrees")["In degree"]
    expected = [(row["observed"], row["expected"]) for row in degrees if row["observed"]]
    assert list(zip(points["x"], points["y"], strict=True)) == expected
    gaps = column(where(study.api.rows(motifs, "gaps"), layer="hawkes"), "simulated")
    assert tab.traces("Gaps between events")["hawkes"]["y"] == [gap or None for gap in gaps]
