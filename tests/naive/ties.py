"""Latent ties by the plain formulas, pair by pair and graph by graph."""

import itertools
import math

import numpy as np
from scipy import integrate, special, stats


def poisson_intensity(t, history, rate):
    return rate


def gamma_intensity(t, history, rate, shape):
    """The posterior mean of a gamma-distributed rate."""
    return (shape + sum(s < t for s in history)) / (shape / rate + t)


def hawkes_intensity(t, history, mu, eta, beta):
    return mu + eta * beta * sum(math.exp(-beta * (t - s)) for s in history if s < t)


def poisson_loglik(history, span, rate):
    return len(history) * math.log(rate) - rate * span


def gamma_loglik(history, span, rate, shape):
    """The chance of the count, times the density n! / span^n of its times."""
    n = len(history)
    count = stats.nbinom.logpmf(n, shape, shape / (shape + rate * span))
    return count + math.lgamma(n + 1) - n * math.log(span)


def hawkes_loglik(history, span, mu, eta, beta):
    logs = sum(math.log(hawkes_intensity(t, history, mu, eta, beta)) for t in history)
    return logs - mu * span - eta * sum(1 - math.exp(-beta * (span - t)) for t in history)


def enumerate_graphs(p, untied_loglik, tied_loglik):
    """Each pair's posterior, and the log-likelihood, by a sum over all graphs."""
    graphs = np.array(list(itertools.product([False, True], repeat=len(p))))
    joint = np.where(graphs, np.log(p) + tied_loglik, np.log1p(-p) + untied_loglik).sum(1)
    weight = np.exp(joint - joint.max())
    return weight @ graphs / weight.sum(), joint.max() + math.log(weight.sum())


def rescaled_axis(history, span, p, untied, tied):
    """Integrals of the Q(t)-weighted intensity between 0, the events and the end, numerically."""
    log_odds, lengths = math.log(p / (1 - p)), []
    for k, (start, end) in enumerate(itertools.pairwise([0.0, *history, span])):

        def change(t, state, start=start, earlier=history[:k]):
            t = max(t, np.nextafter(start, np.inf))
            low, high, q = untied(t, earlier), tied(t, earlier), special.expit(state[0])
            return [low - high, (1 - q) * low + q * high]

        solved = integrate.solve_ivp(change, (start, end), [log_odds, 0], rtol=1e-9, atol=1e-11)
        log_odds, length = solved.y[:, -1]
        log_odds += math.log(tied(end, history) / untied(end, history))
        lengths.append(length)
    return lengths


def scores(log_odds, tied):
    """AUC, average precision, Brier score and log loss."""
    ties, others = log_odds[tied, None], log_odds[~tied]
    auc = np.mean((ties > others) + (ties == others) / 2)
    precision = np.mean([tied[log_odds >= level].mean() for level in log_odds[tied]])
    log_loss = np.mean(np.log1p(np.exp(np.where(tied, -log_odds, log_odds))))
    return auc, precision, np.mean((special.expit(log_odds) - tied) ** 2), log_loss


def pair_counts(events):
    counts = np.zeros((events.n_nodes, events.n_nodes))
    np.add.at(counts, (events.source, events.target), 1)
    return counts + counts.T


def green(counts, without=None):
    """G = (I - D/2)^-1, with the entry of D of the pair `without` set to zero."""
    strength = np.maximum(counts.sum(1), 1)
    d = counts / np.sqrt(np.outer(strength, strength))
    if without is not None:
        d[without] = d[without[::-1]] = 0
    return np.linalg.inv(np.eye(len(d)) - d / 2)


def proximities(counts):
    """A matrix, with one inversion for each pair that met."""
    found = green(counts)
    for a, b in np.argwhere(np.triu(counts)):
        found[a, b] = found[b, a] = green(counts, (a, b))[a, b]
    return found
