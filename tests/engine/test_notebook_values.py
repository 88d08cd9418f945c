"""Settings as a notebook holds them: arrays, Series, missing values and slips of the pen."""

import numpy as np
import pandas as pd
import pytest

import entempo_engine as en

PLAIN = {"time_layers": "poisson", "mark_layers": np.array(["uniform"]), "excitations": "none"}


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    source = rng.integers(15, size=400)
    target = (source + rng.integers(1, 15, 400)) % 15
    time = pd.Timestamp("2024-03-01") + pd.to_timedelta(rng.integers(10**6, size=400), "s")
    return pd.DataFrame({"source": source, "target": target, "time": time})


@pytest.fixture(scope="module")
def events(frame):
    return en.Events.from_arrays(frame.source, frame.target, frame.time)


def test_nodes_are_any_collection_or_one_name(events):
    fit = en.compare_models(events, **PLAIN)

    def expected(nodes):
        return en.predict(fit, nodes=nodes).summary["expected_events"]

    assert expected("12") == expected(12) == expected(["12"]) != expected(["1", "2"])
    assert expected(np.array([0])) == expected(["0"]) < expected(None)
    for nodes in np.arange(4), np.arange(4.0), pd.Series(range(4)), iter(range(4)):
        assert en.Subset(nodes=nodes).select(events)[0].labels.tolist() == list("0123")


@pytest.mark.parametrize("dtype", ["Int64", "string", "float32", "category"])
def test_nodes_without_a_group_are_no_group(events, dtype):
    groups = pd.Series([1] * 5 + [2] * 5 + [None] * 5, dtype=dtype)
    assert en.Subset(within=groups).apply(events).n_nodes == 10


def test_an_id_is_one_node_whatever_its_columns_type(frame, events):
    for kind in float, str, "category":
        mixed = en.Events.from_arrays(frame.source.astype(kind), frame.target, frame.time)
        assert mixed.to_table() == events.to_table()
    days = en.Events.from_arrays(frame.source, frame.target, frame.time.dt.date)
    assert days.span == 11 * 86400


def test_numpy_lengths_and_a_frame_of_periods(events):
    assert {
        events.clock.length(np.timedelta64(2, "h").astype(f"m8[{u}]")) for u in ("h", "ns")
    } == {7200}
    listed = [["2024-03-02T01:00", "2024-03-04T01:00"], ["2024-03-08T01:00", "2024-03-09T01:00"]]
    periods = pd.DataFrame(listed).apply(pd.to_datetime)
    assert len(en.Subset(periods=periods).apply(events)) == len(
        en.Subset(periods=listed).apply(events)
    )
    assert len(en.Subset(max_events=1e2).apply(events)) == 100


@pytest.mark.parametrize(
    ("setting", "code"),
    [
        ({"subset": {"top_nodes": -3}}, "bad_subset"),
        ({"subset": {"max_events": 0}}, "bad_subset"),
        ({"subset": {"topnodes": 3}}, "bad_subset"),
        ({"split": "2024-03-05"}, "bad_split"),
        ({"featured": {"excitation": "reply"}}, "bad_model"),
        ({"blocks": "group"}, "bad_attribute"),
        ({"kappa": "best"}, "bad_kappa"),
    ],
)
def test_a_slip_is_refused_by_name(events, setting, code):
    with pytest.raises(en.InputError) as refusal:
        en.compare_models(events, **PLAIN, **setting)
    assert refusal.value.code == code


def test_an_analysis_says_what_it_takes(frame, events):
    with pytest.raises(en.InputError, match="read_events"):
        en.compare_models(frame)
    with pytest.raises(en.InputError, match="compare_models"):
        en.simulate(events)


def test_a_stray_date_is_named_by_all_that_builds_on_the_fit(frame):
    time = frame.time.where(frame.index > 0, pd.Timestamp("2023-03-01"))
    fit = en.compare_models(en.Events.from_arrays(frame.source, frame.target, time), **PLAIN)
    for result in (
        en.predict(fit, horizon="1d"),
        en.simulate(fit),
        en.analyse_motifs(fit, replicates=2),
    ):
        assert result.notices[0].code == "stray_times"


def test_ties_convert_to_pandas_like_any_result(events):
    found = en.reconstruct(events, pairs=[[1, 2]])
    assert found.to_pandas().equals(found.ties.to_pandas())
    assert len(found.to_pandas("asked")) == 1
    assert list(found.tables) == list(found.report().tables)
