import numpy as np
import pandas as pd
import pytest

from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.events.direction import direction_notices
from entempo_engine.events.subset import Subset
from entempo_engine.events.window import Window
from entempo_engine.numerics.grouping import Pairs
from tests.random_events import tied_events


def events_of(text, **options):
    rows = [row.split() for row in text.split(",")]
    source, target, time = zip(*rows, strict=True)
    return Events.from_arrays(source, target, [float(t) for t in time], **options)


def written(events):
    ends = events.labels[events.source], events.labels[events.target]
    rows = zip(*ends, map(events.clock.instant, events.time), strict=True)
    return ", ".join(" ".join(map(str, row)) for row in rows)


def test_events_are_sorted_shifted_and_free_of_self_loops():
    events = events_of("b a 12, z z 3, a c 10, a b 10")
    assert written(events) == "a b 10, a c 10, b a 12"
    assert events.time.tolist() == [0, 0, 2]
    assert events.labels.tolist() == ["a", "b", "c"]


def test_undirected_pairs_are_unordered():
    events = events_of("b a 1, a b 2, c a 3", directed=False)
    assert (written(events), len(events.pairs)) == ("a b 1, a b 2, a c 3", 2)
    assert events.possible.count == 3


def test_nanosecond_times_keep_their_gaps_and_come_back_exactly():
    times = 1_700_000_000_000_000_001 + np.array([0, 1, 3])
    events = Events.from_arrays(["a"] * 3, ["b"] * 3, times)
    assert events.time.tolist() == [0, 1, 3]
    assert events.clock.column(events.time).to_pylist() == times.tolist()


def test_dates_count_in_seconds_whatever_their_zone():
    times = pd.Series(pd.to_datetime(["2024-05-01 12:00", "2024-05-01 12:01"]))
    events = Events.from_arrays([1, 2], [2, 1], times.dt.tz_localize("Europe/Paris"))
    assert written(events) == "1 2 2024-05-01T10:00:00Z, 2 1 2024-05-01T10:01:00Z"
    assert events.clock.offset("2024-05-01T12:00:30+02:00") == 30


@pytest.mark.parametrize("instant", ["soon", "nan", "1e999", "2024-05-01"])
def test_a_plain_clock_refuses_what_is_no_number(instant):
    with pytest.raises(InputError, match=instant):
        Clock().offset(instant)


@pytest.mark.parametrize("seed", range(5))
def test_pairs_equal_a_count_by_dictionary(seed):
    events = tied_events(seed, count=60)
    listed = list(zip(events.source, events.target, strict=True))
    pairs, distinct = events.pairs, sorted(set(listed))
    assert list(zip(pairs.source, pairs.target, strict=True)) == distinct
    assert pairs.count.tolist() == [listed.count(pair) for pair in distinct]
    assert pairs.of_event.tolist() == [distinct.index(pair) for pair in listed]
    reverses = [distinct.index((j, i)) if (j, i) in distinct else -1 for i, j in distinct]
    assert pairs.reverse.tolist() == reverses


def test_pairs_are_the_same_when_their_keys_are_too_long_to_pack():
    events = tied_events(0)
    unpacked = Pairs.of(events.source, events.target, 2**30)
    for name in ("source", "target", "of_event", "order", "starts"):
        assert getattr(unpacked, name).tolist() == getattr(events.pairs, name).tolist()


def test_a_split_keeps_simultaneous_events_together():
    events = events_of("a b 0, a b 1, a c 2, a b 2, b a 3")
    for window in (Window.of(events, count=3), Window.of(events, fraction=0.6)):
        assert (window.split, window.n_train, window.n_test) == (2, 4, 1)
        assert (len(window.training.events), window.training.end) == (4, 2)
    assert Window.of(events, time=1.5).n_train == 2
    assert Window.of(events, fraction=1).n_test == 0


