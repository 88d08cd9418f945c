"""How high a model ranks what happened, among all that could have."""

from typing import Any

import numpy as np

from entempo_engine.effects.candidates import Candidates, batches
from entempo_engine.effects.design import Design
from entempo_engine.effects.likelihood import scores
from entempo_engine.effects.sampling import Sampler
from entempo_engine.effects.study import Part
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.progress import Progress

_EVENTS, _LISTED_ROWS = 1000, 1_000_000
_DRAWS = 200


def rank_events(
    design: Design, part: Part, theta: Floats, half_life: float | None, progress: Progress
) -> dict[str, Any]:
    """For some events, among all their candidates or, if those are many, as a sample implies."""
    study, rng = part.study, np.random.default_rng([design.seed, 1, 1])
    possible, sweep = study.events.possible, design.terms.sweep(half_life)
    cases = Candidates.observed(study, part.sample(_EVENTS, rng))
    sizes = possible.receivers[cases.source] if design.per_sender else possible.count
    sizes = np.broadcast_to(sizes, len(cases))
    listed = sizes.sum() <= _LISTED_ROWS
    sampler = None if listed else Sampler(design.terms.history, design.per_sender, rng)
    ranks = np.empty(len(cases))
    for some in batches(sizes if listed else np.full(len(cases), _DRAWS)):
        progress.step("ranking the events", some.start / len(cases))
        if sampler is not None:
            rows, starts, chance = sampler.around(cases[some], _DRAWS)
        elif design.per_sender:
            rows, starts = cases[some].with_every_receiver(possible)
        else:
            rows, starts = cases[some].with_every_pair(possible)
        of_set = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        own = cases[some][of_set]
        is_case = (rows.source == own.source) & (rows.target == own.target)
        score, bar = scores(sweep(rows), theta), np.empty(len(starts) - 1)
        bar[of_set[is_case]] = score[is_case]
        above = (1 + np.sign(score - bar[of_set])) / 2 * ~is_case
        if sampler is not None:
            above *= _stands_for(of_set, rows, chance, possible.n_nodes)
        ranks[some] = 1 + np.bincount(of_set, above)
    ranks = np.minimum(ranks, sizes)
    return {
        "ranked_events": len(ranks),
        "ranks_estimated": not listed,
        **rank_summary(ranks),
        "median_candidates": float(np.median(sizes)),
    }


def rank_summary(ranks: Floats) -> dict[str, float]:
    return {
        "mrr": float(np.mean(1 / ranks)),
        "top_1": float(np.mean(ranks < 1.5)),
        "top_10": float(np.mean(ranks < 10.5)),
        "median_rank": float(np.median(ranks)),
    }


def first_of_each(of_set: Counts | Ids, rows: Candidates, n_nodes: int) -> Counts:
    """The rows that are the first with their pair in their set, in order."""
    pair = np.unique(rows.source.astype(np.int64) * n_nodes + rows.target, return_inverse=True)[1]
    return np.sort(np.unique(of_set * len(rows) + pair, return_index=True)[1])


def _stands_for(of_set: Counts, rows: Candidates, chance: Floats, n_nodes: int) -> Floats:
    """Horvitz and Thompson's weights: a pair counts once, over its chance of turning up at all."""
    weight, first = np.zeros(len(rows)), first_of_each(of_set, rows, n_nodes)
    weight[first] = -1 / np.expm1(_DRAWS * np.log1p(-np.minimum(chance[first], 0.5)))
    return weight
