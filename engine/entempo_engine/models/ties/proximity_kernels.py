"""Entries of G = (I - D/2)^-1, where D_ab = C_ab / sqrt(s_a s_b): solved for, or summed by walks.

The graph is in compressed rows: node a's partners are partner[starts[a]:starts[a + 1]].
"""

import numpy as np

from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.jit import kernel

_SWEEPS = 22  # each leaves at most a third of the error


@kernel(reorder=True)
def solve_columns(starts: Counts, partner: Ids, half_d: Floats, lane: Ids, x: Floats) -> None:
    """Gauss-Seidel for (I - D/2) x = e, where e[a, lane[a]] = 1."""
    x[:] = 0.0
    lanes = x.shape[1]  # a constant would be unrolled, and not vectorised
    total = np.empty(lanes)
    for _ in range(_SWEEPS):
        for a in range(len(lane)):
            for k in range(lanes):
                total[k] = 0.0
            for edge in range(starts[a], starts[a + 1]):
                weight, row = half_d[edge], x[partner[edge]]
                for k in range(lanes):
                    total[k] += weight * row[k]
            for k in range(lanes):
                x[a, k] = total[k]
            if 0 <= lane[a] < lanes:
                x[a, lane[a]] += 1.0


@kernel
def list_walks(
    a: int,
    graph: tuple[Counts, Ids, Floats, Floats, Floats],
    room: tuple[Ids, Floats, Counts, Floats],
) -> int:
    """List the likelier walks from a that never return to it, and give their number.

    A step c -> d has the weight `step` = C_cd / 2 s_c, in falling order within each row. A walk
    is listed while its weight is at least 1 / `reach` of its first step's. Those that begin with
    a's k-th edge fill end and weight from first[k] on, and lost[k] is the weight cut off them.
    """
    starts, partner, step, strongest, reach = graph
    end, weight, first, lost = room
    n = 0
    for k in range(starts[a + 1] - starts[a]):
        edge = starts[a] + k
        first[k], end[n], weight[n] = n, partner[edge], step[edge]
        least, at, cut = step[edge] / reach[edge], n, 0.0
        n += 1
        while at < n:
            c, so_far = end[at], weight[at]
            at += 1
            cut += so_far / 2
            if so_far * strongest[c] < least:
                continue
            for onward in range(starts[c], starts[c + 1]):
                longer = so_far * step[onward]
                if longer < least:
                    break
                cut -= longer
                if partner[onward] != a:
                    end[n], weight[n] = partner[onward], longer
                    n += 1
        lost[k] = max(cut, 0.0)
    first[starts[a + 1] - starts[a]] = n
    return n


@kernel
def sum_walks(
    origin: Ids,
    goal: Ids,
    graph: tuple[Counts, Ids, Floats, Floats, Floats],
    room: tuple[Ids, Floats, Counts, Floats],
    strength: Floats,
    volume: Floats,
) -> tuple[Floats, Floats]:
    """G_ab without the pair's own edge, and with it, for pairs in order of their origin a.

    G_ab = sqrt(s_a / s_b) (walks a -> b) / (1 - walks a -> a), over walks that avoid a on the way.
    Each is a listed walk and one more step. What was cut off is spread over the component, of
    `volume` events' ends, as a long walk would be.
    """
    starts, partner, step = graph[:3]
    end, weight, first, lost = room
    without, with_own = np.empty(len(goal)), np.empty(len(goal))
    # Weights are kept over s_c, since the step c -> b is s_b / s_c times the step b -> c.
    arrived, by_own = np.zeros(len(strength)), np.zeros(len(strength))
    out = np.zeros(len(strength))
    branch = np.zeros(len(strength), np.int64)
    pair = 0
    while pair < len(goal):
        a = origin[pair]
        n = list_walks(a, graph, room)
        for k in range(n):
            weight[k] /= strength[end[k]]
            arrived[end[k]] += weight[k]
        back = all_lost = 0.0
        for edge in range(starts[a], starts[a + 1]):
            out[partner[edge]], branch[partner[edge]] = step[edge], edge - starts[a]
            back += arrived[partner[edge]] * step[edge] * strength[a]
            all_lost += lost[edge - starts[a]]
        while pair < len(goal) and origin[pair] == a:
            b = goal[pair]
            own_from = own_to = 0
            own_lost = own_back = 0.0
            if out[b] > 0:
                own_from, own_to, own_lost = first[branch[b]], first[branch[b] + 1], lost[branch[b]]
            for k in range(own_from, own_to):
                by_own[end[k]] += weight[k]
                own_back += weight[k] * out[end[k]] * strength[a]
            own_back += (arrived[b] - by_own[b]) * out[b] * strength[a]
            others = every = 0.0
            for edge in range(starts[b], starts[b + 1]):
                c = partner[edge]
                others += (arrived[c] - by_own[c]) * step[edge]
                every += arrived[c] * step[edge]
            for k in range(own_from, own_to):
                by_own[end[k]] = 0.0
            spread = max(1 - 2 * out[b] * strength[a] / strength[b], 0.0) / volume[a]
            scale = np.sqrt(strength[a] * strength[b])
            others += (all_lost - own_lost) * spread
            without[pair] = max(scale * others / (1 - back + own_back), 0.0)
            with_own[pair] = scale * (every + all_lost * spread + out[b] / strength[b]) / (1 - back)
            pair += 1
        for k in range(n):
            arrived[end[k]] = 0.0
        for edge in range(starts[a], starts[a + 1]):
            out[partner[edge]] = 0.0
    return without, with_own


@kernel
def near_strangers(
    a: int,
    least: float,
    graph: tuple[Counts, Ids, Floats, Floats, Floats],
    room: tuple[Ids, Floats, Counts, Floats],
    strength: Floats,
    found: tuple[Ids, Ids, Floats],
) -> tuple[int, int]:
    """From node a on, fill `found` with silent pairs whose listed walks sum to more than `least`.

    Gives the node to go on with once it is full, and how many pairs it holds.
    """
    starts, partner = graph[:2]
    end, weight = room[:2]
    origin, goal, value = found
    arrived, size = np.zeros(len(strength)), 0
    while a < len(strength) and size + len(strength) <= len(value):
        n = list_walks(a, graph, room)
        for k in range(n):
            arrived[end[k]] += weight[k]
        for edge in range(starts[a], starts[a + 1]):
            arrived[partner[edge]] = 0.0
        for k in range(n):
            b = end[k]
            if arrived[b] ** 2 * strength[a] > least**2 * strength[b]:
                origin[size], goal[size] = a, b
                value[size] = arrived[b] * np.sqrt(strength[a] / strength[b])
                size += 1
            arrived[b] = 0.0
        a += 1
    return a, size
