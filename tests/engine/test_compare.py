import math
from dataclasses import replace

import numpy as np
import pytest

from entempo_engine import saving
from entempo_engine.analyses import fit as compare
from entempo_engine.analyses.fit import compare_models
from entempo_engine.analyses.fit.plan import Plan
from entempo_engine.blocks import find_blocks
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.example import example_events
from entempo_engine.models import ModelSpec
from entempo_engine.progress import Progress
from tests.known_processes import one_draw
from tests.random_events import tied_events
from tests.shared_data import shared_events


@pytest.fixture(scope="module")
def events():
    return example_events(days=10)


@pytest.fixture(scope="module")
def comparison(events):
    return compare_models(events)


def rows(comparison, table):
    return comparison.tables[table].to_pylist()


def codes(comparison):
    return {notice.code for notice in comparison.notices}


def untimed(comparison, *also_without):
    skipped = {"seconds", *also_without}
    return {
        name: table.drop_columns([c for c in table.column_names if c in skipped]).to_pylist()
        for name, table in comparison.tables.items()
    }


def columns_of(events):
    return events.labels[events.source], events.labels[events.target], events.time


def test_the_default_fit_compares_51_models(comparison):
    models, summary = rows(comparison, "models"), comparison.summary
    assert [row["excitation"] for row in models] == ["none"] * 25 + ["reply"] * 25 + ["motifs"]
    (best,) = [row for row in models if row["best"]]
    (featured,) = [row for row in models if row["featured"]]
    assert best["test_loglik"] == max(row["test_loglik"] for row in models)
    assert featured["excitation"] == "motifs"
    penalties = {"delta_aic": 2, "delta_bic": math.log(summary["train_events"])}
    for column, penalty in penalties.items():
        values = np.array([penalty * m["n_params"] - 2 * m["train_loglik"] for m in models])
        assert [row[column] for row in models] == pytest.approx(values - values.min())
    for row in models:
        per_event = row["test_loglik"] / summary["test_events"]
        assert row["test_loglik_per_event"] == pytest.approx(per_event)
    for plain, reply in zip(models[:25], models[25:50], strict=True):
        assert reply["excitation_gain"] == reply["test_loglik"] - plain["test_loglik"]


def test_a_factorised_model_is_its_time_part_plus_its_mark_part(comparison):
    times = {row["layer"]: row for row in rows(comparison, "time_layers")}
    marks = {(row["layer"], row["form"]): row for row in rows(comparison, "mark_layers")}
    for model in rows(comparison, "models")[:25]:
        form = "conditional" if model["time"].startswith("sender") else "joint"
        for column in ("n_params", "train_loglik", "test_loglik"):
            parts = times[model["time"]][column] + marks[model["marks"], form][column]
            assert model[column] == pytest.approx(parts)


def test_strength_marks_fit_alike_with_one_rate_or_one_per_sender(comparison):
    joint, conditional = (
        comparison.fit.model(ModelSpec(time, "strength")) for time in ("poisson", "sender_poisson")
    )
    assert joint.n_params == conditional.n_params
    assert joint.train_loglik == pytest.approx(conditional.train_loglik, rel=1e-9)


def test_row_order_and_the_clock_change_nothing(events, comparison):
    source, target, time = columns_of(events)
    order = np.random.default_rng(0).permutation(len(events))
    plain = compare_models(Events.from_arrays(source, target, time))
    moved = compare_models(Events.from_arrays(source[order], target[order], time[order] + 12345))
    instants = "start", "end", "bin_start"
    assert untimed(moved, *instants) == untimed(plain, *instants)
    assert untimed(compare_models(events)) == untimed(comparison)


