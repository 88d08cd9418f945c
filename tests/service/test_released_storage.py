"""What each release stored opens, whole, in this one."""

import json
import os
import re
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.e2e.browser import Tab, chromium
from tests.live_server import ENTEMPO
from tests.released.digests import digests

BACKUPS = sorted(Path(__file__).parents[1].glob("released/*.backup"))
DATASETS = ["directed", "undirected", "two_mode"]


def stored_ids(record):
    return {job_id for part in record.values() for job_id in part["results"]}


def test_there_is_a_release_to_open():
    assert BACKUPS


@pytest.fixture(scope="module", params=BACKUPS, ids=lambda path: path.stem)
def released(request, install):
    """The admin of a restored lab, and the record of what it held."""
    with closing(install("embedded", rerun_delay_seconds=0.2)) as server:
        server.command("migrate")
        server.command("restore", request.param)
        server.serve()
        yield server.admin, json.loads(request.param.with_suffix(".json").read_text())


@pytest.mark.parametrize("name", DATASETS)
def test_every_stored_result_is_unchanged(released, name):
    admin, record = released
    for job_id, then in record[name]["results"].items():
        assert digests(admin, {"id": job_id}) == then


def test_every_stored_result_has_findings_that_claim_nothing_untested(released):
    admin, record = released
    for job_id in stored_ids(record):
        found = admin.result({"id": job_id})["findings"]
        assert found and not {"bursts", "communities"} & {finding["code"] for finding in found}


def test_stored_results_have_their_figures(released):
    admin, record = released
    for job_id in stored_ids(record):
        admin.json("GET", f"/v1/jobs/{job_id}/outline")
        for name in admin.result({"id": job_id})["figures"]:
            assert admin.json("GET", f"/v1/jobs/{job_id}/figures/{name}")["layout"]["meta"]["title"]


def test_stored_motif_verdicts_show_on_the_page_and_the_command_line(released):
    admin, record = released
    url, jobs = str(admin.base_url).rstrip("/"), admin.json("GET", "/v1/jobs?kind=motifs")["rows"]
    stored = [job for job in jobs if job["id"] in stored_ids(record)]
    assert len(stored) >= len(DATASETS)
    with chromium() as browser:
        tab = Tab(browser, url).sign_in(admin.token)
        for job in stored:
            shown = tab.open(f"jobs/{job['id']}").cells("Verdicts")
            for cells, rate in zip(shown, admin.rows(job, "rates"), strict=True):
                z = rate["null_z"]
                assert ("\N{EN DASH}" if z is None else f"{z:,.1f}") in cells[3:5]
            assert not re.search("undefined|NaN", tab.page.locator("main").inner_text())
        assert tab.faults == []
    environment = os.environ | {"ENTEMPO_URL": url, "ENTEMPO_TOKEN": admin.token}
    printed = subprocess.check_output([ENTEMPO, "jobs", "show", stored[0]["id"]], env=environment)
    assert b"over_represented" in printed and b"repetition" in printed


@pytest.mark.parametrize("name", DATASETS)
def test_a_stored_fit_takes_new_jobs(released, name):
    admin, record = released
    fit = record[name]["fit"]["id"]
    for old in record[name]["surprises"]:
        job = admin.run("predict", fit=fit, model=old["model"], top=3)
        scores = [row["log_intensity"] for row in admin.rows(job, "surprises")]
        simulated = admin.run("simulate", fit=fit, model=old["model"])
        assert admin.rows(simulated, "events") and len(scores) == len(old["rows"])
        refitted = old["model"]["excitation"] == "motifs" and "growing" not in record
        for result in map(admin.result, (job, simulated)):
            assert ("refitted" in {notice["code"] for notice in result["notices"]}) == refitted
        if not refitted:
            assert scores == pytest.approx([row["log_intensity"] for row in old["rows"]])
    assert admin.rows(admin.run("motifs", fit=fit, replicates=2), "rates")
    assert admin.rows(admin.run("replay", fit=fit, top_nodes=5), "raster")


@pytest.mark.parametrize("name", DATASETS)
def test_a_stored_dataset_gives_the_same_fit(released, name):
    admin, record = released
    then = record[name]
    again = admin.run("fit", then["dataset"], **then["fit"]["params"])
    two_mode = admin.json("GET", f"/v1/datasets/{then['dataset']['id']}")["bipartite"]
    assert two_mode == admin.result(again)["summary"]["bipartite"] == (name == "two_mode")
    blocks = [[row["block"] for row in admin.rows(fit, "nodes")] for fit in (again, then["fit"])]
    assert blocks[0] == blocks[1]
    score = admin.rows(again, "models")[0]["train_loglik"]
    assert score == pytest.approx(then["models"][0]["train_loglik"])


@pytest.mark.parametrize("name", DATASETS)
def test_a_stored_dataset_is_version_1_and_grows_with_its_fit(released, name):
    """Last, since it changes the dataset."""
    admin, record = released
    dataset, fit = record[name]["dataset"], record[name]["fit"]
    path = f"/v1/datasets/{dataset['id']}"
    assert admin.json("GET", path)["version"] == 1
    assert admin.result(fit)["provenance"]["dataset_version"] == 1
    file = admin.get(f"{path}/file").content
    assert admin.append(dataset, file)["appended"]["already_present"] == dataset["events"]
    header, *rows = file.splitlines()
    new = b"\n".join(
        [header, *rows[-5:], *(re.sub(rb"\b20\d\d-", b"2031-", row) for row in rows[:7])]
    )
    admin.json("PATCH", f"/v1/jobs/{fit['id']}", json={"follow": True})
    grown = admin.append(dataset, new)
    assert (grown["version"], grown["nodes"]) == (2, dataset["nodes"])
    assert (grown["events"], grown["pairs"]) == (dataset["events"] + 7, dataset["pairs"])
    assert admin.latest(fit)["latest"]["dataset_version"] == 2
    assert digests(admin, fit) == record[name]["results"][fit["id"]]


def test_stored_ties_show_on_the_page(released):
    admin, record = released
    jobs = admin.json("GET", "/v1/jobs?kind=reconstruct")["rows"]
    stored = [job for job in jobs if job["id"] in stored_ids(record)]
    separated = [job for job in stored if admin.result(job)["summary"]["separated"]]
    assert separated
    with chromium() as browser:
        tab = Tab(browser, str(admin.base_url).rstrip("/")).sign_in(admin.token)
        for job in separated:
            shown, row = (
                tab.open(f"jobs/{job['id']}").cells("Most probable ties")[0],
                admin.rows(job, "ties")[0],
            )
            assert shown[:2] == [row["source"], row["target"]]
            assert not re.search("undefined|NaN", tab.page.locator("main").inner_text())
        assert tab.faults == []


def test_a_grown_dataset_keeps_its_versions_and_its_jobs_go_on_following(released):
    admin, record = released
    if "growing" not in record:
        pytest.skip("0.1.0 had no appends")
    then = record["growing"]
    path = f"/v1/datasets/{then['dataset']['id']}"
    assert admin.json("GET", f"{path}/events")["rows"] == then["events"]
    for job_id, stored in then["results"].items():
        assert digests(admin, {"id": job_id}) == stored
    grown = admin.append(then["dataset"], then["rest"].encode())
    assert (grown["version"], grown["events"]) == (4, 320)
    for job_id in then["following"]:
        assert admin.latest({"id": job_id})["latest"]["dataset_version"] == 4
    assert admin.json("POST", f"{path}/revert?wait=60", json={"version": 2})["events"] == 260
