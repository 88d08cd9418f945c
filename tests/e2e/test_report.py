"""A report is one file that shows the server's numbers with no server, and obeys sharing."""

import pytest

import entempo_engine as en
from entempo_engine import analyses
from entempo_engine.example import example_csv
from entempo_service.client import Client
from tests.analysis_cases import SMALL_FIT, run
from tests.e2e.browser import chromium
from tests.e2e.test_every_door import command

HOSTILE = "</script><!--<img src=x onerror=alert(1)><b>&amp;%{x}"


@pytest.fixture(scope="module")
def lab(embedded_server):
    user = embedded_server.new_user()
    dataset = user.upload(example_csv(days=4), name=HOSTILE)
    return user, dataset, user.run("fit", dataset, **SMALL_FIT), user.run("unusual", dataset)


@pytest.fixture(scope="module")
def opened():
    """Opens a file with the network cut off. Any request, dialog or error fails the test."""
    with chromium() as browser:

        def open_file(path):
            page, faults = browser.new_context(offline=True).new_page(), []
            page.on("console", lambda line: line.type == "error" and faults.append(line.text))
            for event in "pageerror", "dialog":
                page.on(event, lambda fault: faults.append(fault))
            page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r))
            page.goto(path.as_uri())
            page.wait_for_selector("body[aria-busy=false]", timeout=120_000)
            assert faults == [] and page.locator("main img, main b").count() == 0
            return page

        yield open_file


def test_a_report_shows_the_results_without_a_network(lab, embedded_server, opened, tmp_path):
    user, _, fit, unusual = lab
    path = tmp_path / "report.html"
    command(embedded_server, user.token, "report", fit["id"], unusual["id"], "-o", path)
    page, results = opened(path), [user.result(job) for job in (fit, unusual)]
    assert page.locator(".findings li").all_inner_texts() == [
        finding["text"] for result in results for finding in result["findings"]
    ]
    assert page.locator(".js-plotly-plot").count() == sum(len(r["figures"]) for r in results)
    main = user.json("GET", f"/v1/jobs/{fit['id']}/figures/{results[0]['figures'][0]}")
    assert page.evaluate("document.querySelector('.chart').data[0].y") == main["data"][0]["y"]
    text, provenance = page.locator("main").inner_text(), results[0]["provenance"]
    best = next(model for model in user.rows(fit, "models") if model["best"])
    for expected in (
        f"on the dataset {HOSTILE}.",
        provenance["data_sha256"],
        f"numba {provenance['versions']['numba']}",
        'mark_layers = ["block"]',
        "arXiv:2509.02098",
    ):
        assert expected in text
    assert f"{best['test_loglik_per_event']:.4g}" in page.locator("td").all_inner_texts()
    with Client(embedded_server.url, user.token) as client:
        client.report([fit["id"], client.job(unusual["id"])], tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == path.read_bytes()


def test_a_report_obeys_sharing_and_its_limits(lab, embedded_server):
    user, _, fit, unusual = lab
    other = embedded_server.new_user()

    def asked(*jobs):
        return other.get("/v1/report", params={"job": [job["id"] for job in jobs]})

    assert asked(fit).status_code == 404
    user.json("PATCH", f"/v1/jobs/{unusual['id']}", json={"shared_with": [other.user["name"]]})
    shared = asked(unusual)
    assert shared.headers["Content-Disposition"].startswith("attachment")
    assert f"Job {unusual['id']}." in shared.text and "onerror=alert" not in shared.text
    assert asked(unusual, fit).status_code == 404
    assert asked().status_code == asked(*[unusual] * 21).status_code == 422


def test_users_text_stays_text_in_every_analysis(opened, tmp_path):
    frame = en.example_events(days=4).to_pandas()
    events = en.Events.from_arrays(HOSTILE + frame.source, HOSTILE + frame.target, frame.time)
    reports = [run(kind, events) for kind in analyses.KINDS]
    en.write_report(reports, tmp_path / "all.html")
    page = opened(tmp_path / "all.html")
    assert page.locator(".js-plotly-plot").count() == sum(len(r.figures) for r in reports)
    assert page.locator("td", has_text=HOSTILE).count() > 50
    assert page.locator("svg text", has_text="</script>").count() > 0
    assert page.locator("main").inner_text().count(reports[0].provenance["events_sha256"]) == len(
        reports
    )