def test_a_fraction_is_not_lost_to_rounding():
    events = Events.from_arrays([0] * 100, [1] * 100, np.arange(100))
    assert Window.of(events, fraction=0.29).n_train == 29


@pytest.mark.parametrize(
    ("rows", "split", "code"),
    [
        ("a b 5, b a 5", {}, "no_time_span"),
        ("a b 5, b a 5, a b 6", {"count": 2}, "no_time_span"),
        ("a b 5, b a 6", {"count": 3}, "bad_split"),
        ("a b 5, b a 6", {"time": 7}, "bad_split"),
        ("a b 5, b a 6", {"fraction": 0.1}, "bad_split"),
    ],
)
def test_an_impossible_split_names_its_cause(rows, split, code):
    with pytest.raises(InputError) as refusal:
        Window.of(events_of(rows), **split)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("subset", "kept"),
    [
        (Subset(start=0.2, end=0.3), "a b 0.2, a b 0.2, b c 0.2, a b 0.3"),
        (Subset(nodes=["b", " c", "d"]), "b c 0.2, c d 0.9"),
        (Subset(drop_duplicates=True, end=0.2), "a b 0.1, a b 0.2, b c 0.2"),
        (Subset(merge_gap=0.1), "a b 0.1, b c 0.2, a b 0.5, c d 0.9"),
        (Subset(min_events=2, start=0.3), "a b 0.3, a b 0.5"),
        (Subset(top_nodes=2, start=0.5), "a b 0.5"),
        (Subset(max_events=2), "a b 0.1, a b 0.2, a b 0.2, b c 0.2"),
    ],
)
def test_subset(subset, kept):
    events = events_of("a b 0.1, a b 0.2, a b 0.2, b c 0.2, a b 0.3, a b 0.5, c d 0.9")
    chosen, wanted = subset.apply(events), events_of(kept)
    assert chosen.labels.tolist() == wanted.labels.tolist()
    assert (chosen.source.tolist(), chosen.target.tolist()) == (
        wanted.source.tolist(),
        wanted.target.tolist(),
    )
    assert chosen.time == pytest.approx(wanted.time)
    assert chosen.clock.instant(0.0) == pytest.approx(wanted.clock.instant(0.0))


@pytest.mark.parametrize("first", [0, 99_999.5])
def test_bounds_stay_inclusive_for_decimal_times_far_from_zero(first):
    time = [first, *(float(f"{100_000 + k / 10:.1f}") for k in range(40))]
    late = Subset(start=time[1]).apply(Events.from_arrays([0] * 41, [1] * 41, time))
    for count, instant in enumerate(time[2:], 2):
        assert len(Subset(end=instant).apply(late)) == count
        assert Window.of(late, time=instant).n_train == count
    assert len(Subset(merge_gap=0.1).apply(late)) == 1


def test_a_subset_that_selects_nothing_names_the_filter():
    with pytest.raises(InputError, match="`min_events` removes"):
        Subset(start=1, min_events=9).apply(events_of("a b 1, b a 2"))


def test_listed_nodes_that_the_dataset_lacks_get_a_notice():
    (notice,) = Subset(nodes=["a", "bb"]).notices(events_of("a b 1"))
    assert "'bb'" in notice.message


def test_one_way_pairs_suggest_undirected_data():
    both_ways = tied_events(0, count=2000, nodes=30)
    ends = np.sort([both_ways.source, both_ways.target], axis=0)
    (notice,) = direction_notices(Events.from_arrays(*ends, both_ways.time))
    assert "directed=false" in notice.message
    assert not direction_notices(both_ways)
    assert not direction_notices(Events.from_arrays(*ends, both_ways.time, directed=False))


def test_a_small_subset_of_contacts_still_looks_undirected():
    contacts = tied_events(0, count=1000, nodes=12)
    events = Events.from_arrays(*np.sort([contacts.source, contacts.target], axis=0), contacts.time)
    assert direction_notices(Subset(top_nodes=8).apply(events))
