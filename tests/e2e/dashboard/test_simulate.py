"""The Simulate tab, against the API."""

import csv
import io
import re

from tests.e2e.study import FORMULA, column


def test_simulated_events_download_safe_for_spreadsheets(study):
    job, tab = study.view("simulate"), study.tab
    saved = tab.download(tab.page.get_by_role("button", name=re.compile(r"Download \d")))
    sources = column(csv.DictReader(io.StringIO(saved.decode())), "source")
    assert len(sources) == study.api.result(job)["summary"]["events"]
    assert f"'{FORMULA}" in sources and FORMULA not in sources


def test_the_surrogate_is_set_beside_the_data(study):
    job, tab = study.view("simulate"), study.tab
    assert study.api.result(job)["summary"]["times"] == "observed"
    rows = [row for row in study.api.rows(job, "realism") if row["mean"] is not None]
    cells = tab.cells("How like the data?")
    assert len(cells) == len(rows) and cells[1][:2] == [
        "Distinct pairs",
        f"{rows[1]['observed']:,.0f}",
    ]
    assert all(re.fullmatch(r"like the data|.*(higher|lower)", row[-1]) for row in cells)
