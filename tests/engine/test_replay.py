"""The raster and the animation, against counting by hand."""

from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from entempo_engine.analyses.fit import compare_models
from entempo_engine.analyses.replay import replay
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.example import example_events
from tests.known_processes import one_draw
from tests.naive import motifs as naive
from tests.random_events import tied_events

LAYERS = {"time_layers": ["hawkes"], "mark_layers": ["block"], "excitations": ["none"]}


def fitted(events, **settings):
    return compare_models(events, **LAYERS, **settings).fit


@cache
def tied_fit(directed=True):
    return fitted(tied_events(3, count=300, nodes=9, directed=directed))


def rows(report, name, **equal):
    return [row for row in report.tables[name].to_pylist() if equal.items() <= row.items()]


def listed(events):
    ends = events.labels[events.source], events.labels[events.target]
    return list(zip(events.clock.column(events.time).to_pylist(), *ends, strict=True))


def codes(report):
    return {notice.code for notice in report.notices}


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("by", ["node", "block"])
def test_the_raster_counts_each_event_in_its_row_and_bin(directed, by):
    fit = tied_fit(directed)
    report, events = replay(fit, top_nodes=5), fit.window.events
    group = dict(zip(events.labels, fit.blocks.names[fit.blocks.of_node], strict=True))
    shown, bins = {row[by] for row in rows(report, f"{by}s")}, rows(report, "bins")
    expected = Counter()
    for time, *ends in listed(events):
        number = next(row["bin"] for row in bins if time <= row["end"])
        for direction, node in zip(("out", "in") if directed else ("any",) * 2, ends, strict=True):
            if (label := node if by == "node" else group[node]) in shown:
                expected[direction, label, number] += 1
    cells = rows(report, "raster", series="data", by=by)
    assert {(c["direction"], c["label"], c["bin"]): c["events"] for c in cells} == expected


def test_nodes_are_ranked_by_training_events_alone():
    source, target = ["a"] * 6 + ["b"] * 4 + ["late"] * 20, ["b"] * 6 + ["c"] * 24
    fit = fitted(Events.from_arrays(source, target, np.arange(30.0)), split={"events": 10})
    report = replay(fit, top_nodes=3)
    ranked = [(row["node"], row["train_events"]) for row in rows(report, "nodes")]
    assert ranked == [("b", 10), ("a", 6), ("c", 4)]
    assert "busiest_nodes_only" in codes(report)


@pytest.mark.parametrize("directed", [True, False])
def test_completions_count_events_before_the_start_and_of_hidden_nodes(directed):
    fit, delta = tied_fit(directed), 3.0
    events = listed(fit.window.events)
    start = events[100][0]
    report = replay(fit, top_nodes=5, start=start, delta=delta)
    shown, names = {row["node"] for row in rows(report, "nodes")}, report.summary["motifs"]
    expected = [
        (event, motifs)
        for event, motifs in zip(events, naive.completes(events, delta, directed), strict=True)
        if event[0] >= start and set(event[1:]) <= shown
    ]
    found = rows(report, "events", series="data")
    assert [
        ((row["time"], row["source"], row["target"]), {name for name in names if row[name]})
        for row in found
    ] == expected
    for name in names:
        counted = sum(row[name] for row in rows(report, "timeline", series="data"))
        assert counted == sum(row[name] for row in found) > 0


def test_the_model_series_is_a_simulation_and_then_a_forecast():
    fit = tied_fit()
    drawn = listed(one_draw(fit.model(), fit.window, seed=4))
    drawn += listed(one_draw(fit.model(), fit.window, forecast=True, seed=4, replicate=1))
    found = rows(replay(fit, seed=4), "events", series="model")
    assert [(row["time"], row["source"], row["target"]) for row in found] == drawn


def test_a_long_record_is_cut_at_one_instant_in_every_series():
    fit = tied_fit()
    whole, cut = replay(fit), replay(fit, max_events=50)
    end = cut.summary["animation_end"]
    assert rows(cut, "events") == [row for row in rows(whole, "events") if row["time"] <= end]
    assert 40 <= max(Counter(row["series"] for row in rows(cut, "events")).values()) <= 50
    assert codes(cut) - codes(whole) == {"animation_cut"}


def test_a_crowded_first_instant_is_cut_with_a_notice():
    time = np.r_[np.zeros(30), np.arange(1.0, 11.0)]
    report = replay(fitted(Events.from_arrays(["a"] * 40, ["b"] * 40, time)), max_events=5)
    assert len(rows(report, "events", series="data")) == 5
    assert "animation_crowded" in codes(report)


def test_the_layout_gathers_each_group_and_ignores_the_seed():
    fit = fitted(example_events(days=14))
    nodes = rows(replay(fit, seed=1), "nodes")
    assert nodes == rows(replay(fit, seed=2), "nodes")
    distances = {True: [], False: []}
    for a, b in combinations(nodes, 2):
        together = a["node"].split("-")[0] == b["node"].split("-")[0]
        distances[together].append(np.hypot(a["x"] - b["x"], a["y"] - b["y"]))
    assert np.mean(distances[True]) < 0.6 * np.mean(distances[False])


def test_two_nodes_without_a_test_window():
    events = Events.from_arrays(["a", "b"], ["b", "a"], [0.0, 1.0])
    report = replay(fitted(events, split={"fraction": 1.0}))
    assert report.summary["split_time"] is None
    assert all(not column.null_count for table in report.tables.values() for column in table)
    assert len(rows(report, "events", series="data")) == 2


def test_a_start_after_the_last_event_is_refused():
    with pytest.raises(InputError, match="not before the animation's end"):
        replay(tied_fit(), start=1e9)


@pytest.mark.parametrize("stray", [3e7, 3e14])
def test_a_stray_time_is_not_simulated_up_to(stray):
    source = np.arange(200) % 7
    events = Events.from_arrays(source, (source + 1) % 7, [*range(199), stray])
    assert replay(fitted(events)).summary["null_events"] < 300
    report = replay(fitted(events, subset={"max_silence": "none"}))
    assert 15_000 < report.summary["null_events"] < 25_000
    assert [notice.code for notice in report.notices[:2]] == ["stray_times", "test_window_cut"]
    raster = report.tables["raster"].to_pandas().query("by == 'node' and direction == 'out'")
    assert raster.query("series == 'data'").events.sum() == 200
