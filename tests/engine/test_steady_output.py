"""Bins and block numbers that stay as they were when the data grow."""

from collections import Counter
from itertools import count

import numpy as np
import pandas as pd
import pytest

import entempo_engine as en
from entempo_engine.blocks import UNSEEN, Blocks
from entempo_engine.events.clock import Clock

SIMPLEST = {"time_layers": ["poisson"], "mark_layers": ["block"], "excitations": ["none"]}
START = pd.Timestamp("2024-02-07T13:47:11Z")


def calendar_edges(clock, end, most):
    return clock.calendar and clock.calendar.round_edges(np.zeros(1), np.array([end]), most)


def dated(times):
    source = np.random.default_rng(0).integers(9, size=len(times))
    return en.Events.from_arrays(source, (source + 1) % 9, times)


@pytest.mark.parametrize(
    ("span", "step"),
    [("50s", "1s"), ("2h", "5min"), ("3D", "1h"), ("20D", "6h"), ("90D", "D"), ("400D", "W-MON"),
     ("2000D", "MS"), ("8000D", "QS"), ("30000D", "YS")],
)  # fmt: skip
@pytest.mark.parametrize(("unit", "per_second"), [("seconds", 1), ("milliseconds", 1000)])
def test_edges_are_those_of_the_calendar(span, step, unit, per_second):
    clock, span = Clock(str(int(START.timestamp()) * per_second), unit), pd.Timedelta(span)
    edges = calendar_edges(clock, span.total_seconds() * per_second, 100)
    found = START + pd.to_timedelta(edges / per_second, "s")
    assert found[0] <= START < found[1] and found[-2] <= START + span < found[-1]
    midnight = found[0].normalize()
    expected = pd.date_range(midnight, found[-1], freq=step)
    assert list(found) == list(expected[expected >= found[0]])


@pytest.mark.parametrize(
    ("clock", "end"),
    [
        (Clock("5"), 1e6),
        (Clock("1700000000", "seconds"), 2),
        (Clock("1700000000", "seconds"), 1e15),
    ],
)
def test_plain_numbers_and_spans_without_a_calendar_have_none(clock, end):
    assert calendar_edges(clock, end, 100) is None


@pytest.mark.parametrize("resolution", ["s", "D"])
def test_a_day_keeps_its_count_as_the_log_grows(resolution):
    seconds = np.sort(np.random.default_rng(1).integers(150 * 86_400, size=2000))
    times = (START + pd.to_timedelta(seconds, "s")).floor(resolution)
    for size in (1700, 2000):
        fit = en.compare_models(dated(times[:size]), **SIMPLEST)
        activity = fit.to_pandas("activity")
        days = activity.groupby("bin_start")["observed"].sum()
        assert days[days > 0].to_dict() == Counter(times[:size].floor("D"))
        assert (activity.start != activity.bin_start).sum() <= 1
        totals = activity.groupby("window")[["observed", "expected_poisson"]].sum()
        assert totals.loc["train"].tolist() == pytest.approx([fit.summary["train_events"]] * 2)


def renumbered(now, earlier):
    """Blocks are written as words, whose letters are their nodes."""
    nodes = np.array(list("".join(now)), object)
    of_node = np.repeat(np.arange(len(now)), [len(block) for block in now])
    names = np.array([str(k + 1) for k in range(len(now))], object)
    former = {node: name for name, block in earlier.items() for node in block}
    return Blocks(of_node, names, "entempo", 0.0).numbered_like(nodes, former).names.tolist()


@pytest.mark.parametrize(
    ("now", "earlier", "names"),
    [
        (["defgh", "abc"], {"1": "abc", "2": "de"}, ["2", "1"]),
        (["fghij", "abc", "de"], {"1": "abcde", "2": "fg"}, ["2", "1", "3"]),
        (["abcde", "xyz"], {"1": "ab", "2": "cde"}, ["2", "3"]),
        (["xyza", "bc"], {"4": "abc", UNSEEN: "xyz"}, ["1", "4"]),
    ],
    ids=["overtaken", "split", "merged and new", "newly active"],
)
def test_a_block_keeps_its_number_as_far_as_its_members_stay(now, earlier, names):
    assert renumbered(now, earlier) == names


def test_earlier_numbers_change_names_and_nothing_else():
    events = en.example_events(days=5)
    first = en.compare_models(events, **SIMPLEST)
    nodes = first.to_pandas("nodes")
    other = dict(zip(sorted(set(nodes.block) - {UNSEEN}), map(str, count(50, -1)), strict=False))
    wanted = nodes.block.replace(other)
    second = en.compare_models(
        events, earlier_blocks=dict(zip(nodes.node, wanted, strict=True)), **SIMPLEST
    )
    assert second.to_pandas("nodes").equals(nodes.assign(block=wanted))
    assert second.tables["models"].equals(first.tables["models"])


@pytest.mark.parametrize(("days", "step"), [(3, "1h"), (60, "D")])
def test_edges_follow_the_zone_through_a_clock_change(days, step):
    start = pd.Timestamp("2024-10-25T15:10", tz="Europe/Paris")
    clock = Clock(str(int(start.timestamp())), "seconds", True, zone="Europe/Paris")
    found = start + pd.to_timedelta(calendar_edges(clock, days * 86_400, 100), "s")
    assert list(found) == list(pd.date_range(start.floor(step), found[-1], freq=step))
