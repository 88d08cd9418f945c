"""`shuffle`, and `motifs` without a fit, on a live server."""

import pytest

import entempo_engine as en
from entempo_engine.example import example_csv


@pytest.fixture(scope="module")
def user(embedded_server):
    return embedded_server.new_user()


@pytest.fixture(scope="module")
def dataset(user):
    return user.upload(example_csv(days=7))


@pytest.mark.parametrize(
    ("kind", "function", "choice", "table"),
    [
        ("shuffle", "shuffle", "method", "realism"),
        ("motifs", "analyse_motifs", "null", "three_events"),
    ],
)
def test_a_job_equals_the_engine_and_its_recorded_parameters(
    user, dataset, kind, function, choice, table
):
    settings = {choice: "local_time_shuffle", "subset": {"top_nodes": 30}, "replicates": 4}
    job = user.run(kind, dataset, **settings)
    params = user.result(job)["provenance"]["params"]
    assert params["window"] == 86400
    report = getattr(en, function)(en.example_events(days=7), seed=params["seed"], **settings)
    assert user.rows(job, table) == report.tables[table].to_pylist()
    assert user.rows(user.run(kind, dataset, **params), table) == user.rows(job, table)


def test_shuffled_events_upload_again(user, dataset):
    job = user.run("shuffle", dataset, method="pair_shuffle")
    file = user.get(f"/v1/jobs/{job['id']}/tables/events", params={"format": "csv"})
    again = user.upload(file.content)
    assert all(again[size] == dataset[size] for size in ("events", "nodes", "pairs", "span"))


@pytest.mark.parametrize(
    ("kind", "params", "code"),
    [
        ("shuffle", {"window": "1d"}, "bad_window"),
        ("shuffle", {"replicates": 10**9}, "too_large"),
        ("motifs", {"model": {"time": "hawkes", "marks": "block"}}, "fit_missing"),
    ],
)
def test_impossible_requests_are_refused_at_submission(user, dataset, kind, params, code):
    reply = user.post("/v1/jobs", json={"kind": kind, "dataset": dataset["id"], "params": params})
    assert (reply.status_code, reply.json()["code"]) == (422, code)
