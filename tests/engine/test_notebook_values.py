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


def test_a_group_of_settings_is_checked_where_it_is_made():
    with pytest.raises(en.InputError, match="drop_duplicates: should be a valid boolean"):
        en.Subset(drop_duplicates="false")


def test_an_attribute_is_given_by_its_values_or_named_among_the_attributes(events):
    group = {node: int(node) % 2 for node in events.labels}
    with pytest.raises(en.InputError, match="no node attribute 'group'"):
        en.compare_models(events, **PLAIN, blocks="group")
    named = en.compare_models(events, **PLAIN, blocks="group", attributes={"group": group})
    assert named.tables["nodes"] == en.compare_models(events, **PLAIN, blocks=group).tables["nodes"]
