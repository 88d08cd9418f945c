import numpy as np
import pytest

from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.events.motif_names import motif_names
from entempo_engine.events.sample import Sample
from entempo_engine.events.subset import Subset
from entempo_engine.events.window import Window
from entempo_engine.motifs import delays as delays_module
from entempo_engine.motifs.delays import completes_motif, motif_delays, motif_rates
from entempo_engine.motifs.delta import default_delta
from tests.known_processes import rows
from tests.naive import motifs as naive
from tests.random_events import tied_events
from tests.shared_data import REFERENCE_FILES, expected, shared_events

CASES = [
    {"seed": 0},
    {"seed": 1, "directed": False},
    {"seed": 2, "nodes": 2, "count": 40},
    {"seed": 3, "nodes": 3, "instants": 6, "count": 60},
    {"seed": 4, "nodes": 30, "instants": 400},
    {"seed": 5, "nodes": 4, "instants": 1, "count": 20},
]


@pytest.mark.parametrize("piece", [7, 2**16])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_delays_equal_brute_force(case, piece, monkeypatch):
    monkeypatch.setattr(delays_module, "_PIECE", piece)
    events = tied_events(**case)
    found = naive.delays(rows(events), events.directed)
    assert list(found[0]) == list(motif_names(events.directed))
    assert motif_delays(events).tolist() == [list(delays.values()) for delays in found]
    rates = naive.rates(rows(events), found, 2.0, events.span)
    possible = list(rates)[: 2 if events.n_nodes == 2 else None]
    assert motif_rates(events, 2.0) == {motif: rates[motif] for motif in possible}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_completions_equal_brute_force(case):
    events = tied_events(**case)
    names = np.array(motif_names(events.directed))
    completed = [set(names[flags]) for flags in completes_motif(events, 1.5)]
    assert completed == naive.completes(rows(events), 1.5, events.directed)


@pytest.mark.parametrize("name", REFERENCE_FILES)
def test_rates_equal_the_reference_values(name):
    reference, training = expected(name), Sample.training(Window.of(shared_events(name)))
    rates = motif_rates(training, reference["motif_delta"])
    assert rates == pytest.approx(reference["motif_rates"], rel=1e-9)


def test_delta_is_inclusive_for_decimal_times_too():
    whole = tied_events(6)
    ticks = np.floor(whole.time)
    integers = Events.from_arrays(whole.source, whole.target, ticks)
    tenths = Events.from_arrays(whole.source, whole.target, ticks / 10)
    found = naive.delays(rows(integers))
    assert motif_rates(tenths, 0.3) == naive.rates(rows(integers), found, 3, integers.span)
    assert (completes_motif(tenths, 0.3) == completes_motif(integers, 3)).all()


def conversations(reply_after, clock):
    """A message and its reply between new people, 200 times."""
    starts, people = np.arange(200) * 100.0 * reply_after, np.arange(400, dtype=np.int32)
    time = np.column_stack([starts, starts + reply_after]).ravel()
    return Events.from_codes(
        people, people ^ 1, time, people.astype(str).astype(object), clock, True
    )


@pytest.mark.parametrize(
    ("reply_after", "unit", "delta"),
    [
        (2500, None, 5000),
        (2500, "seconds", 3600),
        (2_500_000, "milliseconds", 3_600_000),
        (20, "seconds", 20),
        (0.1, None, 0.1),
    ],
)
def test_the_default_delta_is_round_and_covers_usual_follow_ups(reply_after, unit, delta):
    assert default_delta(Window.of(conversations(reply_after, Clock("0", unit)))) == delta


def test_the_default_delta_has_room_for_three_slots_of_a_sensor():
    slots = 20 * np.repeat(np.arange(500), 2)
    events = Events.from_arrays([0, 2] * 500, [1, 3] * 500, slots, directed=False)
    assert default_delta(Window.of(events)) == 50


def test_the_default_delta_fits_in_the_periods():
    events = conversations(2500, Clock())
    assert default_delta(Window.of(Subset(max_silence=3000).apply(events))) == 1250


def test_the_default_delta_sees_only_training_events():
    events = tied_events(7)
    window = Window.of(events, fraction=0.5)
    hurried = np.where(events.time > window.split, window.split + events.time * 1e-6, events.time)
    other = Window.of(Events.from_arrays(events.source, events.target, hurried), fraction=0.5)
    assert default_delta(other) == default_delta(window)
