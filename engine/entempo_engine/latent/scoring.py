"""How well a reconstruction agrees with ties known from elsewhere. Fitting never sees them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from entempo_engine.errors import InputError
from entempo_engine.events import Events, clean_label
from entempo_engine.latent.fitting import LatentFit
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.reporting.report import Notice

NodePairs = Iterable[Sequence[Any]]


@dataclass(frozen=True)
class Scores:
    """AUC and average precision rank pairs by log-odds. A score that is undefined is None."""

    known_ties: int
    known_non_ties: int
    auc: float | None = None
    average_precision: float | None = None
    brier: float | None = None


@dataclass(frozen=True, eq=False)
class Known:
    """Pairs as sorted keys, lower node x N + higher node.

    With `non_ties` None, every other pair of the nodes that `ties` names is a non-tie.
    """

    ties: Counts
    non_ties: Counts | None
    named: Counts
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, events: Events, ties: NodePairs, non_ties: NodePairs | None) -> "Known":
        index = {label: node for node, label in enumerate(events.labels)}
        absent: set[str] = set()
        tied, untied = (
            _nodes(pairs, index, absent) for pairs in (ties, () if non_ties is None else non_ties)
        )
        tied_keys, untied_keys = _keys(tied, events.n_nodes), _keys(untied, events.n_nodes)
        if len(both := np.intersect1d(tied_keys, untied_keys)):
            a, b = events.labels[list(divmod(both[0], events.n_nodes))]
            raise InputError(
                "conflicting_known_ties",
                f"{a!r} and {b!r} are listed both as a tie and as a non-tie. Direction is "
                "ignored, so keep each pair in one list.",
            )
        if not len(tied_keys) + len(untied_keys):
            raise InputError(
                "no_known_pairs",
                "No known pair joins two nodes of these events, whose ids look like "
                f"{events.labels[:3].tolist()}. List pairs by those ids.",
            )
        message = (
            f"Known pairs are not scored where a node has no event here. That concerns "
            f"{len(absent):,} of the listed nodes, such as {sorted(absent)[:5]}."
        )
        notices = (Notice("known_pairs_skipped", message),) if absent else ()
        named = np.unique(tied[tied >= 0])
        return cls(tied_keys, None if non_ties is None else untied_keys, named, notices)


def score(fit: LatentFit, known: Known) -> Scores:
    tied = _log_odds(fit, known.ties)
    if known.non_ties is None:
        other, weight = _all_among(fit, known.named)
        untied = np.concatenate([other, tied]), np.concatenate([weight, -np.ones(len(tied))])
    else:
        untied = _log_odds(fit, known.non_ties), np.ones(len(known.non_ties))
    if not fit.separated:
        return Scores(len(tied), int(untied[1].sum()))
    levels, level = np.unique(np.concatenate([tied, untied[0]]), return_inverse=True)
    ties = np.bincount(level[: len(tied)], minlength=len(levels)).astype(float)
    non_ties = np.bincount(level[len(tied) :], untied[1], len(levels)).astype(float)
    return _scores(levels, ties, non_ties)


def _log_odds(fit: LatentFit, keys: Counts) -> Floats:
    lower, higher = np.array(np.divmod(keys, fit.histories.events.n_nodes), np.int32)
    position, (observed, silent) = fit.histories.find(lower, higher), fit.log_odds
    cell = fit.prior.cells.of_pairs(lower, higher)
    return np.where(position >= 0, observed[position], silent[cell])


def _all_among(fit: LatentFit, nodes: Counts) -> tuple[Floats, Floats]:
    """The log-odds of all pairs of these nodes, and how many pairs have each."""
    pairs, cells, (observed, silent) = fit.histories.pairs, fit.prior.cells, fit.log_odds
    inside = np.isin(pairs.source, nodes) & np.isin(pairs.target, nodes)
    seen = np.bincount(fit.mixture.cell_of_pair[inside], minlength=len(cells))
    weight = np.concatenate([np.ones(inside.sum()), cells.size_among(nodes) - seen])
    return np.concatenate([observed[inside], silent]), weight


def _scores(log_odds: Floats, ties: Floats, non_ties: Floats) -> Scores:
    """From the numbers of ties and non-ties at each log-odds, in rising order."""
    n_ties, n_non_ties = ties.sum(), non_ties.sum()
    squared_error = (ties * expit(-log_odds) ** 2 + non_ties * expit(log_odds) ** 2).sum()
    brier = float(squared_error / (n_ties + n_non_ties))
    if not (n_ties and n_non_ties):
        return Scores(int(n_ties), int(n_non_ties), brier=brier)
    auc = (ties * (np.cumsum(non_ties) - non_ties / 2)).sum() / (n_ties * n_non_ties)
    found, listed = np.cumsum(ties[::-1]), np.cumsum((ties + non_ties)[::-1])
    precision = (ties[::-1] * found / np.maximum(listed, 1)).sum() / n_ties
    return Scores(int(n_ties), int(n_non_ties), float(auc), float(precision), brier)


def _nodes(pairs: NodePairs, index: dict[str, int], absent: set[str]) -> Counts:
    """Node numbers by [pair, end]. A label that no node has gives -1 and joins `absent`."""
    labels = [clean_label(label) for a, b in pairs for label in (a, b)]
    absent.update(label for label in labels if label not in index)
    return np.array([index.get(label, -1) for label in labels], np.int64).reshape(-1, 2)


def _keys(nodes: Counts, n_nodes: int) -> Counts:
    lower, higher = nodes.min(1), nodes.max(1)
    return np.unique((lower * n_nodes + higher)[(lower >= 0) & (lower < higher)])
