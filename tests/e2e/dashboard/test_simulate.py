"""The Simulate tab, against the API."""

import csv
import io

from tests.e2e.study import FORMULA, column


def test_simulated_events_download_safe_for_spreadsheets(study):
    job, tab = study.view("simulate"), study.tab
    saved = tab.download(tab.page.get_by_label("Simulated events: download CSV"))
    sources = column(csv.DictReader(io.StringIO(saved.decode())), "source")
    assert len(sources) == study.api.result(job)["summary"]["events"]
    assert f"'{FORMULA}" in sources and FORMULA not in sources


def test_the_surrogate_is_set_beside_the_data(study):
    job, tab = study.view("simulate"), study.tab
    assert study.api.result(job)["summary"]["times"] == "observed"
    rows = [row for row in study.api.rows(job, "realism") if row["mean"] is not None]
    cells = tab.cells("How like the data?")
    assert cells[1][:2] == ["pairs\nDistinct pairs", f"{rows[1]['observed']:,.0f}"]
    drawn = tab.traces("How like the data?").values()
    assert sum(len(trace["x"]) for trace in drawn) == len(rows)
