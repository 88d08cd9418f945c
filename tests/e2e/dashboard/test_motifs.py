"""The Motifs and Shuffle tabs, against the API."""

import re

from tests.e2e.study import column, where


def test_motifs_and_their_focus(study):
    job, tab = study.view("motifs"), study.tab
    rates, traces = study.api.rows(job, "rates"), tab.traces("Rates")
    for name, key in (("Data", "observed"), ("Model", "model_mean"), ("Null", "null_mean")):
        assert traces[name]["x"] == column(rates, key)
    forecast = where(study.api.rows(job, "forecast"), role="model")
    assert tab.traces("Forecasts")["Model"]["x"] == column(forecast, "mean")
    bins = where(study.api.rows(job, "rates_by_time"), motif="repetition")
    known = [row[key] for row in bins for key in ("observed", "model_mean") if row[key] is not None]
    low, high = min(known), max(known)
    scaled = [
        rate if rate is None else (rate - low) / (high - low) for rate in column(bins, "observed")
    ]
    assert tab.traces("Motifs through time")["Data"]["z"][0] == scaled

    tab.open(f"jobs/{job['id']}/motifs?motif=broadcast")
    tab.page.get_by_label("Motif in focus").select_option("convergence")
    tab.settle()
    for title, table in (("Rate by delta", "rates_by_delta"), ("Delays", "delays")):
        rows = where(study.api.rows(job, table), motif="convergence")
        assert tab.traces(title)["Data"]["y"] == column(rows, "observed")
    nodes = where(study.api.rows(job, "nodes"), motif="convergence")
    assert tab.traces("Who drives it")["Nodes"]["y"] == column(nodes, "observed")


def test_without_a_fit_the_grid_has_every_three_event_motif_in_its_place(study):
    job = study.api.run("motifs", {"id": study.api.job(study.fit)["dataset"]}, replicates=40)
    tab, rows = study.tab.open(f"jobs/{job['id']}"), study.api.rows(job, "three_events")
    texts = tab.traces("Three-event motifs")["Motifs"]["text"]
    shown = [re.sub("</?b>", "", text).split("<br>") for text in texts]
    assert [shown[k][0] for k in (0, 9, 35)] == ["01 21 01", "01 12 20", "01 01 21"]
    assert {name: (count, "▲" in ratio) for name, count, ratio in shown} == {
        row["motif"]: (f"{row['observed']:,}", row["over_represented"]) for row in rows
    }
    assert tab.traces("Rates").keys() == {"Data", "Null"}
    assert "undefined" not in tab.page.locator("main").inner_text()


def test_a_shuffle_says_what_it_keeps_and_shows_its_realism(study):
    job, tab = study.view("shuffle"), study.tab
    assert study.api.result(job)["summary"]["keeps"] in tab.card("Shuffled events").inner_text()
    (events,) = where(study.api.rows(job, "realism"), statistic="events")
    assert tab.cells("How like the data?")[0][1:3] == [f"{events['mean']:,.0f}"] * 2