@pytest.mark.parametrize("kappa", [0.01, "auto"])
def test_test_events_change_no_fitted_value(events, kappa):
    settings = {"split": {"events": 800}, "kappa": kappa}
    before = compare_models(events, **settings)
    source, target, time = (column.copy() for column in columns_of(events))
    test = slice(before.fit.window.n_train, None)
    source[test], target[test], time[test] = (
        target[test].copy(),
        source[test].copy(),
        time[test] * 2,
    )
    changed = Events.from_arrays(source, target, time)
    after = compare_models(replace(changed, clock=events.clock), **settings)
    for table in ("parameters", "nodes", "follow_ups", "traces"):
        assert rows(after, table) == rows(before, table)
    for old, new in zip(rows(before, "models"), rows(after, "models"), strict=True):
        assert (new["train_loglik"], new["kappa"]) == (old["train_loglik"], old["kappa"])
        assert new["test_loglik"] != old["test_loglik"]


def test_validation_finds_the_share_of_new_pairs():
    rng = np.random.default_rng(1)
    source = rng.integers(400, size=5000)
    stranger = rng.random(5000) < 0.2
    target = (source + np.where(stranger, rng.integers(1, 400, 5000), 1)) % 400
    settings = {
        "time_layers": ["poisson"],
        "mark_layers": ["edge_poisson"],
        "excitations": ["none"],
    }
    events = Events.from_arrays(source, target, np.arange(5000))
    (validated,) = rows(compare_models(events, **settings), "models")
    (fixed,) = rows(compare_models(events, **settings, kappa=0.01), "models")
    assert validated["kappa"] == pytest.approx(0.2, abs=0.04)
    assert validated["test_loglik"] > fixed["test_loglik"]


@pytest.mark.parametrize(
    ("name", "directed"),
    [("sociopatterns/hospital_lyon_contacts.dat.gz", False), ("snap/CollegeMsg.txt.gz", True)],
)
def test_by_default_every_mark_layer_beats_uniform_marks_on_real_logs(name, directed):
    fit = compare_models(
        shared_events(name, directed), time_layers=["poisson"], excitations=["none"]
    )
    scores = {row["marks"]: row["test_loglik_per_event"] for row in rows(fit, "models")}
    assert scores.pop("uniform") + 0.25 < min(scores.values()) and len(scores) == 4


def test_by_default_no_mark_layer_gains_or_loses_much_where_pairs_are_uniform():
    rng = np.random.default_rng(0)
    source = rng.integers(100, size=5000)
    events = Events.from_arrays(source, (source + rng.integers(1, 100, 5000)) % 100, range(5000))
    fit = compare_models(events, time_layers=["poisson"], excitations=["none"])
    assert np.ptp([row["test_loglik_per_event"] for row in rows(fit, "models")]) < 0.01


def test_kappa_and_motif_excitation_share_one_validation(events, monkeypatch):
    sizes = []

    def counted(events, **settings):
        sizes.append(len(events))
        return find_blocks(events, **settings)

    monkeypatch.setattr(compare, "find_blocks", counted)
    n_train = compare_models(events).window.n_train
    assert sizes == [n_train, pytest.approx(0.75 * n_train, abs=2)]


def test_without_a_test_window_the_lowest_aic_is_best(events):
    comparison = compare_models(events, split={"fraction": 1})
    models = rows(comparison, "models")
    assert [row["delta_aic"] for row in models if row["best"]] == [0]
    assert {row["test_loglik"] for row in models} == {None}
    assert "no_test_window" in codes(comparison)


