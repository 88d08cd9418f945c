"""The Motifs tab, against the API."""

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
