"""Time x choice with dense matrices: every pair, every earlier event and every third node.

An event is (time, source, target), and `allowed` is the matrix of possible ordered pairs.
"""

import numpy as np


def turns(events, n_nodes, until):
    """[u, k]: how often u turned to k, strictly before a time."""
    counts, previous = np.zeros((n_nodes, n_nodes)), [[] for _ in range(n_nodes)]
    for instant in sorted({t for t, _, _ in events if t < until}):
        now = [(i, j) for t, i, j in events if t == instant]
        for u in {node for pair in now for node in pair}:
            partners = [i + j - u for i, j in now if u in (i, j)]
            for k in partners:
                counts[u, k] += set(previous[u]) != {k}
            previous[u] = partners
    return counts


def children(parent, events, allowed, popularity, directed):
    """q[term, a, b] for the motifs' terms. Undirected pairs are above the diagonal."""
    (time, i, j), n = parent, len(allowed)
    turned = turns(events, n, time)
    own, third = np.zeros((2, n, n)), np.zeros((4, 3, n, n))
    own[0, i, j], own[1, j, i] = 1, allowed[j, i]
    for motif, (kept, left_out, sends) in enumerate([(i, j, 0), (j, i, 1), (j, i, 0), (i, j, 1)]):
        able = allowed[:, kept] if sends else allowed[kept]
        for rule, weight in enumerate(
            [1, popularity[sends], turned[kept] + 1 / max(able.sum(), 1)]
        ):
            weight = weight * able * (np.arange(n) != left_out)
            matrix = third[motif, rule].T if sends else third[motif, rule]
            matrix[kept] = weight / (weight.sum() or 1)
    if directed:
        return np.concatenate([own, *third])
    q = np.concatenate([own[:1], (third[0] + third[2]) / 2])
    return np.triu(q + q.transpose(0, 2, 1))


def chances(choice, marks, allowed, directed, events, times):
    """For each time, pi[a, b] before it is divided by its sum. `marks` is dense."""
    uniform = allowed if directed else np.triu(allowed)
    fresh = np.array([marks, uniform / uniform.sum()])
    q = [children(event, events, allowed, choice.popularity, directed) for event in events]
    q, born = np.array([np.concatenate([fresh, own]) for own in q]), np.array(events)[:, 0]
    for time in times:
        earlier = born < time
        fading = np.exp(-np.outer(time - born[earlier], choice.beta))
        fading[:, 0] /= max(earlier.sum(), 1)
        pulled = np.tensordot(fading @ choice.weights.T, q[earlier], 2)
        yield pulled if earlier.any() else np.tensordot(choice.weights[:2, 0], fresh, 1)


def time_loglik(rate, time, start, end):
    """Of a sum-of-exponentials Hawkes rate on the events in (start, end]."""
    tau, (first, last) = rate.clock.tau(time), rate.clock.tau([max(start, 0), end])
    edges = np.clip([*rate.starts, np.inf], first, last)
    total = -rate.baseline @ np.diff(edges)
    for t, now in zip(time[time <= end], tau, strict=False):
        owed = (np.exp(-rate.beta * max(bound - now, 0)) for bound in (first, last))
        total -= rate.eta @ np.subtract(*owed)
        if t > start:
            bursts = np.exp(-np.outer(now - tau[tau < now], rate.beta)) @ (rate.eta * rate.beta)
            level = rate.baseline[rate.starts <= now][-1]
            total += np.log(rate.clock.profile(t) * (level + bursts.sum()))
    return total
