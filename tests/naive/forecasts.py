"""Faded counts and the shares' terms, event by event and over a dense matrix of pairs."""

import numpy as np

from entempo_engine.analyses.predict.memory import NODE_HALF_LIVES, PAIR_HALF_LIVES


def faded(events, stride, half_life, spells):
    """[source, target]. An event's age is the number of strictly later events."""
    counts, seen = np.zeros((events.n_nodes,) * 2), set()
    for time, i, j in zip(events.time, events.source, events.target, strict=True):
        age = int((events.time > time).sum())
        if not (spells and (i, j, age * 4 // stride) in seen):
            counts[i, j] += 0.5 ** (age / (half_life * stride))
        seen.add((i, j, age * 4 // stride))
    return counts


def pair_terms(events, stride, allowed):
    """[term, source, target], without the newcomers'. Undirected pairs have source < target."""
    repeats = [faded(events, stride, h, s) for s in (False, True) for h in PAIR_HALF_LIVES]
    answerable = events.directed and not events.possible.bipartite
    answers = [counts.T if answerable else counts for counts in repeats]
    spells = [faded(events, stride, h, True) for h in NODE_HALF_LIVES]
    either = [counts.sum(0) + counts.sum(1) for counts in spells]
    sides = [(c.sum(1), c.sum(0)) for c in spells] if events.directed else [(e, e) for e in either]
    allowed = allowed if events.directed else np.triu(allowed)
    chance = [np.outer(x, y) * allowed for x, y in [*sides, (either[-1], either[-1])]]
    return np.array([term / term.sum() for term in repeats + answers + chance])
