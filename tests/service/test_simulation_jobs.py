"""The `simulate` and `motifs` jobs on a live server."""

from datetime import datetime

import pytest

from entempo_engine.example import example_csv

LAYERS = {"time_layers": ["hawkes"], "mark_layers": ["block"], "excitations": ["reply"]}
FEATURED = {"time": "hawkes", "marks": "block", "excitation": "reply"}
UNFITTED = {"time": "nhpp", "marks": "block"}


@pytest.fixture(scope="module")
def user(embedded_server):
    return embedded_server.new_user()


@pytest.fixture(scope="module")
def fit(user):
    return user.run("fit", user.upload(example_csv(days=10)), **LAYERS)


def test_simulated_events_upload_again(user, fit):
    job = user.run("simulate", fit=fit["id"], seed=3)
    events = user.rows(job, "events")
    assert list(events[0]) == ["replicate", "source", "target", "time"]
    assert {event["source"] for event in events} <= {row["node"] for row in user.rows(fit, "nodes")}
    file = user.get(f"/v1/jobs/{job['id']}/tables/events", params={"format": "csv"})
    dataset = user.upload(file.content)
    first, last = (datetime.fromisoformat(events[k]["time"]) for k in (0, -1))
    assert dataset["events"] == len(events) == user.result(job)["summary"]["events"]
    assert dataset["span"] == pytest.approx((last - first).total_seconds())


def test_a_surrogate_has_the_datas_times_unless_the_model_draws_them(user):
    fit = user.run("fit", user.upload(example_csv(days=10)), **LAYERS | {"excitations": ["motifs"]})
    for asked, times in (None, "observed"), ("model", "model"):
        job = user.run("simulate", fit=fit["id"], times=asked, replicates=3, seed=3)
        assert job["params"]["times"] == user.result(job)["summary"]["times"] == times
        realism = {row["statistic"]: row for row in user.rows(job, "realism")}
        count, pairs = realism["events"], realism["pairs"]
        assert (count["lower"] == count["observed"] == count["upper"]) == (times == "observed")
        assert pairs["mean"] == pytest.approx(pairs["observed"], rel=0.25)


def test_a_horizon_is_forecast_from_the_split(user, fit):
    job = user.run("simulate", fit=fit["id"], horizon=86400, replicates=3, seed=1)
    split = datetime.fromisoformat(user.result(fit)["summary"]["split_time"])
    events = user.rows(job, "events")
    ahead = [(datetime.fromisoformat(event["time"]) - split).total_seconds() for event in events]
    assert 0 < min(ahead) < 43200 < max(ahead) <= 86400
    sizes = [sum(event["replicate"] == r for event in events) for r in range(3)]
    assert [row["events"] for row in user.rows(job, "replicates")] == sizes


def test_motifs_finds_the_replies_planted_in_the_example(user, fit):
    job = user.run("motifs", fit=fit["id"], delta=1800, replicates=40, seed=0)
    assert "reciprocity" in user.result(job)["summary"]["over_represented"]
    models = {(row["time"], row["excitation"]) for row in user.rows(job, "forecast")}
    assert models == {("hawkes", "reply"), ("hawkes", "none"), ("poisson", "none")}


def submission(user, kind, **params):
    return user.post("/v1/jobs", json={"kind": kind, "params": params})


@pytest.mark.parametrize(
    ("kind", "params", "code"),
    [
        ("simulate", {"model": UNFITTED}, "unknown_model"),
        ("simulate", {"window": "train", "horizon": 5}, "bad_horizon"),
        ("simulate", {"horizon": 1e308}, "too_large"),
        ("motifs", {"also_forecast": [UNFITTED]}, "unknown_model"),
        ("motifs", {"subset": {"top_nodes": 5}}, "subset_with_fit"),
        ("motifs", {"delta": 1e9}, "bad_delta"),
    ],
)
def test_impossible_requests_are_refused_at_submission(user, fit, kind, params, code):
    response = submission(user, kind, fit=fit["id"], **params)
    assert (response.status_code, response.json()["code"]) == (422, code)


@pytest.mark.parametrize("kind", ["simulate", "motifs"])
def test_too_many_replicates_are_refused_with_the_number_that_fits(user, fit, kind):
    response = submission(user, kind, fit=fit["id"], replicates=10**9)
    most = response.json()["max_replicates"]
    assert response.status_code == 422 and f"{most:,} replicates" in response.json()["detail"]
    assert submission(user, kind, fit=fit["id"], replicates=most + 1).status_code == 422
