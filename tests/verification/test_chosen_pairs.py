"""Simulation of time x choice: pairs against the dense choice, and times against the data's."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

import entempo_engine as en
from benchmarks.planted_motifs import planted
from entempo_engine.events.sample import Sample
from entempo_engine.events.window import Window
from entempo_engine.mark_layers import Marks
from entempo_engine.mark_layers.weights import Product
from entempo_engine.models import ChoiceProcess
from entempo_engine.models.choice import terms
from entempo_engine.models.scoring import Scorer
from entempo_engine.surrogates.simulation.simulator import Simulator
from entempo_engine.surrogates.simulation.times import Slots
from tests.designs import DESIGNS, study
from tests.engine.test_motif_excitation import case
from tests.known_processes import one_draw, rows, time_rate
from tests.motif_cases import dense_marks, every_term, motif_model
from tests.naive import motif_excitation as naive


@pytest.mark.parametrize(
    ("name", "sender_given"),
    [(name, False) for name in ("directed", "undirected", "a team of two", "two_mode_teams")]
    + [("directed", True), ("two_mode", True)],
)
def test_the_next_pair_is_drawn_from_the_dense_choice(name, sender_given):
    events, allowed = case(name, 60)
    choice, x = every_term(events, beta=(0.0, 0.002, 0.05, 1.0)), np.arange(1.0, len(allowed) + 1)
    motif, rule = terms(events.directed)
    choice.weights[(motif < 0) | (rule == 0)] *= 0.3
    choice.weights[np.isin(motif, [3, 5]) & sender_given] = 0.0
    marks = Marks.of_product(Product.on_possible(x, x, events.possible), events.possible)
    time, sender = events.span + 0.5, events.source[-1:]
    listed, now = rows(events.in_observed_time), events.periods.observed([time])
    pi = next(naive.chances(choice, dense_marks(marks), allowed, events.directed, listed, now))
    pi = pi * (np.arange(len(pi)) == sender)[:, None] if sender_given else pi

    slots = Slots(np.array([time]), sender if sender_given else None)
    process = ChoiceProcess(time_rate(time, 1.0), marks, choice)
    simulator = Simulator(process, Sample.of(events), time, 1, lambda rng, progress: slots)
    seen = np.zeros_like(pi)
    for replicate in range(2500):
        drawn = simulator.draw(0, replicate)
        seen[drawn.source, drawn.target] += 1
    assert not seen[pi == 0].any()
    assert stats.chisquare(seen[pi > 0], 2500 * pi[pi > 0] / pi.sum()).pvalue > 0.001


@cache
def fitted(design):
    events = study(design).events
    return motif_model(window := Window.of(events)), window


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("forecast", [False, True])
@pytest.mark.parametrize("times", ["model", "observed", "observed_senders"])
def test_each_kind_of_times_keeps_what_it_says(times, forecast, design):
    model, window = fitted(design)
    data = Sample.test(window) if forecast else Sample.training(window)
    drawn = one_draw(model, window, forecast=forecast, times=times, seed=1)
    assert study(design).holds(drawn.source, drawn.target, drawn.time)
    assert len(drawn) and (np.diff(drawn.time) >= 0).all()
    assert np.array_equal(drawn.time, data.time) == (times != "model")
    if times != "model":
        assert len(set(rows(drawn))) == len(set(rows(data)))
        assert (drawn.target != data.target).any()
    if times == "observed_senders" and data.directed:
        assert (drawn.source == data.source).all()
    elif times == "observed_senders":
        assert all({*a[1:]} & {*b[1:]} for a, b in zip(rows(drawn), rows(data), strict=True))


def test_a_full_instant_takes_every_pair_once_and_keeps_its_duplicates():
    pairs = [(i, j) for i in range(4) for j in range(4) if i != j]
    listed = [(t, 0, 1) for t in range(200)] + [(200, *pair) for pair in pairs + pairs[:2]]
    time, source, target = np.array(listed).T
    window = Window.of(en.Events.from_arrays(source, target, time), fraction=1)
    last = rows(one_draw(motif_model(window), window))[200:]
    assert len(last) == 14 and {event[1:] for event in last} == set(pairs)


def test_model_times_keep_the_count_and_the_nights_of_a_log_that_swells_and_fades():
    rng = np.random.default_rng(0)
    day = np.floor(np.append(rng.normal(12, 2, 1500), rng.uniform(0, 60, 100)))
    hour = np.where(rng.random(1600) < 0.03, rng.uniform(0, 24, 1600), rng.uniform(8, 22, 1600))
    time = np.repeat(86400 * (19_000 + day) + 3600 * hour, 3) + rng.exponential(100, 4800)
    source = rng.integers(0, 30, 4800)
    events = en.Events.from_arrays(source, (source + rng.integers(1, 30, 4800)) % 30, time)
    window = Window.of(events, fraction=1)
    simulator = Simulator.training(model := motif_model(window), window, "model")
    drawn = [simulator.draw(0, replicate) for replicate in range(10)]

    def at_night(samples):
        return np.mean((np.concatenate([s.time for s in samples]) + time.min()) % 86400 < 7 * 3600)

    assert all(len(sample) == pytest.approx(4800, rel=0.2) for sample in drawn)
    assert at_night(drawn) < 1.5 * at_night([events])
    simulated = replace(events, time=drawn[0].time, source=drawn[0].source, target=drawn[0].target)
    rate, edges = model.process.rate, simulated.time[::10]
    steps = [Scorer(simulated, *ends).integral(rate) for ends in pairwise(edges[1:200])]
    assert stats.kstest(steps, stats.gamma(10).cdf).pvalue > 0.001


@pytest.mark.parametrize("count", [60, 300])
def test_model_times_keep_the_count_of_a_short_log_that_ends_in_a_surge(count):
    time = np.log(np.random.default_rng(0).random(count)) ** 3
    window = Window.of(en.Events.from_arrays([0] * count, [1] * count, time), fraction=1)
    simulator = Simulator.training(motif_model(window), window, "model")
    assert np.mean([len(simulator.draw(0, r)) for r in range(20)]) == pytest.approx(count, rel=0.3)


def test_a_forecast_owes_children_to_the_past():
    window = Window.of(planted([[0.3], [0.4], [0], [0], [0], [0]], [0.2], 0, 500))
    model, horizon = motif_model(window), 0.05
    events = window.training.events
    expected = Scorer(events, window.split, window.split + horizon).integral(model.later.rate)
    simulator = Simulator.forecast(model.after_split, window, horizon)
    counts = [len(simulator.draw(0, replicate)) for replicate in range(2000)]
    assert np.mean(counts) == pytest.approx(expected, rel=0.2)
    assert expected > 2 * horizon * model.later.rate.baseline[0]


def test_the_papers_models_take_observed_times_where_they_have_a_law_for_them():
    events = planted([[0], [0.4], [0], [0], [0], [0]], [2.0], 0, 1500)
    layers = {"time_layers": ["hawkes", "sender_poisson"], "mark_layers": ["strength"]}
    fit = en.compare_models(events, excitations=["none", "reply"], **layers)

    def mutuality(model, times):
        table = en.simulate(fit, model=model, times=times).to_pandas("realism")
        row = table.set_index("statistic").loc["mutuality"]
        return row["mean"] / row["observed"]

    assert mutuality("hawkes,strength,reply", "observed") == pytest.approx(1, abs=0.1)
    assert mutuality("hawkes,strength", "observed") < 0.7
    assert mutuality("sender_poisson,strength", "observed_senders") < 0.7
    for model, times, horizon in [
        ("sender_poisson,strength", "observed", None),
        ("sender_poisson,strength,reply", "observed_senders", None),
        ("hawkes,strength", "observed", 1e4),
    ]:
        with pytest.raises(en.InputError) as refusal:
            en.simulate(fit, model=model, times=times, horizon=horizon)
        assert refusal.value.code == "bad_times"
