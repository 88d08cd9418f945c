"""Study designs spelled out pair by pair and period by period."""

import numpy as np


def allowed(labels, group=None, sources=None):
    """A matrix of the possible ordered pairs. `sources` makes the data two-mode."""
    return np.array(
        [
            [
                a != b
                and (group is None or group[a] == group[b])
                and (sources is None or (a in sources and b not in sources))
                for b in labels
            ]
            for a in labels
        ]
    )


def watched(periods, start, end):
    """The length of [start, end] that lies in the periods, which do not overlap."""
    return sum(max(min(end, last) - max(start, first), 0) for first, last in periods)


def scaled_to_totals(counts, support, block):
    """Dense proportional fitting to the row, column and block-to-block totals of `counts`."""
    member = np.eye(block.max() + 1)[block]
    weight = support.astype(float)

    def ratio(wanted, found):
        return np.divide(wanted, found, out=np.zeros(found.shape), where=found > 0)

    for _ in range(3000):
        weight *= ratio(counts.sum(axis=1), weight.sum(axis=1))[:, None]
        weight *= ratio(counts.sum(axis=0), weight.sum(axis=0))
        weight *= ratio(member.T @ counts @ member, member.T @ weight @ member)[block][:, block]
    return weight


def loglik(events, periods, start, end, marks, mu, eta=0.0, beta=1.0, rho=0.0, beta_rho=1.0):
    """Of the (time, source, target) in (start, end] under (mu + bursts) marks + replies.

    Ages count watched time only. `marks` is a matrix that sums to 1 over the possible pairs.
    """
    total = -mu * watched(periods, max(start, 0), end)
    for t, i, j in (event for event in events if event[0] <= end):
        for size, decay in ((eta, beta), (rho, beta_rho)):
            gone, left = (watched(periods, t, bound) for bound in (start, end))
            total -= size * (np.exp(-decay * gone) - np.exp(-decay * left))
        if t > start:
            ages = [(watched(periods, s, t), a, b) for s, a, b in events if watched(periods, s, t)]
            bursts = sum(eta * beta * np.exp(-beta * age) for age, _, _ in ages)
            replies = sum(
                beta_rho * np.exp(-beta_rho * age) for age, a, b in ages if (a, b) == (j, i)
            )
            total += np.log((mu + bursts) * marks[i, j] + rho * replies)
    return total
