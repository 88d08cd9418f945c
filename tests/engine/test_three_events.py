import math

import numpy as np
import pytest

from entempo_engine.analyses.motifs.measures import Measures
from entempo_engine.events import Events
from entempo_engine.events.sample import Sample
from entempo_engine.events.window import Window
from entempo_engine.progress import SILENT
from tests.designs import DESIGNS, PERIODS, study
from tests.known_processes import rows
from tests.naive import three_events as naive
from tests.random_events import tied_events


def counted(events, delta):
    measures = Measures.of(Window.of(events, fraction=1), delta)
    counts = measures.tally(Sample.of(events), SILENT, three_events=True).three_events
    return dict(zip(measures.three_event_motifs, counts.tolist(), strict=True))


def occurring(counts):
    return {name: count for name, count in counts.items() if count}


@pytest.mark.parametrize("seed", range(40))
def test_counts_equal_brute_force(seed):
    rng, directed = np.random.default_rng(seed), bool(seed % 4)
    nodes, instants = rng.integers(2, 9), rng.choice([8, 30, 500])
    events = tied_events(seed, 70, nodes, instants, directed)
    # Whole times, so that some triples last exactly delta.
    time = np.ceil(events.time / events.span * instants)
    events = Events.from_arrays(events.source, events.target, time, directed=directed)
    delta = math.ceil(events.span * rng.choice([0.05, 0.2, 0.4, 1]))
    assert occurring(counted(events, delta)) == naive.counts(rows(events), delta, directed)


@pytest.mark.parametrize(("directed", "kinds"), [(True, 36), (False, 5)])
def test_every_kind_is_counted(directed, kinds):
    events = tied_events(5, 150, 4, 400, directed)
    expected = naive.counts(rows(events), events.span / 8, directed)
    assert counted(events, events.span / 8) == expected and len(expected) == kinds


@pytest.mark.parametrize("design", DESIGNS)
def test_only_possible_kinds_are_listed_and_no_triple_spans_a_pause(design):
    events, _ = study(design)

    def period(time):
        return sum(time >= start for start, _ in PERIODS)

    expected = naive.counts(rows(events), 90, events.directed, period)
    assert expected != naive.counts(rows(events), 90, events.directed)
    found = counted(events, 90)
    assert occurring(found) == expected
    assert len(found) == {"teams": 36, "undirected_teams": 5}.get(design, 7)


def test_delta_is_inclusive_for_decimal_times_too():
    events = Events.from_arrays(list("aaaa"), list("bbbb"), [0.1, 0.2, 0.4, 9])
    assert occurring(counted(events, 0.3)) == {"01 01 01": 1}


def test_a_hub_and_a_busy_pair_with_many_triangles_are_counted_without_listing():
    """Listing these triples, or walking the busy pair for each triangle, would take hours."""
    n = 50_000
    leaves, ones = np.arange(2, n + 2), np.ones(n, int)
    source, target = np.r_[0 * ones, 0 * ones, ones], np.r_[ones, leaves, leaves]
    events = Events.from_arrays(source, target, np.arange(3 * n))
    assert occurring(counted(events, events.span)) == {
        "01 01 01": math.comb(n, 3),
        "01 01 02": math.comb(n, 2) * n,
        "01 01 12": math.comb(n, 2) * n,
        "01 02 12": n * n,
    }
