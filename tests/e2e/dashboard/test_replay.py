"""The Raster and Animation tabs, against the API."""

import re
from datetime import datetime

from playwright.sync_api import expect

from tests.e2e.study import column, where


def test_raster(study):
    job, tab = study.view("raster"), study.tab
    cells = study.api.rows(job, "raster")
    for by, title, direction in (("node", "Outgoing", "out"), ("block", "Incoming", "in")):
        tab.page.get_by_text(f"By {by}").click()
        for series, trace in tab.settle().traces(f"{title} events").items():
            drawn = {
                (rank, number): round(10**value)
                for rank, row in enumerate(trace["z"], 1)
                for number, value in enumerate(row, 1)
                if value is not None
            }
            rows = where(cells, series=series, by=by, direction=direction)
            assert drawn == {(row["rank"], row["bin"]): row["events"] for row in rows} != {}


def test_animation(study):
    job, tab = study.view("animation"), study.tab
    timeline = where(study.api.rows(job, "timeline"), series="model")
    assert tab.traces("Timeline")["Model"]["y"][:-1] == column(timeline, "reciprocity")

    slider = tab.page.get_by_role("slider", name="Time")
    slider.press("End")
    events = where(study.api.rows(job, "events"), series="data")
    times = [datetime.fromisoformat(row["time"]) for row in events]
    window = (times[-1] - times[0]) * 40 / len(events)
    shown = [row for row, time in zip(events, times, strict=True) if time > times[-1] - window]
    tally = re.findall(r"\d+", tab.page.locator(".stage .note").first.inner_text())
    assert list(map(int, tally)) == [len(shown), sum(column(shown, "reciprocity"))]

    slider.press("Home")
    tab.press("Play")
    expect(slider).not_to_have_value("0", timeout=60_000)
    assert "at=0." in tab.press("Pause").page.url
