"""The Motifs and Shuffle tabs, against the API."""

from tests.e2e.study import column, where


def test_motifs_and_their_focus_by_keyboard(study):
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
    assert tab.traces("Motifs through time")[2]["z"][0] == scaled

    tab.open(f"jobs/{job['id']}/motifs?motif=broadcast")
    tab.page.get_by_role("radio", checked=True).press("ArrowRight")
    tab.settle()
    for title, table in (("Rate by delta", "rates_by_delta"), ("Delays", "delays")):
        rows = where(study.api.rows(job, table), motif="convergence")
        assert tab.traces(title)["Data"]["y"] == column(rows, "observed")
    nodes = where(study.api.rows(job, "nodes"), motif="convergence")
    assert tab.traces("Who drives it")["Nodes"]["y"] == column(nodes, "observed")


def test_without_a_fit_the_grid_has_every_three_event_motif_in_its_place(study):
    job = study.api.run("motifs", {"id": study.api.job(study.fit)["dataset"]}, replicates=40)
    tab, rows = study.tab.open(f"jobs/{job['id']}"), study.api.rows(job, "three_events")
    cells = tab.card("Three-event motifs").locator("li")
    shown = [text.split("\n")[-3:] for text in cells.all_inner_texts()]
    assert [shown[k][0] for k in (0, 9, 35)] == ["01 21 01", "01 12 20", "01 01 21"]
    assert {name: (count, "▲" in ratio) for name, count, ratio in shown} == {
        row["motif"]: (f"{row['observed']:,}", row["over_represented"]) for row in rows
    }
    assert cells.locator("path").count() == 3 * 36
    assert tab.traces("Rates").keys() == {"Data", "Null"}
    assert "undefined" not in tab.page.locator("main").inner_text()


def test_a_shuffle_says_what_it_keeps_and_shows_its_realism(study):
    job, tab = study.view("shuffle"), study.tab
    assert study.api.result(job)["summary"]["keeps"] in tab.card("Time shuffle").inner_text()
    (events,) = where(study.api.rows(job, "realism"), statistic="events")
    assert tab.cells("How like the data?")[0][:3] == ["Events", *[f"{events['mean']:,.0f}"] * 2]
