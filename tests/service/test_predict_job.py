"""The `predict` and `unusual` jobs on a live server."""

from datetime import datetime, timedelta

import pytest

from entempo_engine.example import example_csv


@pytest.fixture(scope="module")
def user(embedded_server):
    return embedded_server.new_user()


@pytest.fixture(scope="module")
def fit(user):
    dataset = user.upload(example_csv(days=10))
    return user.run("fit", dataset, time_layers=["hawkes"], mark_layers=["block"])


def test_the_defaults_predict_from_the_end_and_can_be_submitted_again(user, fit):
    job = user.run("predict", fit=fit["id"])
    result, pairs = user.result(job), user.rows(job, "pairs")
    assert result["summary"]["start_time"] == user.result(fit)["summary"]["end_time"]
    assert result["provenance"]["params"]["model"]["excitation"] == "motifs"
    counts = [row["expected_events"] for row in pairs]
    assert len(counts) == 100 and counts == sorted(counts, reverse=True)
    again = user.run("predict", **result["provenance"]["params"])
    assert user.rows(again, "pairs") == pairs
    assert user.rows(again, "surprises") == user.rows(job, "surprises") != []


def test_one_node_for_one_day_under_another_model(user, fit):
    node = user.rows(fit, "nodes")[0]["node"]
    model = {"time": "hawkes", "marks": "block", "excitation": "reply"}
    job = user.run("predict", fit=fit["id"], model=model, nodes=[node], horizon=86400, top=5)
    summary, pairs = user.result(job)["summary"], user.rows(job, "pairs")
    start, end = (datetime.fromisoformat(summary[key]) for key in ("start_time", "end_time"))
    assert end - start == timedelta(days=1) and len(pairs) == 5
    assert all(node in (r["source"], r["target"]) for r in pairs + user.rows(job, "surprises"))


def test_an_instant_given_as_the_horizon_is_refused_at_once(user, fit):
    params = {"fit": fit["id"], "horizon": 1_700_000_000}
    reply = user.post("/v1/jobs", json={"kind": "predict", "params": params})
    assert (reply.status_code, reply.json()["code"]) == (422, "bad_horizon")


def test_a_featured_model_of_the_paper_forecasts_only_when_it_is_named(user, fit):
    plain = user.run("fit", {"id": fit["dataset"]}, time_layers=["poisson"], excitations=["none"])
    job = user.run("predict", fit=plain["id"], level=0.5)
    again = user.run("predict", **user.result(job)["provenance"]["params"])
    named = user.run("predict", fit=plain["id"], model=user.result(plain)["summary"]["featured"])
    methods = [user.result(each)["summary"]["method"] for each in (job, again, named)]
    assert methods == ["learned", "learned", "simulated"]
    assert user.rows(job, "backtest") == user.rows(again, "backtest") != []


def test_unusual_needs_no_fit_and_can_be_submitted_again(user, fit):
    dataset = {"id": fit["dataset"]}
    job = user.run("unusual", dataset)
    params, periods = user.result(job)["provenance"]["params"], user.rows(job, "periods")
    assert params["period"] == 3600
    assert sum(row["observed"] for row in periods) == user.result(fit)["summary"]["events"]
    assert user.rows(user.run("unusual", dataset, **params), "periods") == periods
    order = {"kind": "unusual", "dataset": fit["dataset"], "params": {"period": "1s"}}
    reply = user.post("/v1/jobs", json=order)
    assert (reply.status_code, reply.json()["code"]) == (422, "bad_period")
