"""Posterior predictive checks: draw ties from the posterior, then new data given those ties.

Each replicate measures the observed and the new data against what its own ties lead one to
expect, and p is the share of replicates in which the new data stray at least as far.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.special import expit, xlogy

from entempo_engine.models.ties.odds import Posterior
from entempo_engine.models.ties.processes.process import TIED, UNTIED
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import table

REPLICATES = 199
_SAMPLED_NODES = 500
_SAMPLED_PAIRS = 20_000


@dataclass(frozen=True)
class Check:
    """A test of fit, on `size` pairs, nodes or events, with the table that plots it."""

    statistic: float | None
    p: float | None
    size: int
    plot: pa.Table


def check_pair_counts(posterior: Posterior, rng: np.random.Generator) -> Check:
    """The deviance of the histogram of events per pair, silent pairs included."""
    fit = posterior.fit
    histories, tally = fit.histories, fit.histories.pairs_by_count
    edges = _bin_edges(len(tally) - 1)
    observed = np.append(np.add.reduceat(tally, edges[:-1]), 0)
    chance = np.add.reduceat(
        np.exp(fit.process.log_pmf(fit.theta, np.arange(len(tally)))), edges[:-1], 1
    )
    chance = np.column_stack([chance, np.maximum(1 - chance.sum(1), 0)])
    chance /= chance.sum(1, keepdims=True)

    tied = _draw_number_of_ties(posterior, rng)
    pairs = np.stack([histories.n_possible - tied, tied])
    expected = (pairs[:, :, None] * chance[:, None, :]).sum(0)
    # Reversed, so that the silent pairs, which are nearly all, take the remainder.
    new = rng.multinomial(pairs, chance[:, None, ::-1]).sum(0)[:, ::-1]

    def deviance(counts: Counts) -> Floats:
        return 2 * xlogy(counts, counts / np.maximum(expected, 1e-100)).sum(1)

    plot = _histogram_table("events", edges, observed, new)
    return _check(deviance(observed), deviance(new), histories.n_possible, plot)


def check_degrees(posterior: Posterior, rng: np.random.Generator, progress: Progress) -> Check:
    """Pearson's statistic for the number of partners of each node, or of a random sample."""
    fit, histories = posterior.fit, posterior.fit.histories
    n_nodes = histories.events.n_nodes
    affordable = _SAMPLED_PAIRS * n_nodes // (2 * len(histories.pairs))
    nodes = np.sort(rng.choice(n_nodes, min(n_nodes, _SAMPLED_NODES, max(affordable, 50)), False))
    tied = _draw_tied_degrees(posterior, nodes, rng, progress)
    partners = np.stack([histories.possible.partners[nodes] - tied, tied])
    seen = -np.expm1(fit.process.log_pmf(fit.theta, np.zeros(1, np.int64)))[:, :, None]
    new = rng.binomial(partners[UNTIED], seen[UNTIED]) + rng.binomial(partners[TIED], seen[TIED])
    mean, variance = (partners * seen).sum(0), (partners * seen * (1 - seen)).sum(0)

    def pearson(degree: Counts) -> Floats:
        # The quarter keeps a few nodes of almost certain degree from deciding the test.
        return ((degree - mean) ** 2 / (variance + 0.25)).sum(1)

    observed = histories.degree[nodes]
    edges = _bin_edges(observed.max())

    def histogram(degree: Counts) -> Counts:
        return np.bincount(np.searchsorted(edges, degree, "right") - 1, minlength=len(edges))

    new_histograms = np.array([histogram(degree) for degree in new])
    plot = _histogram_table("degree", edges, histogram(observed), new_histograms)
    return _check(pearson(observed), pearson(new), len(nodes), plot)


def _draw_number_of_ties(posterior: Posterior, rng: np.random.Generator) -> Counts:
    """A sum of independent pairs, drawn from the normal law of the same mean and variance."""
    observed, silent = expit(posterior.met), expit(posterior.unmet)
    n_silent = posterior.fit.prior.silent.size
    mean = observed.sum() + (n_silent * silent).sum()
    variance = (observed * (1 - observed)).sum() + (n_silent * silent * (1 - silent)).sum()
    drawn = rng.normal(mean, np.sqrt(variance), REPLICATES)
    return np.rint(drawn).clip(0, posterior.fit.histories.n_possible).astype(np.int64)


def _draw_tied_degrees(
    posterior: Posterior, nodes: Counts, rng: np.random.Generator, progress: Progress
) -> Counts:
    """By [replicate, node]. A node's silent pairs are drawn at once, at their mean probability."""
    histories = posterior.fit.histories
    pairs, n_silent = histories.pairs, (histories.possible.partners - histories.degree)[nodes]
    share = np.minimum(posterior.expected_silent_degree[nodes] / np.maximum(n_silent, 1), 1)
    tied = rng.binomial(n_silent[:, None], share[:, None], (len(nodes), REPLICATES))
    slot = np.full(pairs.n_nodes, len(nodes), np.int32)  # nodes outside the sample share the last
    slot[nodes] = np.arange(len(nodes))
    ends = slot[pairs.source], slot[pairs.target]
    touched = np.flatnonzero(np.minimum(*ends) < len(nodes))
    probability, slots = expit(posterior.met[touched]), np.stack([end[touched] for end in ends])
    # Start from each pair's likelier state, and draw only the replicates that differ from it.
    likely = probability > 0.5
    tied += np.bincount(slots[:, likely].ravel(), minlength=len(nodes) + 1)[:-1, None]
    doubt = np.minimum(probability, 1 - probability)
    replicate = np.full(len(touched), -1.0)
    while len(doubt):
        progress.check()
        replicate += 1 + np.floor(rng.exponential(size=len(doubt)) / -np.log1p(-doubt - 1e-30))
        on = replicate < REPLICATES
        replicate, doubt, likely, slots = replicate[on], doubt[on], likely[on], slots[:, on]
        for end in slots:
            inside = end < len(nodes)
            where = end[inside] * REPLICATES + replicate[inside].astype(np.int32)
            np.add.at(tied.reshape(-1), where, np.where(likely[inside], -1, 1))
    return tied.T


def _bin_edges(largest: int) -> Counts:
    """Lower edges 0, 1, 2, ..., then a fifth apart. The last bin holds all above `largest`."""
    edges = np.unique(np.floor(1.2 ** np.arange(130)).astype(np.int64))
    return np.concatenate([[0], edges[edges <= largest], [largest + 1]])


def _histogram_table(name: str, edges: Counts, observed: Counts, new: Counts) -> pa.Table:
    lower, upper = np.quantile(new, [0.025, 0.975], axis=0)
    bins = {f"{name}_from": edges, f"{name}_to": [*(edges[1:] - 1).tolist(), None]}
    return table(**bins, observed=observed, expected=new.mean(0), lower=lower, upper=upper)


def _check(observed: Floats, new: Floats, size: int, plot: pa.Table) -> Check:
    p = (1 + np.count_nonzero(new >= observed)) / (1 + len(new))
    return Check(float(observed.mean()), float(p), size, plot)
