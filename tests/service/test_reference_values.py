"""Real files, over HTTP, against values from a separate dense implementation."""

import pytest

from tests.shared_data import REFERENCE_FILES, expected, shared_path


@pytest.fixture(scope="module", params=REFERENCE_FILES)
def case(request, embedded_server):
    user = embedded_server.new_user()
    dataset = user.upload(shared_path(request.param).read_bytes())
    return (
        user,
        dataset,
        user.run("fit", dataset, kappa=0.01, subset={"max_silence": "none"}),
        expected(request.param),
    )


def by(rows, key, **wanted):
    return {row[key]: row for row in rows if wanted.items() <= row.items()}


def test_counts(case):
    user, _, fit, reference = case
    summary = user.result(fit)["summary"]
    for name in ("events", "nodes", "train_events"):
        assert summary[name] == reference[name]


def test_time_layers(case):
    user, _, fit, reference = case
    layers, hawkes = by(user.rows(fit, "time_layers"), "layer"), reference["hawkes"]
    for score, value in reference["poisson"].items():
        assert layers["poisson"][score] == pytest.approx(value, rel=1e-9)
    assert layers["hawkes"]["train_loglik"] >= hawkes["train_loglik"] - 0.01
    assert layers["hawkes"]["test_loglik"] == pytest.approx(hawkes["test_loglik"], rel=1e-3)
    parameters = by(user.rows(fit, "parameters"), "name", time="hawkes", marks=None)
    for name in ("mu", "eta", "beta"):
        assert parameters[name]["estimate"] == pytest.approx(hawkes[name], rel=1e-3)
        assert 0 < parameters[name]["std_error"] < hawkes[name] / 5


@pytest.mark.parametrize(("layer", "tolerance"), [("edge_poisson", 1e-9), ("strength", 1e-6)])
def test_mark_layers(case, layer, tolerance):
    user, _, fit, reference = case
    rows = user.rows(fit, "mark_layers")
    assert all(row["converged"] for row in rows)
    found = by(rows, "layer", form="joint")[layer]
    for name, value in reference[layer].items():
        assert found[name] == pytest.approx(value, rel=tolerance)


def test_motif_excitation_predicts_best(case):
    user, _, fit, _ = case
    assert [row["excitation"] for row in user.rows(fit, "models") if row["best"]] == ["motifs"]


def test_motif_rates(case):
    user, dataset, fit, reference = case
    job = user.run("motifs", dataset, fit=fit["id"], delta=reference["motif_delta"], replicates=2)
    observed = {row["motif"]: row["observed"] for row in user.rows(job, "rates")}
    assert observed == pytest.approx(reference["motif_rates"], rel=1e-9)


def test_simple_pair_model(case):
    user, dataset, _, reference = case
    job = user.run("reconstruct", dataset, prior="gilbert", subset={"max_silence": "none"})
    summary = user.result(job)["summary"]
    for name, value in reference["simple_pair"].items():
        assert summary[name] == pytest.approx(value, rel=1e-6)