def test_impossible_test_events_rank_a_model_last(events):
    comparison = compare_models(events, kappa=0, excitations=["none", "reply"])
    models = rows(comparison, "models")
    assert {row["test_loglik"] for row in models if row["marks"] == "edge_poisson"} == {None}
    assert all(row["test_loglik"] is not None for row in models if row["best"])
    assert "impossible_test_events" in codes(comparison)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_tiny_data_gives_finite_scores_or_a_named_cause(seed, directed):
    events = tied_events(seed, 2 + seed**2 // 4, 2 + seed % 3, 2 + seed, directed)
    try:
        comparison = compare_models(events, kappa="auto" if seed % 2 else 0.01)
    except InputError as error:
        assert error.code == "no_time_span"
        return
    for row in rows(comparison, "models"):
        assert None not in (row["train_loglik"], row["delta_aic"], row["delta_bic"])
        assert (row["test_loglik"] is None) == (comparison.fit.window.n_test == 0)


def test_a_saved_fit_simulates_as_the_original(comparison):
    original = comparison.fit
    loaded = saving.from_bytes(saving.to_bytes(original))
    for model in original.models[::5]:
        drawn = one_draw(loaded.model(model.spec), loaded.window, forecast=True)
        assert drawn.to_table() == one_draw(model, original.window, forecast=True).to_table()


def test_progress_never_goes_back_and_can_stop_the_fit(events):
    seen = []
    compare_models(events, progress=Progress(lambda step, fraction: seen.append(fraction)))
    assert seen == sorted(seen) and len(seen) > 10 and seen[-1] <= 1

    def stop():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare_models(events, progress=Progress(check=stop))


def test_a_restricted_fit_shows_only_its_layers_and_keeps_the_null(events):
    settings = {"time_layers": ["hawkes"], "mark_layers": ["strength"], "excitations": ["reply"]}
    comparison = compare_models(events, **settings)
    assert [row["layer"] for row in rows(comparison, "time_layers")] == ["hawkes"]
    assert len(rows(comparison, "models")) == 1
    assert comparison.fit.model(comparison.fit.featured.null).spec.time == "poisson"


def test_featured_replaces_the_one_motif_row_and_joins_any_other_grid():
    other = ModelSpec("poisson", "strength", "motifs")
    assert [m for m in Plan.of(True, featured=other).models if m.excitation == "motifs"] == [other]
    extra = ModelSpec("hawkes", "block", "reply")
    plan = Plan.of(True, ["poisson"], ["uniform"], ["none"], extra)
    assert plan.models == (ModelSpec("poisson", "uniform"), extra)
    assert Plan.of(True, excitations=["none", "reply"]).featured == extra


@pytest.mark.parametrize("asked", [{"time_layers": ["sender_hawkes"]}, {"excitations": ["reply"]}])
def test_undirected_data_has_no_senders(asked):
    assert len(Plan.of(False).models) == 16
    with pytest.raises(InputError, match="undirected"):
        Plan.of(False, **asked)


def test_a_small_fit_gives_each_cause_once_and_the_gravest_first():
    notices = compare_models(
        example_events(days=1), subset={"max_events": 60, "max_silence": "none"}
    ).notices
    found = [notice.code for notice in notices]
    assert found[:2] == ["long_silence", "few_test_events"] and len(set(found)) == len(found)
    assert "not_converged" not in found
    minor = [notice.minor for notice in notices]
    assert minor == sorted(minor) and minor.count(False) <= minor.count(True)
    at_bound = notices[found.index("eta_at_bound")].message
    assert "hawkes x block x reply" in at_bound and at_bound.count("upper bound") == 1


def test_a_stray_time_leads_the_notices_of_every_fit_that_includes_it(events):
    source, target, time = columns_of(events)
    stray = Events.from_arrays(source, target, np.append(-1e9, time[1:]))
    plain = {"time_layers": ["poisson"], "mark_layers": ["uniform"], "excitations": ["none"]}
    assert compare_models(stray, **plain).notices[0].code == "stray_times"
    for subset in {"start": 0}, {"max_silence": 1e6}:
        assert "stray_times" not in codes(compare_models(stray, subset=subset, **plain))


def test_the_nodes_table_accounts_for_every_event(comparison, events):
    nodes = rows(comparison, "nodes")
    counted = [node["out_strength"] + node["in_strength"] + node["test_events"] for node in nodes]
    assert counted == events.strength.tolist()
    assert "training_events_only" in codes(comparison)
