"""The Predict and Unusual tabs, against the API."""

import numpy as np

from tests.e2e.study import as_file, column, where
from tests.generated_logs import DAY, dated, stationary


def test_predict(study):
    job, tab = study.view("predict"), study.tab
    summary, backtest = study.api.result(job)["summary"], study.api.rows(job, "backtest")
    assert tab.figure("80% interval") == f"{summary['lower']:,} to {summary['upper']:,}"
    traces = tab.traces("How far to trust it")
    for name, key in ("Observed", "observed"), ("Last period", "last_period"):
        assert traces[name]["y"] == column(backtest, key)
    assert traces["Earlier forecasts"]["y"] == column(backtest, "expected")
    assert traces["This forecast"]["y"] == [summary["expected_events"]]
    course = tab.traces("When they will come")["Expected"]["y"]
    assert course[:-1] == column(study.api.rows(job, "timeline"), "expected")

    pairs = sorted(study.api.rows(job, "pairs"), key=lambda row: -row["probability"])
    tab.press("Next", tab.card("Likeliest pairs"))
    shown = [row[:2] for row in tab.cells("Likeliest pairs")]
    assert shown == [[row["source"], row["target"]] for row in pairs[10:20]]


def test_an_outage_and_a_burst_are_marked_on_the_timeline(tab, user):
    source, target, time = stationary(0, 8000, branching=0.4)
    kept = time // DAY != 17
    burst = np.full(40, 7), np.arange(10, 50), 22.5 * DAY + np.arange(40)
    log = (
        np.append(usual[kept], more)
        for usual, more in zip((source, target, time), burst, strict=True)
    )
    rows = [list(row.values()) for row in dated(*log).to_table().to_pylist()]
    dataset = user.upload(as_file("log.csv", [["source", "target", "time"], *rows])["buffer"])
    job = user.run("unusual", dataset)
    tab.open(f"jobs/{job['id']}")
    traces = tab.traces("Events in each period")
    assert traces["Unusual period"]["x"] == ["2024-01-18T12:00:00.000"]
    assert traces["Unusual node"]["x"] == ["2024-01-23T12:00:00.000"]
    [shade] = tab.page.locator(".plot").evaluate("(plot) => plot.layout.shapes")
    early = where(user.rows(job, "periods"), p_value=None)
    assert (shade["x0"][:19], shade["x1"][:19]) == (early[0]["start"][:19], early[-1]["end"][:19])
    [row] = tab.cells("Unusual nodes")
    [flagged] = where(user.rows(job, "nodes"), unusual=True)
    assert (row[0], row[4].split()[0], row[5]) == ("7", "one_sided", str(flagged["value"]))
    assert [row[0] for row in tab.cells("Unusual periods")] == ["18 Jan 2024, 00:00:00"]
