"""The reconstruct job, through a running server."""

import io
import json

import networkx
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from benchmarks.planted import Scenario
from entempo_service.cli import app
from entempo_service.client import Client
from tests.naive.ties import scores

PLANTED = Scenario(nodes=60, blocks=3).draw(0)


@pytest.fixture(scope="module")
def user(embedded_server):
    return embedded_server.new_user()


@pytest.fixture(scope="module")
def dataset(user):
    events = PLANTED.events
    rows = zip(events.labels[events.source], events.labels[events.target], events.time, strict=True)
    return user.upload("".join(f"{a} {b} {t:.9f}\n" for a, b, t in rows).encode())


def tables(user, job):
    return {name: user.rows(job, name) for name in user.result(job)["tables"]}


def test_known_ties_are_scored_and_change_no_probability(user, dataset):
    ties, non_ties = PLANTED.pairs[PLANTED.tied].tolist(), PLANTED.pairs[~PLANTED.tied].tolist()
    pairs = PLANTED.pairs.tolist()
    scored = user.run("reconstruct", dataset, known_ties=ties, known_non_ties=non_ties, pairs=pairs)
    found, plain = tables(user, scored), tables(user, user.run("reconstruct", dataset, pairs=pairs))
    assert {row["against"] for row in found.pop("reliability")} == {"other_half", "known_ties"}
    assert {row["against"] for row in plain.pop("reliability")} == {"other_half"}
    assert found == plain

    wanted = scores(np.array([row["log_odds"] for row in found["asked"]]), PLANTED.tied)
    summary = user.result(scored)["summary"]
    names = ("auc", "average_precision", "brier", "log_loss")
    assert [summary[name] for name in names] == pytest.approx(wanted)
    assert summary["auc"] > 0.95


def test_the_client_and_the_command_line_take_a_survey_as_a_file(
    user, dataset, embedded_server, tmp_path
):
    survey = pd.DataFrame(PLANTED.pairs[:900], columns=["who", "whom"])
    survey["friend"] = PLANTED.tied[:900].astype(int)
    survey.to_csv(file := tmp_path / "survey.csv.gz", sep=";", index=False)
    with Client(embedded_server.url, user.token) as client:
        job = client.run("reconstruct", dataset, calibration="survey", known_ties=survey)
        wanted = job.summary
    assert (wanted["known_ties"], wanted["calibrated"]) == (survey["friend"].sum(), True)
    assert wanted["known_ties"] + wanted["known_non_ties"] == 900
    arguments = ["reconstruct", dataset["id"], "--survey", file, "--pairs", file, "--json"]
    environment = {"ENTEMPO_URL": embedded_server.url, "ENTEMPO_TOKEN": user.token}
    printed = json.loads(CliRunner().invoke(app, list(map(str, arguments)), env=environment).stdout)
    assert printed["summary"] == wanted
    assert printed["tables"]["asked"]["rows"] == 900


def test_provenance_replays_and_the_network_opens(user, dataset):
    job = user.run("reconstruct", dataset, process="hawkes", blocks=PLANTED.blocks, threshold=0.9)
    result, found = user.result(job), tables(user, job)
    assert tables(user, user.run("reconstruct", dataset, **result["provenance"]["params"])) == found
    assert {row["block"] for row in found["nodes"]} == {"0", "1", "2"}

    written = user.get(result["files"]["network.graphml"]["href"]).content
    wanted = [(row["source"], row["target"]) for row in found["ties"] if row["probability"] > 0.9]
    assert wanted
    assert networkx.utils.edges_equal(networkx.read_graphml(io.BytesIO(written)).edges, wanted)


@pytest.mark.parametrize(
    "params",
    [
        {"prior": "gilbert", "blocks": {"n0000": 1}},
        {"blocks": "class"},
        {"known_non_ties": [["n0000", "n0001"]]},
        {"known_ties": [["n0000"]]},
        {"known_ties": "a,b,perhaps"},
        {"calibration": "survey"},
        {"threshold": 50},
    ],
)
def test_unusable_parameters_are_refused_at_submission(user, dataset, params):
    body = {"kind": "reconstruct", "dataset": dataset["id"], "params": params}
    assert user.post("/v1/jobs", json=body).status_code == 422
