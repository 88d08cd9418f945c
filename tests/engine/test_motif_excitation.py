"""Motif excitation against its dense formulas, and its fit on small and awkward data."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.events.window import Window
from entempo_engine.excitations.motif_excitation import evidence
from entempo_engine.excitations.motif_excitation.cycles import fit_cycles
from entempo_engine.excitations.motif_excitation.findings import motif_excitation_tables
from entempo_engine.excitations.motif_excitation.newton import Problem, maximise
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.model import sweep
from entempo_engine.model.follow_ups import draw_follow_up
from entempo_engine.model.sweep import Sweep
from entempo_engine.progress import SILENT
from entempo_engine.saving import from_bytes, to_bytes
from entempo_engine.time_layers import TIME_LAYERS
from tests.fitted_layers import integrals
from tests.motif_cases import EVERY_RULE, dense_marks, every_follow_up, evidence_of, motif_model
from tests.naive import motif_excitation as naive
from tests.random_events import tied_events

BOTH = pytest.mark.parametrize("directed", [True, False])


def mostly_untied(seed, count=150, nodes=7, directed=True):
    """A few ties, and enough lone events for companions."""
    return tied_events(seed, count, nodes, instants=3 * count, directed=directed)


@BOTH
@pytest.mark.parametrize("growing", [False, True])
@pytest.mark.parametrize("nodes", [2, 3, 8])
def test_pulls_equal_the_sum_over_all_earlier_events(nodes, growing, directed, monkeypatch):
    monkeypatch.setattr(sweep, "_PIECE", 50)
    events, beta = mostly_untied(nodes, nodes=nodes, directed=directed), np.array([0.01, 0.3, 40.0])
    found = evidence_of(events)
    third = found.third_nodes(EVERY_RULE)
    growth = found.growth if growing else (0.0, 0.0)
    chosen = np.arange(0, len(events), 2, dtype=np.int32)

    walker = Sweep(events, beta, SILENT)
    walker.add_pulls(pulls := walker.blank(len(chosen)), chosen, third, growth)
    expected = naive.pulls(events, beta, third, growth)[chosen].reshape(len(chosen), -1)
    np.testing.assert_allclose(pulls, expected, rtol=1e-6, atol=1e-12)
    assert (np.diff(events.time) == 0).any() and (nodes == 2 or len(third.companions.weight))


@BOTH
def test_each_motif_is_a_distribution_and_is_drawn_from_it(directed):
    events = mostly_untied(1, directed=directed)
    follow_ups, rng, draws = every_follow_up(events), np.random.default_rng(0), 1500
    sampler = follow_ups.sampler()
    for i, j in [(0, 1), (2, 5), (3, 6)]:
        for motif, q in enumerate(naive.children(follow_ups.third, directed, i, j)):
            assert q.sum() == pytest.approx(1, abs=1e-12) and not q.diagonal().any()
            seen = np.zeros_like(q)
            for _ in range(draws):
                seen[draw_follow_up(sampler, rng, motif, i, j)] += 1
            assert (abs(seen - draws * q) <= 4.5 * np.sqrt(draws * q * (1 - q)) + 1e-9).all()


def test_companions_are_counted_bounded_and_mutual(monkeypatch):
    targets = [1, 2, 1, 2, 1, 3, 1, 3, 4]
    events = Events.from_arrays([0] * len(targets), targets, np.arange(len(targets)))
    expected = np.zeros((5, 5))
    expected[1, 2], expected[1, 3], expected[3, 4] = 4, 3, 1
    companions = evidence_of(events).third_nodes(EVERY_RULE).companions
    assert (naive.dense(companions) == expected + expected.T).all()

    monkeypatch.setattr(evidence, "_MOST_COMPANIONS", 1)
    companions = evidence_of(events).third_nodes(EVERY_RULE).companions
    assert list(zip(companions.source, companions.target, strict=True)) == [(1, 2), (2, 1)]


@pytest.mark.parametrize(
    ("time", "marks", "directed"),
    [
        ("hawkes", "block", True),
        ("hawkes", "block", False),
        ("nhpp", "edge_poisson", False),
        ("sender_hawkes", "strength", True),
    ],
)
def test_the_scores_equal_the_dense_likelihood(time, marks, directed):
    window = Window.of(tied_events(3, count=300, instants=250, directed=directed))
    model, events, n_train = (
        motif_model(window, time, marks, kappa=0.2),
        window.events,
        window.n_train,
    )
    process = model.process
    p = dense_marks(process.marks)[events.source, events.target]
    choices = events.n_nodes - 1 if process.rate.per_sender else events.possible.count
    p[n_train:] = 0.8 * p[n_train:] + 0.2 / choices
    excited, (train, whole) = naive.follow_up_terms(
        events, process.follow_ups, [window.split, window.end]
    )
    logs, background = (
        np.log(process.rate.at_events(window.events) * p + excited),
        integrals(process.rate, window),
    )

    assert model.details.choices["held_out_events"]
    assert model.train_loglik == pytest.approx(logs[:n_train].sum() - background[0] - train, 1e-10)
    test = logs[n_train:].sum() - background[1] - (whole - train)
    assert model.test_loglik == pytest.approx(test, 1e-10)


@pytest.mark.parametrize("ceiling", [np.inf, 0.3])
def test_newton_reaches_the_constrained_maximum(ceiling):
    rng = np.random.default_rng(0)
    design = (rng.random((400, 8)) ** 6).astype(np.float32)
    design[:, 7], design[:, 5], design[:, 4] = 0.1, design[:, 6], 0.0
    cost, branching = 400 * rng.uniform(0.1, 0.25, 8), np.array([1.0] * 7 + [0.0])
    problem = Problem(design, np.ones(8), cost, branching, ceiling)

    def loss(theta):
        return cost @ theta - np.log(design @ theta).sum()

    limit = {"type": "ineq", "fun": lambda theta: min(ceiling, 1e3) - branching @ theta}
    reference = minimize(loss, np.full(8, 0.04), bounds=[(1e-12, None)] * 8, constraints=limit)
    solution = maximise(problem, SILENT)
    assert solution.convergence.converged and branching @ solution.theta <= ceiling + 1e-12
    assert loss(solution.theta) == pytest.approx(reference.fun, abs=1e-3)
    assert solution.theta[4] == 0 and solution.explained.sum() == pytest.approx(400, abs=0.01)


def test_test_events_change_no_parameter():
    window = Window.of(mostly_untied(5, count=600))
    events, later = window.events, slice(window.n_train, None)
    source, target = events.source.copy(), events.target.copy()
    source[later], target[later] = target[later][::-1].copy(), source[later][::-1].copy()
    other = replace(window, events=replace(events, source=source, target=target))
    first, second = motif_model(window), motif_model(other)
    assert to_bytes((first.process, first.details)) == to_bytes((second.process, second.details))
    assert first.test_loglik != second.test_loglik


def test_the_unit_of_time_only_shifts_the_scores():
    window = Window.of(mostly_untied(6, count=600))
    events = window.events
    scaled = Window.of(replace(events, time=events.time * 2.0**40))
    first, second = motif_model(window), motif_model(scaled)
    shift = window.n_test * np.log(2.0**40)
    assert second.test_loglik + shift == pytest.approx(first.test_loglik, abs=0.05)


@pytest.mark.parametrize("time", TIME_LAYERS)
@pytest.mark.parametrize("marks", MARK_LAYERS)
def test_any_layers_give_a_stable_model(time, marks):
    model = motif_model(Window.of(mostly_untied(7, count=300)), time, marks)
    assert model.stable and model.convergence.converged
    assert np.isfinite([model.train_loglik, model.test_loglik]).all()


@BOTH
@pytest.mark.parametrize("fraction", [0.8, 1.0])
@pytest.mark.parametrize(
    ("source", "target", "time"),
    [
        ([0, 0, 0], [1, 1, 1], [0, 1, 2]),
        ([0, 1, 2], [1, 2, 3], [0, 1, 5]),
        ([0, 1] * 200, [1, 0] * 200, np.arange(400)),
        ([0] * 400, np.arange(1, 401), np.arange(400) // 200),
        (np.arange(400), np.arange(400, 800), np.arange(400) ** 3),
        ([0, 1, 2] * 200, [1, 2, 0] * 200, np.append(np.arange(599) * 1e-9, 1e6)),
    ],
    ids=["one pair", "three events", "two nodes", "two instants", "no node twice", "one burst"],
)
def test_degenerate_data_gives_finite_results(source, target, time, fraction, directed):
    window = Window.of(
        Events.from_arrays(source, target, time, directed=directed), fraction=fraction
    )
    model = motif_model(window)
    assert model.stable and np.isfinite([model.train_loglik, model.test_loglik or 0.0]).all()
    assert np.isfinite([estimate.value for estimate in model.estimates]).all()
    shares = motif_excitation_tables(model)["event_causes"]["share"].to_numpy()
    assert shares.sum() == pytest.approx(1)
    if window.events.n_nodes == 2:
        assert not model.process.follow_ups.rho[2 if directed else 1 :].any()


def test_the_tables_describe_the_saved_process():
    model = from_bytes(to_bytes(motif_model(Window.of(mostly_untied(8, count=600)))))
    tables = {name: t.to_pylist() for name, t in motif_excitation_tables(model).items()}
    follow_ups = model.process.follow_ups
    assert sum(row["events"] for row in tables["event_causes"]) == pytest.approx(480, abs=3)
    for row, rho in zip(tables["follow_ups"], follow_ups.rho, strict=True):
        curve = [point for point in tables["follow_up_delays"] if point["motif"] == row["motif"]]
        assert row["mean_follow_ups"] == pytest.approx(rho.sum())
        assert curve[-1]["follow_ups_within"] == pytest.approx(rho.sum(), rel=0.01)
        if rho.any():
            assert rho @ np.exp(-follow_ups.beta * row["median_delay"]) == pytest.approx(
                rho.sum() / 2
            )
        else:
            assert row["median_delay"] is row["std_error"] is None


@pytest.mark.parametrize("unit", ["seconds", "milliseconds"])
def test_office_hours_are_found_on_the_utc_clock(unit):
    rng, scale = np.random.default_rng(0), 1000 if unit == "milliseconds" else 1
    seconds = 86400 * rng.integers(19_000, 19_060, 2000) + 3600 * rng.uniform(9, 17, 2000)
    source = rng.integers(0, 60, 2000)
    events = Events.from_arrays(source, (source + rng.integers(1, 60, 2000)) % 60, seconds * scale)
    dated = Window.of(replace(events, clock=Clock(events.clock.origin, unit)))

    open_hours = np.flatnonzero(fit_cycles(dated.training)["daily"].factors > 1)
    assert open_hours.tolist() == list(range(9, 17))
    assert motif_model(dated, "poisson").details.choices["cycle"] == "daily"
    assert motif_model(Window.of(events), "poisson").process.rate.cycle is None
