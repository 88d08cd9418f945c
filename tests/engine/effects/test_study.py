"""What is history, what is explained, and who is at risk."""

from functools import partial

import numpy as np
import pytest

import entempo_engine as en
from entempo_engine.progress import SILENT
from tests.naive import effects as naive
from tests.random_events import tied_events
from tests.shared_data import shared_path

fit = partial(en.fit_effects, errors="model", replicates=0, progress=SILENT)
EFFECTS = ["inertia", "reciprocity", "transitivity", "ab_ba"]


def with_an_early_leaver():
    rng = np.random.default_rng(0)
    time, source = np.append(0, rng.integers(100, size=199)), rng.integers(7, size=200)
    target = (source + rng.integers(1, 3, 200)) % 7
    turned = rng.random(200) < 0.4
    source, target = np.where(turned, target, source), np.where(turned, source, target)
    source[0] = 7
    return en.Events.from_arrays(source, target, time)


@pytest.mark.parametrize("half_life", [None, 20.0])
@pytest.mark.parametrize(
    "timing, choice", [("order", "pair"), ("order", "receiver"), ("exact", "pair")]
)
@pytest.mark.parametrize(
    "subset, windows",
    [
        ({"start": 40, "end": 99}, [(40, 99)]),
        ({"periods": [[20, 45], [70, 90]]}, [(20, 45), (70, 90)]),
    ],
)
def test_events_outside_the_chosen_time_stay_history(subset, windows, timing, choice, half_life):
    events, timed, allowed = with_an_early_leaver(), timing == "exact", ~np.eye(8, dtype=bool)
    log = events.source, events.target, events.time

    def at(now):
        found = naive.statistics(log, allowed, now, half_life or np.inf)
        return np.stack([np.ones((8, 8))] * timed + [found[e] for e in EFFECTS], axis=2)

    cases = [c for c in zip(*log, strict=True) if any(a <= c[2] <= b for a, b in windows)]
    if timed:
        nodes = [t + u for a, b in windows for t in range(a, b) for u in (0.21132, 0.78868)]
        looks = [(0.5, at(now)[allowed]) for now in nodes]
    elif choice == "pair":
        looks = [(1, at(now)[allowed]) for _, _, now in cases]
    else:
        looks = [(1, at(now)[i][allowed[i]]) for i, _, now in cases]
    theta, errors, loglik = naive.fit(np.array([at(t)[i, j] for i, j, t in cases]), looks, timed)
    model = {"subset": subset, "timing": timing, "choice": choice, "half_life": half_life}
    report = fit(events, EFFECTS, **model)
    assert report.to_pandas().estimate.to_numpy() == pytest.approx(theta, abs=2e-3)
    assert report.summary["loglik"] == pytest.approx(loglik, abs=0.01)
    assert (report.summary["events"], report.summary["nodes"]) == (len(cases), 8)
    assert report.to_pandas("statistics").observed.sum() == len(cases)
    sampled = fit(events, EFFECTS, controls=400, **model).to_pandas()
    assert (np.abs(sampled.estimate - theta) < 0.3 * errors).all()


def test_history_can_be_that_of_the_subset_alone():
    events, subset = with_an_early_leaver(), en.Subset(start=40)
    report = fit(events, EFFECTS, subset=subset, history="subset")
    assert report.to_pandas().equals(fit(subset.apply(events), EFFECTS).to_pandas())
    assert (report.summary["nodes"], report.summary["history_events"]) == (7, 0)


@pytest.mark.parametrize(
    "more", [{"max_events": 50}, {"top_nodes": 5}, {"nodes": list("01237")}, {"end": 80}]
)
def test_the_other_filters_and_a_split_choose_among_the_events_from_the_start_on(more):
    events, subset = with_an_early_leaver(), {"start": 40} | more
    kept, erased = (
        fit(events, ["inertia"], subset=subset, split=0.6, history=history).summary
        for history in ("all", "subset")
    )
    for name in ("events", "train_events", "test_events", "observed_span"):
        assert kept[name] == erased[name]
    nodes = en.Subset(**subset).apply(events).labels if "top_nodes" in more else more.get("nodes")
    assert kept["history_events"] == len(en.Subset(end=39, nodes=nodes).apply(events))


def test_partners_from_before_the_start_are_remembered():
    events = with_an_early_leaver()
    kept, erased = (
        en.recommend(events, subset={"start": 85}, split=0.5, history=history, progress=SILENT)
        for history in ("all", "subset")
    )
    whole = en.recommend(
        events, split={"events": 200 - kept.summary["test_events"]}, progress=SILENT
    )
    assert kept.tables["ranks"]["recency_rank"] == whole.tables["ranks"]["recency_rank"]
    assert kept.summary["train_events"] == erased.summary["train_events"]
    assert kept.summary["recency_mrr"] > erased.summary["recency_mrr"]


