"""Three-event motifs by looking at every triple. An event is (time, source, target)."""

import itertools
from collections import Counter


def name(pairs):
    number = {}
    for node in itertools.chain(*pairs):
        number.setdefault(node, len(number))
    return " ".join(f"{number[i]}{number[j]}" for i, j in pairs)


def counts(events, delta, directed=True, period=lambda time: 0):
    found, events = Counter(), sorted(events)
    for k, first in enumerate(events):
        near = [e for e in events[k:] if first[0] < e[0] <= first[0] + delta]
        for second, third in itertools.combinations(near, 2):
            pairs = [event[1:] for event in (first, second, third)]
            few_nodes = len(set(itertools.chain(*pairs))) <= 3
            if few_nodes and second[0] < third[0] and period(first[0]) == period(third[0]):
                ways = [[pair] if directed else [pair, pair[::-1]] for pair in pairs]
                found[min(map(name, itertools.product(*ways)))] += 1
    return found
