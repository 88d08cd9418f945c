"""The branching simulator against closed forms and against an independent thinning simulator."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from entempo_engine.mark_layers.weights import Product
from entempo_engine.models import ModelSpec, Process, Replies
from entempo_engine.surrogates.simulation.simulator import Simulator
from tests.known_processes import model_of, one_draw, rows, time_rate, window_of
from tests.mark_cases import product_marks
from tests.naive import thinning

N, SPLIT, END = 4, 10.0, 14.0
X, Y = np.array([5.0, 2.0, 1.0, 0.5]), np.array([1.0, 3.0, 0.5, 2.0])
WEIGHTS = np.outer(X, Y) * (1 - np.eye(N))
MARKS = product_marks(Product.without_blocks(X, Y))
# It ends in a burst with a tie, so that forecasts owe much to it.
HISTORY = [
    (0, 0, 1),
    (2, 1, 3),
    (6, 2, 3),
    (9, 1, 2),
    (9.5, 2, 3),
    (9.8, 1, 3),
    (10, 0, 2),
    (10, 2, 3),
]
WINDOW = window_of(HISTORY, N, SPLIT, END)


def assert_mean(counts, expected):
    counts = np.asarray(counts)
    error = counts.std(axis=0) / np.sqrt(len(counts))
    assert np.all(np.abs(counts.mean(axis=0) - expected) < 4 * error)
    assert np.all(error < 0.02 * np.asarray(expected))


def draws(simulator, count, seed=1):
    return [simulator.draw(seed, replicate) for replicate in range(count)]


def hawkes_mean(mu, eta, beta, length, excess=0.0):
    """The rate relaxes from mu + excess to mu / (1 - eta), at speed beta (1 - eta)."""
    steady, speed = mu / (1 - eta), beta * (1 - eta)
    return steady * length + (mu + excess - steady) * -np.expm1(-speed * length) / speed


@pytest.mark.parametrize("eta", [0.6, 1.2])
def test_mean_counts_follow_the_closed_form_stable_or_not(eta):
    process = Process(time_rate(SPLIT, 2.0, eta, 0.5), MARKS)
    training = draws(Simulator.training(process, WINDOW), 1000)
    assert_mean([len(sample) for sample in training], hawkes_mean(2.0, eta, 0.5, SPLIT))

    excess = eta * 0.5 * np.exp(-0.5 * (SPLIT - WINDOW.events.time)).sum()
    forecasts = draws(Simulator.forecast(process, WINDOW, horizon=3.0), 1000)
    assert_mean([len(sample) for sample in forecasts], hawkes_mean(2.0, eta, 0.5, 3.0, excess))


def test_the_background_follows_bins():
    process = Process(time_rate(SPLIT, [30.0, 10.0], after=20.0), MARKS)
    pairs = zip(
        draws(Simulator.training(process, WINDOW), 700),
        draws(Simulator.forecast(process, WINDOW), 700, seed=2),
        strict=True,
    )
    counts = [np.histogram([*a.time, *b.time], np.arange(15))[0] for a, b in pairs]
    assert_mean(counts, np.repeat([30, 10, 20], [5, 5, 4]))


@pytest.mark.parametrize(("forecast", "kappa"), [(False, 0.0), (True, 0.3)])
def test_marks_are_plain_in_training_and_mixed_in_forecasts(forecast, kappa):
    process = Process(time_rate(SPLIT, 3000.0, 0.5, 2.0), MARKS)
    model = model_of(ModelSpec("hawkes", "strength"), process, kappa=0.3)
    many = window_of([(t, 0, 1) for t in np.linspace(0, SPLIT, 20_000)], N, SPLIT, END)
    sample = one_draw(model, many, forecast=forecast)
    counts = np.bincount(sample.source * N + sample.target, minlength=N * N).reshape(N, N)
    p = (1 - kappa) * WEIGHTS / WEIGHTS.sum() + kappa / (N * (N - 1))
    assert not counts.trace()
    possible = WEIGHTS > 0
    assert stats.chisquare(counts[possible], p[possible] * len(sample)).pvalue > 0.001


def test_rescaled_times_are_uniform():
    mu, eta, beta, rho, beta_rho = 0.5, 0.4, 0.3, 0.35, 4.0
    process = Process(time_rate(2000, mu, eta, beta), MARKS, Replies(rho, beta_rho))
    time = one_draw(process, replace(WINDOW, split=2000.0, end=2000.0)).time

    def integral(t):
        ages = t - time[time < t]
        return mu * t - eta * np.expm1(-beta * ages).sum() - rho * np.expm1(-beta_rho * ages).sum()

    gaps = np.diff([integral(t) for t in time], prepend=0.0)
    assert stats.kstest(-np.expm1(-gaps), "uniform").pvalue > 0.001
    assert stats.kstest(np.diff(time) / np.diff(time).mean(), "expon").pvalue < 1e-6


def global_replies():
    rate, replies = time_rate(SPLIT, 0.8, 0.35, 0.6), Replies(0.35, 2.5)
    return Process(rate, MARKS, replies), lambda t: np.array([0.8]), WEIGHTS / WEIGHTS.sum()


def sender_replies():
    mu, after = np.array([0.4, 0.2, 0.1, 0.0]), np.array([0.4, 0.2, 0.1, 0.15])
    rate = time_rate(SPLIT, mu[:, None], [0.1, 0.5, 0.6, 0.0], [3.0, 0.5, 1.5, 1.0], after)
    process = Process(rate, MARKS.conditional(), Replies(0.3, 1.0))
    return process, lambda t: mu if t <= SPLIT else after, WEIGHTS / WEIGHTS.sum(1, keepdims=True)


def binned_replies():
    rate = time_rate(SPLIT, [1.2, 0.6], 0.1, 1.0, after=1.0)

    def baseline(t):
        return np.array([1.2 if t < 5 else 0.6 if t <= 10 else 1.0])

    return Process(rate, MARKS, Replies(0.5, 0.4)), baseline, WEIGHTS / WEIGHTS.sum()


def features(events, start, end):
    """Counts by pair and by stretch of time, their spread, and how close events relate."""
    time, source, target = np.array(events).reshape(-1, 3).T
    ages = time[None, :] - time[:, None]
    near = np.exp(-np.abs(ages)) * (ages > 0)
    shared = [a[:, None] == b[None, :] for a in (source, target) for b in (source, target)]
    relations = [*shared, shared[0] & shared[3], shared[1] & shared[2], True]
    return [
        *np.bincount((source * N + target).astype(int), minlength=N * N),
        *np.histogram(time, np.linspace(start, end, 6))[0],
        len(time),
        len(time) ** 2,
        *((near * relation).sum() / max(len(time), 1) for relation in relations),
    ]


def largest_z(first, second):
    first, second = np.array(first), np.array(second)
    variance = first.var(axis=0) / len(first) + second.var(axis=0) / len(second)
    difference = first.mean(axis=0) - second.mean(axis=0)
    return np.abs(difference[variance > 0] / np.sqrt(variance[variance > 0])).max()


@pytest.mark.parametrize("forecast", [False, True])
@pytest.mark.parametrize("case", [global_replies, sender_replies, binned_replies])
def test_branching_agrees_with_thinning(case, forecast):
    process, baseline, p = case()
    rate, replies = process.rate, process.replies
    start, end = (SPLIT, END) if forecast else (0.0, SPLIT)
    ceiling = np.max([baseline(t) for t in np.arange(0, END, 0.1)], axis=0)
    dense = thinning.Dense(baseline, ceiling, rate.eta, rate.beta, p, replies.rho, replies.beta)
    history = HISTORY if forecast else ()
    thinned = thinning.simulate(dense, np.random.default_rng(5), start, end, 800, history)
    reference = [features(events, start, end) for events in thinned]

    def branched(process, count):
        make = Simulator.forecast if forecast else Simulator.training
        return [features(rows(s), start, end) for s in draws(make(process, WINDOW), count)]

    assert largest_z(branched(process, 1200), reference) < 4
    weaker = replace(process, replies=replace(replies, rho=0.6 * replies.rho))
    assert largest_z(branched(weaker, 300), reference) > 4