def test_enron_after_october_2001_keeps_its_past():
    """Against the likelihood of the whole log, less that of the events before."""
    events = en.read_events(shared_path("enron/messages.csv"), progress=SILENT)
    events = en.Subset(top_nodes=40).apply(events)
    model = {"effects": ["inertia", "reciprocity"], "choice": "receiver", "statistics_rows": 0}
    late = fit(events, subset={"start": "2001-10-01"}, **model)
    count, theta = np.zeros((40, 40)), late.to_pandas().estimate.to_numpy()
    start, loglik = events.clock.offset("2001-10-01"), 0.0
    edges = np.flatnonzero(np.diff(events.time)) + 1
    for own in np.split(np.arange(len(events)), edges):
        i, j = events.source[own], events.target[own]
        if events.time[own[0]] >= start:
            rate = (1 + count[i]) ** theta[0] * (1 + count.T[i]) ** theta[1]
            loglik += np.log(rate[np.arange(len(i)), j] / (rate.sum(1) - 1)).sum()
        np.add.at(count, (i, j), 1)
    assert late.summary["loglik"] == pytest.approx(loglik, abs=0.01)


def lessons(lesson, count, apart):
    """Relabelled copies, one after another, and each node's class."""
    ends = [
        [f"{k}-{node}" for k in range(count) for node in lesson.labels[end]]
        for end in (lesson.source, lesson.target)
    ]
    time = np.concatenate([lesson.time + k * apart for k in range(count)])
    events = en.Events.from_arrays(*ends, time, directed=lesson.directed)
    events = events.as_two_mode() if lesson.possible.bipartite else events
    return events, {node: node.split("-")[0] for node in events.labels}


def lesson_of(data):
    events = tied_events(5, 150, nodes=8, instants=100, directed=data != "undirected")
    if data != "two-mode":
        return events
    return en.Events.from_arrays(events.source, events.target + 8, events.time).as_two_mode()


@pytest.mark.parametrize("data", ["directed", "undirected", "two-mode"])
@pytest.mark.parametrize("form", ["", ":share"])
@pytest.mark.parametrize(
    "sessions, timing",
    [(sessions, "order") for sessions in ("periods", "silences", "unsaid")]
    + [(sessions, "exact") for sessions in ("periods", "silences")],
)
def test_a_group_is_at_risk_only_in_its_own_sessions(data, form, sessions, timing):
    lesson = lesson_of(data)
    events, classes = lessons(lesson, 4, apart := 3 * lesson.span)
    subset = {
        "periods": {"periods": [[k * apart, k * apart + lesson.span] for k in range(4)]},
        "silences": {"max_silence": lesson.span},
        "unsaid": {},
    }[sessions] | {"within": classes}
    degree = "degree" if data == "undirected" else "sender_out"
    model = {"effects": ["inertia", degree + form, "ab_xy"], "timing": timing}
    one, four = fit(lesson, **model), fit(events, subset=subset, **model)
    expected, found = one.to_pandas(), four.to_pandas()
    assert found.estimate.to_numpy() == pytest.approx(expected.estimate.to_numpy(), abs=1e-4)
    for name in ("loglik", "null_loglik"):
        assert four.summary[name] == pytest.approx(4 * one.summary[name])
    assert four.summary["mrr"] == pytest.approx(one.summary["mrr"])
    rows = four.to_pandas("statistics")
    assert (rows.source.str[0].groupby(rows.event).nunique() == 1).all()
    sampled = fit(events, subset=subset, controls=100, **model).to_pandas()
    assert ((sampled.estimate - expected.estimate).abs() < 0.5 * found.std_error).all()


def test_sessions_that_touch_are_told_apart_when_classes_take_turns():
    lesson = lesson_of("directed")
    events, _ = lessons(lesson, 4, apart := lesson.span + 1)
    classes = {node: int(node[0]) % 2 for node in events.labels}
    periods = [[k * apart - 0.5, (k + 1) * apart - 0.5] for k in range(4)]
    summary = fit(events, ["inertia"], subset={"within": classes, "periods": periods}).summary
    assert summary["null_loglik"] == pytest.approx(-len(events) * np.log(16 * 15))


def test_ten_copies_of_a_real_lesson_give_its_estimates():
    lesson = en.read_events(shared_path("classroom/events.csv"), progress=SILENT)
    events, classes = lessons(lesson, 10, 100.0)
    subset = {"within": classes, "periods": [[100 * k, 100 * k + 43.1] for k in range(10)]}
    one, ten = fit(lesson).to_pandas(), fit(events, subset=subset).to_pandas()
    assert ten.estimate.to_numpy() == pytest.approx(one.estimate.to_numpy(), abs=1e-4)
